#pragma once

// How the tables of mirrors are known. docs/journal.md has the stored form.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "mariadb/target_column.h"

namespace waybill::mariadb {

/// How the names of all hidden tables of the mirror `target` begin.
std::string mirrorPrefix(const TableName& target);
/// A name with that prefix which no table has had.
std::string newMirrorName(const TableName& target);
/// Matches those names, of any mirror.
inline constexpr std::string_view kMirrorNamePattern = "waybill_[0-9a-f]{16}_[0-9a-f]{16}";

/// The comment of a table that holds a mirror's rows.
struct MirrorMark {
  std::string generation;  ///< The name under which the table was built.
  std::string definition;  ///< A fingerprint, if it was built from TableDesign::nativeDefinition.
  bool keepsEmptyStrings = true;
  bool hasHash = false;     ///< It ends in `kHashColumns`.
  std::vector<size_t> key;  ///< The positions of the columns that are hashed. Empty: all.

  std::string text() const;
  /// Nothing for any other comment. Throws for the mark of a later version.
  static std::optional<MirrorMark> of(const std::string& comment);
  /// A copy of a mirror under another name has its comment, and is an ordinary table.
  bool belongsTo(const TableName& target) const { return generation.starts_with(mirrorPrefix(target)); }
};

/// Together they hold 120 bits that stand for the exact values of some columns.
inline constexpr std::array<std::string_view, 2> kHashColumns{"_waybill_hash1", "_waybill_hash2"};

/// The SQL for each of `kHashColumns`. `qualifier` comes before each column's name.
std::array<std::string, 2> hashExpressions(std::span<const LoadedColumn> columns,
                                           std::string_view qualifier = "");

}  // namespace waybill::mariadb
