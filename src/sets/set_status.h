#pragma once

#include <vector>

#include "load/run_status.h"
#include "sets/load_set.h"
#include "sets/servers.h"

namespace waybill::sets {

struct TableRuns {
  TableName table;
  std::vector<RunStatus> runs;
};

/// An unfinished set, as the journal of one target has it.
struct SetStatus {
  RunStatus status;
  std::vector<TableName> tables;
};

struct Statuses {
  std::vector<TableRuns> tables;
  std::vector<SetStatus> sets;
};

/// The runs of each target table, and the unfinished sets that load any of them.
Statuses listRunsOf(const LoadSet& set, Servers& servers, const Cancellation& cancellation);

/// Aborts the runs of each target table, and the unfinished sets that load no other table.
Statuses abortRunsOf(const LoadSet& set, Servers& servers, const Cancellation& cancellation);

/// What the unfinished sets of the job's target server load.
std::vector<TableName> tablesOfOpenSets(const LoadJob& job, Servers& servers,
                                        const Cancellation& cancellation);

}  // namespace waybill::sets
