#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "mariadb/catalog.h"

namespace waybill::mariadb::binlog {

struct Index {
  std::string name;  ///< `PRIMARY` for the primary key.
  std::vector<std::string> columns;
  bool hashed = false;             ///< USING HASH, for which each row has a hidden column after all others.
  std::vector<uint32_t> prefixes;  ///< For each column, how much of a value counts, or 0 for all.
  bool special = false;            ///< FULLTEXT or SPATIAL.

  bool operator==(const Index&) const = default;
};

/// What a column gets from a statement that gives it no value.
struct ColumnDefault {
  std::string onInsert;  ///< In SQL. Empty if there is none, or it is `unknown`.
  std::string onUpdate;
  bool unknown = false;  ///< An expression, or a value that the catalog does not show exactly.

  bool operator==(const ColumnDefault&) const = default;
};

/// An InnoDB table as of one point of the log, which says too little about columns to decode them.
struct Definition {
  /// In the table's order, with the virtual and the invisible. The labels of an ENUM or SET are exact in
  /// `dataType`, which those in `declaredType` need not be.
  std::vector<CatalogColumn> columns;
  std::vector<Index> uniqueKeys;  ///< By name, as are the next.

  // What statements depend on.

  std::vector<Index> otherIndexes;
  std::map<std::string, ColumnDefault> defaults;  ///< By column, for those that have one.
  std::string collation;                          ///< For new columns. Empty if it is not known.
  bool constrained = false;    ///< It may have a foreign key, a check or partitions, which refuse rows.
  bool lacksTriggers = false;  ///< For certain.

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
