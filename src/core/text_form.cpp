#include "core/text_form.h"

#include <algorithm>
#include <charconv>

#include "core/calendar.h"
#include "core/number_text.h"
#include "core/time_text.h"

namespace waybill {
namespace {

constexpr uint32_t kUuidLength = 36;
constexpr uint32_t kFloatLength = 24;
constexpr int64_t kSecondsIn1000Hours = 3'600'000;

char* writeTime(char* out, const ColumnType& type, int64_t ticks, int offset) {
  const Instant clock{type.instantOf(ticks).nanos + Int128{offset} * 60 * kNanosPerSecond};
  const int64_t days = floorDivide(clock.seconds(), kSecondsPerDay);
  if ((days < kFirstDayOfYear1 || days > kLastDayOfYear9999) && !(type.zeroDates && isZeroDay(days)))
    throw BadValue{"is outside the years 1 to 9999"};
  if (type.kind == Kind::Date) return writeDate(out, days);
  out = writeTimestamp(out, ticks + int64_t{offset} * 60 * powerOfTen(type.scale), type.scale);
  return type.zoned ? writeOffset(out, offset) : out;
}

}  // namespace

uint32_t textFormLength(const ColumnType& type) {
  switch (type.kind) {
    case Kind::LongDecimal: return type.precision + 3;
    case Kind::Float32:
    case Kind::Float64: return kFloatLength;
    case Kind::Date: return kDateLength;
    case Kind::Timestamp: return timestampLength(type.scale) + (type.zoned ? kOffsetLength : 0);
    case Kind::TimeOfDay: return timeOfDayLength(type.scale) + (type.min < 0 ? 2 : 0);
    case Kind::Uuid: return kUuidLength;
    default:
      return std::max(formatDecimal(type.min, type.scale).size(), formatDecimal(type.max, type.scale).size());
  }
}

char* writeTextForm(char* out, const ColumnType& type, const Column& column, size_t row) {
  if (type.kind == Kind::Float32)
    return std::to_chars(out, out + kTextFormRoom, static_cast<float>(column.at<double>(row))).ptr;
  if (type.kind == Kind::Float64) return std::to_chars(out, out + kTextFormRoom, column.at<double>(row)).ptr;
  if (type.kind == Kind::Uuid) return std::ranges::copy(formatUuid(column.at<UInt128>(row)), out).out;
  if (type.storage() == Storage::Int128)
    return std::ranges::copy(formatDecimal(column.at<Int128>(row), type.scale), out).out;
  const auto value = column.at<int64_t>(row);
  if (type.isExactNumber()) return std::ranges::copy(formatDecimal(value, type.scale), out).out;
  if (type.isTime())
    return writeTime(out, type, value, column.zoneMinutes == nullptr ? 0 : column.zoneMinutes[row]);
  if (const int64_t seconds = value / powerOfTen(type.scale);
      std::max(seconds, -seconds) >= kSecondsIn1000Hours)
    throw BadValue{"is beyond 999 hours"};
  return writeTimeOfDay(out, value, type.scale);
}

}  // namespace waybill
