#include <CLI/CLI.hpp>

#include "cli/dbt_check.h"
#include "cli/dbt_refresh.h"

namespace waybill::cli {
namespace {

std::function<int()> withDbtExitCodes(std::function<int()> action) {
  return [action = std::move(action)] {
    try {
      return action();
    } catch (const Error& error) {
      printError(error.kind(), error.what());
      return dbtExitCodeFor(error.kind());
    } catch (const std::exception& error) {
      printError(ErrorKind::Failed, error.what());
      return kInternalFault;
    }
  };
}

}  // namespace

DbtCommands::DbtCommands(CLI::App& app, AddCommand addCommand, OutputOptions& output,
                         const Cancellation& cancellation)
    : group_(*app.add_subcommand("dbt", "Refresh dbt models by day, in SQL Server and ClickHouse")
                  ->require_subcommand(1)),
      addCommand_(std::move(addCommand)),
      output_(output),
      cancellation_(cancellation) {
  add("check", "Say which models are admitted, and what the others must change; asks no server",
      "waybill dbt check .", [this] { return dbtCheckCommand(arguments_, allowEmpty_, output_.format); })
      .add_flag("--allow-empty", allowEmpty_, "Pass even if no model opts in");
  CLI::App& explain = addCommand_(
      "explain", "Show how one model would be refreshed, or what it must change; asks no server",
      "waybill dbt explain orders",
      withDbtExitCodes([this] { return dbtExplainCommand(arguments_, model_, output_.format); }), &group_);
  explain.add_option("MODEL", model_, "A model's name, name.vN or unique id")->required();
  addProjectOptions(explain);
  addRefreshCommands(*this);
}

CLI::App& DbtCommands::add(const char* name, const char* purpose, std::string_view example,
                           std::function<int()> action) {
  CLI::App& command = addCommand_(name, purpose, example, withDbtExitCodes(std::move(action)), &group_);
  addProjectOptions(command);
  command.add_option("--workflow", arguments_.workflow, "Consider only the models of this workflow");
  return command;
}

void DbtCommands::addOutputOptions(CLI::App& command) {
  command.add_option("--output-dir", output_.directory, "Also write the evidence there");
  command.add_flag("--quiet", output_.quiet, "Show no progress");
}

void DbtCommands::addProjectOptions(CLI::App& command) {
  command.add_option("PROJECT", arguments_.folder, "The dbt project's folder; by default the current one");
  command.add_option("--manifest", arguments_.manifest, "By default PROJECT/target/manifest.json");
  command.add_option("--profiles", arguments_.profiles,
                     "The profile file; by default PROJECT/waybill-profiles.yml");
}

}  // namespace waybill::cli
