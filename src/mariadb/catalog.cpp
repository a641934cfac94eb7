#include "mariadb/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "mariadb/mirror_mark.h"

namespace waybill::mariadb {
namespace {

/// Given both names, the server opens just that table, and compares them as it does in any statement.
constexpr std::string_view kOneTable = "table_schema = ? AND table_name = ?";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string databaseOrDefault(const Connection& connection, const std::string& database) {
  if (!database.empty()) return database;
  if (!connection.facts().database.empty()) return connection.facts().database;
  throw Error(ErrorKind::Usage,
              fmt::format("{} names no database; add one to the URL, or write `database.table`",
                          connection.endpoint().describe()));
}

CatalogColumn columnOf(const TextRow& row, int serverVersion) {
  const std::string extra = row.text("extra");
  CatalogColumn column{.name = row.text("column_name"),
                       .declaredType = row.text("column_type"),
                       .collation = row.text("collation_name"),
                       .nullable = row.text("is_nullable") == "YES",
                       .hasDefault = !row.isNull("column_default") && row.text("column_default") != "NULL",
                       .autoIncrement = contains(extra, "auto_increment"),
                       .generated = row.text("is_generated") == "ALWAYS",
                       .invisible = contains(extra, "INVISIBLE")};
  if (!column.collation.empty())
    column.declaredType +=
        fmt::format(" CHARACTER SET {} COLLATE {}", row.text("character_set_name"), column.collation);
  column.interpret(serverVersion);
  return column;
}

std::vector<std::string> readPrimaryKey(Connection& connection, const CatalogTable& table) {
  std::vector<std::string> key;
  for (const TextRow& row : connection.query(
           fmt::format(
               "SELECT column_name FROM information_schema.statistics WHERE {} AND index_name = 'PRIMARY' "
               "ORDER BY seq_in_index",
               kOneTable),
           {table.name.schema, table.name.name})) {
    const std::string name = row.text("column_name");
    const auto column = std::ranges::find(table.columns, name, &CatalogColumn::name);
    // No other generated column can be part of a primary key.
    const bool isRowEnd = table.systemVersioned && (column == table.columns.end() || column->generated);
    if (!isRowEnd) key.push_back(name);
  }
  return key;
}

}  // namespace

void CatalogColumn::interpret(int serverVersion) {
  dataType = parseDataType(declaredType);
  if (!dataType) return;
  values = valuesOf(*dataType, serverVersion);
  values->nullable = nullable;
}

std::optional<CatalogTable> findTable(Connection& connection, const TableName& name) {
  const std::vector<TextRow> rows = connection.query(
      fmt::format(
          "SELECT table_schema, table_name, table_type, engine, table_rows, create_options, table_comment, "
          "data_length + index_length AS bytes FROM information_schema.tables WHERE {}",
          kOneTable),
      {databaseOrDefault(connection, name.schema), name.name});
  if (rows.empty()) return std::nullopt;
  const TextRow& row = rows[0];
  const std::string type = row.text("table_type");
  CatalogTable table{.name = {row.text("table_schema"), row.text("table_name")},
                     .engine = row.text("engine"),
                     .comment = row.text("table_comment"),
                     .isView = type.ends_with("VIEW"),
                     .isSequence = type == "SEQUENCE",
                     .systemVersioned = type == "SYSTEM VERSIONED",
                     .partitioned = contains(row.text("create_options"), "partitioned"),
                     .estimatedRows = static_cast<uint64_t>(row.number("table_rows")),
                     .estimatedBytes = static_cast<uint64_t>(row.number("bytes"))};
  if (!table.isView && table.engine.empty()) {
    throw Error(ErrorKind::Failed,
                fmt::format("{} cannot open table {}: {}", connection.endpoint().describe(),
                            table.name.describe(), row.text("table_comment")));
  }
  table.columns = readColumns(connection, table.name);
  if (!table.isView) table.primaryKey = readPrimaryKey(connection, table);
  return table;
}

std::vector<CatalogColumn> readColumns(Connection& connection, const TableName& name) {
  std::vector<CatalogColumn> columns;
  for (const TextRow& row : connection.query(
           fmt::format("SELECT column_name, column_type, character_set_name, collation_name, is_nullable, "
                       "column_default, extra, is_generated FROM information_schema.columns WHERE {} "
                       "ORDER BY ordinal_position",
                       kOneTable),
           {name.schema, name.name})) {
    columns.push_back(columnOf(row, connection.facts().versionNumber));
  }
  return columns;
}

std::vector<ForeignKey> listForeignKeys(Connection& connection, const std::string& schema) {
  std::vector<ForeignKey> keys;
  for (const TextRow& row : connection.query(
           "SELECT table_name, referenced_table_schema, referenced_table_name FROM "
           "information_schema.key_column_usage WHERE table_schema = ? AND referenced_table_name IS NOT NULL",
           {schema})) {
    keys.push_back({{schema, row.text("table_name")},
                    {row.text("referenced_table_schema"), row.text("referenced_table_name")}});
  }
  return keys;
}

std::vector<TableName> listTables(Connection& connection, const std::string& schema) {
  const std::string& database = databaseOrDefault(connection, schema);
  std::vector<TableName> tables;
  for (const std::string_view reserved :
       {"mysql", "sys", "information_schema", "performance_schema", "waybill"}) {
    if (database == reserved) return tables;
  }
  // A MERGE table has the rows of others. A new ColumnStore target is built next to its final name, and
  // so are the generations of a mirror.
  for (const TextRow& row : connection.query(
           "SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema = ? "
           "AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND NOT engine <=> 'MRG_MyISAM' "
           "AND table_name NOT RLIKE ?",
           {database, fmt::format("^(waybill_stage_[0-9a-f]{{32}}_new|{})$", kMirrorNamePattern)})) {
    tables.push_back({row.text("table_schema"), row.text("table_name")});
  }
  std::ranges::sort(tables, {}, &TableName::name);
  return tables;
}

}  // namespace waybill::mariadb
