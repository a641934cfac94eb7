#pragma once

#include <string>
#include <vector>

namespace waybill {

/// How to build a table that does not exist yet. Columns go by their names in the target.
struct TableDesign {
  /// The source's primary key, or else what it is sorted by. Empty unless all of it is loaded.
  std::vector<std::string> key;
  bool keyIsUnique = false;  ///< And none of its columns takes NULL.

  // The user's choices, or else those of a source in the same kind of database.

  std::vector<std::string> orderBy;  ///< Each a column, or else an expression in the target's SQL.
  std::string partitionBy;           ///< In the target's SQL.
  std::string engine;
  /// What stands between the parentheses of a CREATE TABLE on which any statement does what it does on the
  /// source's table. Empty if there is none. Only a mirror in the same kind of database uses it.
  std::string nativeDefinition;

  bool operator==(const TableDesign&) const = default;
};

}  // namespace waybill
