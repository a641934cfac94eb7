#include "manifest/backfill.h"

#include <fmt/core.h>

#include "core/error.h"
#include "manifest/text.h"
#include "manifest/values.h"

namespace waybill::manifest {
namespace {

constexpr size_t kDateLength = 10;

/// `2026-09-10T00:00:00`.
std::string withoutZone(Instant instant) {
  std::string text = formatInstant(instant);
  text.pop_back();
  return text;
}

std::string spelledLike(std::string_view example, Instant instant) {
  std::string text = withoutZone(instant);
  const size_t timeAt = example.find_first_of("Tt ");
  if (timeAt == std::string_view::npos && text.ends_with("T00:00:00")) return text.substr(0, kDateLength);
  if (timeAt == std::string_view::npos || example[timeAt] == ' ') text[kDateLength] = ' ';
  if (example.find_first_of("+-", timeAt) != std::string_view::npos) return text + "+00:00";
  return example.find_first_of("Zz") == std::string_view::npos ? text : text + "Z";
}

std::string inZone(Instant instant, const TimeZone& zone) {
  const int minutes = zone.offsetAt(instant.seconds()) / 60;
  return fmt::format("{}{}{:02}:{:02}", withoutZone({instant.nanos + Int128{minutes} * 60 * kNanosPerSecond}),
                     minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
}

}  // namespace

sets::Interval readInterval(const std::string& start, const std::string& end) {
  const sets::Interval interval{parseTimeArgument("--interval-start", start),
                                parseTimeArgument("--interval-end", end)};
  if (interval.start < interval.end) return interval;
  throw Error(ErrorKind::Usage, fmt::format("the window is empty: its start {} is not before its end {}",
                                            formatInstant(interval.start), formatInstant(interval.end)));
}

std::optional<sets::Backfill> readBackfill(const std::string& start, const std::string& end,
                                           const std::string& step) {
  if (step.empty()) return std::nullopt;
  const std::optional<sets::Step> length = sets::parseStep(trim(step));
  if (!length) {
    throw Error(
        ErrorKind::Usage,
        "--step must be an ISO 8601 duration above zero, such as P1D, P1M or PT6H, not " + show(step));
  }
  if (start.empty() || end.empty())
    throw Error(ErrorKind::Usage, "--step needs --interval-start and --interval-end");
  return sets::Backfill{readInterval(start, end), *length};
}

std::string describeBackfill(const sets::Backfill& backfill) {
  return fmt::format("{} {} {} {} {}", formatInstant(backfill.range.start), formatInstant(backfill.range.end),
                     backfill.step.months, backfill.step.days, backfill.step.time.count());
}

Invocation invocationFor(const sets::Interval& window, const TimeZone& zone, Invocation backfill) {
  const std::string example = backfill.intervalStart;
  backfill.intervalStart = spelledLike(example, window.start);
  backfill.intervalEnd = spelledLike(example, window.end);
  backfill.executionDate = zone.isUtc() ? backfill.intervalStart : inZone(window.start, zone);
  return backfill;
}

}  // namespace waybill::manifest
