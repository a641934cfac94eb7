#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/instant.h"
#include "core/time_zone.h"

namespace waybill::sets {

struct Interval {
  Instant start;
  Instant end;

  bool operator==(const Interval&) const = default;
};

/// Months and days go by a time zone's calendar, and `time` by the stopwatch.
struct Step {
  int64_t months = 0;
  int64_t days = 0;
  std::chrono::milliseconds time{0};
};

struct Backfill {
  Interval range;
  Step step;
};

/// Reads an ISO 8601 duration above zero, such as `P1D`, `P1M` or `PT6H`.
std::optional<Step> parseStep(std::string_view text);

/// Windows that cover the range exactly, in order. Each bound is a whole number of steps from the range's
/// start, so steps of a month from 31 January end on 28 February and 31 March.
/// Throws ErrorKind::Usage if they are too many.
std::vector<Interval> windowsOf(const Backfill& backfill, const TimeZone& zone);

/// The id under which the window that starts then is published.
std::string runIdOfWindow(const std::string& runId, Instant start);

}  // namespace waybill::sets
