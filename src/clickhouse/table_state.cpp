#include "clickhouse/table_state.h"

#include <fmt/core.h>

#include "core/digest.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kPartColumns = R"(,
  (SELECT (max(greatest(max_block_number, toInt64(data_version))),
           uniqExactIf(partition_id, active AND rows > 0 AND NOT startsWith(partition_id, 'patch-')))
   FROM system.parts WHERE database = {database:String} AND table = {table:String}) AS of_parts,
  (SELECT (max(arrayMax(block_numbers.number)), countIf(NOT is_done))
   FROM system.mutations WHERE database = {database:String} AND table = {table:String}) AS of_mutations,
  greatest(of_parts.1, of_mutations.1) AS last_block, of_parts.2 AS partitions, of_mutations.2 AS unfinished)";

/// The position of the first space at or after `from` that is in no quotes.
size_t nextSpace(std::string_view sql, size_t from) {
  while (from < sql.size() && sql[from] != ' ') from += quotedLength(sql.substr(from));
  return std::min(from, sql.size());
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

WriteMark TableState::mark(uint64_t rows) const {
  WriteMark mark{uuid, fingerprint(definition), lastBlock};
  if (keepsEveryRow()) mark.rows = rows;
  if (!hasTtl()) mark.partitions = partitions;
  return mark;
}

std::optional<TableState> readTableState(Link& link, const TableName& name, bool withParts) {
  const std::vector<TextRow> rows = link.query(
      {.sql = "SELECT uuid, engine, engine_full, create_table_query, arrayStringConcat(arrayMap((d, t) -> "
              "concat(d, '.', t), dependencies_database, dependencies_table), ', ') AS views" +
              std::string(withParts ? kPartColumns : "") +
              " FROM system.tables WHERE database = {database:String} AND name = {table:String}",
       .parameters = {{"database", name.schema}, {"table", name.name}},
       .settings = {{"show_table_uuid_in_table_create_query_if_not_nil", "0"}}});
  if (rows.empty()) return std::nullopt;
  const TextRow& row = rows[0];
  const std::string statement = row.text("create_table_query");
  const size_t nameStart = std::min(std::string_view("CREATE TABLE ").size(), statement.size());
  const size_t nameEnd = nextSpace(statement, nameStart);
  TableState state{.name = name,
                   .uuid = row.text("uuid"),
                   .engine = row.text("engine"),
                   .engineClause = row.text("engine_full"),
                   .sqlName = statement.substr(nameStart, nameEnd - nameStart),
                   .definition = statement.substr(nameEnd),
                   .views = row.text("views")};
  if (withParts) {
    state.lastBlock = row.number("last_block");
    state.partitions = row.number("partitions");
    state.unfinishedMutations = row.number("unfinished");
  }
  return state;
}

uint64_t countRows(Link& link, const TableName& name, std::string_view condition) {
  const std::string where = condition.empty() ? "" : fmt::format(" WHERE {}", condition);
  return link.queryRow({"SELECT count() FROM " + quoteTable(name) + where}).number("count()");
}

}  // namespace waybill::clickhouse
