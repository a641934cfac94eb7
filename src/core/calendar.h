#pragma once

// Dates as year, month and day, for protocols that send them so. Inline, since loops call them per value.

#include <chrono>
#include <cstdint>

namespace waybill {

/// May be a zero date: one that is not in the calendar, such as 0000-00-00, 2026-00-15 or 2026-02-31.
/// MariaDB stores those.
struct CivilDate {
  int year = 0;   ///< 0 to 9999.
  int month = 0;  ///< 0 to 12.
  int day = 0;    ///< 0 to 31.
};

/// Zero dates are numbered from here, far before year 0, so that they travel and hash like any other day.
/// The digest depends on this numbering.
inline constexpr int64_t kFirstZeroDay = -10'000'000;
inline constexpr int64_t kZeroDayCount = int64_t{10'000} * 13 * 32;

inline constexpr int64_t kFirstDayOfYear1 = -719'162;
inline constexpr int64_t kLastDayOfYear9999 = 2'932'896;

constexpr bool isZeroDay(int64_t days) {
  return days >= kFirstZeroDay && days < kFirstZeroDay + kZeroDayCount;
}

/// Days since 1970-01-01, or the number of a zero date. All of year 0 counts as zero dates.
constexpr int64_t daysOf(CivilDate date) {
  const std::chrono::year_month_day civil{std::chrono::year(date.year), std::chrono::month(date.month),
                                          std::chrono::day(date.day)};
  if (date.year > 0 && civil.ok()) return std::chrono::sys_days(civil).time_since_epoch().count();
  return kFirstZeroDay + (int64_t{date.year} * 13 + date.month) * 32 + date.day;
}

/// The inverse of `daysOf`.
constexpr CivilDate civilOf(int64_t days) {
  if (isZeroDay(days)) {
    const auto packed = static_cast<int>(days - kFirstZeroDay);
    return {packed / 32 / 13, packed / 32 % 13, packed % 32};
  }
  const std::chrono::year_month_day civil{std::chrono::sys_days(std::chrono::days(days))};
  return {static_cast<int>(civil.year()), static_cast<int>(static_cast<unsigned>(civil.month())),
          static_cast<int>(static_cast<unsigned>(civil.day()))};
}

}  // namespace waybill
