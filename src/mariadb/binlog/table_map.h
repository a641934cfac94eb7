#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/table_name.h"
#include "mariadb/binlog/definition.h"
#include "mariadb/binlog/event.h"

namespace waybill::mariadb::binlog {

/// How a row image holds a column.
struct StoredColumn {
  uint8_t size = 0;  ///< Of its value, or if `counted` of the length before it.
  bool counted = false;
  bool compressed = false;
  bool oldTemporal = false;  ///< In the format of tables from before MariaDB 10.1.
};

/// By which the rows events after a table map name it. It holds only until the statement ends.
inline uint64_t tableIdOf(const Event& mapOrRows) {
  return mapOrRows.body().number(6);
}

/// All of a table map but its id and flags.
inline std::string_view contentOfMap(const Event& map) {
  Bytes body = map.body();
  body.take(8);
  return body.rest();
}

/// The start of that: the database and the table, still encoded.
std::string_view nameOfMap(const Event& map);
TableName decodeName(std::string_view nameOfMap);

/// One for each column of the definition, and then for each hidden one. Throws, with the remedy, unless
/// all that the map says about the table agrees with the definition.
std::vector<StoredColumn> layoutOf(const Event& map, const Definition& definition);

/// The bytes that a DECIMAL takes for that many digits on one side of the point.
constexpr int bytesForDigits(int digits) {
  return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

}  // namespace waybill::mariadb::binlog
