#include "cli/load_list.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "cli/json.h"
#include "load/claims.h"
#include "load/load_plan.h"
#include "manifest/backfill.h"
#include "manifest/run_values.h"
#include "sets/members.h"

namespace waybill::cli {
namespace {

/// As the command line takes it.
std::string quotedPart(std::string_view name) {
  std::string text = "\"";
  for (const char character : name) text.append(character == '"' ? 2 : 1, character);
  return text + '"';
}

/// The set's own step would not do: a month from 28 February ends before 31 March.
std::string stepOver(const sets::Interval& window) {
  return fmt::format("PT{}S", window.end.seconds() - window.start.seconds() + 1);
}

Json copyArguments(const LoadJob& job, const std::optional<sets::Interval>& window) {
  const TableName& table = job.sourceTable;
  Json arguments = {
      {"table", (table.schema.empty() ? "" : quotedPart(table.schema) + ".") + quotedPart(table.name)},
      {"exclude", Json::array()},
      {"as_text", Json::array()},
      {"as_json", Json::array()},
      {"step", nullptr}};
  for (const ColumnOptions& column : job.columns)
    arguments[column.exclude ? "exclude" : column.asText ? "as_text" : "as_json"].push_back(column.name);
  if (window) {
    arguments.update(
        {{"interval_start", formatInstant(window->start)}, {"interval_end", formatInstant(window->end)}});
  }
  return arguments;
}

Json runArguments(const sets::LoadSet& set, const sets::SetTable& table, const ManifestArguments& manifest,
                  const TimeZone& zone, const std::optional<sets::Interval>& window) {
  Json arguments = {{"selector", table.selector}, {"step", nullptr}};
  const manifest::Invocation whole =
      manifest::withVariables(manifest.invocation, manifest::processEnvironment());
  if (window) {
    const manifest::Invocation alone = manifest::invocationFor(*window, zone, whole);
    // Without a step, the manifest's `lookback` would apply.
    arguments.update({{"interval_start", alone.intervalStart},
                      {"interval_end", alone.intervalEnd},
                      {"step", stepOver(*window)}});
  } else if (set.backfill) {
    arguments["execution_date"] = whole.intervalStart;
  }
  return arguments;
}

/// A selector also matches the names and the sources of other tables, which its load would then take along.
void refuseSharedSelectors(const sets::LoadSet& set) {
  std::map<std::string, size_t> matches;
  for (const sets::SetTable& table : set.tables) {
    const LoadJob job = table.job(std::nullopt);
    for (const std::string& name : std::set{table.selector, job.name, job.sourceTable.describe()})
      ++matches[name];
  }
  Problems problems;
  for (const sets::SetTable& table : set.tables) {
    if (matches.at(table.selector) > 1)
      problems.add(
          fmt::format("{} selects more than one table; give each an `id` of its own", table.selector));
  }
  problems.throwIfAny();
}

}  // namespace

int listLoads(const sets::LoadSet& set, const ManifestArguments* manifest, sets::Servers& servers,
              Format format, const Cancellation& cancellation) {
  if (set.stream)
    throw Error(ErrorKind::Usage, "--list does not go with a stream, which is not made of loads");
  if (manifest != nullptr) refuseSharedSelectors(set);
  Json loads = Json::array();
  Page::Rows rows{{"source", "target", "replaces"}};
  for (const sets::Member& member : resolveMembers(set, servers, cancellation).all) {
    LoadJob job = member.table->job(std::nullopt);
    for (const std::optional<sets::Interval>& window : loadsOf(set, job)) {
      if (window) job.window = {job.window.value().column, window->start, window->end};
      rows.push_back({member.table->selector, member.name.describe(), scopeOf(job).describe()});
      loads.push_back({{"selector", member.table->selector},
                       {"source", member.source},
                       {"target", member.name.describe()},
                       {"window", windowJson(scopeOf(job))},
                       {"arguments", manifest == nullptr ? copyArguments(job, window)
                                                         : runArguments(set, *member.table, *manifest,
                                                                        job.timeZone, window)}});
    }
  }
  Page page(format);
  page.table(rows);
  printResult(format == Format::Json ? toText({{"process", set.name}, {"loads", std::move(loads)}})
                                     : page.text());
  return kDone;
}

}  // namespace waybill::cli
