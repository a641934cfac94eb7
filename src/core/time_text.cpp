#include "core/time_text.h"

#include <cstdlib>

#include "core/calendar.h"
#include "core/scanner.h"

namespace waybill {
namespace {

char* writeDigits(char* out, uint64_t value, int count) {
  static constexpr auto kPairs = [] {
    std::array<uint16_t, 100> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = ('0' + i / 10) | ('0' + i % 10) << 8;
    return pairs;
  }();
  int left = count;
  for (; left >= 2; left -= 2, value /= 100) storeUnaligned(out + left - 2, kPairs[value % 100]);
  if (left == 1) *out = static_cast<char>('0' + value % 10);
  return out + count;
}

char* writeAfter(char* out, char separator, uint64_t value, int count) {
  *out = separator;
  return writeDigits(out + 1, value, count);
}

/// `HH:MM:SS[.fraction]` in nanoseconds.
std::optional<int64_t> readClock(Scanner& in, int hourDigits, int64_t lastHour) {
  const int64_t hour = in.digits(2, hourDigits);
  const int64_t minute = in.take(":") ? in.digits(2, 2) : -1;
  const int64_t second = in.take(":") ? in.digits(2, 2) : -1;
  const int64_t nanos = in.fraction();
  if (hour < 0 || hour > lastHour || minute < 0 || minute > 59 || second < 0 || second > 59 || nanos < 0)
    return std::nullopt;
  return ((hour * 60 + minute) * 60 + second) * kNanosPerSecond + nanos;
}

}  // namespace

char* writeDate(char* out, int64_t days) {
  const CivilDate date = civilOf(days);
  return writeAfter(writeAfter(writeDigits(out, date.year, 4), '-', date.month, 2), '-', date.day, 2);
}

char* writeTimestamp(char* out, int64_t ticks, int scale) {
  const int64_t perDay = kSecondsPerDay * powerOfTen(scale);
  const int64_t rest = ticks % perDay;
  out = writeDate(out, floorDivide(ticks, perDay));
  *out = ' ';
  return writeTimeOfDay(out + 1, rest < 0 ? rest + perDay : rest, scale);
}

char* writeTimeOfDay(char* out, int64_t ticks, int scale) {
  if (ticks < 0) *out++ = '-';
  const uint64_t size = std::abs(ticks);
  const uint64_t seconds = size / powerOfTen(scale);
  out = writeDigits(out, seconds / 3600, seconds / 3600 < 100 ? 2 : 3);
  out = writeAfter(writeAfter(out, ':', seconds / 60 % 60, 2), ':', seconds % 60, 2);
  return scale == 0 ? out : writeAfter(out, '.', size - seconds * powerOfTen(scale), scale);
}

char* writeOffset(char* out, int minutes) {
  return writeAfter(writeAfter(out, minutes < 0 ? '-' : '+', std::abs(minutes) / 60, 2), ':',
                    std::abs(minutes) % 60, 2);
}

std::optional<ClockReading> parseClockReading(std::string_view text) {
  constexpr int64_t kLargestOffset = int64_t{14} * 60;
  Scanner in(text);
  const auto year = static_cast<int>(in.digits(4, 4));
  const auto month = static_cast<int>(in.take("-") ? in.digits(2, 2) : -1);
  const auto day = static_cast<int>(in.take("-") ? in.digits(2, 2) : -1);
  if (year < 0 || month < 0 || month > 12 || day < 0 || day > 31) return std::nullopt;
  ClockReading reading{{Int128{daysOf({year, month, day})} * kSecondsPerDay * kNanosPerSecond}};
  if (in.done()) return reading;

  const std::optional<int64_t> clock = in.take(" ") || in.take("T") ? readClock(in, 2, 23) : std::nullopt;
  if (!clock) return std::nullopt;
  reading.clock.nanos += *clock;
  if (in.done()) return reading;

  in.take(" ");
  reading.offsetMinutes = 0;
  if (!in.take("Z")) {
    const bool west = in.take("-");
    const int64_t hours = west || in.take("+") ? in.digits(2, 2) : -1;
    const int64_t minutes = in.take(":") ? in.digits(2, 2) : -1;
    if (hours < 0 || minutes < 0 || minutes > 59 || hours * 60 + minutes > kLargestOffset)
      return std::nullopt;
    reading.offsetMinutes = (hours * 60 + minutes) * (west ? -1 : 1);
  }
  return in.done() ? std::optional(reading) : std::nullopt;
}

std::optional<int64_t> parseTimeOfDay(std::string_view text) {
  Scanner in(text);
  const bool negative = in.take("-");
  const std::optional<int64_t> nanos = readClock(in, 3, 999);
  if (!nanos || !in.done()) return std::nullopt;
  return negative ? -*nanos : *nanos;
}

}  // namespace waybill
