#pragma once

#include <string>

#include "cli/page.h"
#include "refresh/refresh_report.h"

namespace waybill::cli {

/// Which command a report is for.
struct RefreshView {
  enum class Command { Adopt, Refresh, Gc, Status };

  Command command = Command::Status;
  std::string workflow;
  bool dryRun = false;
};

std::string refreshReport(const refresh::Report& report, const RefreshView& view, Format format);

/// With its model and code.
std::string describeFailure(const refresh::Failure& failure);

}  // namespace waybill::cli
