#include "mariadb/row_encoder.h"

#include <gmock/gmock.h>

#include "core/owned_column.h"

namespace waybill::mariadb {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

LoadedColumn column(std::string_view declaration) {
  return declareColumn("c", declaration, true, 101119).value();
}

/// Also checks that nothing is written beyond the measured size.
std::string written(RowEncoder& encoder, std::span<const size_t> sizes, size_t begin, size_t end) {
  size_t size = 0;
  for (size_t row = begin; row < end; ++row) size += sizes[row];
  std::string bytes(size + 64, '#');
  encoder.write(begin, end, bytes.data());
  EXPECT_EQ(bytes.substr(size), std::string(64, '#'));
  return bytes.substr(0, size);
}

std::string encode(std::string_view declaration, const std::vector<std::string>& values) {
  const std::vector<LoadedColumn> columns{column(declaration)};
  const OwnedColumn owned(columns[0].values, values);
  const auto encoder = makeRowEncoder(columns);
  return written(*encoder, encoder->measure({values.size(), {owned.view()}}), 0, values.size());
}

TEST(RowEncoder, WritesExactNumbers) {
  EXPECT_EQ(encode("bigint", {"-9223372036854775808", "0", "NULL"}), "-9223372036854775808\n0\n\\N\n");
  EXPECT_EQ(encode("bigint unsigned", {"18446744073709551615"}), "18446744073709551615\n");
  EXPECT_EQ(encode("decimal(9,3)", {"-0.001", "0", "0.123", "123456.7"}), "-.001\n.000\n.123\n123456.700\n");
  EXPECT_EQ(encode("decimal(38,1)", {"-1000000000000000000000000000000000000.5"}),
            "-1000000000000000000000000000000000000.5\n");
  EXPECT_EQ(encode("decimal(38,38)", {"0." + std::string(37, '0') + "1"}),
            "." + std::string(37, '0') + "1\n");
  EXPECT_EQ(encode("year", {"0", "2000"}), "0000\n2000\n");
}

TEST(RowEncoder, WritesAFloatAsTheDoubleThatItIs) {
  EXPECT_EQ(encode("float", {"0.1"}), "0.10000000149011612\n");
  EXPECT_EQ(encode("double", {"0.1", "-1.7976931348623157e308"}), "0.1\n-1.7976931348623157e+308\n");
}

TEST(RowEncoder, WritesTimes) {
  EXPECT_EQ(encode("date", {"0001-01-01T00:00:00Z"}), "0001-01-01\n");
  EXPECT_EQ(encode("datetime(3)", {"1969-12-31T23:59:59.050Z"}), "1969-12-31 23:59:59.050\n");
  EXPECT_EQ(encode("time(1)", {"-0.5", "3020399"}), "-00:00:00.5\n838:59:59.0\n");
}

TEST(RowEncoder, EscapesBytesOfEveryKindOfValue) {
  EXPECT_EQ(encode("blob", {"", "\\N", "NULL", "a\0\xFF"s}), "\n\\\\N\n\\N\na\0\xFF\n"s);
  EXPECT_EQ(encode("bit(16)", {"2314"}), std::string(6, '\0') + "\\\t\\\n\n");
  EXPECT_EQ(encode("uuid", {"5c112233-4455-6677-8899-aabbccddee0a"}),
            fromHex("5c5c112233 4455 6677 8899 aabbccddee5c0a 0a"));
}

TEST(RowEncoder, FindsASpecialByteAtEveryPosition) {
  for (size_t before = 0; before < 40; ++before) {
    for (const char special : {'\t', '\n', '\\'}) {
      const std::string start(before, 'x');
      EXPECT_EQ(encode("text", {start + special + "y", start}),
                start + '\\' + special + "y\n" + start + "\n");
    }
  }
}

TEST(RowEncoder, WritesAnyRunOfRows) {
  const std::vector<LoadedColumn> columns{column("int"), column("text")};
  const OwnedColumn numbers(columns[0].values, {"1", "NULL", "3"});
  const OwnedColumn texts(columns[1].values, {"a", std::string(50, 'b'), ""});
  const auto encoder = makeRowEncoder(columns);
  const auto sizes = encoder->measure({3, {numbers.view(), texts.view()}});
  EXPECT_EQ(written(*encoder, sizes, 0, 1), "1\ta\n");
  EXPECT_EQ(written(*encoder, sizes, 1, 3), "\\N\t" + std::string(50, 'b') + "\n3\t\n");
}

TEST(RowEncoder, SaysWhichValueDoesNotFit) {
  const std::vector<LoadedColumn> columns{column("int"), column("varchar(2)")};
  const OwnedColumn numbers(columns[0].values, {"1", "2", "3"});
  const OwnedColumn texts(columns[1].values, {"é😀", "NULL", "é😀a"});
  try {
    makeRowEncoder(columns)->measure({3, {numbers.view(), texts.view()}});
    FAIL();
  } catch (const BadValue& bad) {
    EXPECT_EQ(std::pair(bad.row, bad.column), std::pair(size_t{2}, size_t{1}));
    EXPECT_THAT(bad.reason, HasSubstr("takes 3 characters"));
  }
}

TEST(RowEncoder, RefusesWhatIsNotUtf8) {
  for (const std::string_view hex : {"c080", "eda080", "f4908080", "6161616161616161 61c3"})
    EXPECT_THROW(encode("text", {fromHex(std::string(hex))}), BadValue) << hex;
}

}  // namespace
}  // namespace waybill::mariadb
