#include "core/widening.h"

#include "core/number_text.h"

namespace waybill {
namespace {

int wholeDigits(const ColumnType& type) {
  if (type.kind == Kind::LongDecimal) return type.precision - type.scale;
  return static_cast<int>(formatDecimal(type.max, 0).size()) - type.scale;
}

bool holdsAllNumbers(const ColumnType& wide, const ColumnType& narrow) {
  if (wide.scale < narrow.scale) return false;
  if (wide.kind == Kind::LongDecimal) return wholeDigits(wide) >= wholeDigits(narrow);
  if (narrow.kind == Kind::LongDecimal) return false;
  const Int128 factor = kPowersOfTen[wide.scale - narrow.scale];
  return wide.min / factor <= narrow.min && wide.max / factor >= narrow.max;
}

bool holdsAllTimes(const ColumnType& wide, const ColumnType& narrow) {
  // A server turns the ticks of a coarse grid into other digits than those that it shows for them.
  const bool keepsDigits = narrow.grid == wide.grid ||
                           (wide.grid == TimeGrid::EveryTick && narrow.grid != TimeGrid::ThreeHundredth) ||
                           narrow.grid == TimeGrid::Minute;
  return keepsDigits && wide.nanosPerTick() <= narrow.nanosPerTick() && wide.zoned == narrow.zoned &&
         wide.keepsOffset >= narrow.keepsOffset && wide.zeroDates >= narrow.zeroDates &&
         wide.instantOf(wide.min) <= narrow.instantOf(narrow.min) &&
         wide.instantOf(wide.max) >= narrow.instantOf(narrow.max);
}

bool holdsAllStrings(const ColumnType& wide, const ColumnType& narrow) {
  if (wide.fixedLength)
    return narrow.fixedLength && wide.maxBytes == narrow.maxBytes && wide.codePage == narrow.codePage;
  const bool isUnicode = wide.codePage == ColumnType::kUtf16 || wide.codePage == ColumnType::kUtf8;
  if (wide.kind == Kind::Text && wide.codePage != narrow.codePage && !isUnicode) return false;
  if (wide.mostCharacters() == 0) return true;
  return narrow.mostCharacters() != 0 && wide.mostCharacters() >= narrow.mostCharacters();
}

}  // namespace

bool holdsAll(const ColumnType& wide, const ColumnType& narrow) {
  if (narrow.nullable && !wide.nullable) return false;
  const auto isExact = [](const ColumnType& type) {
    return type.isExactNumber() || type.kind == Kind::LongDecimal;
  };
  if (isExact(wide) && isExact(narrow)) return holdsAllNumbers(wide, narrow);
  if (wide.kind == Kind::Float64 && narrow.kind == Kind::Float32) return true;
  if (wide.kind != narrow.kind && !(wide.isTime() && narrow.isTime())) return false;
  if (wide.isTime() || wide.kind == Kind::TimeOfDay) return holdsAllTimes(wide, narrow);
  return !wide.isString() || holdsAllStrings(wide, narrow);
}

}  // namespace waybill
