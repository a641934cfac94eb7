#include "cli/dbt_refresh.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/dbt_refresh_report.h"
#include "cli/files.h"
#include "mssql/refresh/store.h"
#include "refresh/refresh.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

using refresh::Context;
using refresh::Workflow;

constexpr size_t kLongestRunId = 250;

/// As typed.
struct RefreshArguments {
  std::string day;
  std::string from;
  std::string to;
  std::string runId;
  std::string model;
  bool rebuild = false;
  bool keepsGarbage = false;
  bool dryRun = false;
};

std::string dayOf(Instant time) {
  return formatInstant(time).substr(0, sizeof "YYYY-MM-DD" - 1);
}

void checkDay(std::string_view flag, const std::string& day) {
  const std::optional<Instant> start = parseInstant(day);
  if (start && dayOf(*start) == day && day >= "1900-01-01" && day <= "2299-12-31") return;
  throw Error(
      ErrorKind::Usage,
      fmt::format("{} takes a UTC day of the years 1900 to 2299, such as 2026-03-01, and not {}", flag, day));
}

refresh::RefreshOrder orderOf(const RefreshArguments& arguments) {
  if (arguments.runId.size() > kLongestRunId)
    throw Error(ErrorKind::Usage, fmt::format("the run id is longer than {} bytes", kLongestRunId));
  refresh::RefreshOrder order{.runId = arguments.runId, .collects = !arguments.keepsGarbage};
  if (!arguments.day.empty()) {
    checkDay("--day", arguments.day);
    order.days.push_back(arguments.day);
  } else if (!arguments.from.empty() || !arguments.to.empty()) {
    checkDay("--from", arguments.from);
    checkDay("--to", arguments.to);
    if (arguments.to < arguments.from) throw Error(ErrorKind::Usage, "--to is before --from");
    for (std::string day = arguments.from; day <= arguments.to; day = dayOf(windowOfDay("", day).end))
      order.days.push_back(day);
  }
  return order;
}

int exitCodeOf(const refresh::Report& report) {
  if (report.failures.empty()) return kDone;
  const refresh::Failure& first = report.failures.front();
  return first.blockedAs.empty() ? dbtExitCodeFor(first.kind) : kBlocked;
}

/// Calls `work` for each workflow, and prints the report.
int runOver(DbtCommands& commands, const std::vector<Workflow>& workflows, const RefreshView& view,
            const std::function<void(Context&, const Workflow&)>& work) {
  const Cancellation& cancellation = commands.cancellation();
  const std::string& directory = commands.output().directory;
  if (!directory.empty()) makeDirectory(directory);
  sets::Servers servers(serverAt);
  refresh::Report report;
  const Context::Note note = [quiet = commands.output().quiet](const std::string& text) {
    if (!quiet) printMessage(text);
  };
  for (const Workflow& workflow : workflows) {
    const std::unique_ptr<RefreshStore> store =
        mssql::makeRefreshStore(workflow.models.front().publication.source, cancellation);
    Context context(*store, servers, report, note, cancellation);
    work(context, workflow);
    if (!report.failures.empty() && cancellation.requested()) break;
  }
  for (const std::string& warning : report.warnings) printMessage("warning: " + warning);
  for (const refresh::Failure& failure : report.failures) printError(failure.kind, describeFailure(failure));
  deliverReport(commands.output().format, directory,
                [&](Format format) { return refreshReport(report, view, format); });
  return exitCodeOf(report);
}

int adopt(DbtCommands& commands, const RefreshArguments& arguments) {
  std::vector<Workflow> workflows = admitWorkflows(commands.arguments(), dbt::Purpose::Run);
  for (Workflow& workflow : workflows) {
    std::erase_if(workflow.models, [&](const refresh::Model& model) {
      return !arguments.model.empty() && arguments.model != model.id &&
             arguments.model != model.publication.name;
    });
  }
  std::erase_if(workflows, [](const Workflow& workflow) { return workflow.models.empty(); });
  if (workflows.empty())
    throw Error(
        ErrorKind::Usage,
        fmt::format("no published model is called {}; `waybill dbt check` lists them", arguments.model));
  if (arguments.rebuild && arguments.model.empty() && commands.arguments().workflow.empty() &&
      (workflows.size() > 1 || workflows[0].models.size() > 1))
    throw Error(ErrorKind::Usage,
                "--rebuild replaces targets without comparing them; say which with --model or --workflow");
  return runOver(commands, workflows, {.command = RefreshView::Command::Adopt},
                 [&](Context& context, const Workflow& workflow) {
                   for (const refresh::Model& model : workflow.models)
                     refresh::adoptModel(context, model, arguments.rebuild);
                 });
}

int refreshDays(DbtCommands& commands, const RefreshArguments& arguments) {
  const refresh::RefreshOrder order = orderOf(arguments);
  if (order.days.empty())
    throw Error(ErrorKind::Usage, "name the day with --day, or a range with --from and --to");
  const std::vector<Workflow> workflows = admitWorkflows(commands.arguments(), dbt::Purpose::Run);
  if (workflows.size() != 1)
    throw Error(ErrorKind::Usage,
                fmt::format("the project has {} workflows; choose one with --workflow", workflows.size()));
  return runOver(commands, workflows,
                 {.command = RefreshView::Command::Refresh, .workflow = workflows[0].name},
                 [&](Context& context, const Workflow& workflow) {
                   refresh::refreshWorkflow(context, workflow, order);
                 });
}

int collect(DbtCommands& commands, const RefreshArguments& arguments) {
  return runOver(commands, admitWorkflows(commands.arguments(), dbt::Purpose::Inspect),
                 {.command = RefreshView::Command::Gc, .dryRun = arguments.dryRun},
                 [&](Context& context, const Workflow& workflow) {
                   for (const refresh::Model& model : workflow.models)
                     refresh::collectGarbage(context, model, arguments.dryRun);
                 });
}

int status(DbtCommands& commands, const RefreshArguments& arguments) {
  const refresh::RefreshOrder order = orderOf(arguments);
  return runOver(commands, admitWorkflows(commands.arguments(), dbt::Purpose::Inspect),
                 {.command = RefreshView::Command::Status}, [&](Context& context, const Workflow& workflow) {
                   refresh::readStatus(context, workflow, order);
                 });
}

void addDayOptions(CLI::App& command, RefreshArguments& arguments) {
  CLI::Option* day = command.add_option("--day", arguments.day, "One UTC day")->type_name("YYYY-MM-DD");
  CLI::Option* from = command.add_option("--from", arguments.from, "The first day of a range")
                          ->type_name("YYYY-MM-DD")
                          ->excludes(day);
  command.add_option("--to", arguments.to, "The last day of the range, which is included")
      ->type_name("YYYY-MM-DD")
      ->needs(from);
  from->needs("--to");
}

}  // namespace

void addRefreshCommands(DbtCommands& commands) {
  const auto arguments = std::make_shared<RefreshArguments>();
  const auto add = [&](const char* name, const char* purpose, std::string_view example,
                       int (*action)(DbtCommands&, const RefreshArguments&)) -> CLI::App& {
    return commands.add(name, purpose, example,
                        [&commands, arguments, action] { return action(commands, *arguments); });
  };

  CLI::App& adopting = add("adopt", "Record that each model's two tables are equal, creating what is missing",
                           "waybill dbt adopt .", adopt);
  adopting.add_option("--model", arguments->model, "Only this model")->type_name("NAME");
  adopting.add_flag("--rebuild", arguments->rebuild, "Load the ClickHouse table anew from SQL Server's");

  CLI::App& refreshing =
      add("refresh", "Upsert a day of each model in SQL Server, and publish it to ClickHouse",
          "waybill dbt refresh . --day 2026-03-01\n  waybill dbt refresh . --from 2026-03-01 --to 2026-03-31 "
          "--run-id march",
          refreshDays);
  addDayOptions(refreshing, *arguments);
  commands.addOutputOptions(refreshing);
  refreshing.add_option("--run-id", arguments->runId, "The same id is a retry, and a new one a correction")
      ->type_name("ID");
  refreshing.add_flag("--no-gc", arguments->keepsGarbage, "Keep old generations and images");

  add("gc", "Drop the generations and images that are no longer needed", "waybill dbt gc . --dry-run",
      collect)
      .add_flag("--dry-run", arguments->dryRun, "Only say what would be dropped");

  CLI::App& showing = add("status", "Show each model's state and the workflow's summaries",
                          "waybill dbt status . --day 2026-03-01", status);
  addDayOptions(showing, *arguments);
  showing.add_option("--run-id", arguments->runId, "Only the summaries of this run")->type_name("ID");
}

}  // namespace waybill::cli
