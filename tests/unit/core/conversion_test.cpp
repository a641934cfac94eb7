#include "core/conversion.h"

#include <gmock/gmock.h>

#include "core/digest.h"
#include "core/owned_column.h"

namespace waybill {
namespace {

using ::testing::HasSubstr;

constexpr ValueRules kNearest{Rounding::Nearest};
constexpr ValueRules kTruncate{Rounding::Truncate};
constexpr ValueRules kPad{.pad = true};
constexpr const char* kRange = "!outside the range";
constexpr const char* kLoss = "!`rounding: nearest`";

const ColumnType kBool = ColumnType::boolean();
const ColumnType kByte = ColumnType::integer(0, 255);
const ColumnType kInt64 = ColumnType::integer(INT64_MIN, INT64_MAX);
const ColumnType kUInt64 = ColumnType::integer(0, UINT64_MAX);
const ColumnType kFloat32 = ColumnType::of(Kind::Float32);
const ColumnType kFloat64 = ColumnType::of(Kind::Float64);
const ColumnType kText = ColumnType::of(Kind::Text);
const ColumnType kUuid = ColumnType::of(Kind::Uuid);
const ColumnType kDate = ColumnType::date(-25'567, 65'535);
const ColumnType kTime = ColumnType::timeOfDay(3, 0, 86'399'999);
const ColumnType kSpan = ColumnType::timeOfDay(6, -3'020'399'999'999, 3'020'399'999'999);
const std::string kNines(38, '9');

ColumnType decimal(int precision, int scale) {
  return ColumnType::decimal(precision, scale);
}

/// From 1900 up to 2100.
ColumnType clock(int scale, TimeGrid grid = TimeGrid::EveryTick) {
  ColumnType type =
      ColumnType::timestamp(scale, -2'208'988'800 * powerOfTen(scale), 4'102'444'800 * powerOfTen(scale) - 1);
  type.grid = grid;
  return type;
}

struct Case {
  ColumnType from;
  ColumnType to;
  std::string value;
  std::string result;  ///< As a message shows it, or `!` and part of the reason for refusing it.
  ValueRules rules;
};

/// The value stands after a NULL, so that a refusal must give its row.
void check(const std::vector<Case>& cases) {
  for (const auto& [from, to, value, result, rules] : cases) {
    SCOPED_TRACE(value + " -> " + result);
    const Conversion conversion = planConversion(from, to, rules, {}).value();
    const OwnedColumn input(from, {"NULL", value});
    try {
      const Column output = conversion.apply(input.view(), 2);
      EXPECT_TRUE(output.isNull(0));
      EXPECT_EQ(describeValue(to, output, 1), result);
      if (conversion.changesValues) continue;
      EXPECT_EQ(Digester({from}).digest({2, {input.view()}}, 0, 2),
                Digester({to}).digest({2, {output}}, 0, 2));
    } catch (const BadValue& bad) {
      EXPECT_EQ(result[0], '!') << bad.reason;
      EXPECT_THAT(bad.reason, HasSubstr(result.substr(1)));
      EXPECT_EQ(bad.row, 1);
    }
  }
}

TEST(Conversion, ExactNumbersFitToTheLastUnit) {
  check({
      {kInt64, kByte, "0", "0"},
      {kInt64, kByte, "255", "255"},
      {kInt64, kByte, "-1", kRange},
      {kInt64, kByte, "256", kRange},
      {kByte, kBool, "2", kRange},
      {kUInt64, kInt64, "9223372036854775807", "9223372036854775807"},
      {kUInt64, kInt64, "9223372036854775808", kRange},
      {kInt64, decimal(38, 19), "-9223372036854775808", "-9223372036854775808.0000000000000000000"},
      {kInt64, decimal(38, 38), "1", kRange},
      {kInt64, decimal(4, 2), "-99", "-99.00"},
      {kInt64, decimal(4, 2), "-100", kRange},
      {decimal(38, 0), decimal(38, 1), kNines, kRange},
      {decimal(3, 0), decimal(3, 0), "1000", kRange},
      {decimal(78, 0), decimal(38, 0), "-" + kNines, "-" + kNines},
      {decimal(78, 0), decimal(38, 0), "1" + std::string(38, '0'), kRange},
      {decimal(78, 0), decimal(38, 0), kNines + kNines, kRange},
  });
}

TEST(Conversion, DigitsAreLostOnlyByADeclaredRule) {
  for (const ColumnType& from : {decimal(9, 3), decimal(38, 30), decimal(76, 50), kFloat64}) {
    check({
        {from, decimal(4, 2), "12.340", "12.34"},
        {from, decimal(4, 2), "12.341", kLoss},
        {from, decimal(4, 2), "-12.345", "-12.35", kNearest},
        {from, decimal(4, 2), "12.344", "12.34", kNearest},
        {from, decimal(4, 2), "-12.349", "-12.34", kTruncate},
        {from, decimal(4, 2), "99.995", kRange, kNearest},
        {from, decimal(4, 2), "99.999", "99.99", kTruncate},
        {from, kByte, "-0.4", "0", kNearest},
        {from, kByte, "-0.5", kRange, kNearest},
    });
  }
  check({{decimal(38, 38), kByte, "0." + kNines, "1", kNearest},
         {decimal(18, 18), kByte, "0.5", "1", kNearest}});
}

TEST(Conversion, Floats) {
  check({
      {kFloat64, kFloat64, "nan", "!finite"},
      {kFloat32, kFloat64, "inf", "!finite"},
      {kFloat64, kFloat32, "-inf", "!finite", kNearest},
      {kFloat64, kInt64, "nan", "!finite", kTruncate},
      {kFloat32, kFloat64, "0.1", "0.10000000149011612"},
      {kFloat32, decimal(9, 8), "0.1", "0.10000000"},
      {kFloat64, kFloat32, "0.1", kLoss},
      {kFloat64, kFloat32, "0.1", "0.1", kNearest},
      {kFloat64, kFloat32, "-0.1", "-0.099999994", kTruncate},
      {kFloat64, kFloat32, "1e39", kRange, kNearest},
      {kFloat64, kFloat32, "1e-300", kLoss},
      {kFloat64, kInt64, "-9223372036854775808", "-9223372036854775808"},
      {kFloat64, kInt64, "9223372036854775808", kRange},
      {kFloat64, decimal(38, 0), "1.7e308", kRange},
      {kFloat64, decimal(38, 38), "2.3e-308", kLoss},
      {kInt64, kFloat32, "16777216", "16777216"},
      {kInt64, kFloat32, "16777217", kLoss},
      {kInt64, kFloat32, "30000000000", kLoss},
      {kInt64, kFloat32, "-16777219", "-16777218", kTruncate},
      {kInt64, kFloat64, "9007199254740993", kLoss},
      {kInt64, kFloat64, "9007199254740994", "9007199254740994"},
      {decimal(9, 4), kFloat64, "-100.1000", "-100.1"},
      {decimal(9, 4), kFloat64, "0", "0"},
      {decimal(38, 30), kFloat64, "0.100000000000000000001", kLoss},
      {decimal(38, 30), kFloat64, "0.999999999999999999999", "0.9999999999999999", kTruncate},
      {decimal(78, 0), kFloat32, kNines + "9", kRange, kNearest},
      {decimal(76, 76), kFloat32, "0." + std::string(70, '0') + "1", kLoss},
      {decimal(76, 76), kFloat32, "0." + std::string(70, '0') + "1", "0", kNearest},
  });
}

TEST(Conversion, Times) {
  const ColumnType datetime = clock(3, TimeGrid::ThreeHundredth);
  const ColumnType minutes = clock(0, TimeGrid::Minute);
  check({
      {kDate, clock(7), "1900-01-01", "1900-01-01T00:00:00"},
      {kDate, clock(7), "2100-01-01", kRange},
      {kDate, clock(9), "9999-12-31", kRange},
      {clock(0), clock(3), "1899-12-31T23:59:59", kRange},
      {clock(9), clock(7), "2099-12-31T23:59:59.9999999", "2099-12-31T23:59:59.9999999"},
      {clock(9), clock(7), "2099-12-31T23:59:59.99999995", kRange, kNearest},
      {clock(9), clock(7), "1969-12-31T23:59:59.99999999", kLoss},
      {clock(9), clock(7), "1969-12-31T23:59:59.99999999", "1969-12-31T23:59:59.9999999", kTruncate},
      {clock(3), datetime, "2026-09-10T12:00:00.123", "2026-09-10T12:00:00.123"},
      {clock(3), datetime, "2026-09-10T12:00:00.124", kLoss},
      {clock(3), datetime, "2026-09-10T12:00:00.125", "2026-09-10T12:00:00.127", kNearest},
      {clock(3), datetime, "2026-09-10T23:59:59.999", "2026-09-11T00:00:00", kNearest},
      {clock(0), minutes, "1969-12-31T23:59:01", kLoss},
      {clock(0), minutes, "1969-12-31T23:59:30", "1970-01-01T00:00:00", kNearest},
      {clock(0), kDate, "1969-12-31", "1969-12-31"},
      {clock(0), kDate, "1969-12-31T00:00:01", "!time of day"},
      {clock(0), kDate, "1969-12-31T23:59:59", "1969-12-31", kTruncate},
  });
}

TEST(Conversion, Strings) {
  using namespace std::string_literals;
  const ColumnType fixedString{.kind = Kind::Text, .maxBytes = 4, .zeroPadded = true};
  const ColumnType binary4{.kind = Kind::Binary, .maxBytes = 4, .fixedLength = true};
  const auto fixed = [](int codePage) {
    return ColumnType{.kind = Kind::Text, .maxBytes = 6, .codePage = codePage, .fixedLength = true};
  };
  check({
      {fixedString, kText, "\0a\0\0"s, R"('\x00a')"},
      {fixedString, kText, "\0\0\0\0"s, "''"},
      {fixedString, binary4, "a\0\0\0"s, R"('a\x00\x00\x00')"},
      {kText, binary4, "ab", R"('ab\x00\x00')", kPad},
      {kText, binary4, "abcde", "'abcde'", kPad},
      {kText, fixed(ColumnType::kUtf16), "😀", "'😀 '", kPad},
      {kText, fixed(ColumnType::kUtf8), "😀", "'😀  '", kPad},
      {kText, fixed(932), "語", "'語    '", kPad},
      {kText, fixed(1252), "語", "!code page 1252", kPad},
      {decimal(9, 3), kText, "-0.05", "'-0.050'"},
      {kUuid, kText, "00112233-4455-6677-8899-AABBCCDDEEFF", "'00112233-4455-6677-8899-aabbccddeeff'"},
  });
}

TEST(Conversion, NullGoesOnlyWhereItIsAllowed) {
  ColumnType nullable = kInt64;
  nullable.nullable = true;
  const OwnedColumn input(nullable, {"1", "NULL"});
  const Conversion conversion = planConversion(nullable, kInt64, {}, {}).value();
  EXPECT_EQ(conversion.apply(input.view(), 1).at<int64_t>(0), 1);
  EXPECT_THROW(conversion.apply(input.view(), 2), BadValue);
}

ColumnType with(ColumnType type, bool ColumnType::*flag) {
  type.*flag = true;
  return type;
}

TEST(Conversion, WideDecimalsKeepEveryDigit) {
  const std::string nines(45, '9');
  check({
      {kInt64, decimal(65, 30), "-9223372036854775808", "-9223372036854775808"},
      {decimal(76, 10), decimal(65, 30), "-1.5", "-1.5"},
      {decimal(76, 10), decimal(47, 2), nines + ".990", nines + ".99"},
      {decimal(76, 10), decimal(47, 2), "1" + nines, "!more than 45 digits"},
      {decimal(76, 10), decimal(47, 2), "0.001", kLoss},
      {decimal(76, 10), decimal(47, 2), "-99.995", "-100.00", kNearest},
      {decimal(76, 10), decimal(47, 2), "-0.004", "0.00", kNearest},
      {decimal(76, 10), decimal(47, 0), "19.9", "19", kTruncate},
      {decimal(76, 10), decimal(47, 2), nines + ".995", "!more than 45 digits", kNearest},
      {kFloat64, decimal(65, 30), "0.1", "0.1"},
  });
}

TEST(Conversion, OnlyFloatsThatHoldThemTakeNanAndInfinity) {
  check({
      {kFloat64, with(kFloat64, &ColumnType::nonFinite), "nan", "nan"},
      {kFloat64, with(kFloat32, &ColumnType::nonFinite), "-inf", "-inf"},
      {kFloat64, with(kFloat32, &ColumnType::nonFinite), "1e300", kRange},
      {kText, with(kFloat64, &ColumnType::nonFinite), "inf", "inf"},
      {kText, kFloat64, "inf", "!not a finite number"},
  });
}

TEST(Conversion, TextIsReadOnlyInItsExactForm) {
  check({
      {kText, kInt64, "-12", "-12"},
      {kText, decimal(5, 2), "1.5", "1.50"},
      {kText, decimal(5, 2), "1.555", kLoss},
      {kText, kInt64, "007", "!plain number"},
      {kText, kInt64, " 7", "!plain number"},
      {kText, kInt64, "", "!plain number"},
      {kText, decimal(50, 2), "1.2.3", "!plain number"},
      {kText, kFloat64, "1e+300", "1e+300"},
      {kText, kFloat64, "0.10", "0.1"},
      {kText, kFloat64, "0.1x", "!plain number"},
      {kText, kFloat32, "16777217", kLoss},
      {kText, kUuid, "00112233-4455-6677-8899-AABBCCDDEEFF", "00112233-4455-6677-8899-aabbccddeeff"},
      {kText, kUuid, "00112233-4455-6677-8899-aabbccddeef-", "!not a UUID"},
      {kText, kDate, "2026-02-28", "2026-02-28"},
      {kText, kDate, "2026-02-29", "!`zero_dates: null`"},
      {kText, kDate, "28.02.2026", "!not a date or time"},
      {kText, kDate, "2026-02-28 00:00:01", kLoss},
      {kText, clock(3), "2026-02-28T23:59:59.25Z", "2026-02-28T23:59:59.25"},
      {kText, clock(0), "2026-02-28 12:00:00+02:00", "!`offsets: drop`"},
      {kText, clock(0), "2026-02-28 12:00:00+02:00", "2026-02-28T10:00:00", {.offsets = Offsets::Drop}},
      {kText, kSpan, "-838:59:59.999999", "-838:59:59.999999"},
      {kText, kTime, "24:00:00", kRange},
      {kText, kTime, "12:60:00", "!not a time"},
  });
}

/// Text -> `type` -> `to` -> text.
std::string through(const ColumnType& type, const ColumnType& to, const std::string& text,
                    ValueRules rules = {}, const TimeZone& zone = {}) {
  const OwnedColumn input(kText, {text});
  const std::array steps = {planConversion(kText, type, {}, {}).value(),
                            planConversion(type, to, rules, zone).value(),
                            planConversion(to, with(kText, &ColumnType::nullable), {}, {}).value()};
  Column column = input.view();
  try {
    for (const Conversion& step : steps) column = step.apply(column, 1);
  } catch (const BadValue& bad) {
    return bad.reason;
  }
  return column.isNull(0) ? "NULL" : std::string(column.at<std::string_view>(0));
}

TEST(Conversion, OffsetsAreKeptOrRefused) {
  const ColumnType point = with(clock(3), &ColumnType::zoned);
  const ColumnType offset = with(point, &ColumnType::keepsOffset);
  EXPECT_EQ(through(offset, offset, "1969-12-31 23:59:59.999-09:30"), "1969-12-31 23:59:59.999-09:30");
  EXPECT_EQ(through(offset, point, "2026-01-01 00:00:00+00:00"), "2026-01-01 00:00:00.000+00:00");
  EXPECT_THAT(through(offset, point, "2026-01-01 00:00:00+14:00"), HasSubstr("`offsets: drop`"));
  EXPECT_EQ(through(offset, point, "2026-01-01 00:00:00+14:00", {.offsets = Offsets::Drop}),
            "2025-12-31 10:00:00.000+00:00");
}

TEST(Conversion, ZeroDatesAreKeptOrRefused) {
  const ColumnType date = with(kDate, &ColumnType::zeroDates);
  const ColumnType time = with(clock(6), &ColumnType::zeroDates);
  const ValueRules toNull{.zeroDates = ZeroDates::Null};
  for (const std::string day : {"0000-00-00", "2026-00-15", "2026-02-31", "0000-01-01", "9999-12-00"}) {
    EXPECT_EQ(through(date, time, day), day + " 00:00:00.000000");
    EXPECT_EQ(through(time, time, day + " 23:59:59.999999"), day + " 23:59:59.999999");
    EXPECT_THAT(through(date, kDate, day), HasSubstr("`zero_dates: null`"));
    EXPECT_EQ(through(date, with(kDate, &ColumnType::nullable), day, toNull), "NULL");
    EXPECT_THAT(through(date, kDate, day, toNull), HasSubstr("NOT NULL"));
  }
  EXPECT_EQ(through(date, kDate, "2024-02-29", toNull), "2024-02-29");
}

TEST(Conversion, AClockTimeThatTheZoneSkipsIsRefused) {
  const TimeZone berlin = TimeZone::find("Europe/Berlin").value();
  const ColumnType point = with(clock(0), &ColumnType::zoned);
  EXPECT_EQ(through(clock(0), point, "2026-03-29 03:00:00", {}, berlin), "2026-03-29 01:00:00+00:00");
  EXPECT_THAT(through(clock(0), point, "2026-03-29 02:30:00", {}, berlin), HasSubstr("skipped"));
}

TEST(Conversion, TimesOfDayKeepTheirFraction) {
  EXPECT_EQ(through(kTime, kSpan, "23:59:59.999"), "23:59:59.999000");
  EXPECT_THAT(through(kSpan, kTime, "00:00:00.0001"), HasSubstr("`rounding: nearest`"));
  EXPECT_THAT(through(kSpan, kTime, "-00:00:01"), HasSubstr("`as: text`"));
  EXPECT_THAT(through(kSpan, kTime, "23:59:59.9999", kNearest), HasSubstr("outside the range"));
}

TEST(Conversion, UnrelatedKindsHaveNone) {
  const ColumnType binary = ColumnType::of(Kind::Binary);
  const std::pair<ColumnType, ColumnType> cases[] = {
      {binary, kInt64}, {binary, kDate}, {kInt64, kDate}, {kDate, kInt64}, {kDate, kFloat64}, {kDate, kTime},
      {kTime, kDate},   {kUuid, binary}, {kUuid, kInt64}, {kInt64, kUuid}, {kInt64, binary}};
  for (const auto& [from, to] : cases) EXPECT_FALSE(planConversion(from, to, kNearest, {}));
}

}  // namespace
}  // namespace waybill
