#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/instant.h"

namespace waybill {

// Each writer returns the end of what it wrote. A fraction has exactly `scale` digits.

/// `2026-09-10`, or a zero date.
char* writeDate(char* out, int64_t days);
/// `2026-09-10 08:30:00.250`, from ticks of 10^-scale seconds.
char* writeTimestamp(char* out, int64_t ticks, int scale);
/// `08:30:00.250`, or `-838:59:59.000`. The hours must be below 1000.
char* writeTimeOfDay(char* out, int64_t ticks, int scale);
/// `+02:00`.
char* writeOffset(char* out, int minutes);

inline constexpr size_t kDateLength = 10;
inline constexpr size_t kOffsetLength = 6;
/// Without a sign or a third digit of hours.
constexpr size_t timeOfDayLength(int scale) {
  return 8 + (scale == 0 ? 0 : 1 + scale);
}
constexpr size_t timestampLength(int scale) {
  return kDateLength + 1 + timeOfDayLength(scale);
}

struct ClockReading {
  Instant clock;  ///< As written, without the offset applied. May lie on a zero date.
  std::optional<int> offsetMinutes;
};

/// Reads what the writers write: a date, then optionally a time and an offset. `T` and `Z` are understood.
std::optional<ClockReading> parseClockReading(std::string_view text);
/// In nanoseconds.
std::optional<int64_t> parseTimeOfDay(std::string_view text);

}  // namespace waybill
