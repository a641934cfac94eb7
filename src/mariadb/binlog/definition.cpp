#include "mariadb/binlog/definition.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/unicode.h"

namespace waybill::mariadb::binlog {
namespace {

using Json = nlohmann::json;

constexpr std::pair<const char*, bool CatalogColumn::*> kFlags[] = {
    {"nullable", &CatalogColumn::nullable},
    {"has_default", &CatalogColumn::hasDefault},
    {"auto_increment", &CatalogColumn::autoIncrement},
    {"generated", &CatalogColumn::generated},
    {"invisible", &CatalogColumn::invisible}};

Json jsonOf(const CatalogColumn& column) {
  Json json{{"name", column.name}, {"type", column.declaredType}};
  if (!column.collation.empty()) json["collation"] = column.collation;
  for (const auto& [name, flag] : kFlags) {
    if (column.*flag) json[name] = true;
  }
  if (column.dataType && column.dataType != parseDataType(column.declaredType)) {
    for (const std::string& label : column.dataType->labels)
      json["labels"].push_back(std::vector<uint8_t>(label.begin(), label.end()));
  }
  return json;
}

CatalogColumn columnOf(const Json& json, int serverVersion) {
  CatalogColumn column{
      .name = json.at("name"), .declaredType = json.at("type"), .collation = json.value("collation", "")};
  for (const auto& [name, flag] : kFlags) column.*flag = json.value(name, false);
  column.interpret(serverVersion);
  if (column.dataType && json.contains("labels")) {
    column.dataType->labels.clear();
    for (const auto& bytes : json.at("labels").get<std::vector<std::vector<uint8_t>>>())
      column.dataType->labels.emplace_back(bytes.begin(), bytes.end());
  }
  return column;
}

Json jsonOf(const std::vector<Index>& indexes) {
  Json json = Json::array();
  for (const Index& index : indexes) {
    json.push_back({{"name", index.name},
                    {"columns", index.columns},
                    {"hashed", index.hashed},
                    {"prefixes", index.prefixes},
                    {"special", index.special}});
  }
  return json;
}

std::vector<Index> indexesOf(const Json& json) {
  std::vector<Index> indexes;
  for (const Json& index : json) {
    indexes.push_back({index.at("name"), index.at("columns"), index.at("hashed"), index.at("prefixes"),
                       index.at("special")});
  }
  return indexes;
}

}  // namespace

std::vector<std::string> Definition::key() const {
  const auto isPlain = [&](const std::string& name) {
    const CatalogColumn* const column = findNamed(columns, name, &CatalogColumn::name);
    return column != nullptr && !column->nullable && !column->generated;
  };
  const Index* best = nullptr;
  for (const Index& key : uniqueKeys) {
    if (key.name == "PRIMARY") return key.columns;
    if (!key.hashed && std::ranges::all_of(key.columns, isPlain) &&
        (best == nullptr || key.name < best->name))
      best = &key;
  }
  return best == nullptr ? std::vector<std::string>() : best->columns;
}

std::string Definition::text() const {
  Json json{{"columns", Json::array()},
            {"unique_keys", jsonOf(uniqueKeys)},
            {"other_indexes", jsonOf(otherIndexes)},
            {"defaults", Json::object()},
            {"collation", collation},
            {"constrained", constrained},
            {"lacks_triggers", lacksTriggers}};
  for (const CatalogColumn& column : columns) json["columns"].push_back(jsonOf(column));
  for (const auto& [name, value] : defaults)
    json["defaults"][name] = {
        {"insert", value.onInsert}, {"update", value.onUpdate}, {"unknown", value.unknown}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Definition Definition::parse(std::string_view text, int serverVersion) {
  try {
    const Json json = Json::parse(text);
    Definition definition;
    for (const Json& column : json.at("columns"))
      definition.columns.push_back(columnOf(column, serverVersion));
    definition.uniqueKeys = indexesOf(json.at("unique_keys"));
    definition.otherIndexes = indexesOf(json.at("other_indexes"));
    for (const auto& [name, value] : json.at("defaults").items())
      definition.defaults[name] = {value.at("insert"), value.at("update"), value.at("unknown")};
    definition.collation = json.at("collation");
    definition.constrained = json.at("constrained");
    definition.lacksTriggers = json.at("lacks_triggers");
    return definition;
  } catch (const Json::exception&) {
    throw Error(ErrorKind::Failed,
                "the checkpoint does not say what the table's columns are; pass --resnapshot");
  }
}

}  // namespace waybill::mariadb::binlog
