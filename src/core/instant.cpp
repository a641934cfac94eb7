#include "core/instant.h"

#include <cctz/civil_time.h>
#include <fmt/core.h>

#include "core/scanner.h"

namespace waybill {
namespace {

const cctz::civil_second kEpoch(1970, 1, 1);

std::optional<int64_t> readOffsetSeconds(Scanner& in) {
  in.take(" ");
  if (in.done() || in.take("Z") || in.take("UTC")) return 0;
  const bool west = in.take("-");
  if (!west && !in.take("+")) return std::nullopt;
  const int64_t hours = in.digits(2, 2);
  const int64_t minutes = in.take(":") || in.atDigit() ? in.digits(2, 2) : 0;
  if (hours < 0 || hours > 18 || minutes < 0 || minutes > 59) return std::nullopt;
  return (hours * 3600 + minutes * 60) * (west ? -1 : 1);
}

}  // namespace

std::optional<Instant> parseInstant(std::string_view text) {
  Scanner in(text);
  const int64_t year = in.digits(4, 4);
  const bool dashes = in.take("-");
  const int64_t month = in.digits(dashes ? 1 : 2, 2);
  if (dashes && !in.take("-")) return std::nullopt;
  const int64_t day = in.digits(dashes ? 1 : 2, 2);
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  int64_t nanos = 0;
  if (in.take("T") || in.take(" ")) {
    hour = in.digits(1, 2);
    minute = in.take(":") || in.atDigit() ? in.digits(2, 2) : -1;
    if (in.take(":") || in.atDigit()) {
      second = in.digits(2, 2);
      nanos = in.fraction();
    }
  }
  const std::optional<int64_t> offset = readOffsetSeconds(in);
  // cctz carries fields that are out of range into the next, so a changed field was invalid.
  const cctz::civil_second civil(year, month, day, hour, minute, second);
  const bool valid = year >= 1 && civil.month() == month && civil.day() == day && civil.hour() == hour &&
                     civil.minute() == minute && civil.second() == second && nanos >= 0;
  if (!valid || !offset || !in.done()) return std::nullopt;
  return Instant{Int128{civil - kEpoch - *offset} * kNanosPerSecond + nanos};
}

std::string formatInstant(Instant instant) {
  const cctz::civil_second civil = kEpoch + instant.seconds();
  std::string text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", civil.year(), civil.month(),
                                 civil.day(), civil.hour(), civil.minute(), civil.second());
  if (instant.nanosOfSecond() != 0) {
    text += fmt::format(".{:09}", instant.nanosOfSecond());
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text + "Z";
}

std::optional<std::chrono::milliseconds> parseDuration(std::string_view text) {
  Scanner in(text);
  if (!in.take("P") || in.done()) return std::nullopt;
  int64_t millis = 0;
  bool inTime = false;
  while (!in.done()) {
    inTime = inTime || in.take("T");
    const int64_t count = in.digits(1, 9);
    const int64_t nanos = in.fraction();
    int64_t unit = 0;
    if (inTime) {
      unit = in.take("H") ? 3600 : in.take("M") ? 60 : in.take("S") ? 1 : 0;
    } else {
      unit = in.take("W") ? 7 * kSecondsPerDay : in.take("D") ? kSecondsPerDay : 0;
    }
    if (count < 0 || nanos < 0 || unit == 0 || nanos * unit % 1'000'000 != 0) return std::nullopt;
    millis += count * unit * 1000 + nanos * unit / 1'000'000;
    if (millis > 10'000 * 366 * kSecondsPerDay * 1000) return std::nullopt;
  }
  return std::chrono::milliseconds(millis);
}

}  // namespace waybill
