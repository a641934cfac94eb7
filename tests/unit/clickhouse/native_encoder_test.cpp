#include "clickhouse/native_encoder.h"

#include <gmock/gmock.h>

#include <numeric>

#include "clickhouse/request_body.h"
#include "clickhouse/target_type.h"
#include "core/owned_column.h"

namespace waybill::clickhouse {
namespace {

using ::testing::HasSubstr;
using Values = std::vector<std::string>;

/// The block for one column `c`, written `tileRows` rows at a time.
std::string encode(const std::string& typeName, const Values& values, size_t tileRows = 1000) {
  const std::vector<Layout::Staged> columns{{"c", typeName, parseTargetType(typeName, {}).value()}};
  const OwnedColumn column(columns[0].type.type, values);
  const Batch batch{values.size(), {column.view()}};
  const std::unique_ptr<RowEncoder> encoder = makeNativeEncoder(columns);
  const std::span<const size_t> sizes = encoder->measure(batch);
  std::string chunk;
  for (size_t begin = 0; begin < values.size(); begin += tileRows) {
    const size_t rows = std::min(tileRows, values.size() - begin);
    const size_t bytes = std::reduce(&sizes[begin], &sizes[begin] + rows) + encoder->framingBytes(rows);
    std::string tile(bytes + 1, '?');
    encoder->write(begin, begin + rows, tile.data());
    EXPECT_EQ(tile.back(), '?');
    chunk += tile.substr(0, bytes);
  }
  const NativeBlock block(columns, chunk);
  EXPECT_EQ(block.rows(), values.size());
  std::string bytes;
  for (const std::string_view piece : block.pieces()) bytes += piece;
  return bytes;
}

std::string repeated(const std::string& hex, int times) {
  return times == 0 ? "" : hex + repeated(hex, times - 1);
}

TEST(NativeEncoder, WritesEachTypeAsTheFormatSaysWhateverTheTiles) {
  struct Case {
    std::string type;
    Values values;
    std::string hex;
    std::string sentAs;
  };
  const std::vector<Case> cases = {
      {"Int8", {"-128", "127"}, "80 7f"},
      {"UInt16", {"65535", "1"}, "ffff 0100"},
      {"UInt64", {"18446744073709551615"}, "ffffffffffffffff"},
      {"Nullable(Int32)", {"-2", "NULL", "1"}, "000100 feffffff 00000000 01000000"},
      {"Float32", {"1.5", "inf"}, "0000c03f 0000807f"},
      {"Decimal(9, 2)", {"-0.01"}, "ffffffff"},
      {"Decimal(19, 0)", {"-2"}, "fe" + repeated("ff", 15)},
      {"Decimal(40, 2)", {"2.5", "-0.01"}, "fa" + repeated("00", 31) + repeated("ff", 32)},
      {"UInt128", {"340282366920938463463374607431768211455"}, repeated("ff", 16)},
      {"Int256",
       {"-57896044618658097711785492504343953926634992332820282019728792003956564819968"},
       repeated("00", 31) + "80"},
      {"Date32", {"1969-12-31"}, "ffffffff"},
      {"DateTime64(3, 'UTC')", {"1970-01-01T00:00:01.001Z"}, "e903000000000000"},
      {"UUID", {"00112233-4455-6677-8899-aabbccddeeff"}, "7766554433221100 ffeeddccbbaa9988"},
      {"String", {"", std::string(128, 'a')}, "00 8001" + repeated("61", 128)},
      {"LowCardinality(Nullable(String))", {"NULL", "a"}, "0100 00 0161", "Nullable(String)"},
      {"Nullable(FixedString(2))", {"ab", "NULL"}, "0001 6162 0000"},
      {R"(Enum16('a,)' = -2, 'it\'s = 1' = 300))", {"it's = 1", "a,)"}, "2c01 feff"},
      {"IPv4", {"1.2.3.4"}, "04030201"},
      {"IPv6", {"::ffff:1.2.3.4"}, "00000000000000000000ffff01020304"},
      {"Array(Int8)", {"[]"}, "025b5d", "String"},
  };
  for (const Case& one : cases) {
    const std::string type = one.sentAs.empty() ? one.type : one.sentAs;
    const std::string header{1, static_cast<char>(one.values.size()), 1, 'c', static_cast<char>(type.size())};
    for (const size_t tileRows : {1, 2, 1000})
      EXPECT_EQ(encode(one.type, one.values, tileRows), header + type + fromHex(one.hex)) << one.type;
  }
}

TEST(NativeEncoder, RefusesWhatTheTypeCannotHold) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"FixedString(2)", "abc", "has 3 bytes"},
      {"FixedString(2)", "a", "pad: true"},
      {"Enum8('a' = 1)", "A", "not among"},
      {"IPv4", "1.2.3", "not an IPv4 address"},
      {"IPv6", "2001:0DB8::1", "would become 2001:db8::1"},
      {"UInt128", "340282366920938463463374607431768211456", "outside the range"},
      {"UInt256", "-1", "outside the range"},
      {"UInt256", std::string(78, '9'), "outside the range"},
      {"Int256", "57896044618658097711785492504343953926634992332820282019728792003956564819968",
       "outside the range"},
  };
  for (const auto& [type, value, reason] : cases) {
    try {
      encode("Nullable(" + type + ")", {"NULL", value});
      ADD_FAILURE() << type << " took " << value;
    } catch (const BadValue& bad) {
      EXPECT_THAT(bad.reason, HasSubstr(reason));
      EXPECT_EQ(bad.row, 1);
    }
  }
}

TEST(TargetType, DatesKeepToWhatTheServerShows) {
  const auto rangeOf = [](std::string_view name, bool hasAllYears) {
    const ColumnType type = parseTargetType(name, {.hasAllYears = hasAllYears}).value().type;
    return std::pair(type.instantOf(type.min), type.instantOf(type.max));
  };
  EXPECT_EQ(rangeOf("Date32", true), std::pair(at("0001-01-01"), at("9999-12-31")));
  EXPECT_EQ(rangeOf("Date32", false), std::pair(at("1900-01-01"), at("2299-12-31")));
  EXPECT_EQ(rangeOf("Date", false), std::pair(at("1970-01-01"), at("2149-06-06")));
  EXPECT_EQ(rangeOf("DateTime64(3)", false), std::pair(at("1900-01-01"), at("2299-12-31T23:59:59.999Z")));
  EXPECT_EQ(rangeOf("DateTime64(9)", false),
            std::pair(at("1900-01-01"), at("2262-04-11T23:47:16.854775807Z")));
}

TEST(TargetType, ATimeOfDayIsTextWhereTheServerHasNoTypeForIt) {
  const ColumnType time = ColumnType::timeOfDay(6, 0, 86'399'999'999);
  EXPECT_EQ(defaultTypeName(time, {.settings = {{"enable_time_time64_type", {"1"}}}}), "Time64(6)");
  EXPECT_EQ(defaultTypeName(time, {.settings = {{"enable_time_time64_type", {"0"}}}}), "String");
  EXPECT_EQ(defaultTypeName(time, {}), "String");
}

TEST(RequestBody, GivesEveryPieceHoweverLittleIsAskedFor) {
  const std::array<std::string_view, 3> data{"ab", "", "cde"};
  for (const bool compress : {false, true}) {
    RequestBody body("SQL", data, compress);
    std::string sent;
    for (char byte = 0; body.read(&byte, 1).value() == 1;) sent += byte;
    if (compress) {
      std::string plain(100, '\0');
      sent = plain.substr(0, ZSTD_decompress(plain.data(), plain.size(), sent.data(), sent.size()));
    }
    EXPECT_EQ(sent, "SQL\nabcde");
  }
}

}  // namespace
}  // namespace waybill::clickhouse
