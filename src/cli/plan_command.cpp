#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/wiring.h"
#include "core/number_text.h"
#include "load/claims.h"
#include "load/load_plan.h"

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

std::string planJson(const LoadJob& job, const LoadPlan& plan, const Problems& problems) {
  Json columns = Json::array();
  for (const PlannedColumn& column : plan.columns) {
    columns.push_back({{"source", column.source.name},
                       {"source_type", column.source.declaredType},
                       {"target", column.target.name},
                       {"target_type", column.target.declaredType}});
  }
  Json window = windowJson(scopeOf(job));
  if (lacksInterval(job)) window["start"] = window["end"] = nullptr;
  return toText({{"process", job.name},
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
                 {"chunk_bytes", plan.budget.chunkBytes}});
}

std::string planPage(const LoadJob& job, const LoadPlan& plan, const Problems& problems,
                     const std::string& targetVersion, Format format) {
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

}  // namespace

int planCommand(const ManifestArguments& arguments, Format format, const Cancellation& cancellation) {
  const LoadJob job = manifest::readManifest(arguments.path, arguments.invocation, manifest::Purpose::Plan,
                                             manifest::processEnvironment());
  const auto sourceServer = serverAt(job.source);
  const auto source = sourceServer->source(job.sourceOptions(), cancellation);
  const auto targetServer = serverAt(job.target);
  const auto sink = targetServer->sink(job.sinkOptions(), cancellation);
  Problems problems;
  std::optional<TargetTable> target;
  collectFailure(problems, [&] { target = sink->inspect(); });
  const LoadPlan plan = admit(job, *source, *sink, target, problems);
  printResult(format == Format::Json ? planJson(job, plan, problems)
                                     : planPage(job, plan, problems, sink->serverVersion(), format));
  return problems.empty() ? kDone : exitCodeFor(problems.kind());
}

}  // namespace waybill::cli
