#include "clickhouse/other_writers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace waybill::clickhouse {
namespace {

constexpr std::chrono::milliseconds kLookAgainAfter{100};

}  // namespace

std::string patternOfMention(const std::string& name) {
  const auto isPlain = [](unsigned char character) { return std::isalnum(character) || character == '_'; };
  return std::ranges::all_of(name, isPlain) ? "\\b" + name + "\\b" : "";
}

void awaitWritesInFlight(Link& link, const TableName& target, std::chrono::milliseconds patience) {
  Query query{
      R"(
    SELECT query_id FROM system.processes
    WHERE elapsed >= {waited:Float64} AND query_kind NOT IN ('Select', 'Show', 'Describe', 'Explain', 'Exists')
      AND http_user_agent != 'waybill' AND match(query, {mention:String})
    UNION ALL
    SELECT entries.query_id[1] FROM system.asynchronous_inserts
    WHERE database = {database:String} AND table = {table:String}
      AND toFloat64(now64(6)) - toFloat64(first_update) >= {waited:Float64})",
      {{"database", target.schema}, {"table", target.name}, {"mention", patternOfMention(target.name)}}};
  const auto start = std::chrono::steady_clock::now();
  for (std::chrono::duration<double> waited{0};; waited = std::chrono::steady_clock::now() - start) {
    query.parameters["waited"] = fmt::format("{:f}", waited.count());
    const std::vector<TextRow> writes = link.query(query);
    if (writes.empty()) return;
    if (waited > patience) {
      throw Error(
          ErrorKind::LockTimeout,
          fmt::format("query {} may still be writing to the old table of {} after `lock_timeout` ({:g} "
                      "s), so that table is not dropped yet; let the query end",
                      writes[0].first().value_or(""), target.describe(),
                      std::chrono::duration<double>(patience).count()));
    }
    link.cancellation().sleepFor(kLookAgainAfter);
  }
}

std::vector<std::string> findFeeders(Link& link, const TableState& target) {
  std::vector<std::string> feeders;
  const std::string database = quoteText(target.name.schema);
  const std::string table = quoteText(target.name.name);
  for (const TextRow& row : link.query({R"(
      SELECT concat(engine, ' ', database, '.', name) FROM system.tables
      WHERE engine IN ('MaterializedView', 'WindowView', 'Distributed', 'Buffer', 'Alias')
        AND (position(create_table_query, {as_target:String}) OR position(engine_full, {as_arguments:String})
             OR (database = {database:String} AND position(engine_full, {as_neighbour:String})))
      ORDER BY database, name)",
                                        {{"as_target", fmt::format(" TO {} ", target.sqlName)},
                                         {"as_arguments", fmt::format("{}, {}", database, table)},
                                         {"database", target.name.schema},
                                         {"as_neighbour", fmt::format("({})", table)}}})) {
    feeders.push_back(row.first().value_or(""));
  }
  return feeders;
}

}  // namespace waybill::clickhouse
