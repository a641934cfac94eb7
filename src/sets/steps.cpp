#include "sets/steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/number_text.h"
#include "core/scanner.h"

namespace waybill::sets {
namespace {

constexpr size_t kMostWindows = 100'000;
constexpr Int128 kNanosPerDay = Int128{kSecondsPerDay} * kNanosPerSecond;

Instant addToCalendar(Instant wallClock, int64_t months, int64_t days) {
  const auto day = static_cast<int64_t>(floorDivide<Int128>(wallClock.nanos, kNanosPerDay));
  const std::chrono::year_month_day from{std::chrono::sys_days(std::chrono::days(day))};
  const std::chrono::year_month_day to = from + std::chrono::months(months);
  const std::chrono::sys_days date = to.ok() ? to : to.year() / to.month() / std::chrono::last;
  return {wallClock.nanos + (date.time_since_epoch().count() + days - day) * kNanosPerDay};
}

Instant boundAfter(int64_t steps, const Backfill& backfill, const TimeZone& zone) {
  const Step& step = backfill.step;
  Instant bound = backfill.range.start;
  if (step.months > 0 || step.days > 0)
    bound = zone.firstInstantAt(addToCalendar(zone.wallClock(bound), steps * step.months, steps * step.days));
  return {bound.nanos + Int128{steps} * step.time.count() * (kNanosPerSecond / 1000)};
}

}  // namespace

std::optional<Step> parseStep(std::string_view text) {
  Step step;
  const size_t timeAt = std::min(text.find_first_of("Tt"), text.size());
  Scanner in(text.substr(0, timeAt));
  if (!in.take("P")) return std::nullopt;
  const auto take = [&](std::string_view unit) -> int64_t {
    Scanner ahead = in;
    const int64_t count = ahead.digits(1, 4);
    if (count < 0 || !ahead.take(unit)) return 0;
    in = ahead;
    return count;
  };
  step.months = take("Y") * 12;
  step.months += take("M");
  step.days = take("W") * 7;
  step.days += take("D");
  if (timeAt < text.size()) {
    const auto time = parseDuration(fmt::format("P{}", text.substr(timeAt)));
    if (!time) return std::nullopt;
    step.time = *time;
  }
  if (!in.done() || step.months + step.days + step.time.count() == 0) return std::nullopt;
  return step;
}

std::vector<Interval> windowsOf(const Backfill& backfill, const TimeZone& zone) {
  std::vector<Interval> windows;
  Instant start = backfill.range.start;
  for (int64_t steps = 1; start < backfill.range.end; ++steps) {
    const Instant end = std::min(boundAfter(steps, backfill, zone), backfill.range.end);
    // A zone may skip a whole day.
    if (end <= start) continue;
    if (windows.size() == kMostWindows) {
      throw Error(ErrorKind::Usage,
                  fmt::format("--step cuts the interval into more than {} windows; use a longer step",
                              formatCount(kMostWindows)));
    }
    windows.push_back({start, end});
    start = end;
  }
  return windows;
}

std::string runIdOfWindow(const std::string& runId, Instant start) {
  return runId + "/" + formatInstant(start);
}

}  // namespace waybill::sets
