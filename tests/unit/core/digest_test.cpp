#include "core/digest.h"

#include <gtest/gtest.h>

#include "core/owned_column.h"

namespace waybill {
namespace {

const ColumnType kInt = ColumnType::integer(INT64_MIN, INT64_MAX);
const ColumnType kAnyText = ColumnType::of(Kind::Text);
const ColumnType kFloat = ColumnType::of(Kind::Float64);
const ColumnType kWide = ColumnType::decimal(78, 10);
const ColumnType kMillis = ColumnType::timestamp(3, INT64_MIN, INT64_MAX);

std::string digestOf(const ColumnType& type, const std::string& value) {
  return formatHex(Digester({type}).digest({1, {OwnedColumn(type, {value}).view()}}, 0, 1).sum);
}

std::string digestOf(const std::vector<std::string>& numbers, const std::vector<std::string>& texts) {
  const OwnedColumn first(kInt, numbers);
  const OwnedColumn second(kAnyText, texts);
  return formatHex(Digester({kInt, kAnyText})
                       .digest({numbers.size(), {first.view(), second.view()}}, 0, numbers.size())
                       .sum);
}

// These come from Python's xxhash and docs/verification.md. Receipts hold such values, so a change needs a
// new Digest::kVersion.
TEST(Digest, HasPinnedValues) {
  const std::tuple<ColumnType, const char*, const char*> cases[] = {
      {kInt, "NULL", "a3d7e4cef35b1f44c2915ca0df7ad4c1"},
      {kInt, "-1", "33f84f739182961cd10919ca8fffc0eb"},
      {ColumnType::decimal(9, 4), "1.5", "296c49781e86ac0466c8f82729ed00f2"},
      {kFloat, "0.1", "c2659ad5cd96c91a122401c4651592a0"},
      {ColumnType::date(0, UINT16_MAX), "2026-09-10", "4b23a5587ff2d554c1e341df5be050fa"},
      {kMillis, "1969-12-31T23:59:59", "d3a9df2493373b0127210416f4d54e43"},
      {ColumnType::of(Kind::Uuid), "00112233-4455-6677-8899-aabbccddeeff",
       "54201f9398492d568b07a61c37ff35d1"},
      {kAnyText, "", "572526f4aa44c74c2b9f3b1d0b8f9b98"},
      {kAnyText, "é", "8a4e2e40fd61d46d67320158d7c88b44"},
      {kWide, "170141183460469231731687303715884105727", "2c28e2e2a6347657418220c9361eb386"},
      {kWide, "57896044618658097711785492504343953926634992332820282019728792003956564819968.00",
       "5aa55092ab8117ec5bfe97ef93f71a1f"},
  };
  for (const auto& [type, value, digest] : cases) EXPECT_EQ(digestOf(type, value), digest) << value;
  EXPECT_EQ(digestOf({"1"}, {"a"}), "5879de8e46329b2348b1c9486b08439d");
}

TEST(Digest, AStoredOffsetCounts) {
  const int64_t ticks = 0;
  const int16_t minutes = -60;
  const Batch batch{1, {{reinterpret_cast<const char*>(&ticks), nullptr, &minutes}}};
  EXPECT_EQ(formatHex(Digester({kMillis}).digest(batch, 0, 1).sum), "1f6710c9353efa5895d4de4e5e9fd3dd");
}

TEST(Digest, DependsOnValuesAndNotOnTypes) {
  for (const ColumnType& type : {ColumnType::decimal(9, 2), ColumnType::decimal(38, 30), kWide}) {
    for (const char* value : {"0", "-100", "7"}) EXPECT_EQ(digestOf(type, value), digestOf(kInt, value));
    EXPECT_EQ(digestOf(type, "NULL"), digestOf(kAnyText, "NULL"));
  }
  const auto least = static_cast<Int128>(UInt128{1} << 127);
  const Batch batch{1, {{reinterpret_cast<const char*>(&least)}}};
  EXPECT_EQ(formatHex(Digester({ColumnType::integer(least, 0)}).digest(batch, 0, 1).sum),
            digestOf(kWide, formatDecimal(least, 0)));
  EXPECT_EQ(digestOf(kFloat, "-0.0"), digestOf(ColumnType::of(Kind::Float32), "0"));
  EXPECT_EQ(digestOf(ColumnType::date(0, UINT16_MAX), "2026-09-10"), digestOf(kMillis, "2026-09-10"));
  EXPECT_EQ(digestOf(ColumnType::of(Kind::Binary), "a"), digestOf(kAnyText, "a"));
}

TEST(Digest, IgnoresOrderAndNothingElse) {
  const std::string whole = digestOf({"1", "2"}, {"a", ""});
  EXPECT_EQ(digestOf({"2", "1"}, {"", "a"}), whole);
  EXPECT_NE(digestOf({"1", "2"}, {"", "a"}), whole);
  EXPECT_NE(digestOf({"1", "2"}, {"a", "NULL"}), whole);
  EXPECT_NE(digestOf({"1", "2"}, {"a ", ""}), whole);
  EXPECT_NE(digestOf({"1", "2", "2", "2"}, {"a", "", "", ""}), whole);
}

TEST(Digest, OfTheWholeIsTheSumOfItsParts) {
  std::vector<std::string> values(5000, "NULL");
  for (size_t i = 0; i < values.size(); i += 3) values[i] = std::to_string(i);
  const OwnedColumn column(kInt, values);
  const Batch batch{values.size(), {column.view()}};
  Digester digester({kInt});
  Digest parts;
  for (size_t row = 0; row < batch.rows; ++row) parts += digester.digest(batch, row, row + 1);
  EXPECT_EQ(digester.digest(batch, 0, batch.rows), parts);
}

}  // namespace
}  // namespace waybill
