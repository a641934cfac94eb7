#pragma once

#include "refresh/context.h"

namespace waybill::refresh {

/// As Summary::runKey.
std::string runKeyOf(const Workflow& workflow, const std::string& runId);

/// The summary with the stored attempts of its models.
DaySummary withAttempts(Context& context, const Workflow& workflow, const Summary& summary);

}  // namespace waybill::refresh
