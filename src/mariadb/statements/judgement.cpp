#include "mariadb/statements/judgement.h"

#include <fmt/core.h>

#include <algorithm>

namespace waybill::mariadb {

std::optional<size_t> Judgement::cursorOf(const TableName& table) const {
  auto found = std::ranges::find(tables, table, &FollowedTable::name);
  if (found == tables.end() && reading.catalog.traits().foldsTableNames)
    found = std::ranges::find(tables, reading.keyOf(table),
                              [&](const auto& one) { return reading.keyOf(one.name); });
  return found == tables.end() ? std::nullopt : std::optional<size_t>(found - tables.begin());
}

bool Judgement::isTemporary(const TableName& table) const {
  return reading.session.threadSpecific &&
         temporaries.created.contains({logged.query.threadId, reading.keyOf(table)});
}

void Judgement::report(TableEvent::Kind kind, const TableName& table, std::string_view what,
                       std::optional<binlog::Definition> definition,
                       std::vector<TableEvent::Origin> origins) {
  const std::optional<size_t> cursor = cursorOf(table);
  if (!cursor && (kind == TableEvent::Kind::Dropped || !follows || !follows(table))) return;
  const TableName& name = cursor ? tables[*cursor].name : table;
  std::erase_if(verdict.changes, [&](const Verdict::Change& earlier) { return earlier.event.table == name; });
  verdict.changes.push_back({{.kind = kind,
                              .table = name,
                              .origins = std::move(origins),
                              .cause = fmt::format("a statement of transaction {} {}", logged.gtid, what)},
                             std::move(definition)});
}

void Judgement::replaceAll(std::string_view what) {
  for (const FollowedTable& table : tables) {
    if (!table.ahead) report(TableEvent::Kind::Replaced, table.name, what);
  }
}

void Judgement::stop(std::string_view what, std::string_view otherRemedy) {
  if (std::ranges::all_of(tables, &FollowedTable::ahead)) return;
  verdict.stop = fmt::format(
      "transaction {} is logged as a statement instead of its rows, and waybill cannot be sure of its "
      "effect, "
      "since it {}. Set binlog_format = ROW on the source, then run again with --resnapshot{}",
      logged.gtid, what, otherRemedy.empty() ? "" : fmt::format("; or run {}", otherRemedy));
}

}  // namespace waybill::mariadb
