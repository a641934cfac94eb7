#pragma once

#include <string>

namespace waybill {

/// Unquoted, exactly as the server spells it.
struct TableName {
  std::string schema;  ///< The database, in ClickHouse. Empty: the connection's default.
  std::string name;

  /// For messages only, never for SQL.
  std::string describe() const { return schema.empty() ? name : schema + "." + name; }

  bool operator==(const TableName&) const = default;
};

}  // namespace waybill
