#pragma once

#include "cli/commands.h"
#include "sets/load_set.h"
#include "sets/servers.h"

namespace waybill::cli {

/// Whether the target is written, or read like the source.
enum class TargetUse { Loaded, Compared };

/// The jobs that the arguments describe. It asks a server only where they stand for many tables.
/// Throws ErrorKind::Usage with every problem of the flags.
sets::LoadSet readTableArguments(const TableArguments& arguments, TargetUse use, sets::Servers& servers,
                                 const Cancellation& cancellation);

/// All of a job but its tables.
LoadJob commonJob(const TableArguments& arguments, TargetUse use, Problems& problems);

/// Reads the target's table. Its name is empty if each table keeps its own.
TableName targetOf(const std::string& typed, bool many);

/// Adds the flags that say how to read, and the limits, to a job whose endpoints are known.
void applyReadFlags(const TableArguments& arguments, TargetUse use, LoadJob& job, Problems& problems);

}  // namespace waybill::cli
