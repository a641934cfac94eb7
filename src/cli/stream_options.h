#pragma once

#include <CLI/CLI.hpp>

#include "cli/cdc_runtime.h"
#include "cli/stream_commands.h"

namespace waybill::cli {

// Each declares a command's arguments and flags. `arguments` must outlive the command.

/// From the target's URL on. Where that is not `required`, the flags need it.
void addStreamOptions(CLI::App& command, StreamArguments& arguments, bool required);
void addFollowOptions(CLI::App& command, FollowArguments& arguments);
void addResnapshotFlag(CLI::App& command, FollowArguments& arguments);
void addCdcRuntimeOptions(CLI::App& command, CdcRuntimeArguments& arguments);

}  // namespace waybill::cli
