#pragma once

#include <string>
#include <vector>

#include "ports/change_source.h"

namespace waybill::replicate {

/// What a target's rows are a copy of, and as of when. docs/journal.md has the stored form.
struct Checkpoint {
  struct Column {
    std::string name;  ///< In the source.
    std::string declaredType;
    ColumnType type;
    std::string targetName;
    std::string options;  ///< Changes whenever the user's options for it do.

    bool operator==(const Column&) const = default;
  };

  std::string database;  ///< Of the source's URL.
  TableName table;
  Backend backend = Backend::Cdc;
  Position position;
  std::vector<Column> columns;
  std::vector<std::string> key;
  bool followsSnapshot = false;
  /// A log has recorded that the table's rows are gone, and not yet what came in their place.
  bool awaitsSnapshot = false;
  /// The log may hold events beyond the position, which another tool wrote.
  bool mayOverlap = false;

  std::string toJson() const;
  /// Throws if the text is damaged, or from a later version.
  static Checkpoint fromJson(const std::string& text);
};

}  // namespace waybill::replicate
