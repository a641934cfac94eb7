#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mariadb/catalog.h"

namespace waybill::mariadb::binlog {

struct UniqueKey {
  std::string name;  ///< `PRIMARY` for the primary key.
  std::vector<std::string> columns;
  bool hashed = false;  ///< USING HASH, for which each row has a hidden column after all others.

  bool operator==(const UniqueKey&) const = default;
};

/// An InnoDB table as of one point of the log, which says too little about columns to decode them.
struct Definition {
  /// In the table's order, with the virtual and the invisible. The labels of an ENUM or SET are exact in
  /// `dataType`, which those in `declaredType` need not be.
  std::vector<CatalogColumn> columns;
  std::vector<UniqueKey> uniqueKeys;

  /// What identifies a row: the primary key, or else the unique key without NULLs or generated columns
  /// that is first by name. Empty if there is neither.
  std::vector<std::string> key() const;

  /// The JSON that checkpoints store.
  std::string text() const;
  /// `serverVersion` is SessionFacts::versionNumber.
  static Definition parse(std::string_view text, int serverVersion);

  bool operator==(const Definition&) const = default;
};

}  // namespace waybill::mariadb::binlog
