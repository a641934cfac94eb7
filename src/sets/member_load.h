#pragma once

#include <functional>

#include "sets/members.h"
#include "sets/set_report.h"
#include "sets/set_run.h"

namespace waybill::sets {

/// What a table may use of its set's budget.
struct Share {
  uint64_t memoryLimit = 0;
  std::function<bool()> claimWorker;
  std::function<void()> releaseWorkers;
};

/// What every table of a set works with.
struct SetContext {
  const LoadSet& set;
  Servers& servers;
  SetObserver& observer;
  const Cancellation& cancellation;
};

/// Runs those of the member's loads that `report` has no publication for, in order, and stops at the first
/// that fails. A failure is in the report, not thrown. `run` is null if the user gave a run id.
void loadMember(const SetContext& context, const Member& member, SetRun* run, const Share& share,
                TableReport& report);

}  // namespace waybill::sets
