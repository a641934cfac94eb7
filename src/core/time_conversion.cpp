#include <fmt/core.h>

#include "core/calendar.h"
#include "core/conversion_parts.h"
#include "core/time_grid.h"
#include "core/time_text.h"

namespace waybill {
namespace {

bool isZeroDate(Instant time) {
  return isZeroDay(floorDivide(time.seconds(), kSecondsPerDay));
}

/// A zero date lies outside every range, so only values that do are asked whether they are one.
int64_t outOfRange(Int128 ticks, const ColumnType& to, bool mayBeZeroDate) {
  if (mayBeZeroDate && isZeroDate(to.instantOf(ticks))) {
    if (to.zeroDates) return static_cast<int64_t>(ticks);
    throw BadValue{
        "is not a date of the calendar; set `zero_dates: null` to load NULL instead, or `zero_dates: text` "
        "to "
        "create the column as text (--zero-dates)"};
  }
  const auto describe = [&](Int128 limit) {
    const auto narrow = static_cast<int64_t>(limit);
    return describeValue(to, Column{reinterpret_cast<const char*>(&narrow)}, 0);
  };
  throw BadValue{
      fmt::format("is outside the range {} to {}; {}", describe(to.min), describe(to.max), kUseWiderType)};
}

int64_t inRange(Int128 ticks, const ColumnType& to, bool mayBeZeroDate) {
  return ticks < to.min || ticks > to.max ? outOfRange(ticks, to, mayBeZeroDate)
                                          : static_cast<int64_t>(ticks);
}

Int128 snapToGrid(Instant time, const ColumnType& to, Rounding rounding) {
  const Int128 before = ticksAtOrBefore(time, to);
  const Int128 lost = time.nanos - to.instantOf(before).nanos;
  if (lost == 0 || rounding == Rounding::Truncate) return before;
  if (rounding == Rounding::Refuse) {
    throw BadValue{fmt::format("would lose {}; {}",
                               to.kind == Kind::Date ? "its time of day" : "part of its seconds",
                               kAllowRounding)};
  }
  const Int128 after = nextTicks(before, to);
  return to.instantOf(after).nanos - time.nanos <= lost && !isZeroDate(time) ? after : before;
}

/// A date stands for the start of its day, whenever that is. A skipped clock time stands for nothing.
Instant pointInTime(Instant clock, const TimeZone& zone, bool isDate) {
  const Instant point = zone.firstInstantAt(clock);
  if (isDate || zone.wallClock(point) == clock) return point;
  throw BadValue{
      fmt::format("is skipped by the clocks of {}; correct it, or load the column as UTC", zone.name())};
}

Instant shifted(Instant time, bool zoned, bool isDate, const TimeZone& zone) {
  if (isZeroDate(time)) return time;
  return zoned ? zone.wallClock(time) : pointInTime(time, zone, isDate);
}

[[noreturn]] void refuseOffset(size_t row) {
  throw BadValue{
      "would lose its UTC offset; set `offsets: drop` to keep only the point in time, or `offsets: text` to "
      "create the column as text (--offsets)",
      row};
}

Kernel withOffsets(Kernel ticks, const ColumnType& to, Offsets rule) {
  if (rule == Offsets::Drop) return ticks;
  return [ticks = std::move(ticks), kept = to.keepsOffset](const Column& column, size_t rows) {
    for (size_t row = 0; !kept && column.zoneMinutes != nullptr && row < rows; ++row) {
      if (!column.isNull(row) && column.zoneMinutes[row] != 0) refuseOffset(row);
    }
    Column result = ticks(column, rows);
    result.zoneMinutes = kept ? column.zoneMinutes : nullptr;
    return result;
  };
}

Conversion convertTicks(const ColumnType& from, const ColumnType& to, Rounding rounding,
                        const TimeZone& zone) {
  const bool shifts = from.zoned != to.zoned && !zone.isUtc();
  if (!shifts && to.grid == TimeGrid::EveryTick && to.nanosPerTick() <= from.nanosPerTick()) {
    const int64_t factor = from.nanosPerTick() / to.nanosPerTick();
    return {scaleWhole(from, to, factor,
                       mapValues<int64_t, int64_t>([to, factor, zeroDates = from.zeroDates](int64_t ticks) {
                         return inRange(Int128{ticks} * factor, to, zeroDates);
                       }))};
  }
  const int64_t divisor =
      !shifts && to.grid == TimeGrid::EveryTick ? to.nanosPerTick() / from.nanosPerTick() : 0;
  return {mapValues<int64_t, int64_t>([from, to, rounding, zone, shifts, divisor](int64_t ticks) {
            if (divisor != 0 && (rounding == Rounding::Truncate || ticks % divisor == 0))
              return inRange(floorDivide(ticks, divisor), to, from.zeroDates);
            Instant time = from.instantOf(ticks);
            if (shifts) time = shifted(time, from.zoned, from.kind == Kind::Date, zone);
            return inRange(snapToGrid(time, to, rounding), to, from.zeroDates);
          }),
          shifts || rounding != Rounding::Refuse};
}

Kernel parseTimesOfDay(const ColumnType& to, Rounding rounding) {
  return mapValues<std::string_view, int64_t>([to, rounding](std::string_view text) {
    const std::optional<int64_t> nanos = parseTimeOfDay(text);
    if (!nanos) throw BadValue{"is not a time such as 08:30:00.25"};
    return inRange(snapToGrid({*nanos}, to, rounding), to, false);
  });
}

class TimestampParser {
 public:
  TimestampParser(const ColumnType& to, ValueRules rules, TimeZone zone)
      : to_(to), rules_(rules), zone_(std::move(zone)) {}

  Column parse(const Column& column, size_t rows) {
    auto* const ticks = ticks_.reserve<int64_t>(rows);
    auto* const offsets = offsets_.reserve<int16_t>(rows);
    for (size_t row = 0; row < rows; ++row) {
      offsets[row] = 0;
      try {
        ticks[row] = column.isNull(row) ? 0 : parseOne(column.at<std::string_view>(row), offsets[row]);
      } catch (BadValue& bad) {
        bad.row = row;
        throw;
      }
    }
    return {ticks_.data(), column.nulls, to_.keepsOffset ? offsets : nullptr};
  }

 private:
  int64_t parseOne(std::string_view text, int16_t& keptOffset) const {
    const std::optional<ClockReading> reading = parseClockReading(text);
    if (!reading) throw BadValue{"is not a date or time such as 2026-09-10 08:30:00.25"};
    const int offset = reading->offsetMinutes.value_or(0);
    if (offset != 0 && isZeroDate(reading->clock)) throw BadValue{"is not a date of the calendar"};
    if (offset != 0 && rules_.offsets != Offsets::Drop) {
      if (!to_.keepsOffset) refuseOffset(0);
      keptOffset = static_cast<int16_t>(offset);
    }
    Instant time{reading->clock.nanos - Int128{offset} * 60 * kNanosPerSecond};
    const bool zoned = reading->offsetMinutes.has_value();
    if (zoned != to_.zoned) time = shifted(time, zoned, text.size() == kDateLength, zone_);
    return inRange(snapToGrid(time, to_, rules_.rounding), to_, true);
  }

  const ColumnType to_;
  const ValueRules rules_;
  const TimeZone zone_;
  Buffer ticks_;
  Buffer offsets_;
};

}  // namespace

Conversion planTimeConversion(const ColumnType& from, const ColumnType& to, ValueRules rules,
                              const TimeZone& zone) {
  Conversion conversion = convertTicks(from, to, rules.rounding, zone);
  if (!from.keepsOffset) return conversion;
  return {withOffsets(std::move(conversion.apply), to, rules.offsets),
          conversion.changesValues || rules.offsets == Offsets::Drop};
}

Conversion planTimeParsing(const ColumnType& to, ValueRules rules, const TimeZone& zone) {
  if (to.kind == Kind::TimeOfDay) return {parseTimesOfDay(to, rules.rounding), true};
  return {[parser = std::make_shared<TimestampParser>(to, rules, zone)](const Column& column, size_t rows) {
            return parser->parse(column, rows);
          },
          true};
}

Kernel nullZeroDates(const ColumnType& from) {
  if (from.isTime())
    return nullWhere<int64_t>(
        [from](int64_t ticks) { return ticks < from.min && isZeroDate(from.instantOf(ticks)); });
  return nullWhere<std::string_view>([](std::string_view text) {
    const std::optional<ClockReading> reading = parseClockReading(text);
    return reading && isZeroDate(reading->clock);
  });
}

}  // namespace waybill
