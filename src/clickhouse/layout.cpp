#include "clickhouse/layout.h"

#include <fmt/core.h>

#include "clickhouse/json_column.h"
#include "core/digest.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

/// Small granules bound the blocks that are read back. The window is for the tokens of `Stages::append`.
constexpr std::string_view kStageSettings =
    "index_granularity_bytes = 1048576, non_replicated_deduplication_window = 1000";

std::string lineageSql(LineageValue value, const RunRecord& run) {
  if (value == LineageValue::PublicationTime) return "now64(6)";
  if (value == LineageValue::RunUlid) return quoteText(ulidOf(run));
  return fmt::format("fromUnixTimestamp64Nano(toInt64({}))", run.startedAt.nanos);
}

}  // namespace

TableName stageTable(const std::string& runKey, uint32_t stage) {
  return {std::string(kOwnDatabase), fmt::format("stage_{}_{}", runKey, stage)};
}

std::string unionOf(std::span<const TableName> stages) {
  std::string selects;
  for (const TableName& stage : stages)
    appendItem(selects, "SELECT * FROM " + quoteTable(stage), " UNION ALL ");
  return fmt::format("({})", selects);
}

std::string Layout::Staged::stageType() const {
  if (!type.nested) return declaredType;
  return type.type.nullable ? "Nullable(String)" : "String";
}

std::string Layout::createStatement(const TableName& name) const {
  return fmt::format("CREATE TABLE {} {}", quoteTable(name), found ? "AS " + quoteTable(table) : definition);
}

std::string Layout::createStageStatement(const TableName& name) const {
  const std::string create = "CREATE TABLE IF NOT EXISTS " + quoteTable(name);
  if (linksStages && !found) return fmt::format("{} {}, {}", create, definition, kStageSettings);
  if (linksStages) {
    return fmt::format("{} AS {} ENGINE = {}, {}, {}", create, quoteTable(table), found->engineClause,
                       kDurableSettings, kStageSettings);
  }
  std::string columns;
  for (const Staged& column : staged) appendItem(columns, quoteName(column.name) + " " + column.stageType());
  return fmt::format("{} ({}) ENGINE = MergeTree ORDER BY tuple() SETTINGS {}, {}", create, columns,
                     kDurableSettings, kStageSettings);
}

std::string Layout::stagedNames() const {
  std::string names;
  for (const Staged& column : staged) appendItem(names, quoteName(column.name));
  return names;
}

Query Layout::insertStatement(const TableName& into, std::span<const TableName> stages,
                              const RunRecord& run) const {
  std::string names = stagedNames();
  std::string values;
  for (const Staged& column : staged)
    appendItem(values, column.type.nested ? JsonColumn(column.name, column.declaredType).value()
                                          : quoteName(column.name));
  for (const auto& [name, value] : lineage) {
    appendItem(names, quoteName(name));
    appendItem(values, lineageSql(value, run));
  }
  return {
      fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", quoteTable(into), names, values, unionOf(stages))};
}

std::vector<CatalogColumn> readColumns(Link& link, const TableName& name) {
  std::vector<CatalogColumn> columns;
  for (const TextRow& row :
       link.query({"SELECT name, type, default_kind, default_expression FROM system.columns "
                   "WHERE database = {database:String} AND table = {table:String} ORDER BY position",
                   {{"database", name.schema}, {"table", name.name}}})) {
    columns.push_back(
        {row.text("name"), row.text("type"), row.text("default_kind"), row.text("default_expression")});
  }
  return columns;
}

std::string shapeOf(const std::vector<CatalogColumn>& columns) {
  std::string shape;
  for (const CatalogColumn& column : columns) {
    shape += fmt::format("{} {} {} {}\n", quoteName(column.name), column.declaredType, column.defaultKind,
                         column.defaultExpression);
  }
  return fingerprint(shape);
}

std::string readShape(Link& link, const TableName& name) {
  return shapeOf(readColumns(link, name));
}

}  // namespace waybill::clickhouse
