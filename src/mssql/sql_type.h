#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/column_type.h"

namespace waybill::mssql {

/// The SQL Server types that we can read and load.
enum class Base {
  Bit,
  TinyInt,
  SmallInt,
  Int,
  BigInt,
  Decimal,
  Numeric,
  SmallMoney,
  Money,
  Real,
  Float,
  Date,
  SmallDateTime,
  DateTime,
  DateTime2,
  DateTimeOffset,
  Time,
  UniqueIdentifier,
  Variant,
  Xml,
  HierarchyId,
  Geometry,
  Geography,
  Text,
  NText,
  Image,
  Char,
  VarChar,
  NChar,
  NVarChar,
  Binary,
  VarBinary,
};

/// Babelfish speaks the same protocol and SQL, but stores less and has fewer catalog views.
enum class Dialect { SqlServer, Babelfish };

inline constexpr int64_t kDaysFromYear1To1970 = 719'162;
inline constexpr int64_t kDaysFrom1900To1970 = 25'567;

struct SqlType {
  static constexpr int kMax = -1;

  Base base = Base::Int;
  int length = 0;  ///< As declared: bytes, or byte pairs for the N types, or `kMax`.
  int precision = 0;
  int scale = 0;
  bool nullable = true;
  std::string collation;  ///< Empty: the database's.
  int codePage = 0;       ///< Of char and varchar, once the collation has been looked up.

  bool usesCodePage() const { return base == Base::Char || base == Base::VarChar || base == Base::Text; }
  bool isUnicode() const { return base == Base::NChar || base == Base::NVarChar || base == Base::NText; }
  bool hasTimeScale() const {
    return base == Base::DateTime2 || base == Base::DateTimeOffset || base == Base::Time;
  }

  /// Such as `varchar(10) COLLATE Japanese_CI_AS`.
  std::string declaration() const;
  /// The declaration with NULL or NOT NULL, which `parseSqlType` reads back.
  std::string definition() const;
  /// Which values a column of this type holds exactly.
  ColumnType values(Dialect dialect) const;
  /// Babelfish takes a scale of 7, but rounds to microseconds.
  SqlType asStoredBy(Dialect dialect) const;
  /// Whether the two differ at most in collation and in taking NULL.
  bool sameBaseAndSize(const SqlType& other) const;

  bool operator==(const SqlType&) const = default;
};

/// Reads `name[(size[, scale])] [COLLATE name] [[NOT] NULL]`. Nothing for a type that we cannot load.
std::optional<SqlType> parseSqlType(std::string_view text, bool nullableUnlessSaid);

/// From the columns of sys.columns. A rowversion is a binary(8). Nothing for a type that we cannot load.
std::optional<SqlType> sqlTypeFromCatalog(std::string_view name, int maxLength, int precision, int scale);

/// The smallest type that holds all values of `source`, or as many as any type can.
SqlType defaultSqlType(const ColumnType& source);

}  // namespace waybill::mssql
