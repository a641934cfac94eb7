#include "load/load_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <set>

#include "core/number_text.h"
#include "core/unicode.h"
#include "load/column_selection.h"
#include "load/design_plan.h"
#include "load/window_plan.h"

namespace waybill {
namespace {

void planColumns(const LoadJob& job, const std::vector<SelectedColumn>& selected, LoadPlan& plan,
                 Problems& problems) {
  for (size_t i = 0; i < selected.size(); ++i) {
    const std::optional<TargetColumn>& target = plan.targetPlan.columns.at(i);
    if (!target) continue;
    const SourceColumn& source = plan.source->columns[selected[i].sourceIndex];
    auto conversion = planConversion(*source.type, target->type, selected[i].rules, job.timeZone);
    if (!conversion) {
      problems.add(
          fmt::format("column {}: {} cannot be loaded into {}; change the target's type, or cast the column "
                      "in `source.query`",
                      source.name, source.declaredType, target->declaredType));
      continue;
    }
    if (selected[i].isWindow) plan.windowColumn = plan.columns.size();
    plan.columns.push_back(
        {selected[i].sourceIndex, source, *target, std::move(*conversion), selected[i].rules.rounding});
  }
}

/// The server would round such a value and so accept another, or fail only once all rows are staged.
void checkAcceptedValues(const Gate& gate, const TargetColumn& column, Problems& problems) {
  const ColumnType& type = column.type;
  if (type.kind == Kind::Binary) {
    problems.add(fmt::format("gate {} cannot compare text with column {}, which is {}; use custom_sql",
                             gate.id, column.name, column.declaredType));
  }
  if (!type.isExactNumber()) return;
  for (const std::string& value : gate.values) {
    if (type.kind == Kind::Bool && (foldCase(value) == "true" || foldCase(value) == "false")) continue;
    const std::optional<ParsedDecimal> number = parseDecimal(value, type.scale, Rounding::Refuse);
    if (number && number->exact && number->unscaled >= type.min && number->unscaled <= type.max) continue;
    problems.add(fmt::format("gate {} accepts {}, which column {} ({}) cannot hold", gate.id,
                             quoteForMessage(value), column.name, column.declaredType));
  }
}

void planGates(const LoadJob& job, const std::vector<ColumnRequest>& requests, LoadPlan& plan,
               Problems& problems) {
  for (Gate gate : job.gates) {
    for (std::string& name : gate.columns) {
      const ColumnRequest* request = findNamed(requests, name, &ColumnRequest::name);
      if (request == nullptr) {
        problems.add(
            fmt::format("gate {} names the column {}, which is not among those loaded", gate.id, name));
        continue;
      }
      const std::optional<TargetColumn>& target = plan.targetPlan.columns.at(request - requests.data());
      if (!target) continue;
      name = target->name;
      if (gate.type == GateType::AcceptedValues) checkAcceptedValues(gate, *target, problems);
      if (gate.type == GateType::Freshness && !target->type.isTime()) {
        problems.add(fmt::format("gate {} needs a date or time, and column {} is {}", gate.id, name,
                                 target->declaredType));
      }
    }
    if (std::set(gate.columns.begin(), gate.columns.end()).size() < gate.columns.size()) {
      problems.add(fmt::format("gate {} names a column twice", gate.id));
    }
    plan.hashes = plan.hashes || gate.type == GateType::TypedHashReconciliation;
    plan.gates.push_back(std::move(gate));
  }
}

void checkTargetState(const LoadJob& job, StagedSink& sink, LoadPlan& plan, Problems& problems) {
  if (job.requireEmptyTarget && sink.hasRows()) {
    problems.add(
        fmt::format("target {} has rows; pass --replace to replace them all, or --window-column with "
                    "--interval-start and --interval-end to replace some",
                    plan.target->name.describe()));
  }
  constexpr uint64_t kLeastFreeBytes = Limits::kMiB / 2;
  plan.capacity = sink.capacity();
  if (plan.capacity.freeDataBytes.value_or(kLeastFreeBytes) < kLeastFreeBytes) {
    problems.add("the target database has no space left for stages; let its data files grow");
  }
  if (plan.capacity.freeLogBytes.value_or(kLeastFreeBytes) < kLeastFreeBytes) {
    problems.add("the target database's log is full; back it up or let it grow");
  }
}

void addAll(Problems& problems, const Problems& more) {
  for (const std::string& message : more.messages()) problems.add(message, more.kind());
}

}  // namespace

size_t LoadPlan::positionOf(const std::string& targetName) const {
  const auto isNamed = [&](const PlannedColumn& column) { return column.target.name == targetName; };
  return std::find_if(columns.begin(), columns.end(), isNamed) - columns.begin();
}

bool collectFailure(Problems& problems, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    problems.add(error.what(), error.kind());
    return false;
  }
}

LoadPlan admit(const LoadJob& job, TableSource& source, StagedSink& sink,
               const std::function<std::optional<TargetTable>()>& inspect, Problems& problems,
               const OnSource& onSource) {
  Problems ofSource;
  LoadPlan plan{.budget = fitBudget(job.limits, ofSource),
                .hashes = job.verification == Verification::Content};
  std::future<void> asked = std::async(std::launch::async, [&] {
    collectFailure(ofSource, [&] { plan.source = source.admit(ofSource); });
    if (onSource && plan.source && ofSource.empty()) onSource(*plan.source, plan.budget);
  });
  plan.target = inspect();
  Problems ofState;
  if (plan.target) collectFailure(ofState, [&] { checkTargetState(job, sink, plan, ofState); });
  asked.get();
  addAll(problems, ofSource);

  std::vector<SelectedColumn> selected;
  if (plan.source)
    selected = selectColumns(job, *plan.source, plan.target ? &*plan.target : nullptr, problems);
  if (!plan.target) return plan;
  if (plan.source && !plan.target->exists) plan.design = planDesign(job, *plan.source, selected);

  std::vector<ColumnRequest> requests;
  requests.reserve(selected.size());
  for (const SelectedColumn& column : selected) requests.push_back(column.request);
  collectFailure(problems, [&] {
    plan.targetPlan = sink.prepare(requests, plan.design, job.window.has_value(), problems);
    planColumns(job, selected, plan, problems);
    if (plan.windowColumn) checkWindow(job, plan.columns[*plan.windowColumn], problems);
    if (!requests.empty()) planGates(job, requests, plan, problems);
    addAll(problems, ofState);
  });
  return plan;
}

Scope scopeOf(const LoadJob& job) {
  Scope scope{job.window, job.timeZone.name()};
  if (!scope.window) return scope;
  const ColumnOptions* options = findNamed(job.columns, scope.window->column, &ColumnOptions::name);
  if (options != nullptr && !options->rename.empty()) scope.window->column = options->rename;
  return scope;
}

}  // namespace waybill
