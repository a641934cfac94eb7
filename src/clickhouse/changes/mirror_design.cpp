#include "clickhouse/changes/mirror_design.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/changes/stream_sink.h"
#include "clickhouse/layout_planner.h"
#include "clickhouse/mirror_mark.h"
#include "clickhouse/target_type.h"
#include "core/text_list.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

constexpr int kUnknownSetting = 115;

constexpr std::string_view kDeleted = "_waybill_deleted";
constexpr std::string_view kCopies = "_waybill_copies";
constexpr std::string_view kHash = "_waybill_hash";
constexpr std::string_view kKeyedEngine = "ReplacingMergeTree(_waybill_version, _waybill_deleted)";

bool isHidden(const std::string& name) {
  return name.starts_with(kHiddenPrefix);
}

/// Under these, no condition is tested on a row before FINAL has chosen the latest. Partitions stand alone,
/// since a row that leaves one leaves a tombstone there, so they can be pruned.
Settings finalSettings() {
  return {{"do_not_merge_across_partitions_select_final", "1"},
          {"defer_partition_pruning_after_final", "0"},
          {"optimize_move_to_prewhere_if_final", "0"},
          {"use_skip_indexes_if_final", "0"},
          {"apply_row_policy_after_final", "1"}};
}

std::string namesOf(const MirrorDesign& design, bool withHidden) {
  std::string names;
  for (const Layout::Staged& column : design.columns) {
    if (withHidden || !isHidden(column.name)) appendItem(names, quoteName(column.name));
  }
  return names;
}

std::string keyOf(const MirrorDesign& design) {
  std::string key;
  for (const std::string& name : design.key) appendItem(key, quoteName(name));
  return key.empty() ? std::string(kHash) : key;
}

std::string hashOf(const MirrorDesign& design) {
  std::string values;
  for (const Layout::Staged& column : design.columns) {
    const std::string name = quoteName(column.name);
    appendItem(values, column.type.type.nullable
                           ? fmt::format("isNull({0}), ifNull({0}, defaultValueOfTypeName({1}))", name,
                                         quoteText(column.type.bareName))
                           : name);
  }
  return fmt::format("sipHash128({})", values);
}

std::string createTable(const MirrorDesign& design, const TableName& name, std::string_view engine) {
  std::string columns;
  for (const Layout::Staged& column : design.columns)
    columns += fmt::format("  {} {},\n", quoteName(column.name), column.declaredType);
  columns +=
      design.key.empty()
          ? fmt::format(
                "  {} SimpleAggregateFunction(max, Int64) DEFAULT 0,\n"
                "  {} SimpleAggregateFunction(sum, Int64) DEFAULT 1,\n  {} FixedString(16) DEFAULT {}",
                MirrorDesign::kVersion, kCopies, kHash, hashOf(design))
          : fmt::format("  {} Int64 DEFAULT 0,\n  {} UInt8 DEFAULT 0", MirrorDesign::kVersion, kDeleted);
  const bool isPartitioned = !design.partitionKey.empty();
  return fmt::format(
      "CREATE TABLE {} (\n{},\n  INDEX by_version {} TYPE minmax GRANULARITY 16\n)\nENGINE = {}{}\n"
      "ORDER BY ({})\nSETTINGS {}, old_parts_lifetime = 30{}",
      quoteTable(name), columns, MirrorDesign::kVersion, engine,
      isPartitioned ? fmt::format("\nPARTITION BY ({})", design.partitionKey) : "", keyOf(design),
      kDurableSettings, isPartitioned ? ", allow_nullable_key = 1" : "");
}

std::vector<std::string> sortingKey(const TableName& table, const TableDesign& design, Problems& problems) {
  std::vector<std::string> key;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(key, name) == 0) key.push_back(name);
  };
  for (const std::string& item : design.orderBy) {
    if (std::ranges::count(design.key, item) != 0) {
      add(item);
    } else {
      problems.add(fmt::format(
          "mirror {} finds a row by its sorting key, so `order_by` (--order-by) can only reorder the columns "
          "of the source's key, and {} is not one",
          table.describe(), quoteForMessage(item)));
    }
  }
  std::ranges::for_each(design.key, add);
  return key;
}

void checkColumns(const TableName& table, const MirrorDesign& design, Problems& problems) {
  for (const Layout::Staged& column : design.columns) {
    const auto refuse = [&](std::string_view why) {
      problems.add(fmt::format("column {} of mirror {} {}", column.name, table.describe(), why));
    };
    if (column.type.nested) refuse(fmt::format("cannot be {}; keep it as a String", column.declaredType));
    if (column.name == MirrorDesign::kVersion || column.name == kDeleted || column.name == kCopies ||
        column.name == kHash) {
      refuse("has a name that waybill needs; rename or exclude it");
    }
    if (column.type.type.nullable && std::ranges::count(design.key, column.name) != 0)
      refuse("takes NULL, so it cannot be part of the key; leave its type as the source has it");
  }
}

}  // namespace

MirrorDesign designMirror(Link& link, Layout& layout, std::span<const ColumnRequest> requests,
                          const TableDesign& design, Problems& problems) {
  const TableName& table = layout.table;
  designTable(link, layout, requests, {.partitionBy = design.partitionBy}, problems);
  const Layout::Staged* partitionColumn = findNamed(layout.staged, design.partitionBy, &Layout::Staged::name);
  MirrorDesign mirror{layout.staged, sortingKey(table, design, problems),
                      partitionColumn != nullptr ? quoteName(partitionColumn->name) : design.partitionBy};
  checkColumns(table, mirror, problems);
  if (!design.engine.empty())
    problems.add(fmt::format("mirror {} needs its own engine; remove `engine` (--engine)", table.describe()));
  if (mirror.key.empty() && !mirror.partitionKey.empty()) {
    problems.add(fmt::format("mirror {} has no key, so it cannot have `partition_by` (--partition-by)",
                             table.describe()));
  }
  return mirror;
}

std::vector<Layout::Staged> MirrorDesign::sentColumns(const Profile& profile) const {
  std::vector<Layout::Staged> sent = columns;
  const auto add = [&](std::string_view name, const std::string& type) {
    sent.push_back({std::string(name), type, parseTargetType(type, profile).value()});
  };
  add(kVersion, "Int64");
  key.empty() ? add(kCopies, "Int64") : add(kDeleted, "UInt8");
  return sent;
}

int64_t MirrorDesign::weightOf(bool isLive) const {
  if (key.empty()) return isLive ? 1 : -1;
  return isLive ? 0 : 1;
}

std::string MirrorDesign::generationStatement(const TableName& name) const {
  return createTable(*this, name, key.empty() ? "AggregatingMergeTree" : kKeyedEngine);
}

void MirrorDesign::createGeneration(Link& link, const TableName& name) const {
  // Newer servers must be told that the hash stands for the other columns. Asking which takes a grant.
  try {
    link.execute(
        {generationStatement(name) + (key.empty() ? ", allow_dimensions_outside_sorting_key = 1" : "")});
  } catch (const ServerError& error) {
    if (error.code() != kUnknownSetting) throw;
    link.execute({generationStatement(name)});
  }
}

std::string MirrorDesign::createSnapshotTable(const TableName& name) const {
  return createTable(*this, name, "MergeTree");
}

Query MirrorDesign::copySnapshot(const TableName& into, const TableName& from) const {
  if (!key.empty()) return attachStatement(into, from);
  // FINAL takes a part that has been merged to have each hash once.
  return {.sql = fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", quoteTable(into),
                             namesOf(*this, true), quoteTable(from)),
          .settings = {{"optimize_on_insert", "1"}}};
}

std::string MirrorDesign::createView(const TableName& name, const TableName& generation,
                                     const Profile& profile) const {
  std::string settings;
  for (const auto& [setting, value] : finalSettings()) {
    if (profile.mayChange(setting)) appendItem(settings, fmt::format("{} = {}", setting, value));
  }
  const std::string liveRows =
      key.empty() ? fmt::format("ARRAY JOIN range(greatest({}, 0)) AS _waybill_copy", kCopies)
                  : fmt::format("WHERE {} = 0", kDeleted);
  const MirrorMark mark{generation.name,
                        std::ranges::any_of(key, isHidden) ? std::vector<std::string>{} : key};
  return fmt::format(
      "CREATE VIEW {} DEFINER = CURRENT_USER SQL SECURITY DEFINER AS (\n  SELECT {}\n  FROM {} FINAL {}\n  "
      "SETTINGS {}\n) COMMENT {}",
      quoteTable(name), namesOf(*this, false), quoteTable(generation), liveRows, settings,
      quoteText(mark.toComment()));
}

std::string MirrorDesign::createInlet(const TableName& name) const {
  return createTable({columns, key}, name, kKeyedEngine);
}

Query MirrorDesign::placeChanges(const TableName& stage, const TableName& inlet, const TableName& generation,
                                 uint64_t tombstoneVersion) const {
  Query query{.sql = fmt::format(
                  "INSERT INTO {stage} ({names}, {version}, {deleted}) "
                  "SELECT {names}, {version}, {deleted} FROM {inlet} FINAL WHERE {deleted} = 0 UNION ALL "
                  "SELECT {names}, toInt64({tombstone}), toUInt8(1) FROM {generation} FINAL "
                  "WHERE {deleted} = 0 AND ({key}) IN (SELECT {key} FROM {inlet})",
                  fmt::arg("stage", quoteTable(stage)), fmt::arg("inlet", quoteTable(inlet)),
                  fmt::arg("generation", quoteTable(generation)), fmt::arg("names", namesOf(*this, true)),
                  fmt::arg("key", keyOf(*this)), fmt::arg("version", kVersion), fmt::arg("deleted", kDeleted),
                  fmt::arg("tombstone", tombstoneVersion)),
              .settings = finalSettings()};
  query.settings["optimize_on_insert"] = "1";
  return query;
}

}  // namespace waybill::clickhouse
