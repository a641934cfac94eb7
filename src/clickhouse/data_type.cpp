#include "clickhouse/data_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "clickhouse/sql.h"
#include "core/calendar.h"
#include "core/error.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

constexpr int64_t kLongestTime = 999 * 3600 + 59 * 60 + 59;
constexpr int kDigitsOf256Bits = 76;
constexpr int kLongestFixedString = 0xFFFFFF;
constexpr size_t kMaxNameBytes = size_t{4} << 20;
constexpr int kMaxNesting = 64;

/// Each level of a name is read again for the levels inside it, and some readers recurse.
void checkLimits(std::string_view name) {
  const auto refuse = [&](std::string_view excess) {
    throw Error(
        ErrorKind::Failed,
        fmt::format("the type {} {}; use a simpler one, or cast the column to String in `source.query`",
                    quoteForMessage(name), excess));
  };
  if (name.size() > kMaxNameBytes) refuse("has a name of more than 4 MiB");
  int depth = 0;
  for (size_t at = 0; at < name.size(); at += quotedLength(name.substr(at))) {
    // The server quotes names that have one. Outside quotes it starts a search for the same tag.
    if (name[at] == '$') refuse("has a $ outside quotes");
    if (name[at] == ')') depth = std::max(depth - 1, 0);
    if (name[at] == '(' && ++depth > kMaxNesting)
      refuse(fmt::format("is nested more than {} deep", kMaxNesting));
  }
}

int leadingNumber(std::string_view text) {
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

DataType fixed(const ColumnType& type, NativeLayout layout, size_t width) {
  return {.type = type, .layout = layout, .width = width};
}

DataType asText(uint32_t maxBytes) {
  return {.type = {.kind = Kind::Text, .maxBytes = maxBytes}, .readThrough = "toString"};
}

DataType asDigits(int precision, int scale) {
  return {.type = ColumnType::decimal(precision, scale), .readThrough = "toString"};
}

std::optional<DataType> parseInteger(std::string_view name) {
  const bool isSigned = name.starts_with("Int");
  const int bits = isSigned || name.starts_with("UInt") ? leadingNumber(name.substr(isSigned ? 3 : 4)) : -1;
  if (bits == 256) return asDigits(78, 0);
  if (bits == 128 && !isSigned) return asDigits(39, 0);
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64 && bits != 128) return std::nullopt;
  const auto max = static_cast<Int128>((UInt128{1} << (isSigned ? bits - 1 : bits)) - 1);
  return fixed(ColumnType::integer(isSigned ? -max - 1 : 0, max),
               isSigned ? NativeLayout::Signed : NativeLayout::Unsigned, bits / 8);
}

std::optional<DataType> parseDecimalType(const TypeCall& call) {
  if (call.arguments.size() != 2) return std::nullopt;
  const int precision = leadingNumber(call.arguments[0]);
  const int scale = leadingNumber(call.arguments[1]);
  if (precision < 1 || precision > kDigitsOf256Bits || scale < 0 || scale > precision) return std::nullopt;
  if (precision > kMaxInt128Digits) return asDigits(precision, scale);
  return fixed(ColumnType::decimal(precision, scale), NativeLayout::Signed,
               precision <= 9    ? 4
               : precision <= 18 ? 8
                                 : 16);
}

DataType instant(int scale, Int128 min, Int128 max, NativeLayout layout, size_t width) {
  ColumnType type = ColumnType::timestamp(scale, static_cast<int64_t>(std::max<Int128>(min, INT64_MIN)),
                                          static_cast<int64_t>(std::min<Int128>(max, INT64_MAX)));
  type.zoned = true;
  return fixed(type, layout, width);
}

DataType timeOfDay(int scale, size_t width) {
  const int64_t max = (kLongestTime + 1) * powerOfTen(scale) - 1;
  return fixed(ColumnType::timeOfDay(scale, -max, max), NativeLayout::Signed, width);
}

DataType floating(Kind kind, size_t width) {
  return fixed({.kind = kind, .nonFinite = true}, NativeLayout::Float, width);
}

uint32_t longestEnumName(const TypeCall& call) {
  size_t longest = 1;
  for (const auto& [name, number] : enumValues(call)) longest = std::max(longest, name.size());
  return static_cast<uint32_t>(longest);
}

std::optional<DataType> parseBare(const TypeCall& call) {
  const std::string_view name = call.name;
  const int number = call.arguments.empty() ? -1 : leadingNumber(call.arguments[0]);
  if (name == "String") return DataType{ColumnType::of(Kind::Text)};
  if (name == "FixedString" && number > 0 && number <= kLongestFixedString) {
    const ColumnType type{.kind = Kind::Text, .maxBytes = static_cast<uint32_t>(number), .zeroPadded = true};
    return fixed(type, NativeLayout::FixedString, number);
  }
  if (name == "Bool") return fixed(ColumnType::boolean(), NativeLayout::Unsigned, 1);
  if (name == "Float32") return floating(Kind::Float32, 4);
  if (name == "Float64") return floating(Kind::Float64, 8);
  if (name == "Decimal") return parseDecimalType(call);
  if (name == "UUID") return fixed(ColumnType::of(Kind::Uuid), NativeLayout::Uuid, 16);
  if (name == "Date") return fixed(ColumnType::date(0, UINT16_MAX), NativeLayout::Unsigned, 2);
  if (name == "Date32")
    return fixed(ColumnType::date(kFirstDayOfYear1, kLastDayOfYear9999), NativeLayout::Signed, 4);
  if (name == "DateTime") return instant(0, 0, UINT32_MAX, NativeLayout::Unsigned, 4);
  if (name == "DateTime64" && number >= 0 && number <= 9) {
    const Int128 perDay = kSecondsPerDay * kPowersOfTen[number];
    return instant(number, kFirstDayOfYear1 * perDay, (kLastDayOfYear9999 + 1) * perDay - 1,
                   NativeLayout::Signed, 8);
  }
  if (name == "Time") return timeOfDay(0, 4);
  if (name == "Time64" && number >= 0 && number <= 9) return timeOfDay(number, 8);
  if (name == "Enum8" || name == "Enum16") return asText(longestEnumName(call));
  if (name == "IPv4") return asText(15);
  if (name == "IPv6") return asText(45);

  constexpr std::array<std::string_view, 14> kNested = {
      "Array",   "Map",   "Tuple", "Nested",  "JSON",         "Object",     "Variant",
      "Dynamic", "Point", "Ring",  "Polygon", "MultiPolygon", "LineString", "MultiLineString"};
  if (std::find(kNested.begin(), kNested.end(), name) != kNested.end()) {
    const ColumnType type{.kind = Kind::Text, .nullable = name == "Variant" || name == "Dynamic"};
    return DataType{.type = type, .readThrough = "toJSONString", .nested = true};
  }
  return parseInteger(name);
}

}  // namespace

TypeCall::TypeCall(std::string_view text) : name(text.substr(0, text.find('('))) {
  if (name.size() + 2 <= text.size())
    arguments = splitList(text.substr(name.size() + 1, text.size() - name.size() - 2));
}

std::optional<DataType> parseDataType(std::string_view name) {
  checkLimits(name);
  TypeCall call(name);
  bool lowCardinality = false;
  bool nullable = false;
  // A query can put these wrappers in any order.
  while (call.name == "SimpleAggregateFunction" || call.name == "LowCardinality" || call.name == "Nullable") {
    if (call.arguments.empty()) return std::nullopt;
    lowCardinality = lowCardinality || call.name == "LowCardinality";
    nullable = nullable || call.name == "Nullable";
    name = call.arguments.back();
    call = TypeCall(name);
  }

  std::optional<DataType> parsed = parseBare(call);
  if (parsed) {
    parsed->lowCardinality = lowCardinality;
    parsed->type.nullable = parsed->type.nullable || nullable;
    parsed->bareName = name;
  }
  return parsed;
}

std::vector<std::pair<std::string, int>> enumValues(const TypeCall& type) {
  std::vector<std::pair<std::string, int>> values;
  for (const std::string_view value : type.arguments) {
    if (!value.starts_with('\'')) continue;
    values.emplace_back(unescape(value.substr(1, quotedLength(value) - 2)),
                        leadingNumber(value.substr(value.find_last_of(" =") + 1)));
  }
  return values;
}

std::string onOneLine(std::string_view name) {
  std::string line;
  for (size_t end = name.find('\n'); end != std::string_view::npos; end = name.find('\n')) {
    line += name.substr(0, end);
    if (line.ends_with(',')) line += ' ';
    name.remove_prefix(std::min(name.find_first_not_of(' ', end + 1), name.size()));
  }
  return line += name;
}

}  // namespace waybill::clickhouse
