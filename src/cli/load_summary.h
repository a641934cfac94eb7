#pragma once

#include <string>

#include "cli/commands.h"
#include "load/load_report.h"

namespace waybill::cli {

/// Text is the receipt; Markdown adds the phases.
std::string loadSummary(const LoadJob& job, const LoadReport& report, Format format);

/// Which side took most of the time: `source`, `target` or `waybill`. Empty if no row was read.
std::string_view bottleneckOf(const LoadReport& report);

uint64_t peakMemoryBytes();

}  // namespace waybill::cli
