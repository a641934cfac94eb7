#include "clickhouse/catalog.h"

#include <algorithm>
#include <cstdlib>

#include "clickhouse/data_type.h"
#include "clickhouse/text_query.h"
#include "ports/changes.h"

namespace waybill::clickhouse {

std::optional<TableInfo> findTable(HttpClient& client, const TableName& name,
                                   const Cancellation& cancellation) {
  const std::string database = name.schema.empty() ? "currentDatabase()" : "{database:String}";
  const TextRows rows = queryText(
      client,
      {"SELECT database, engine, toString(uuid), assumeNotNull((SELECT any(engine) FROM system.databases "
       "WHERE name = " +
           database +
           ")), engine_full, sorting_key, partition_key, create_table_query, comment, "
           "toString(ifNull(total_rows, 0)) FROM system.tables "
           "WHERE "
           "database = " +
           database + " AND name = {table:String}",
       {{"database", name.schema}, {"table", name.name}}},
      10, cancellation);
  if (rows.empty()) return std::nullopt;
  const std::vector<std::string>& row = rows[0];
  return TableInfo{{row[0], name.name},
                   row[1],
                   row[2],
                   row[3],
                   row[4],
                   row[5],
                   row[6],
                   row[7],
                   MirrorMark::of(row[1], row[8]),
                   std::strtoull(row[9].c_str(), nullptr, 10)};
}

std::vector<TableName> listTables(HttpClient& client, const std::string& database,
                                  const Cancellation& cancellation) {
  const Query query{
      "SELECT name FROM system.tables WHERE database = {database:String} AND database NOT IN ('system', "
      "{own:String}) "
      "AND (match(engine, '(MergeTree|Log|^Memory|^Join|^EmbeddedRocksDB)$') OR startsWith(comment, "
      "{mirror:String})) "
      "AND NOT startsWith(name, '.') AND NOT startsWith(name, {hidden:String}) ORDER BY name",
      {{"database", database},
       {"own", std::string(kOwnDatabase)},
       {"mirror", std::string(MirrorMark::kOpening)},
       {"hidden", std::string(kHiddenPrefix)}}};
  std::vector<TableName> tables;
  for (const auto& row : queryText(client, query, 1, cancellation)) tables.push_back({database, row[0]});
  return tables;
}

TableDesign designOf(const TableInfo& table, const std::vector<SourceColumn>& columns) {
  if (table.mirror) return {.key = table.mirror->key, .keyIsUnique = !table.mirror->key.empty()};
  TableDesign design{.partitionBy = table.partitionKey};
  bool onlyColumns = true;
  for (const std::string_view item : splitList(table.sortingKey)) {
    // Newer servers keep the parentheses of `ORDER BY (id)`.
    const std::string_view name =
        item.starts_with('(') && item.ends_with(')') ? item.substr(1, item.size() - 2) : item;
    const auto column = std::ranges::find_if(
        columns, [&](const SourceColumn& one) { return name == one.name || name == quoteName(one.name); });
    onlyColumns = onlyColumns && column != columns.end();
    design.orderBy.emplace_back(column == columns.end() ? item : column->name);
    if (onlyColumns) design.key.push_back(column->name);
  }
  return design;
}

std::vector<SourceColumn> describeColumns(HttpClient& client, const std::string& relation,
                                          const Cancellation& cancellation) {
  std::vector<SourceColumn> columns;
  for (const auto& row : queryText(client, {"DESCRIBE TABLE " + relation}, 3, cancellation)) {
    const std::string& defaultKind = row[2];
    if (defaultKind == "EPHEMERAL") continue;
    SourceColumn& column = columns.emplace_back(SourceColumn{row[0], onOneLine(row[1])});
    column.onRequest = defaultKind == "MATERIALIZED" || defaultKind == "ALIAS";
    if (const std::optional<DataType> type = parseDataType(column.declaredType)) {
      column.type = type->type;
      column.nested = type->nested;
    }
  }
  return columns;
}

bool hasRowPolicy(HttpClient& client, const std::string& relation, const Cancellation& cancellation) {
  // The plan needs no grant, unlike system.row_policies, and shows only what applies to this user.
  const TextRows plan = queryText(client, {"EXPLAIN actions = 1 SELECT 1 FROM " + relation}, 1, cancellation);
  return std::any_of(plan.begin(), plan.end(), [](const std::vector<std::string>& line) {
    return line[0].find("Row level filter") != std::string::npos ||
           line[0].find("Row-level security") != std::string::npos;
  });
}

std::optional<uint64_t> replicaDelay(HttpClient& client, const TableName& name,
                                     const Cancellation& cancellation) {
  const TextRows rows = queryText(client,
                                  {"SELECT toString(absolute_delay) FROM system.replicas WHERE database = "
                                   "{database:String} AND table = {table:String} AND NOT is_readonly",
                                   {{"database", name.schema}, {"table", name.name}}},
                                  1, cancellation);
  if (rows.empty()) return std::nullopt;
  return std::strtoull(rows[0][0].c_str(), nullptr, 10);
}

}  // namespace waybill::clickhouse
