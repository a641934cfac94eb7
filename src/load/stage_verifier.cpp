#include "load/stage_verifier.h"

#include <fmt/core.h>

#include "core/number_text.h"

namespace waybill {

namespace {

using OnBatch = std::function<void(const Batch&)>;

void checkCount(std::string_view what, uint64_t rows, const Digest& expected) {
  if (rows == expected.rows) return;
  throw Error(ErrorKind::Failed, fmt::format("verification failed: {} has {} rows, and {} were sent", what,
                                             formatCount(rows), formatCount(expected.rows)));
}

void checkContent(std::string_view what, const TargetPlan& target, const Digest& expected,
                  const std::function<uint64_t(const OnBatch&)>& read) {
  std::vector<ColumnType> types;
  types.reserve(target.columns.size());
  for (const auto& column : target.columns) types.push_back(column.value().type);
  Digester digester(std::move(types));
  Digest stored;
  checkCount(what, read([&](const Batch& batch) { stored += digester.digest(batch, 0, batch.rows); }),
             expected);
  checkCount(what, stored.rows, expected);
  if (stored == expected) return;
  throw Error(ErrorKind::Failed, fmt::format("verification failed: {} does not hold the values that "
                                             "the source sent (digest {}, expected {})",
                                             what, formatHex(stored.sum), formatHex(expected.sum)));
}

}  // namespace

void verifyStage(SinkSession& session, const TargetPlan& target, uint32_t stage, const Digest& expected,
                 bool hashed) {
  const std::string what = fmt::format("stage {}", stage);
  if (!hashed) return checkCount(what, session.countRows(stage), expected);
  checkContent(what, target, expected,
               [&](const OnBatch& onBatch) { return session.readBack(stage, onBatch); });
}

void verifyReplacement(SinkSession& session, const TargetPlan& target, const Digest& expected) {
  checkContent("the replaced range of the new table", target, expected,
               [&](const OnBatch& onBatch) { return session.readReplacement(onBatch); });
}

void verifyWithRetries(const RunContext& context, std::unique_ptr<SinkSession>& session,
                       const Cancellation& cancellation, const TargetPlan& target, uint32_t stage,
                       const Digest& expected, bool hashed) {
  const PhaseClock::Span span(context.clock, Phase::Verify);
  context.withSession(
      session, cancellation, fmt::format("the verification of stage {}", stage),
      [&](SinkSession& connected, uint32_t) { verifyStage(connected, target, stage, expected, hashed); });
}

}  // namespace waybill
