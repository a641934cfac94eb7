#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/stream_commands.h"
#include "core/number_text.h"
#include "load/claims.h"
#include "load/load_plan.h"
#include "sets/members.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

bool lacksInterval(const LoadJob& job) {
  return job.window && job.window->start == job.window->end;
}

std::vector<std::string> notesOf(const LoadPlan& plan) {
  std::vector<std::string> notes = plan.source ? plan.source->notes : std::vector<std::string>();
  notes.insert(notes.end(), plan.targetPlan.notes.begin(), plan.targetPlan.notes.end());
  return notes;
}

struct Planned {
  LoadJob job;
  LoadPlan plan;
  Problems problems;
  std::string targetVersion;
};

Planned planLoad(LoadJob job, sets::Servers& servers, const Cancellation& cancellation) {
  const auto source = servers.at(job.source).source(job.sourceOptions(), cancellation);
  const auto sink = servers.at(job.target).sink(job.sinkOptions(), cancellation);
  Problems problems;
  const auto inspect = [&] {
    std::optional<TargetTable> target;
    if (collectFailure(problems, [&] { target = sink->inspect(); }))
      collectFailure(problems, [&] { refuseCopyOntoItself(job, servers, cancellation); });
    return target;
  };
  LoadPlan plan = admit(job, *source, *sink, inspect, problems);
  return {std::move(job), std::move(plan), std::move(problems), sink->serverVersion()};
}

Json planJson(const Planned& planned) {
  const auto& [job, plan, problems, targetVersion] = planned;
  Json columns = Json::array();
  for (const PlannedColumn& column : plan.columns) {
    columns.push_back({{"source", column.source.name},
                       {"source_type", column.source.declaredType},
                       {"target", column.target.name},
                       {"target_type", column.target.declaredType}});
  }
  Json window = windowJson(scopeOf(job));
  if (lacksInterval(job)) window["start"] = window["end"] = nullptr;
  return {{"process", job.name},
          {"admitted", problems.empty()},
          {"problems", problems.messages()},
          {"source", describeSource(job)},
          {"target", (plan.target ? plan.target->name : job.targetTable).describe()},
          {"strategy", job.window ? "partition_replace" : "full_refresh"},
          {"window", window},
          {"columns", columns},
          {"ddl", orNull(plan.targetPlan.createStatement)},
          {"notes", notesOf(plan)},
          {"verify", plan.hashes ? "content" : "count"},
          {"workers", plan.budget.workers},
          {"chunk_bytes", plan.budget.chunkBytes}};
}

std::string planPage(const Planned& planned, Format format) {
  const auto& [job, plan, problems, targetVersion] = planned;
  Page page(format);
  page.title(fmt::format("{} {}", job.name, problems.empty() ? "can run" : "cannot run"));
  page.list(problems.messages());
  const Scope scope = scopeOf(job);
  page.facts(
      {{"source",
        fmt::format("{} ({})", describeSource(job), plan.source ? plan.source->serverVersion : "not read")},
       {"target", fmt::format("{} {} ({})", job.target.describe(),
                              (plan.target ? plan.target->name : job.targetTable).describe(),
                              plan.target ? targetVersion : "not reached")},
       {"replaces", lacksInterval(job) ? scope.window->column + " in a window that the run's interval sets"
                                       : scope.describe()},
       {"transport", fmt::format("chunks of up to {} rows or {}, staged on {} connections",
                                 formatCount(job.limits.maxRows), formatBytes(plan.budget.chunkBytes),
                                 plan.budget.workers)},
       {"verifies", plan.hashes ? "by content" : "by count only"}});
  Page::Rows mapping{{"source column", "type", "target column", "type"}};
  for (const PlannedColumn& column : plan.columns) {
    mapping.push_back(
        {column.source.name, column.source.declaredType, column.target.name, column.target.declaredType});
  }
  if (!plan.columns.empty()) page.table(mapping);
  if (!plan.targetPlan.createStatement.empty()) page.sql(plan.targetPlan.createStatement);
  page.list(notesOf(plan));
  return page.text();
}

int exitCodeOf(const Problems& problems) {
  return problems.empty() ? kDone : exitCodeFor(problems.kind());
}

/// Of a backfill, it plans each table's first window.
int planMany(const sets::LoadSet& set, sets::Servers& servers, Format format,
             const Cancellation& cancellation) {
  Problems problems;
  collectFailure(problems, [&] { resolveMembers(set, servers, cancellation); });
  Json tables = Json::array();
  std::string pages;
  size_t admitted = 0;
  for (const sets::SetTable& table : set.tables) {
    const auto loads = loadsOf(set, table.job(std::nullopt));
    const Planned planned = planLoad(table.job(loads.at(0)), servers, cancellation);
    admitted += planned.problems.empty() ? 1 : 0;
    for (const std::string& message : planned.problems.messages())
      problems.add(table.selector + ": " + message, planned.problems.kind());
    if (format == Format::Json) {
      tables.push_back(planJson(planned));
      tables.back().update({{"selector", table.selector}, {"planned_loads", loads.size()}});
      continue;
    }
    pages += '\n' + planPage(planned, format);
    if (loads[0]) pages += fmt::format("\nThat is window 1 of {}.\n", formatCount(loads.size()));
  }
  if (format == Format::Json) {
    printResult(toText({{"process", set.name},
                        {"admitted", problems.empty()},
                        {"problems", problems.messages()},
                        {"tables", std::move(tables)}}));
  } else {
    Page page(format);
    page.title(fmt::format("{} {}: {} of {} tables admitted", set.name,
                           problems.empty() ? "can run" : "cannot run in full", admitted, set.tables.size()));
    page.list(problems.messages());
    printResult(page.text() + pages);
  }
  return exitCodeOf(problems);
}

}  // namespace

int planLoads(const sets::LoadSet& set, sets::Servers& servers, Format format,
              const Cancellation& cancellation) {
  if (!set.single) return planMany(set, servers, format, cancellation);
  const Planned planned = planLoad(set.firstJob(), servers, cancellation);
  printResult(format == Format::Json ? toText(planJson(planned)) : planPage(planned, format));
  return exitCodeOf(planned.problems);
}

int planCommand(const ManifestArguments& arguments, Format format, const Cancellation& cancellation) {
  if (arguments.path.find("://") != std::string::npos)
    throw Error(ErrorKind::Usage, "name the table and the target's URL after the source's URL");
  const sets::LoadSet set = manifest::readManifest(arguments.path, arguments.invocation,
                                                   manifest::Purpose::Plan, manifest::processEnvironment());
  if (const auto streams = streamsIn(set, arguments, cancellation))
    return inspectStreams(*streams, StreamView::Plan, arguments.follow.resnapshot, format, cancellation);
  sets::Servers servers(serverAt);
  return planLoads(set, servers, format, cancellation);
}

}  // namespace waybill::cli
