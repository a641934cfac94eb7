#include "core/conversion.h"

#include "core/conversion_parts.h"
#include "core/number_text.h"

namespace waybill {
namespace {

Column refuseNulls(const Column& column, size_t rows) {
  for (size_t row = 0; column.nulls != nullptr && row < rows; ++row) {
    if (column.isNull(row)) {
      throw BadValue{"cannot go into a NOT NULL column; make it nullable, or replace NULL in `source.query`",
                     row};
    }
  }
  return {column.values, nullptr, column.zoneMinutes};
}

Kernel parseUuids() {
  return mapValues<std::string_view, UInt128>([](std::string_view text) {
    const std::optional<UInt128> uuid = parseUuid(text);
    if (!uuid) throw BadValue{"is not a UUID such as 00112233-4455-6677-8899-aabbccddeeff"};
    return *uuid;
  });
}

std::optional<Conversion> planParsing(const ColumnType& to, ValueRules rules, const TimeZone& zone) {
  if (to.kind == Kind::Uuid) return Conversion{parseUuids(), true};
  if (to.isTime() || to.kind == Kind::TimeOfDay) return planTimeParsing(to, rules, zone);
  return planNumberParsing(to, rules.rounding);
}

std::optional<Conversion> planValues(const ColumnType& from, const ColumnType& to, ValueRules rules,
                                     const TimeZone& zone) {
  if (to.isString()) return planStringConversion(from, to, rules.pad);
  if (from.kind == Kind::Text) return planParsing(to, rules, zone);
  if ((from.isTime() && to.isTime()) || (from.kind == Kind::TimeOfDay && to.kind == Kind::TimeOfDay))
    return planTimeConversion(from, to, rules, zone);
  if (from.kind == Kind::Uuid && to.kind == Kind::Uuid) return Conversion{keepValues};
  return planNumberConversion(from, to, rules.rounding);
}

}  // namespace

std::optional<Conversion> planConversion(const ColumnType& from, const ColumnType& to, ValueRules rules,
                                         const TimeZone& zone) {
  std::optional<Conversion> conversion = planValues(from, to, rules, zone);
  if (!conversion) return conversion;
  if (from.zeroPadded && !to.isString())
    conversion->apply = chain(trimZeroBytes(), std::move(conversion->apply));
  const bool makesNulls =
      rules.zeroDates == ZeroDates::Null && (from.zeroDates || (from.kind == Kind::Text && to.isTime()));
  const bool nullsEmpty = rules.nullsEmptyStrings && from.isString() && !from.fixedLength;
  if ((from.nullable || makesNulls || nullsEmpty) && !to.nullable)
    conversion->apply = chain(refuseNulls, std::move(conversion->apply));
  if (nullsEmpty) {
    const auto isEmpty = [](std::string_view bytes) { return bytes.empty(); };
    conversion = Conversion{chain(nullWhere<std::string_view>(isEmpty), std::move(conversion->apply)), true};
  }
  if (makesNulls) return Conversion{chain(nullZeroDates(from), std::move(conversion->apply)), true};
  return conversion;
}

}  // namespace waybill
