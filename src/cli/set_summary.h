#pragma once

#include <string>

#include "cli/commands.h"
#include "sets/set_report.h"

namespace waybill::cli {

/// A line for each table, and in a backfill for each window.
std::string setSummary(const sets::LoadSet& set, const sets::SetReport& report, Format format);

/// dpone's run fields as totals, with the tables under `waybill`. `manifest` may be null.
std::string setJson(const sets::LoadSet& set, const ManifestArguments* manifest,
                    const sets::SetReport& report);

}  // namespace waybill::cli
