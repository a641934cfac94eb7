#pragma once

#include "sets/load_set.h"
#include "sets/servers.h"
#include "sets/set_report.h"

namespace waybill::sets {

/// Loads the set's tables side by side, apart from what an unfinished run of the same command has published.
/// A table that fails does not stop the others. A failure is in the report, not thrown.
SetReport runSet(const LoadSet& set, Servers& servers, SetObserver& observer,
                 const Cancellation& cancellation);

}  // namespace waybill::sets
