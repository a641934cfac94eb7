#include "mariadb/binlog/table_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "core/error.h"
#include "core/unicode.h"

namespace waybill::mariadb::binlog {
namespace {

enum TypeCode : uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kOldTimestamp = 7,
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDateTime = 12,
  kYear = 13,
  kVarChar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDateTime = 18,
  kTime = 19,
  kCompressedBlob = 140,
  kCompressedVarChar = 141,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kString = 254,
  kGeometry = 255,
};

constexpr uint64_t kColumnNamesField = 4;
constexpr uint8_t kOldDateTimeSizes[] = {8, 6, 6, 7, 7, 7, 8};
constexpr uint8_t kOldTimeSizes[] = {3, 4, 4, 5, 5, 5, 6};

uint32_t mostBytesOf(const DataType& type) {
  const auto isOneOf = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, type.charset) != names.end();
  };
  if (isOneOf({"utf8mb4", "utf16", "utf16le", "utf32"})) return type.length * 4;
  if (isOneOf({"utf8mb3", "ujis", "eucjpms"})) return type.length * 3;
  if (isOneOf({"ucs2", "big5", "sjis", "cp932", "euckr", "gb2312", "gbk"})) return type.length * 2;
  return type.length;
}

using Match = std::optional<StoredColumn>;

Match fixedIf(bool matches, uint64_t size) {
  return matches ? Match({.size = static_cast<uint8_t>(size)}) : std::nullopt;
}

Match countedIf(bool matches, uint64_t size, bool compressed = false) {
  return matches ? Match({static_cast<uint8_t>(size), true, compressed}) : std::nullopt;
}

/// CHAR, and all that the server stores like it. Two bits of a long one's size hide in its real type.
Match matchString(const DataType& type, Bytes& metadata) {
  const uint64_t real = metadata.number(1);
  const uint64_t size = metadata.number(1) | (~real & 0x30) << 4;
  const auto holds = [&](uint32_t bytes) {
    return countedIf((real | 0x30) == kString && size == bytes, size > UINT8_MAX ? 2 : 1);
  };
  const size_t labelBytes = (type.labels.size() + 7) / 8;
  switch (type.family) {
    case Family::Enum:
      return fixedIf(real == kEnum && size == (type.labels.size() > UINT8_MAX ? 2 : 1), size);
    case Family::Set: return fixedIf(real == kSet && size == (labelBytes > 4 ? 8 : labelBytes), size);
    case Family::Char:
    case Family::Binary: return holds(mostBytesOf(type));
    case Family::Uuid:
    case Family::Inet6: return holds(16);
    case Family::Inet4: return holds(4);
    default: return std::nullopt;
  }
}

/// Takes the column's metadata. Nothing if a column of `type` would not be logged so.
Match match(uint8_t code, const DataType& type, Bytes& metadata) {
  const auto is = [&](Family family) { return type.family == family; };
  const auto integer = [&](uint32_t size) {
    return fixedIf(is(Family::Integer) && type.length == size, size);
  };
  const auto scale = static_cast<uint64_t>(type.scale.value_or(0));
  const auto temporal = [&](Family family, int wholeSize) {
    return fixedIf(is(family) && metadata.number(1) == scale, wholeSize + (scale + 1) / 2);
  };
  const auto old = [](uint64_t size) {
    return Match({.size = static_cast<uint8_t>(size), .oldTemporal = true});
  };
  switch (code) {
    case kTiny: return integer(1);
    case kShort: return integer(2);
    case kInt24: return integer(3);
    case kLong: return integer(4);
    case kLongLong: return integer(8);
    case kFloat: return fixedIf(is(Family::Float) && metadata.number(1) == 4, 4);
    case kDouble: return fixedIf(is(Family::Double) && metadata.number(1) == 8, 8);
    case kYear: return fixedIf(is(Family::Year), 1);
    case kDate: return fixedIf(is(Family::Date), 3);
    case kTimestamp: return temporal(Family::Timestamp, 4);
    case kDateTime: return temporal(Family::DateTime, 5);
    case kTime: return temporal(Family::Time, 3);
    case kOldTimestamp: return is(Family::Timestamp) ? old(4 + (scale + 1) / 2) : std::nullopt;
    case kOldDateTime: return is(Family::DateTime) ? old(kOldDateTimeSizes[scale]) : std::nullopt;
    case kOldTime: return is(Family::Time) ? old(kOldTimeSizes[scale]) : std::nullopt;
    case kBit:
      return fixedIf(is(Family::Bit) && metadata.number(2) == (type.length % 8 | type.length / 8 << 8),
                     (type.length + 7) / 8);
    case kDecimal:
      return fixedIf(is(Family::Decimal) && metadata.number(2) == (type.length | scale << 8),
                     bytesForDigits(type.length - scale) + bytesForDigits(scale));
    case kVarChar:
    case kCompressedVarChar: {
      const uint64_t size = metadata.number(2);
      const bool compressed = code == kCompressedVarChar;
      return countedIf(
          (is(Family::VarChar) || is(Family::VarBinary)) && size == mostBytesOf(type) + compressed,
          size > UINT8_MAX ? 2 : 1, compressed);
    }
    case kBlob:
    case kCompressedBlob: {
      const uint64_t size = metadata.number(1);
      return countedIf((is(Family::Text) || is(Family::Blob)) && size * 8 == std::bit_width(type.length),
                       size, code == kCompressedBlob);
    }
    case kGeometry: return countedIf(is(Family::Geometry) && metadata.number(1) == 4, 4);
    case kString: return matchString(type, metadata);
    default: return std::nullopt;
  }
}

/// Empty unless `binlog_row_metadata` is FULL.
std::vector<std::string_view> columnNamesIn(Bytes fields) {
  std::vector<std::string_view> names;
  while (!fields.rest().empty()) {
    const uint64_t kind = fields.number(1);
    Bytes field(fields.take(fields.packed()));
    while (kind == kColumnNamesField && !field.rest().empty()) names.push_back(field.take(field.packed()));
  }
  return names;
}

}  // namespace

std::string_view nameOfMap(const Event& map) {
  const std::string_view content = contentOfMap(map);
  Bytes bytes(content);
  bytes.take(bytes.number(1) + 1);
  bytes.take(bytes.number(1) + 1);
  return content.substr(0, content.size() - bytes.rest().size());
}

TableName decodeName(std::string_view nameOfMap) {
  Bytes bytes(nameOfMap);
  TableName name{.schema = std::string(bytes.take(bytes.number(1)))};
  bytes.take(1);
  name.name = bytes.take(bytes.number(1));
  return name;
}

std::vector<StoredColumn> layoutOf(const Event& map, const Definition& definition) {
  const auto refuse = [&](std::string_view difference) {
    throw Error(ErrorKind::Failed,
                fmt::format("the binary log has rows of {} that do not fit its known columns ({}), so it was "
                            "altered without being logged; pass --resnapshot",
                            decodeName(nameOfMap(map)).describe(), difference));
  };
  Bytes body(contentOfMap(map).substr(nameOfMap(map).size()));
  const std::string_view codes = body.take(body.packed());
  Bytes metadata(body.take(body.packed()));
  const std::string_view nullable = body.take((codes.size() + 7) / 8);
  const std::vector<std::string_view> names = columnNamesIn(body);

  const size_t count =
      definition.columns.size() + std::ranges::count(definition.uniqueKeys, true, &Index::hashed);
  if (codes.size() != count) refuse(fmt::format("{} columns instead of {}", codes.size(), count));
  std::vector<StoredColumn> layout;
  for (const CatalogColumn& column : definition.columns) {
    const size_t index = layout.size();
    const Match stored = column.dataType ? match(codes[index], *column.dataType, metadata) : std::nullopt;
    if (!stored || (nullable[index / 8] >> index % 8 & 1) != column.nullable ||
        (index < names.size() && foldCase(names[index]) != foldCase(column.name))) {
      refuse(fmt::format("column {} is not `{} {}{}`", index + 1, column.name, column.declaredType,
                         column.nullable ? "" : " NOT NULL"));
    }
    layout.push_back(*stored);
  }
  while (layout.size() < count) {
    if (codes[layout.size()] != kLongLong) refuse("a column instead of the hash of a unique key");
    layout.push_back({.size = 8});
  }
  return layout;
}

}  // namespace waybill::mariadb::binlog
