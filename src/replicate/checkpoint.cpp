#include "replicate/checkpoint.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/number_text.h"

namespace waybill::replicate {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;

// Stored names, in the order of their enums.
constexpr auto kBackends = std::to_array<std::string_view>({"cdc", "change_tracking", "binlog"});
constexpr auto kKinds =
    std::to_array<std::string_view>({"bool", "integer", "decimal", "long_decimal", "float32", "float64",
                                     "date", "timestamp", "time_of_day", "uuid", "text", "binary"});
constexpr auto kGrids = std::to_array<std::string_view>({"every_tick", "minute", "three_hundredth"});

constexpr auto kFlags = std::to_array<std::pair<const char*, bool ColumnType::*>>({
    {"nullable", &ColumnType::nullable},
    {"zoned", &ColumnType::zoned},
    {"keeps_offset", &ColumnType::keepsOffset},
    {"zero_dates", &ColumnType::zeroDates},
    {"non_finite", &ColumnType::nonFinite},
    {"basic_plane_only", &ColumnType::basicPlaneOnly},
    {"fixed_length", &ColumnType::fixedLength},
    {"forbids_nul", &ColumnType::forbidsNul},
    {"zero_padded", &ColumnType::zeroPadded},
});

template <class Enum>
Enum named(std::span<const std::string_view> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("it has the unknown name " + name);
  return static_cast<Enum>(found - names.begin());
}

json jsonOf(const ColumnType& type) {
  json object = {{"kind", kKinds.at(static_cast<size_t>(type.kind))},
                 {"min", formatDecimal(type.min, 0)},
                 {"max", formatDecimal(type.max, 0)},
                 {"scale", type.scale},
                 {"precision", type.precision},
                 {"grid", kGrids.at(static_cast<size_t>(type.grid))},
                 {"max_bytes", type.maxBytes},
                 {"max_characters", type.maxCharacters},
                 {"code_page", type.codePage}};
  for (const auto& [name, flag] : kFlags) {
    if (type.*flag) object[name] = true;
  }
  return object;
}

ColumnType typeFrom(const json& object) {
  const auto number = [&](const char* name) {
    return parseDecimal(object.at(name).get<std::string>(), 0, Rounding::Refuse).value().unscaled;
  };
  ColumnType type{.kind = named<Kind>(kKinds, object.at("kind")),
                  .min = number("min"),
                  .max = number("max"),
                  .scale = object.at("scale"),
                  .precision = object.at("precision"),
                  .grid = named<TimeGrid>(kGrids, object.at("grid")),
                  .maxBytes = object.at("max_bytes"),
                  .maxCharacters = object.at("max_characters"),
                  .codePage = object.at("code_page")};
  for (const auto& [name, flag] : kFlags) type.*flag = object.value(name, false);
  return type;
}

Checkpoint read(const json& document) {
  if (document.at("format_version") != kFormatVersion)
    throw std::invalid_argument("a later waybill wrote it");
  Checkpoint checkpoint{.database = document.at("database"),
                        .table = {document.at("schema"), document.at("table")},
                        .backend = named<Backend>(kBackends, document.at("backend")),
                        .position = {document.at("offset"), document.at("context")},
                        .key = document.at("key"),
                        .followsSnapshot = document.at("follows_snapshot"),
                        .awaitsSnapshot = document.at("awaits_snapshot"),
                        .mayOverlap = document.at("may_overlap")};
  for (const json& column : document.at("columns")) {
    checkpoint.columns.push_back({column.at("name"), column.at("type"), typeFrom(column.at("values")),
                                  column.at("target"), column.at("options")});
  }
  return checkpoint;
}

}  // namespace

std::string Checkpoint::toJson() const {
  json document = {{"format_version", kFormatVersion},
                   {"database", database},
                   {"schema", table.schema},
                   {"table", table.name},
                   {"backend", kBackends.at(static_cast<size_t>(backend))},
                   {"offset", position.token},
                   {"context", position.context},
                   {"key", key},
                   {"follows_snapshot", followsSnapshot},
                   {"awaits_snapshot", awaitsSnapshot},
                   {"may_overlap", mayOverlap},
                   {"columns", json::array()}};
  for (const Column& column : columns) {
    document["columns"].push_back({{"name", column.name},
                                   {"type", column.declaredType},
                                   {"values", jsonOf(column.type)},
                                   {"target", column.targetName},
                                   {"options", column.options}});
  }
  return document.dump();
}

Checkpoint Checkpoint::fromJson(const std::string& text) {
  try {
    return read(json::parse(text));
  } catch (const std::exception& error) {
    throw Error(ErrorKind::Failed, fmt::format("the target's checkpoint cannot be read: {}", error.what()));
  }
}

}  // namespace waybill::replicate
