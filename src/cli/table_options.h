#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace waybill::cli {

// Each declares a command's arguments and flags. `arguments` must outlive the command.
void addCopyOptions(CLI::App& command, TableArguments& arguments);
void addCompareOptions(CLI::App& command, CompareArguments& arguments);
/// Those of `copy`'s flags that also apply to a stream.
void addStreamLoadOptions(CLI::App& command, TableArguments& arguments);

inline constexpr const char* kUrlHelp = "A URL, a variable that holds one, or a connection id";
inline constexpr const char* kTablesHelp = "name or schema.name; or many, as in 'sales.*' or a,b";
inline constexpr const char* kTargetHelp = "name, schema.name or 'schema.*'; the source's name if left out";
inline constexpr const char* kStepHelp =
    "Backfill the interval in windows of this length, such as P1D or P1M";
inline constexpr const char* kSelectorHelp =
    "Which tables of a batch: ids, schema.table or names, with commas and *";
inline constexpr const char* kRunIdHelp = "Names the run; an id publishes at most once";

}  // namespace waybill::cli
