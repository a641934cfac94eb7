#include "clickhouse/changes/stream_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/digest.h"
#include "core/random_key.h"
#include "ports/changes.h"

namespace waybill::clickhouse {
namespace {

constexpr size_t kHashDigits = 16;
constexpr size_t kIdDigits = 12;
constexpr auto kRoleNames = std::to_array<std::string_view>({"claim", "rows", "stage", "retired", "scratch"});

}  // namespace

const SeenTable* Sighting::find(const std::string& name) const {
  const auto found = std::ranges::find(hidden, name, [](const SeenTable& table) { return table.name.name; });
  return found == hidden.end() ? nullptr : &*found;
}

StreamTables::StreamTables(TableName target, const std::string& stream)
    : target_(std::move(target)),
      prefix_(fmt::format("{}{}_", kHiddenPrefix,
                          fingerprint(quoteTable(target_) + stream).substr(0, kHashDigits))) {}

std::string StreamTables::prefixOf(Role role) const {
  return fmt::format("{}{}_", prefix_, kRoleNames.at(static_cast<size_t>(role)));
}

TableName StreamTables::newName(Role role) const {
  return {target_.schema, prefixOf(role) + randomKey().substr(0, kIdDigits)};
}

TableName StreamTables::as(Role role, const std::string& name) const {
  return {target_.schema, prefixOf(role) + name.substr(name.rfind('_') + 1)};
}

bool StreamTables::has(Role role, const std::string& name) const {
  return name.starts_with(prefixOf(role));
}

Sighting StreamTables::look(Link& link) const {
  Sighting sighting;
  for (const TextRow& row : link.query(
           {"SELECT name, uuid, engine, engine_full, partition_key, comment, now() - "
            "metadata_modification_time AS age, arrayStringConcat(arrayMap((d, t) -> concat(d, '.', t), "
            "dependencies_database, dependencies_table), ', ') AS views FROM system.tables WHERE database = "
            "{database:String} AND (name = {table:String} OR startsWith(name, {prefix:String}))",
            {{"database", target_.schema}, {"table", target_.name}, {"prefix", prefix_}}})) {
    SeenTable table{{target_.schema, row.text("name")},
                    row.text("uuid"),
                    row.text("engine"),
                    row.text("engine_full"),
                    row.text("partition_key"),
                    row.text("comment"),
                    row.text("views"),
                    std::chrono::seconds(row.number("age"))};
    if (table.name == target_) {
      sighting.target = std::move(table);
    } else {
      sighting.hidden.push_back(std::move(table));
    }
  }
  return sighting;
}

std::vector<TableName> StreamTables::namesOf(Role role, const Sighting& sighting) const {
  std::vector<TableName> names;
  for (const SeenTable& table : sighting.hidden) {
    if (has(role, table.name.name)) names.push_back(table.name);
  }
  return names;
}

}  // namespace waybill::clickhouse
