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

/// In the column's own type, so that the server can pass over the parts that the window does not touch.
std::string timeConstant(const DataType& column, int64_t ticks) {
  const std::string_view type = TypeCall(column.bareName).name;
  if (type == "DateTime64")
    return fmt::format("reinterpret(toInt64({}), 'DateTime64({})')", ticks, column.type.scale);
  if (type == "DateTime") return fmt::format("toDateTime({}, 'UTC')", ticks);
  return fmt::format("to{}('1970-01-01') + toInt32({})", type, ticks);
}

}  // namespace

TableName stageTable(const std::string& runKey, uint32_t stage) {
  return {std::string(kOwnDatabase), stagePrefix(runKey) + std::to_string(stage)};
}

std::string stagePrefix(const std::string& runKey) {
  return fmt::format("stage_{}_", runKey);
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

std::string Layout::conditionFor(const TargetWindow& window) const {
  const Staged& column = staged.at(window.column);
  const std::string name = quoteName(column.name);
  std::string condition = fmt::format("{} >= {}", name, timeConstant(column.type, window.ticks.start));
  if (window.ticks.end)
    condition += fmt::format(" AND {} < {}", name, timeConstant(column.type, *window.ticks.end));
  return column.type.type.nullable ? fmt::format("{} IS NOT NULL AND {}", name, condition) : condition;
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
