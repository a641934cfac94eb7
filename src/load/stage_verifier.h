#pragma once

#include "load/run_context.h"

namespace waybill {

/// Throws unless the stage holds exactly the rows of `expected`: by content if `hashed`, or else by count.
void verifyStage(SinkSession& session, const TargetPlan& target, uint32_t stage, const Digest& expected,
                 bool hashed);

/// As `verifyStage` by content, for what an open publication has put in place of the replaced rows.
void verifyReplacement(SinkSession& session, const TargetPlan& target, const Digest& expected);

/// As `verifyStage`, through RunContext::withSession.
void verifyWithRetries(const RunContext& context, std::unique_ptr<SinkSession>& session,
                       const Cancellation& cancellation, const TargetPlan& target, uint32_t stage,
                       const Digest& expected, bool hashed);

}  // namespace waybill
