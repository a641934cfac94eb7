#include "mariadb/target_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/number_text.h"
#include "core/text_list.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

constexpr int kMostFractionDigits = 38;
/// What a decimal keeps before the point, if it has too many digits in all.
constexpr int kLeastWholeDigits = 27;
constexpr uint32_t kLongestVarChar = 16'383;
constexpr uint32_t kLongestVarBinary = 65'532;
constexpr uint32_t kLongestBinary = 255;
constexpr int kFirstVersionWithUuid = 100700;

/// Removes `word` and the spaces before it, in any letter case.
bool takeLastWord(std::string_view& text, std::string_view word) {
  const std::string_view trimmed = text.substr(0, text.find_last_not_of(' ') + 1);
  const size_t start = trimmed.find_last_of(' ') + 1;
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  if (start == 0 || !std::ranges::equal(trimmed.substr(start), word, {}, lower)) return false;
  text = trimmed.substr(0, trimmed.find_last_not_of(' ', start - 1) + 1);
  return true;
}

std::string integerDeclaration(const ColumnType& source) {
  using Width = std::pair<std::string_view, int>;
  for (const auto& [name, bits] : {Width{"tinyint", 8}, {"smallint", 16}, {"int", 32}, {"bigint", 64}}) {
    const Int128 half = Int128{1} << (bits - 1);
    if (source.min >= -half && source.max < half) return std::string(name);
    if (source.min >= 0 && source.max < half * 2) return fmt::format("{} unsigned", name);
  }
  return fmt::format("decimal({},0)", formatDecimal(source.max, 0).size());
}

std::string withScale(std::string_view name, int scale) {
  return scale == 0 ? std::string(name) : fmt::format("{}({})", name, std::min(scale, kMostTimeScale));
}

std::string stringDeclaration(const ColumnType& source) {
  // CHAR would lose trailing spaces.
  if (const uint32_t length = source.mostCharacters(); source.kind == Kind::Text) {
    return length != 0 && length <= kLongestVarChar ? fmt::format("varchar({})", length)
                                                    : largeDeclaration(Kind::Text, uint64_t{length} * 4);
  }
  if (source.maxBytes == 0 || source.maxBytes > kLongestVarBinary)
    return largeDeclaration(Kind::Binary, source.maxBytes);
  const bool fixed = source.fixedLength && source.maxBytes <= kLongestBinary;
  return fmt::format("{}({})", fixed ? "binary" : "varbinary", source.maxBytes);
}

uint64_t bytesPerCharacter(std::string_view charset) {
  const auto isOneOf = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, charset) != 0;
  };
  if (isOneOf({"", "utf8mb4", "utf16", "utf16le", "utf32"})) return 4;
  if (isOneOf({"utf8mb3", "ujis", "eucjpms"})) return 3;
  return isOneOf({"ucs2", "big5", "sjis", "cp932", "euckr", "gb2312", "gbk"}) ? 2 : 1;
}

uint64_t bytesOfDigits(uint64_t digits) {
  return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

}  // namespace

std::string LoadedColumn::definition() const {
  return quoteName(name) + " " + fullDeclaration();
}

std::optional<LoadedColumn> declareColumn(const std::string& name, std::string_view declaration,
                                          bool nullable, int serverVersion) {
  if (takeLastWord(declaration, "null")) nullable = !takeLastWord(declaration, "not");
  const std::optional<DataType> type = parseDataType(declaration);
  if (!type) return std::nullopt;
  LoadedColumn column{name, std::string(declaration), *type, valuesOf(*type, serverVersion)};
  column.values.nullable = nullable;
  return column;
}

std::string defaultDeclaration(const ColumnType& source, int serverVersion) {
  switch (source.kind) {
    case Kind::Bool: return "boolean";
    case Kind::Integer: return integerDeclaration(source);
    case Kind::Decimal:
    case Kind::LongDecimal: return decimalDeclaration(source, kMostDecimalDigits, kLeastWholeDigits);
    case Kind::Float32: return "float";
    case Kind::Float64: return "double";
    case Kind::Date: return "date";
    // TIMESTAMP spans too few years.
    case Kind::Timestamp: return withScale("datetime", source.scale);
    case Kind::TimeOfDay: return withScale("time", source.scale);
    case Kind::Uuid: return serverVersion >= kFirstVersionWithUuid ? "uuid" : "varchar(36)";
    default: return stringDeclaration(source);
  }
}

std::string decimalDeclaration(const ColumnType& source, int mostDigits, int leastWhole) {
  const int whole = source.precision - source.scale;
  const int scale = std::min({source.scale, kMostFractionDigits, mostDigits - std::min(whole, leastWhole)});
  return fmt::format("decimal({},{})", std::min(whole + scale, mostDigits), scale);
}

std::string largeDeclaration(Kind kind, uint64_t bytes) {
  const std::string_view size = bytes == 0 || bytes >= 1 << 24 ? "long" : bytes >= 1 << 16 ? "medium" : "";
  return fmt::format("{}{}", size, kind == Kind::Text ? "text" : "blob");
}

uint64_t storedBytes(const DataType& type) {
  const uint64_t scale = type.scale.value_or(0);
  switch (type.family) {
    case Family::Bit: return (type.length + 7) / 8;
    case Family::Year: return 1;
    case Family::Enum: return 2;
    case Family::Date: return 3;
    case Family::Float:
    case Family::Inet4: return 4;
    case Family::Double:
    case Family::Set: return 8;
    case Family::Uuid:
    case Family::Inet6: return 16;
    case Family::Decimal: return bytesOfDigits(type.length - scale) + bytesOfDigits(scale);
    case Family::DateTime: return 5 + (scale + 1) / 2;
    case Family::Timestamp: return 4 + (scale + 1) / 2;
    case Family::Time: return 3 + (scale + 1) / 2;
    case Family::Char:
    case Family::VarChar: return type.length * bytesPerCharacter(type.charset);
    case Family::Geometry: return UINT32_MAX;
    default: return type.length;
  }
}

std::string quotedNames(std::span<const LoadedColumn> columns) {
  std::string names;
  for (const LoadedColumn& column : columns) appendItem(names, quoteName(column.name));
  return names;
}

}  // namespace waybill::mariadb
