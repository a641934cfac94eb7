#include "mariadb/columnstore_types.h"

#include <algorithm>

#include "core/calendar.h"

#include "core/unicode.h"

namespace waybill::mariadb {
namespace {

/// The engine has wider decimals, but fails to insert into a table with one inside a transaction.
constexpr int kMostColumnStoreDigits = 18;
constexpr int kLeastColumnStoreWholeDigits = 12;
constexpr uint64_t kLongestVarCharBytes = 8000;
constexpr int kMarkers = 2;
/// It is stored in four bytes, whose markers lie outside its range.
constexpr uint32_t kMediumIntBytes = 3;
constexpr int64_t kFirstDay = daysOf({1000, 1, 1});

std::string columnStoreInteger(const ColumnType& source) {
  for (const std::string_view name :
       {"tinyint", "tinyint unsigned", "smallint", "smallint unsigned", "int", "int unsigned", "bigint"}) {
    const DataType type = parseDataType(name).value();
    const ColumnType values = columnStoreValues(type, valuesOf(type, 0));
    if (source.min >= values.min && source.max <= values.max) return std::string(name);
  }
  return source.min < 0 ? "bigint" : "bigint unsigned";
}

}  // namespace

bool isColumnStore(std::string_view engine) {
  return foldCase(engine) == "columnstore";
}

std::string columnStoreDeclaration(const ColumnType& source) {
  const uint64_t textBytes = uint64_t{source.mostCharacters()} * 4;
  switch (source.kind) {
    case Kind::Integer: return columnStoreInteger(source);
    case Kind::Decimal:
    case Kind::LongDecimal: {
      // cpimport garbles a decimal that has no digit before the point.
      ColumnType wider = source;
      wider.precision = std::max(source.precision, source.scale + 1);
      return decimalDeclaration(wider, kMostColumnStoreDigits, kLeastColumnStoreWholeDigits);
    }
    // With any scale but these two, the engine drops the zeros after the point when it is read.
    case Kind::Timestamp: return source.scale == 0 ? "datetime" : "datetime(6)";
    case Kind::TimeOfDay: return source.scale == 0 ? "time" : "time(6)";
    case Kind::Uuid: return "char(36)";
    case Kind::Binary: return largeDeclaration(Kind::Binary, source.maxBytes);
    case Kind::Text:
      if (textBytes > kLongestVarCharBytes) return largeDeclaration(Kind::Text, textBytes);
      [[fallthrough]];
    default: return defaultDeclaration(source, 0);
  }
}

bool columnStoreLoads(const DataType& type) {
  switch (type.family) {
    case Family::Integer:
    case Family::Float:
    case Family::Double:
    case Family::Date:
    case Family::DateTime:
    case Family::Timestamp:
    case Family::Time:
    case Family::Char:
    case Family::Text:
    case Family::Blob: return true;
    case Family::Decimal: return type.length <= kMostColumnStoreDigits;
    case Family::VarChar: return storedBytes(type) <= kLongestVarCharBytes;
    default: return false;
  }
}

ColumnType columnStoreValues(const DataType& type, ColumnType values) {
  if (type.family == Family::Integer && type.length != kMediumIntBytes)
    type.isUnsigned ? values.max -= kMarkers : values.min += kMarkers;
  if (type.family == Family::Date) values.min = kFirstDay;
  if (type.family == Family::DateTime)
    values.min = Int128{kFirstDay} * kSecondsPerDay * powerOfTen(values.scale);
  if (type.family == Family::Timestamp) values.min = powerOfTen(values.scale);
  return values;
}

}  // namespace waybill::mariadb
