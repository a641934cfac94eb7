#pragma once

#include <string>

#include "manifest/environment.h"
#include "sets/load_set.h"

namespace waybill::manifest {

/// Command-line flags as typed. An empty one falls back on its DPONE_* variable.
struct Invocation {
  std::string intervalStart;
  std::string intervalEnd;
  std::string executionDate;
  std::string runId;
  std::string selector;
  std::string step;
};

/// What the caller will do with the job. Whatever a purpose does not need may be missing.
enum class Purpose {
  Run,
  /// Without an interval, a window that needs one has `start == end` and tokens get a stand-in time.
  Plan,
  /// `status` and `abort`: only the name, the target and its table are needed.
  Inspect,
};

/// Reads a manifest file, of one table or a batch, and asks no server.
/// Throws one ErrorKind::Usage that lists every problem with its line.
sets::LoadSet readManifest(const std::string& path, const Invocation& invocation, Purpose purpose,
                           const Environment& environment);

}  // namespace waybill::manifest
