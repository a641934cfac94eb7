#include "mariadb/publication_task.h"

#include <fmt/core.h>

#include "core/text_list.h"
#include "mariadb/columnstore_types.h"
#include "mariadb/own_names.h"

namespace waybill::mariadb {
namespace {

/// With both checks off, InnoDB would fill an empty table in a way that may miss repeated keys.
constexpr std::string_view kWithoutForeignKeys =
    "SET STATEMENT foreign_key_checks = 0, unique_checks = 1 FOR";

std::string lineageSql(LineageValue value, const RunRecord& run) {
  if (value == LineageValue::PublicationTime) return "UTC_TIMESTAMP(6)";
  if (value == LineageValue::RunUlid) return quoteText(ulidOf(run));
  return fmt::format("TIMESTAMP'1970-01-01 00:00:00' + INTERVAL {} MICROSECOND", run.startedAt.nanos / 1000);
}

}  // namespace

void PublicationTask::refuseChange(std::string_view what) const {
  throw Error(ErrorKind::Failed, fmt::format("target {} {} during the load", layout.table.describe(), what));
}

void PublicationTask::throwTakenOver() const {
  throw Error(ErrorKind::Failed, fmt::format("run {} was taken over by another process", run.runId));
}

std::string PublicationTask::condition() const {
  if (!replacement.window) return "TRUE";
  const LoadedColumn& column = layout.columns.at(replacement.window->column);
  return windowCondition(column.name, column.values, replacement.window->ticks);
}

CatalogTable PublicationTask::checkTarget() const {
  std::optional<CatalogTable> table = findTable(*link, layout.table);
  if (!table) refuseChange("was dropped");
  Problems problems;
  checkTable(*link, *layout.server, *table, problems);
  if (!problems.empty()) throw Error(ErrorKind::Failed, problems.messages().front());
  if (isColumnStore(table->engine) != layout.columnStore) refuseChange("changed its engine");
  if (shapeOf(table->columns, layout.columnStore) != layout.plan.shape) refuseChange("changed its columns");
  return std::move(*table);
}

uint64_t PublicationTask::deleteRows() const {
  return link
      ->execute(fmt::format("{} DELETE FROM {} WHERE {}", kWithoutForeignKeys, quoteTable(layout.table),
                            condition()))
      .rows;
}

uint64_t PublicationTask::copyStages(const StagedRows& staged, const TableName& into) const {
  uint64_t inserted = 0;
  for (const uint32_t& stage : staged.stages) inserted += copyAtOnce({&stage, 1}, into);
  return inserted;
}

uint64_t PublicationTask::copyAtOnce(std::span<const uint32_t> stages, const TableName& into,
                                     std::string_view where) const {
  std::string names;
  for (const LoadedColumn& column : layout.columns) {
    if (!column.generated) appendItem(names, quoteName(column.name));
  }
  std::string values = names;
  for (const auto& [name, value] : layout.lineage) {
    appendItem(names, quoteName(name));
    appendItem(values, lineageSql(value, run));
  }
  for (const auto& [name, sql] : layout.computed) {
    appendItem(names, quoteName(name));
    appendItem(values, sql);
  }
  std::string selects;
  for (const uint32_t stage : stages)
    appendItem(selects, fmt::format("SELECT {} FROM {} WHERE {}", values, stageTable(run.key, stage), where),
               " UNION ALL ");
  const Outcome outcome = link->execute(
      fmt::format("{} INSERT INTO {} ({}) {}", kWithoutForeignKeys, quoteTable(into), names, selects));
  link.refuseWarnings(outcome, fmt::format("target {} did not take a row as it is", layout.table.describe()));
  return outcome.rows;
}

}  // namespace waybill::mariadb
