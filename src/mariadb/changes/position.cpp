#include "mariadb/changes/position.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace waybill::mariadb {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;

}  // namespace

Position positionOf(const binlog::LogPoint& point, std::string_view definition) {
  const Json file{{"format_version", kFormatVersion},
                  {"file", point.file.name},
                  {"created", point.file.created},
                  {"server_id", point.file.server},
                  {"offset", point.place.offset}};
  return {point.gtids.text(), fmt::format("{}\n{}", file.dump(), definition)};
}

binlog::LogPoint pointOf(const Position& position) {
  try {
    const Json file = Json::parse(std::string_view(position.context).substr(0, position.context.find('\n')));
    if (file.at("format_version") != kFormatVersion)
      throw Error(ErrorKind::Failed,
                  "a later waybill wrote the checkpoint; use that one, or pass --resnapshot");
    const std::string name = file.at("file");
    return {{name, file.at("created"), file.at("server_id")},
            binlog::placeIn(name, file.at("offset")),
            binlog::GtidState::parse(position.token)};
  } catch (const Json::exception&) {
    throw Error(ErrorKind::Failed, "the checkpoint is not one of a binary log; pass --resnapshot");
  }
}

std::string_view definitionTextOf(const Position& position) {
  return std::string_view(position.context).substr(position.context.find('\n') + 1);
}

}  // namespace waybill::mariadb
