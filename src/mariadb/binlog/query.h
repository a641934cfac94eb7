#pragma once

#include <cstdint>
#include <string>

#include "mariadb/binlog/event.h"

namespace waybill::mariadb::binlog {

/// A Query event, compressed or not, or the one that ends a LOAD DATA.
struct Query {
  explicit Query(const Event& event);

  std::string sql;              ///< In the character set of its client.
  std::string database;         ///< The session's default. May be empty.
  std::string statusVariables;  ///< As stored: each a code, then its value.
  uint32_t timestamp = 0;       ///< Its microseconds are a status variable.
  uint32_t threadId = 0;
  uint16_t errorCode = 0;  ///< Not 0 if it failed, and yet changed something.
  uint16_t flags = 0;      ///< Of the event's header.
  bool loadsFile = false;  ///< The file's content is not kept.
};

constexpr bool isQuery(EventType type) {
  return type == EventType::Query || type == EventType::CompressedQuery ||
         type == EventType::ExecuteLoadQuery;
}

}  // namespace waybill::mariadb::binlog
