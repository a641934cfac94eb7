#include "clickhouse/table_state.h"

#include <fmt/core.h>

#include "core/digest.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kStateColumns =
    "database, name, uuid, engine, engine_full, partition_key, comment, create_table_query, "
    "arrayStringConcat(arrayMap((d, t) -> concat(d, '.', t), dependencies_database, dependencies_table), ', "
    "') AS views";
constexpr std::string_view kContentColumns = R"(
  (SELECT (max(greatest(max_block_number, toInt64(data_version)) AS block), maxIf(block, active AND rows > 0),
           uniqExactIf(partition_id, active AND rows > 0 AND NOT startsWith(partition_id, 'patch-')))
   FROM system.parts WHERE database = {database:String} AND table = {table:String}) AS of_parts,
  (SELECT (max(arrayMax(block_numbers.number)), countIf(NOT is_done))
   FROM system.mutations WHERE database = {database:String} AND table = {table:String}) AS of_mutations,
  greatest(of_parts.1, of_mutations.1) AS last_block, greatest(of_parts.2, of_mutations.1) AS last_live_block,
  of_parts.3 AS partitions, of_mutations.2 AS unfinished)";

/// The position of the first space at or after `from` that is in no quotes.
size_t nextSpace(std::string_view sql, size_t from) {
  while (from < sql.size() && sql[from] != ' ') from += quotedLength(sql.substr(from));
  return std::min(from, sql.size());
}

TableState stateFrom(const TextRow& row) {
  const std::string statement = row.text("create_table_query");
  const size_t nameStart = std::min(std::string_view("CREATE TABLE ").size(), statement.size());
  const size_t nameEnd = nextSpace(statement, nameStart);
  return {.name = {row.text("database"), row.text("name")},
          .uuid = row.text("uuid"),
          .engine = row.text("engine"),
          .engineClause = row.text("engine_full"),
          .partitionKey = row.text("partition_key"),
          .comment = row.text("comment"),
          .sqlName = statement.substr(nameStart, nameEnd - nameStart),
          .definition = statement.substr(nameEnd),
          .views = row.text("views")};
}

std::vector<TextRow> selectTables(Link& link, Query query) {
  query.settings["show_table_uuid_in_table_create_query_if_not_nil"] = "0";
  return link.query(std::move(query));
}

std::vector<TextRow> selectTable(Link& link, const TableName& name, std::string_view columns) {
  return selectTables(
      link,
      {fmt::format(
           "SELECT {} FROM system.tables WHERE database = {{database:String}} AND name = {{table:String}}",
           columns),
       {{"database", name.schema}, {"table", name.name}}});
}

}  // namespace

std::optional<std::string> WriteMark::changeUntil(const WriteMark& later) const {
  if (later.uuid != uuid) return "replaced the table";
  if (later.definitionHash != definitionHash) return "altered the table";
  if (later.lastBlock > lastBlock) return "inserted or changed rows";
  if (later.rows != rows || later.partitions != partitions) return "removed rows";
  return std::nullopt;
}

bool TableState::hasTtl() const {
  return engineClause.find(" TTL ") != std::string::npos;
}

WriteMark TableContents::mark() const {
  WriteMark mark{uuid, fingerprint(definition), lastBlock};
  if (keepsEveryRow()) mark.rows = rows;
  if (!hasTtl()) mark.partitions = partitions;
  return mark;
}

WriteMark TableContents::lastingMark() const {
  WriteMark lasting = mark();
  lasting.lastBlock = lastLiveBlock;
  return lasting;
}

std::optional<TableState> readTableState(Link& link, const TableName& name) {
  const std::vector<TextRow> rows = selectTable(link, name, kStateColumns);
  return rows.empty() ? std::nullopt : std::optional(stateFrom(rows[0]));
}

std::optional<TableContents> readTableContents(Link& link, const TableName& name) {
  std::vector<TextRow> rows;
  try {
    rows = selectTable(link, name,
                       fmt::format("{}, {}, (SELECT count() FROM {}) AS row_count", kStateColumns,
                                   kContentColumns, quoteTable(name)));
  } catch (const ServerError& error) {
    if (error.code() != kUnknownTable && error.code() != kUnknownDatabase) throw;
  }
  if (rows.empty()) return std::nullopt;
  TableContents contents{stateFrom(rows[0])};
  contents.rows = rows[0].number("row_count");
  contents.partitions = rows[0].number("partitions");
  contents.unfinishedMutations = rows[0].number("unfinished");
  contents.lastBlock = rows[0].number("last_block");
  contents.lastLiveBlock = rows[0].number("last_live_block");
  return contents;
}

std::vector<TableState> readOwnTables(Link& link, const std::vector<std::string>& prefixes) {
  std::vector<TableState> tables;
  for (const TextRow& row : selectOwnTables(link, kStateColumns, prefixes)) tables.push_back(stateFrom(row));
  return tables;
}

std::vector<TextRow> selectOwnTables(Link& link, std::string_view columns,
                                     const std::vector<std::string>& prefixes) {
  std::string condition;
  for (const std::string& prefix : prefixes)
    appendItem(condition, fmt::format("startsWith(name, {})", quoteText(prefix)), " OR ");
  return selectTables(link, {fmt::format("SELECT {} FROM system.tables WHERE database = 'waybill' AND ({})",
                                         columns, condition)});
}

uint64_t countRows(Link& link, const TableName& name, std::string_view condition) {
  const std::string where = condition.empty() ? "" : fmt::format(" WHERE {}", condition);
  return link.queryRow({"SELECT count() FROM " + quoteTable(name) + where}).number("count()");
}

}  // namespace waybill::clickhouse
