#include "sets/set_record.h"

#include <nlohmann/json.hpp>

namespace waybill::sets {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;

SetRecord recordFrom(const Json& json) {
  if (json.at("format_version").get<int>() > kFormatVersion)
    throw Error(ErrorKind::Failed, "the journal has an unfinished set of a later format; upgrade waybill");
  SetRecord record;
  if (const Json& stop = json.at("first_stop"); !stop.is_null())
    record.firstStop = parseInstant(stop.get<std::string>());
  for (const Json& table : json.at("tables")) {
    record.tables.push_back(
        {{table.at("schema").get<std::string>(), table.at("name").get<std::string>()},
         {table.at("definition").get<std::string>(), table.at("allowances").get<std::set<std::string>>()},
         table.at("lasts").get<bool>(),
         table.at("round").get<uint32_t>()});
  }
  return record;
}

}  // namespace

std::string SetRecord::toJson() const {
  Json list = Json::array();
  for (const Table& table : tables) {
    list.push_back({{"schema", table.name.schema},
                    {"name", table.name.name},
                    {"definition", table.definition.rows},
                    {"allowances", table.definition.allowances},
                    {"lasts", table.lasts},
                    {"round", table.round}});
  }
  const Json json{{"format_version", kFormatVersion},
                  {"first_stop", firstStop ? Json(formatInstant(*firstStop)) : Json()},
                  {"tables", std::move(list)}};
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::optional<SetRecord> SetRecord::read(Journal& journal, const std::string& runKey) {
  try {
    return recordFrom(Json::parse(journal.evidence(runKey).value_or("")));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace waybill::sets
