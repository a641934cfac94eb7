#include "sets/steps.h"

#include <gmock/gmock.h>

namespace waybill::sets {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> endsOf(const char* start, const char* end, const char* step,
                                const char* zone = "UTC") {
  const Backfill backfill{{parseInstant(start).value(), parseInstant(end).value()}, parseStep(step).value()};
  std::vector<std::string> ends;
  Instant next = backfill.range.start;
  for (const Interval& window : windowsOf(backfill, TimeZone::find(zone).value())) {
    EXPECT_EQ(window.start, next);
    next = window.end;
    ends.push_back(formatInstant(window.end));
  }
  return ends;
}

TEST(Steps, AreIsoDurationsAboveZero) {
  const Step step = parseStep("P1Y2M1W3DT1H30M").value();
  EXPECT_EQ(step.months, 14);
  EXPECT_EQ(step.days, 10);
  EXPECT_EQ(step.time.count(), 5'400'000);
  for (const char* text :
       {"", "P", "PT", "P0D", "PT0S", "1d", "P1H", "P1D1M", "P1.5D", "P-1D", "P1DT", "P99999Y"})
    EXPECT_FALSE(parseStep(text)) << text;
}

TEST(Steps, EndWithTheRange) {
  EXPECT_THAT(endsOf("2026-01-01", "2026-01-01T15:00", "PT6H"),
              ElementsAre("2026-01-01T06:00:00Z", "2026-01-01T12:00:00Z", "2026-01-01T15:00:00Z"));
  EXPECT_THAT(endsOf("2026-01-01", "9999-01-02", "P9999Y", "Asia/Tokyo"),
              ElementsAre("9999-01-02T00:00:00Z"));
}

TEST(Steps, OfMonthsDoNotDrift) {
  EXPECT_THAT(endsOf("2024-01-31", "2024-04-30", "P1M"),
              ElementsAre("2024-02-29T00:00:00Z", "2024-03-31T00:00:00Z", "2024-04-30T00:00:00Z"));
  EXPECT_THAT(endsOf("1969-11-30T12:00", "1970-01-01", "P1M"),
              ElementsAre("1969-12-30T12:00:00Z", "1970-01-01T00:00:00Z"));
}

TEST(Steps, OfDaysFollowTheZoneAndHoursDoNot) {
  EXPECT_THAT(endsOf("2026-10-25T00:00+02:00", "2026-10-27T00:00+01:00", "P1D", "Europe/Berlin"),
              ElementsAre("2026-10-25T23:00:00Z", "2026-10-26T23:00:00Z"));
  EXPECT_THAT(endsOf("2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00", "PT24H", "Europe/Berlin"),
              ElementsAre("2026-10-25T22:00:00Z", "2026-10-25T23:00:00Z"));
  // Samoa had no 30 December 2011.
  EXPECT_THAT(endsOf("2011-12-29T00:00-10:00", "2012-01-01T00:00+14:00", "P1D", "Pacific/Apia"),
              ElementsAre("2011-12-30T10:00:00Z", "2011-12-31T10:00:00Z"));
}

}  // namespace
}  // namespace waybill::sets
