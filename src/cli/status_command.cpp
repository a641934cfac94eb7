#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/wiring.h"
#include "load/run_status.h"
#include "manifest/connections.h"
#include "manifest/table_name_parser.h"

namespace waybill::cli {
namespace {

std::string runsJson(const std::string& target, const std::vector<RunStatus>& statuses) {
  Json runs = Json::array();
  for (const auto& [run, alive, advice] : statuses) {
    runs.push_back({{"run_id", run.runId},
                    {"run_key", run.key},
                    {"job", run.job},
                    {"state", nameOf(run.state)},
                    {"alive", alive},
                    {"closed", run.closed},
                    {"owner", run.owner},
                    {"fence", run.fence},
                    {"window", windowJson(run.scope)},
                    {"started_at", formatInstant(run.startedAt)},
                    {"retries", run.retries},
                    {"error", orNull(run.error)},
                    {"advice", advice}});
  }
  return toText({{"target", target}, {"runs", runs}});
}

std::string runsPage(const std::string& title, const std::vector<RunStatus>& statuses, Format format) {
  Page page(format);
  page.title(title + (statuses.empty() ? ": none" : ""));
  for (const auto& [run, alive, advice] : statuses) {
    Page::Rows facts{{"run", run.runId},
                     {"state", std::string(nameOf(run.state))},
                     {"replaces", run.scope.describe()},
                     {"started", formatInstant(run.startedAt)},
                     {"owner", run.owner}};
    if (!run.error.empty()) facts.push_back({"error", run.error});
    facts.push_back({"now", advice});
    page.facts(facts);
  }
  return page.text();
}

LoadJob targetOf(const ManifestArguments& arguments, const std::string& table) {
  const manifest::Environment environment = manifest::processEnvironment();
  if (!table.empty()) {
    return {.runId = arguments.invocation.runId,
            .target = manifest::resolveEndpoint(arguments.path, Database::SqlServer, environment),
            .targetTable = manifest::parseTableName(table)};
  }
  if (arguments.path.find("://") != std::string::npos)
    throw Error(ErrorKind::Usage, "name the table after the URL");
  return manifest::readManifest(arguments.path, arguments.invocation, manifest::Purpose::Inspect,
                                environment);
}

using RunsAction = std::vector<RunStatus> (*)(const LoadJob&, Journal&);

std::vector<RunStatus> actAndPrint(const LoadJob& job, Format format, const Cancellation& cancellation,
                                   RunsAction action, std::string_view title) {
  const auto targetServer = serverAt(job.target);
  const auto sink = targetServer->sink(job.sinkOptions(), cancellation);
  const std::string target = sink->resolveName().describe();
  std::vector<RunStatus> statuses = action(job, *sink->openJournal());
  printResult(format == Format::Json ? runsJson(target, statuses)
                                     : runsPage(fmt::format("{} of {}", title, target), statuses, format));
  return statuses;
}

}  // namespace

int statusCommand(const ManifestArguments& arguments, const std::string& table, Format format,
                  const Cancellation& cancellation) {
  actAndPrint(targetOf(arguments, table), format, cancellation, listRuns, "Runs");
  return kDone;
}

int abortCommand(const ManifestArguments& arguments, const std::string& table, Format format,
                 const Cancellation& cancellation) {
  const std::vector<RunStatus> statuses =
      actAndPrint(targetOf(arguments, table), format, cancellation, abortRuns, "Open runs");
  return std::all_of(statuses.begin(), statuses.end(),
                     [](const RunStatus& status) { return status.run.closed; })
             ? kDone
             : kFailed;
}

}  // namespace waybill::cli
