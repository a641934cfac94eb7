#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "load/load_job.h"
#include "sets/steps.h"
#include "sets/stream_options.h"

namespace waybill::sets {

struct SetTable {
  std::string selector;  ///< What the user calls it.
  /// Makes the job for one window of a backfill, or else for all that the command asks. Thread-safe.
  /// Jobs are made when they are needed, so that a set's memory does not grow with its loads.
  std::function<LoadJob(const std::optional<Interval>&)> job;
};

/// The loads of one command: many tables, many windows, or both. Its jobs agree on `memory_limit` and
/// `resume_max_age`.
struct LoadSet {
  std::string name;
  /// Tells a rerun from another command. It leaves out what a user may change to mend a table that failed.
  std::string command;
  std::string runId;                 ///< Empty unless the user gave one.
  std::optional<Backfill> backfill;  ///< For the tables whose job has a window. The others load once.
  std::vector<SetTable> tables;
  std::optional<StreamOptions> stream;  ///< The tables are followed instead.
  bool single = false;  ///< One load that was asked for by name. It needs no set, and is reported on its own.

  LoadJob firstJob() const { return tables.at(0).job(std::nullopt); }
};

}  // namespace waybill::sets
