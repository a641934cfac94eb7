#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/json.h"
#include "load/load_report.h"

namespace waybill::cli {

/// What dpone reports about a run. It passed if there are no errors.
struct RunFields {
  std::string process;
  std::string runId;
  uint64_t insertedRows = 0;
  uint64_t finalRows = 0;
  uint64_t extractedRows = 0;
  double seconds = 0;
  std::vector<std::string> errors;
};

/// dpone's run fields, with `own` and the facts of this process under `waybill`. `manifest` may be null.
std::string runJson(const RunFields& run, const ManifestArguments* manifest, Json own);
std::string loadJson(const LoadJob& job, const ManifestArguments* manifest, const LoadReport& report);

Json receiptJson(const Receipt& receipt);
const char* targetStateName(TargetState state);

}  // namespace waybill::cli
