#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/column_type.h"

namespace waybill::mariadb {

inline constexpr int kMostTimeScale = 6;
inline constexpr int kMostDecimalDigits = 65;

enum class Family {
  Integer,  ///< TINYINT to BIGINT. BOOLEAN is TINYINT(1), which holds any TINYINT.
  Bit,
  Year,
  Decimal,
  Float,
  Double,
  Date,
  DateTime,
  Timestamp,
  Time,
  Char,
  VarChar,
  Text,  ///< TINYTEXT to LONGTEXT, and JSON.
  Binary,
  VarBinary,
  Blob,
  Enum,
  Set,
  Uuid,
  Inet4,
  Inet6,
  Geometry,  ///< Values are bytes as stored: the SRID in four, then WKB.
};

struct DataType {
  Family family = Family::Integer;
  /// Integer, Binary, VarBinary, Text and Blob: bytes. Char and VarChar: characters. Bit: bits.
  /// Decimal and Year: digits, as for a Float or Double that declares them.
  uint32_t length = 0;
  /// Digits after the point. Unset for a Float or Double that does not round to any.
  std::optional<int> scale;
  bool isUnsigned = false;
  std::vector<std::string> labels;  ///< Enum and Set.
  std::string charset;              ///< Char, VarChar, Text, Enum and Set. Empty: not declared.

  bool operator==(const DataType&) const = default;
};

/// Reads a type as the catalog or a user spells it, such as `int(10) unsigned zerofill`, `BOOLEAN` or
/// `varchar(20) character set latin1 collate latin1_bin`. Nothing if it is unknown, or if more follows.
std::optional<DataType> parseDataType(std::string_view declaration);

/// The values that a column of the type holds, NULL apart. Text is UTF-8, whatever the character set, and
/// an undeclared one is taken for utf8mb4. `serverVersion` is SessionFacts::versionNumber.
ColumnType valuesOf(const DataType& type, int serverVersion);

/// What to select so that `readRows` gets the values of a column. `quoted` is its quoted name.
std::string selectExpression(const std::string& quoted, const DataType& type);

}  // namespace waybill::mariadb
