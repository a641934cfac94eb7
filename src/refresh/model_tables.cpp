#include "refresh/model_tables.h"

#include <fmt/core.h>

#include <set>

#include "core/number_text.h"
#include "core/text_list.h"
#include "core/unicode.h"
#include "load/load.h"
#include "refresh/sealing_source.h"

namespace waybill::refresh {
namespace {

ModelDefinition definitionOf(const Model& model) {
  ModelDefinition definition{.database = model.database,
                             .relation = model.publication.sourceTable,
                             .sql = model.sql,
                             .key = model.key,
                             .eventTime = model.eventTime,
                             .mostRows = model.budgets.rows,
                             .lockTimeout = model.publication.lockTimeout,
                             .patience = model.budgets.time.value_or(std::chrono::milliseconds(0))};
  for (const auto& [name, type, notNull] : model.columns) definition.columns.push_back({name, type, notNull});
  return definition;
}

}  // namespace

std::string contractHash(const Model& model) {
  // Types are checked against the table itself, so their spelling need not count.
  std::set<std::string> parts{"time " + foldCase(model.eventTime)};
  for (const ContractColumn& column : model.columns) parts.insert("column " + foldCase(column.name));
  for (const std::string& column : model.key) parts.insert("key " + foldCase(column));
  std::string text;
  for (const std::string& part : parts) text += fmt::format("{}:{}", part.size(), part);
  return fingerprint(text);
}

ModelTables::ModelTables(Context& context, Claim& claim, const Model& model, const Cancellation& cancellation)
    : context(context),
      claim(claim),
      model(model),
      cancellation(cancellation),
      table(context.store().modelTable(definitionOf(model), cancellation)) {}

TableName ModelTables::targetName() const {
  return context.servers().resolve(model.publication.target, model.publication.targetTable, cancellation);
}

std::unique_ptr<Generations> ModelTables::generations() const {
  return target().generations(model.publication.targetTable, context.patience());
}

Head ModelTables::requireHead() const {
  const std::optional<Head> head = context.ask(&RefreshStore::head, relation());
  if (!head) throw Blocked(kNotAdopted, "it has no baseline yet; run `waybill dbt adopt`");
  if (head->contractHash != contractHash(model)) {
    throw Blocked(kContractMismatch,
                  "its columns or key have changed since it was adopted; change both tables to match, and "
                  "run `waybill dbt adopt`");
  }
  if (head->target != targetName()) {
    throw Blocked(kNotAdopted,
                  fmt::format("it was adopted with the target {}, and now has {}; run `waybill dbt adopt`",
                              head->target.describe(), targetName().describe()));
  }
  return *head;
}

void ModelTables::checkTarget(const Head& head) const {
  const std::optional<std::string> change =
      context.retried([&] { return generations()->divergence(head.generation); });
  if (!change) return;
  throw Blocked(kTargetDiverged, fmt::format("target {} has diverged: someone {}. {}", head.target.describe(),
                                             *change, rebuildAdvice()));
}

Comparison ModelTables::compare(const std::optional<std::string>& day) const {
  CompareJob job{.load = model.publication, .key = model.key, .ofLoad = true, .samples = 0};
  if (day) {
    job.load.window = windowOfDay(model.eventTime, *day);
    // We are its only writer. Another one can at worst make the day differ, which is what we look for.
    job.load.quietSource = true;
  }
  return compareTables(job, source(), target(), cancellation);
}

LoadReport ModelTables::load(const LoadJob& job, std::function<void(const Digest&)> seal,
                             std::function<void()> beforeCommit) const {
  std::unique_ptr<TableSource> rows = source().source(job.sourceOptions(), cancellation);
  if (seal) rows = sealingSource(std::move(rows), std::move(seal));
  const std::unique_ptr<StagedSink> sink = target().sink(job.sinkOptions(), cancellation);
  LoadObserver observer{.note = context.note(),
                        .beforeCommit = std::move(beforeCommit),
                        .saveEvidence = [](const LoadReport&) {}};
  LoadReport report = runLoad(job, *rows, *sink, observer, cancellation);
  for (const std::string& warning : report.warnings)
    context.report().warnings.push_back(model.id + ": " + warning);
  return report;
}

std::string ModelTables::rebuildAdvice() const {
  return fmt::format(
      "If SQL Server's table is right, `waybill dbt adopt --model {} --rebuild` loads the target anew from "
      "it",
      model.publication.name);
}

void ModelTables::throwFailure(const LoadReport& report) const {
  const LoadFailure& failure = report.failure.value();
  if (!report.brokenRule) throw Error(failure.kind, failure.message);
  if (report.brokenRule == BrokenRule::ShadowBudget) throw Blocked(kBudgetExceeded, failure.message);
  throw Blocked(kTargetDiverged, fmt::format("{}. {}", failure.message, rebuildAdvice()));
}

std::string describeDifference(const Comparison& comparison) {
  std::string text =
      fmt::format("{} has {} rows and {} has {}", comparison.tables[kSourceSide],
                  formatCount(comparison.digests[kSourceSide].rows), comparison.tables[kTargetSide],
                  formatCount(comparison.digests[kTargetSide].rows));
  std::string columns;
  for (const size_t column : comparison.differing) appendItem(columns, comparison.columns[column]);
  if (!columns.empty()) text += ", with different values of " + columns;
  for (const std::string& column : comparison.onlyIn[kSourceSide]) text += "; the target lacks " + column;
  return text;
}

}  // namespace waybill::refresh
