#pragma once

#include "cli/commands.h"
#include "sets/load_set.h"
#include "sets/servers.h"

namespace waybill::cli {

/// Prints the loads of a command, each with the arguments that make the command perform that load alone.
/// `manifest` is null for `copy`. It refuses what the set would refuse before its first load, and writes
/// nothing.
int listLoads(const sets::LoadSet& set, const ManifestArguments* manifest, sets::Servers& servers,
              Format format, const Cancellation& cancellation);

}  // namespace waybill::cli
