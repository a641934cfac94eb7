#pragma once

#include <cstdint>

#include "core/instant.h"
#include "core/numbers.h"

namespace waybill {

/// What a value means, whichever database holds it.
enum class Kind {
  Bool,
  Integer,
  Decimal,
  LongDecimal,  ///< Too wide for 128 bits, so held as plain decimal digits such as `-12.5`.
  Float32,      ///< Held as a double, which loses nothing.
  Float64,
  Date,       ///< Days since 1970-01-01.
  Timestamp,  ///< Ticks of 10^-scale seconds since 1970-01-01.
  TimeOfDay,  ///< Ticks of 10^-scale seconds since midnight. Some databases go below 0 and beyond a day.
  Uuid,       ///< The 32 hex digits, read as one number.
  Text,       ///< Bytes that are meant as UTF-8. Whoever needs them to be checks.
  Binary,
};

/// The C++ type of a column's values.
enum class Storage { Int64, Int128, Double, Bytes };

/// Which of its ticks a Timestamp can hold.
enum class TimeGrid {
  EveryTick,
  Minute,          ///< Scale 0.
  ThreeHundredth,  ///< Scale 3: the milliseconds that end in 0, 3 or 7.
};

struct ColumnType {
  static constexpr int kUtf16 = 1200;
  static constexpr int kUtf8 = 65001;

  Kind kind = Kind::Integer;
  bool nullable = false;

  /// Exact numbers, dates and times: the range, in units of the last digit.
  Int128 min = 0;
  Int128 max = 0;
  int scale = 0;
  int precision = 0;  ///< Decimal and LongDecimal.

  TimeGrid grid = TimeGrid::EveryTick;
  bool zoned = false;        ///< A Timestamp is a point in time, not a wall-clock reading.
  bool keepsOffset = false;  ///< Each value of a zoned Timestamp has a UTC offset, in Column::zoneMinutes.
  bool zeroDates = false;    ///< A Date or Timestamp also holds the zero dates of core/calendar.h.
  bool nonFinite = false;    ///< A float also holds NaN and the infinities.

  /// Text and Binary: the most bytes that a stored value takes, or 0 for no limit.
  uint32_t maxBytes = 0;
  uint32_t maxCharacters = 0;   ///< For Text whose limit is in code points instead; else 0.
  bool basicPlaneOnly = false;  ///< Text cannot hold characters above U+FFFF.
  int codePage = kUtf8;         ///< How Text is stored, and so how `maxBytes` counts.
  bool fixedLength = false;
  bool forbidsNul = false;  ///< Text cannot hold U+0000.
  bool zeroPadded = false;  ///< Trailing zero bytes are filler when the value is read as text.

  static ColumnType of(Kind kind) { return {.kind = kind}; }
  static ColumnType boolean() { return {.kind = Kind::Bool, .max = 1}; }
  static ColumnType integer(Int128 min, Int128 max) {
    return {.kind = Kind::Integer, .min = min, .max = max};
  }
  static ColumnType decimal(int precision, int scale);
  static ColumnType date(int64_t min, int64_t max) { return {.kind = Kind::Date, .min = min, .max = max}; }
  static ColumnType timestamp(int scale, int64_t min, int64_t max) {
    return {.kind = Kind::Timestamp, .min = min, .max = max, .scale = scale};
  }
  static ColumnType timeOfDay(int scale, int64_t min, int64_t max) {
    return {.kind = Kind::TimeOfDay, .min = min, .max = max, .scale = scale};
  }

  bool isExactNumber() const { return kind == Kind::Bool || kind == Kind::Integer || kind == Kind::Decimal; }
  bool isFloat() const { return kind == Kind::Float32 || kind == Kind::Float64; }
  /// Whether it lies on the time line, which a TimeOfDay does not.
  bool isTime() const { return kind == Kind::Date || kind == Kind::Timestamp; }
  bool isString() const { return kind == Kind::Text || kind == Kind::Binary; }
  Storage storage() const;

  // Text: how long a value can be by another database's way of counting, or 0 if there is no limit.

  uint32_t mostCharacters() const;
  uint32_t mostUtf16Units() const;

  /// Dates and times: the length of one stored unit.
  int64_t nanosPerTick() const {
    return kind == Kind::Date ? kSecondsPerDay * kNanosPerSecond : powerOfTen(9 - scale);
  }
  Instant instantOf(Int128 ticks) const { return {ticks * nanosPerTick()}; }

  bool operator==(const ColumnType&) const = default;
};

}  // namespace waybill
