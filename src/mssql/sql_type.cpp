#include "mssql/sql_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>
#include <vector>

#include "core/unicode.h"
#include "mssql/carried_types.h"

namespace waybill::mssql {
namespace {

/// In the order of Base.
constexpr auto kNames = std::to_array<std::string_view>({"bit",           "tinyint",
                                                         "smallint",      "int",
                                                         "bigint",        "decimal",
                                                         "numeric",       "smallmoney",
                                                         "money",         "real",
                                                         "float",         "date",
                                                         "smalldatetime", "datetime",
                                                         "datetime2",     "datetimeoffset",
                                                         "time",          "uniqueidentifier",
                                                         "sql_variant",   "xml",
                                                         "hierarchyid",   "geometry",
                                                         "geography",     "text",
                                                         "ntext",         "image",
                                                         "char",          "varchar",
                                                         "nchar",         "nvarchar",
                                                         "binary",        "varbinary"});

constexpr int kMaxBoundedBytes = 8000;
constexpr int kMaxTimeScale = 7;
constexpr int64_t kLastDay = 2'932'896;         // 9999-12-31
constexpr int64_t kFirstDateTimeDay = -79'257;  // 1753-01-01

std::optional<Base> baseNamed(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name == "integer" ? "int" : name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Base>(found - kNames.begin());
}

bool hasLength(Base base) {
  return base >= Base::Char;
}

bool isFixedLength(Base base) {
  return base == Base::Char || base == Base::NChar || base == Base::Binary;
}

bool hasPrecision(Base base) {
  return base == Base::Decimal || base == Base::Numeric;
}

template <class T>
ColumnType rangeOf(int scale = 0, int precision = 0) {
  return {.kind = scale == 0 ? Kind::Integer : Kind::Decimal,
          .min = std::numeric_limits<T>::min(),
          .max = std::numeric_limits<T>::max(),
          .scale = scale,
          .precision = precision};
}

ColumnType timestamps(int scale, int64_t firstDay, int64_t lastDay, TimeGrid grid, int64_t lastStep) {
  const int64_t perDay = kSecondsPerDay * powerOfTen(scale);
  ColumnType type = ColumnType::timestamp(scale, firstDay * perDay, (lastDay + 1) * perDay - lastStep);
  type.grid = grid;
  return type;
}

ColumnType valuesOf(const SqlType& type, Dialect dialect) {
  switch (type.base) {
    case Base::Bit: return ColumnType::boolean();
    case Base::TinyInt: return rangeOf<uint8_t>();
    case Base::SmallInt: return rangeOf<int16_t>();
    case Base::Int: return rangeOf<int32_t>();
    case Base::BigInt: return rangeOf<int64_t>();
    case Base::Decimal:
    case Base::Numeric: return ColumnType::decimal(type.precision, type.scale);
    case Base::SmallMoney: return rangeOf<int32_t>(4, 10);
    case Base::Money: return rangeOf<int64_t>(4, 19);
    case Base::Real: return ColumnType::of(Kind::Float32);
    case Base::Float: return ColumnType::of(Kind::Float64);
    case Base::Date: return ColumnType::date(-kDaysFromYear1To1970, kLastDay);
    case Base::SmallDateTime:
      return timestamps(0, -kDaysFrom1900To1970, UINT16_MAX - kDaysFrom1900To1970, TimeGrid::Minute, 60);
    case Base::DateTime: return timestamps(3, kFirstDateTimeDay, kLastDay, TimeGrid::ThreeHundredth, 3);
    case Base::DateTime2:
    case Base::DateTimeOffset:
      return timestamps(type.scale, -kDaysFromYear1To1970, kLastDay, TimeGrid::EveryTick, 1);
    case Base::Time: return ColumnType::timeOfDay(type.scale, 0, kSecondsPerDay * powerOfTen(type.scale) - 1);
    case Base::UniqueIdentifier: return ColumnType::of(Kind::Uuid);
    case Base::Variant: return ColumnType::of(Kind::Text);
    default: break;
  }
  const bool isText = type.isUnicode() || type.usesCodePage();
  return {.kind = isText ? Kind::Text : Kind::Binary,
          .maxBytes = static_cast<uint32_t>(std::max(type.length, 0) * (type.isUnicode() ? 2 : 1)),
          .codePage = type.isUnicode() ? ColumnType::kUtf16 : type.codePage,
          .fixedLength = isFixedLength(type.base),
          .forbidsNul = isText && dialect == Dialect::Babelfish};
}

/// Words and numbers, and each other character but white space by itself.
std::vector<std::string_view> splitTokens(std::string_view text) {
  const auto inWord = [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
  };
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const size_t word = std::find_if_not(text.begin(), text.end(), inWord) - text.begin();
    if (std::isspace(static_cast<unsigned char>(text[0])) == 0)
      tokens.push_back(text.substr(0, std::max<size_t>(word, 1)));
    text.remove_prefix(std::max<size_t>(word, 1));
  }
  return tokens;
}

/// `kMax` for "max", and less than that for anything but a number.
int readSize(std::string_view token) {
  int size = 0;
  if (foldCase(token) == "max") return SqlType::kMax;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), size);
  return error == std::errc() && end == token.data() + token.size() ? size : SqlType::kMax - 1;
}

bool applySizes(SqlType& type, const std::vector<int>& sizes) {
  if (hasPrecision(type.base)) {
    type.precision = sizes.empty() ? 18 : sizes[0];
    type.scale = sizes.size() < 2 ? 0 : sizes[1];
    return type.precision >= 1 && type.precision <= kMaxInt128Digits && type.scale >= 0 &&
           type.scale <= type.precision;
  }
  if (sizes.size() > 1) return false;
  if (hasLength(type.base)) {
    type.length = sizes.empty() ? 0 : sizes[0];
    if (type.length == SqlType::kMax) return !isFixedLength(type.base);
    return type.length >= 1 && type.length <= kMaxBoundedBytes / (type.isUnicode() ? 2 : 1);
  }
  if (type.hasTimeScale()) {
    type.scale = sizes.empty() ? kMaxTimeScale : sizes[0];
    return type.scale >= 0 && type.scale <= kMaxTimeScale;
  }
  if (type.base != Base::Float || sizes.empty()) return sizes.empty();
  type.base = sizes[0] <= 24 ? Base::Real : Base::Float;
  return sizes[0] >= 1 && sizes[0] <= 53;
}

SqlType defaultIntegerType(const ColumnType& source) {
  for (const Base base : {Base::TinyInt, Base::SmallInt, Base::Int, Base::BigInt}) {
    const ColumnType range = valuesOf({base}, Dialect::SqlServer);
    if (source.min >= range.min && source.max <= range.max) return {base};
  }
  return {.base = Base::Decimal, .precision = source.max <= UINT64_MAX ? 20 : kMaxInt128Digits};
}

SqlType defaultNullableType(const ColumnType& source) {
  const auto bounded = [](uint32_t length, uint32_t most) {
    return length == 0 || length > most ? SqlType::kMax : static_cast<int>(length);
  };
  const int timeScale = std::min(source.scale, kMaxTimeScale);
  switch (source.kind) {
    case Kind::Bool: return {Base::Bit};
    case Kind::Integer: return defaultIntegerType(source);
    case Kind::Decimal:
    case Kind::LongDecimal: {
      // Where digits must go, half of what SQL Server has stays before the point, if the source has as many.
      const int precision = std::min(source.precision, kMaxInt128Digits);
      const int whole = std::min(source.precision - source.scale, precision / 2);
      return {
          .base = Base::Decimal, .precision = precision, .scale = std::min(source.scale, precision - whole)};
    }
    case Kind::Float32: return {Base::Real};
    case Kind::Float64: return {Base::Float};
    case Kind::Date: return {Base::Date};
    case Kind::Timestamp:
      return {.base = source.keepsOffset ? Base::DateTimeOffset : Base::DateTime2, .scale = timeScale};
    case Kind::TimeOfDay: return {.base = Base::Time, .scale = timeScale};
    case Kind::Uuid: return {Base::UniqueIdentifier};
    case Kind::Text: return {Base::NVarChar, bounded(source.mostUtf16Units(), kMaxBoundedBytes / 2)};
    default: break;
  }
  const int length = bounded(source.maxBytes, kMaxBoundedBytes);
  return {source.fixedLength && length != SqlType::kMax ? Base::Binary : Base::VarBinary, length};
}

}  // namespace

std::string SqlType::declaration() const {
  std::string text(kNames.at(static_cast<size_t>(base)));
  if (hasLength(base)) text += length == kMax ? "(max)" : fmt::format("({})", length);
  if (hasPrecision(base)) text += fmt::format("({},{})", precision, scale);
  if (hasTimeScale()) text += fmt::format("({})", scale);
  return collation.empty() ? text : text + " COLLATE " + collation;
}

std::string SqlType::definition() const {
  return declaration() + (nullable ? " NULL" : " NOT NULL");
}

ColumnType SqlType::values(Dialect dialect) const {
  ColumnType type = valuesOf(carrierOf(*this), dialect);
  type.nullable = nullable;
  type.zoned = type.keepsOffset = base == Base::DateTimeOffset;
  return type;
}

SqlType SqlType::asStoredBy(Dialect dialect) const {
  SqlType stored = *this;
  if (dialect == Dialect::Babelfish && hasTimeScale()) stored.scale = std::min(scale, 6);
  return stored;
}

bool SqlType::sameBaseAndSize(const SqlType& other) const {
  return (base == other.base || (hasPrecision(base) && hasPrecision(other.base))) && length == other.length &&
         precision == other.precision && scale == other.scale;
}

std::optional<SqlType> parseSqlType(std::string_view text, bool nullableUnlessSaid) {
  const std::vector<std::string_view> tokens = splitTokens(text);
  size_t next = 0;
  const auto takeAny = [&] { return next < tokens.size() ? tokens[next++] : std::string_view(); };
  const auto take = [&](std::string_view word) {
    return next < tokens.size() && foldCase(tokens[next]) == word && !takeAny().empty();
  };

  const std::optional<Base> base = baseNamed(foldCase(takeAny()));
  if (!base) return std::nullopt;
  SqlType type{.base = *base, .nullable = nullableUnlessSaid};
  std::vector<int> sizes;
  if (take("(")) {
    sizes.push_back(readSize(takeAny()));
    if (take(",")) sizes.push_back(readSize(takeAny()));
    if (!take(")")) return std::nullopt;
  }
  if (!applySizes(type, sizes)) return std::nullopt;
  if (take("collate")) {
    // A collation cannot be quoted or bound, so it is safe in SQL only because it is a single word.
    type.collation = takeAny();
    if (type.collation.size() < 2 || !(type.usesCodePage() || type.isUnicode())) return std::nullopt;
  }
  const bool negated = take("not");
  if (take("null")) {
    type.nullable = !negated;
  } else if (negated) {
    return std::nullopt;
  }
  return next == tokens.size() ? std::optional(type) : std::nullopt;
}

std::optional<SqlType> sqlTypeFromCatalog(std::string_view name, int maxLength, int precision, int scale) {
  if (name == "timestamp" || name == "rowversion") return SqlType{Base::Binary, 8};
  const std::optional<Base> base = baseNamed(name == "sysname" ? "nvarchar" : name);
  if (!base) return std::nullopt;
  SqlType type{*base};
  if (hasLength(*base)) type.length = maxLength < 0 ? SqlType::kMax : maxLength / (type.isUnicode() ? 2 : 1);
  if (hasPrecision(*base)) type.precision = precision;
  if (hasPrecision(*base) || type.hasTimeScale()) type.scale = scale;
  // Reading it back applies the limits, which the arithmetic on these sizes relies on.
  return parseSqlType(type.declaration(), true);
}

SqlType defaultSqlType(const ColumnType& source) {
  SqlType type = defaultNullableType(source);
  type.nullable = source.nullable;
  return type;
}

}  // namespace waybill::mssql
