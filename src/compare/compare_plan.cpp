#include "compare/compare_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/thread_group.h"
#include "core/unicode.h"
#include "load/column_selection.h"
#include "load/load_plan.h"
#include "load/window_plan.h"

namespace waybill {
namespace {

/// Unlike a load, a comparison needs no leave to read JSON, and may exclude what only the target has.
LoadJob adaptedTo(const SourceTable& source, const SourceTable& target, LoadJob job) {
  std::erase_if(job.columns, [&](const ColumnOptions& options) {
    return options.exclude && findNamed(source.columns, options.name, &SourceColumn::name) == nullptr &&
           findNamed(target.columns, options.name, &SourceColumn::name) != nullptr;
  });
  for (const SourceColumn& column : source.columns) {
    if (!column.nested) continue;
    const ColumnOptions* options = findNamed(job.columns, column.name, &ColumnOptions::name);
    (options == nullptr ? job.columns.emplace_back(ColumnOptions{column.name})
                        : job.columns[options - job.columns.data()])
        .asJson = true;
  }
  return job;
}

class Planner {
 public:
  Planner(const CompareJob& job, const SourceTable& source, const SourceTable& target, Comparison& comparison,
          Problems& problems)
      : job_(job), source_(source), target_(target), comparison_(comparison), problems_(problems) {}

  ComparePlan plan() {
    TargetTable names{.exists = true};
    for (const SourceColumn& column : target_.columns) names.columnNames.push_back(column.name);
    for (const SelectedColumn& column :
         selectColumns(adaptedTo(source_, target_, job_.load), source_, &names, problems_))
      pair(column);
    noteUnpairedTargetColumns();
    if (problems_.empty() && comparison_.columns.empty())
      problems_.add(fmt::format("{} and {} have no column in common", source_.name, target_.name));
    chooseKey();
    plan_.sides[kSourceSide].needsRereading = source_.needsRereading;
    plan_.sides[kTargetSide].needsRereading = target_.needsRereading;
    const Budget budget = fitBudget(job_.load.limits, problems_);
    for (SidePlan& side : plan_.sides) {
      side.request.maxBlockBytes = budget.blockBytes;
      side.request.maxConnections = budget.workers;
    }
    return std::move(plan_);
  }

 private:
  void pair(const SelectedColumn& selected) {
    const SourceColumn& from = source_.columns[selected.sourceIndex];
    const SourceColumn* to = findNamed(target_.columns, selected.request.name, &SourceColumn::name);
    const auto isPaired = [&](size_t index) { return &target_.columns[index] == to; };
    if (to == nullptr || std::ranges::any_of(plan_.sides[kTargetSide].request.columns, isPaired)) {
      comparison_.onlyIn[kSourceSide].push_back(from.name);
      if (selected.isWindow)
        problems_.add(fmt::format("{} has no column {} for the window", target_.name, selected.request.name));
      return;
    }
    if (!to->type) {
      return problems_.add(fmt::format("column {} of {} is {}, which waybill cannot read; exclude it",
                                       to->name, target_.name, to->declaredType));
    }
    ColumnType stored = *to->type;
    stored.nullable = true;
    stored.fixedLength = stored.fixedLength || stored.zeroPadded;
    std::optional<Conversion> conversion =
        planConversion(*from.type, stored, selected.rules, job_.load.timeZone);
    if (conversion && !conversion->changesValues) conversion.reset();

    const auto targetIndex = static_cast<size_t>(to - target_.columns.data());
    comparison_.columns.push_back(from.name);
    plan_.sides[kSourceSide].columns.push_back({*from.type, std::move(conversion), stored});
    plan_.sides[kSourceSide].request.columns.push_back(selected.sourceIndex);
    plan_.sides[kTargetSide].columns.push_back({*to->type});
    plan_.sides[kTargetSide].request.columns.push_back(targetIndex);
    if (selected.isWindow) {
      planWindow({.sourceIndex = selected.sourceIndex,
                  .source = from,
                  .target = {to->name, to->declaredType, stored},
                  .rounding = selected.rules.rounding},
                 targetIndex);
    }
  }

  void planWindow(const PlannedColumn& column, size_t targetIndex) {
    checkWindow(job_.load, column, problems_);
    if (!column.target.type.isTime()) return;
    auto& [source, target] = plan_.sides;
    source.request.windowColumn = column.sourceIndex;
    source.request.window = sourceTicksOf(job_.load, column);
    target.request.windowColumn = targetIndex;
    target.request.window = ticksOf(job_.load.window.value(), column.target.type, job_.load.timeZone);
  }

  void noteUnpairedTargetColumns() {
    for (size_t index = 0; index < target_.columns.size(); ++index) {
      const SourceColumn& column = target_.columns[index];
      const ColumnOptions* options = findNamed(job_.load.columns, column.name, &ColumnOptions::name);
      if (!column.onRequest && !positionOf(kTargetSide, column.name) &&
          (options == nullptr || !options->exclude))
        comparison_.onlyIn[kTargetSide].push_back(column.name);
    }
  }

  std::optional<size_t> positionOf(Side side, const std::string& name) const {
    const std::vector<SourceColumn>& columns = (side == kSourceSide ? source_ : target_).columns;
    const std::vector<size_t>& read = plan_.sides.at(side).request.columns;
    const SourceColumn* column = findNamed(columns, name, &SourceColumn::name);
    const auto found = std::ranges::find_if(read, [&](size_t index) { return &columns[index] == column; });
    return found == read.end() ? std::nullopt : std::optional<size_t>(found - read.begin());
  }

  bool adoptKey(Side side, const std::vector<std::string>& names) {
    plan_.key.clear();
    for (const std::string& name : names) {
      if (const std::optional<size_t> position = positionOf(side, name)) plan_.key.push_back(*position);
    }
    if (plan_.key.size() < names.size()) plan_.key.clear();
    return !plan_.key.empty();
  }

  void chooseKey() {
    if (!job_.key.empty()) {
      if (!adoptKey(kSourceSide, job_.key) && !adoptKey(kTargetSide, job_.key))
        problems_.add("--key names a column that is not among those compared");
      return;
    }
    for (const bool unique : {true, false}) {
      if (source_.design.keyIsUnique == unique && adoptKey(kSourceSide, source_.design.key)) return;
      if (target_.design.keyIsUnique == unique && adoptKey(kTargetSide, target_.design.key)) return;
    }
  }

  const CompareJob& job_;
  const SourceTable& source_;
  const SourceTable& target_;
  Comparison& comparison_;
  Problems& problems_;
  ComparePlan plan_;
};

}  // namespace

ComparePlan planComparison(const CompareJob& job, BothSides<TableSource*> tables, Comparison& comparison) {
  BothSides<std::optional<SourceTable>> admitted;
  BothSides<Problems> refusals;
  const auto admit = [&](Side side) {
    collectFailure(refusals.at(side), [&] { admitted.at(side) = tables.at(side)->admit(refusals.at(side)); });
  };
  const Cancellation never;
  ThreadGroup threads(never);
  threads.start([&] { admit(kTargetSide); });
  threads.runHere([&] { admit(kSourceSide); });
  threads.wait();
  threads.throwIfFailed();

  Problems& problems = refusals[kSourceSide];
  for (const std::string& message : refusals[kTargetSide].messages())
    problems.add("reading the target: " + message, refusals[kTargetSide].kind());
  ComparePlan plan;
  if (const auto& [source, target] = admitted; source && target) {
    comparison.tables = {source->name, target->name};
    plan = Planner(job, *source, *target, comparison, problems).plan();
  }
  problems.throwIfAny();
  return plan;
}

}  // namespace waybill
