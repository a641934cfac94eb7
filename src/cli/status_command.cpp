#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/stream_commands.h"
#include "manifest/connections.h"
#include "manifest/table_name_parser.h"
#include "sets/set_status.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

using sets::Statuses;

Json runJson(const RunStatus& status) {
  const RunRecord& run = status.run;
  return {{"run_id", run.runId},
          {"run_key", run.key},
          {"job", run.job},
          {"state", nameOf(run.state)},
          {"alive", status.alive},
          {"closed", run.closed},
          {"owner", run.owner},
          {"fence", run.fence},
          {"window", windowJson(run.scope)},
          {"started_at", formatInstant(run.startedAt)},
          {"retries", run.retries},
          {"error", orNull(run.error)},
          {"advice", status.advice}};
}

std::string statusJson(const Statuses& statuses, bool single) {
  Json tables = Json::array();
  for (const auto& [table, runs] : statuses.tables) {
    tables.push_back({{"target", table.describe()}, {"runs", Json::array()}});
    for (const RunStatus& status : runs) tables.back()["runs"].push_back(runJson(status));
  }
  Json json = single ? tables.at(0) : Json{{"tables", tables}, {"sets", Json::array()}};
  for (const sets::SetStatus& set : statuses.sets) {
    Json entry = runJson(set.status);
    for (const TableName& table : set.tables) entry["tables"].push_back(table.describe());
    json["sets"].push_back(entry);
  }
  return toText(json);
}

void addRun(Page& page, const RunStatus& status, Page::Rows facts) {
  facts.push_back({"started", formatInstant(status.run.startedAt)});
  facts.push_back({"owner", status.run.owner});
  if (!status.run.error.empty()) facts.push_back({"error", status.run.error});
  facts.push_back({"now", status.advice});
  page.facts(facts);
}

void addRuns(Page& page, const std::string& title, const std::vector<RunStatus>& runs) {
  page.title(title + (runs.empty() ? ": none" : ""));
  for (const RunStatus& status : runs) {
    addRun(page, status,
           {{"run", status.run.runId},
            {"state", std::string(nameOf(status.run.state))},
            {"replaces", status.run.scope.describe()}});
  }
}

Page::Rows latestRuns(const Statuses& statuses) {
  Page::Rows rows{{"target", "latest run", "started"}};
  for (const auto& [table, runs] : statuses.tables) {
    const auto latest =
        std::ranges::max_element(runs, {}, [](const RunStatus& status) { return status.run.startedAt; });
    rows.push_back({table.describe(), runs.empty() ? "none" : std::string(nameOf(latest->run.state)),
                    runs.empty() ? "-" : formatInstant(latest->run.startedAt)});
  }
  return rows;
}

/// Of many tables, `status` shows in full only the runs that need attention.
std::string statusPage(const Statuses& statuses, bool single, bool aborted, Format format) {
  Page page(format);
  const std::string_view title = aborted ? "Open runs" : "Runs";
  if (!single) {
    const bool none =
        std::ranges::all_of(statuses.tables, [](const auto& table) { return table.runs.empty(); });
    page.title(fmt::format("{} of {} table{}{}", title, statuses.tables.size(),
                           statuses.tables.size() == 1 ? "" : "s", none ? ": none" : ""));
    if (!aborted && !none) page.table(latestRuns(statuses));
  }
  for (const auto& [table, runs] : statuses.tables) {
    std::vector<RunStatus> shown;
    for (const RunStatus& status : runs) {
      const bool failedLast = &status == runs.data() && status.run.state == RunState::Failed;
      if (single || aborted || !status.run.closed || failedLast) shown.push_back(status);
    }
    if (single || !shown.empty()) addRuns(page, fmt::format("{} of {}", title, table.describe()), shown);
  }
  if (!statuses.sets.empty()) page.title("Unfinished commands");
  for (const auto& [status, tables] : statuses.sets) {
    const std::string others = tables.size() > 1 ? fmt::format(" and {} more", tables.size() - 1) : "";
    addRun(page, status, {{"job", status.run.job}, {"loads", tables.at(0).describe() + others}});
  }
  return page.text();
}

sets::LoadSet targetsAt(const ManifestArguments& arguments, const std::string& table, sets::Servers& servers,
                        const Cancellation& cancellation) {
  const LoadJob common{.runId = arguments.invocation.runId,
                       .target = manifest::resolveEndpoint(arguments.path, Database::SqlServer,
                                                           manifest::processEnvironment())};
  const std::vector<sets::TablePattern> patterns = manifest::parseTablePatterns(table);
  sets::LoadSet set{.runId = common.runId, .single = !standForMany(patterns)};
  // A table that an unfinished command has yet to create may have runs too.
  const std::vector<TableName> names =
      set.single ? std::vector{patterns[0].table}
                 : findTables(patterns, common.target, servers,
                              tablesOfOpenSets(common, servers, cancellation), cancellation);
  for (const TableName& name : names) {
    LoadJob job = common;
    job.targetTable = name;
    set.tables.push_back({name.describe(), [job](const std::optional<sets::Interval>&) { return job; }});
  }
  return set;
}

sets::LoadSet setOf(const ManifestArguments& arguments, const std::string& table, sets::Servers& servers,
                    const Cancellation& cancellation) {
  if (!table.empty()) return targetsAt(arguments, table, servers, cancellation);
  if (arguments.path.find("://") != std::string::npos)
    throw Error(ErrorKind::Usage, "name the table after the URL");
  return manifest::readManifest(arguments.path, arguments.invocation, manifest::Purpose::Inspect,
                                manifest::processEnvironment());
}

Statuses actAndPrint(const sets::LoadSet& set, sets::Servers& servers, bool abort, Format format,
                     const Cancellation& cancellation) {
  Statuses statuses =
      abort ? abortRunsOf(set, servers, cancellation) : listRunsOf(set, servers, cancellation);
  printResult(format == Format::Json ? statusJson(statuses, set.single)
                                     : statusPage(statuses, set.single, abort, format));
  return statuses;
}

}  // namespace

int statusCommand(const ManifestArguments& arguments, const std::string& table, Format format,
                  const Cancellation& cancellation) {
  sets::Servers servers(serverAt);
  const sets::LoadSet set = setOf(arguments, table, servers, cancellation);
  if (const auto streams = streamsIn(set, arguments, cancellation))
    return inspectStreams(*streams, StreamView::Status, false, format, cancellation);
  actAndPrint(set, servers, false, format, cancellation);
  return kDone;
}

int abortCommand(const ManifestArguments& arguments, const std::string& table, Format format,
                 const Cancellation& cancellation) {
  sets::Servers servers(serverAt);
  const sets::LoadSet set = setOf(arguments, table, servers, cancellation);
  if (set.stream)
    throw Error(ErrorKind::Usage, "a stream has no runs to abort; stop its process with a signal");
  const Statuses statuses = actAndPrint(set, servers, true, format, cancellation);
  bool closed = true;
  for (const auto& own : statuses.tables) {
    for (const RunStatus& status : own.runs) closed = closed && status.run.closed;
  }
  for (const sets::SetStatus& set : statuses.sets) closed = closed && set.status.run.closed;
  return closed ? kDone : kFailed;
}

}  // namespace waybill::cli
