#include "mariadb/row_decoder.h"

#include <gtest/gtest.h>

#include "core/calendar.h"
#include "core/error.h"
#include "mariadb/data_type.h"

namespace waybill::mariadb {
namespace {

using namespace std::string_literals;

ColumnType declaredValues(std::string_view declaration, bool nullable = false) {
  ColumnType type = valuesOf(parseDataType(declaration).value(), 101119);
  type.nullable = nullable;
  return type;
}

std::string counted(const std::string& bytes) {
  return static_cast<char>(bytes.size()) + bytes;
}

template <class Value>
Value decodeOne(const WireColumn& wire, std::string_view declaration, const std::string& bytes) {
  RowDecoder decoder({wire}, {declaredValues(declaration)});
  decoder.add("\0\0"s + bytes);
  const Column& column = decoder.decode().columns[0];
  if constexpr (std::is_same_v<Value, std::string>) {
    return std::string(column.at<std::string_view>(0));
  } else {
    return column.at<Value>(0);
  }
}

TEST(RowDecoder, IntegersFollowTheSignOfTheWire) {
  EXPECT_EQ(decodeOne<int64_t>({"c", WireForm::Int8}, "tinyint", "\xFF"), -1);
  EXPECT_EQ(decodeOne<int64_t>({"c", WireForm::Int8, true}, "tinyint unsigned", "\xFF"), 255);
  EXPECT_TRUE(decodeOne<Int128>({"c", WireForm::Int64, true}, "bigint unsigned", std::string(8, '\xFF')) ==
              UINT64_MAX);
  EXPECT_THROW(decodeOne<int64_t>({"c", WireForm::Int64, true}, "bigint", std::string(8, '\xFF')), Error);
  EXPECT_THROW(decodeOne<int64_t>({"c", WireForm::Int16}, "tinyint", "\x80\0"s), Error);
}

TEST(RowDecoder, DecimalsAreExactOrRefused) {
  const auto decode = [](const std::string& text) {
    return decodeOne<int64_t>({"c"}, "decimal(5,2)", counted(text));
  };
  EXPECT_EQ(decode("-999.99"), -99'999);
  EXPECT_EQ(decode("001.50"), 150);
  EXPECT_EQ(decode("1.5"), 150);
  EXPECT_EQ(decode("1.500"), 150);
  for (const char* text : {"1000.00", "1.501", "", "1.x0", "18446744073709551617.00"})
    EXPECT_THROW(decode(text), Error) << text;
  EXPECT_EQ(decodeOne<std::string>({"c"}, "decimal(50,1)", counted("000.5")), "0.5");
}

TEST(RowDecoder, ReadsEveryDigitOfALongDecimal) {
  const auto decode = [](const std::string& text) {
    return decodeOne<int64_t>({"c"}, "decimal(18,9)", counted(text));
  };
  const std::string digits = "987654321.019283746";
  EXPECT_EQ(decode(digits), 987'654'321'019'283'746);
  EXPECT_EQ(decode("-7654321.000000009"), -7'654'321'000'000'009);
  for (size_t at = 0; at < digits.size(); ++at) {
    for (const char wrong : {'/', ':', '\xB5'})
      EXPECT_THROW(decode(std::string(digits).replace(at, 1, 1, wrong)), Error) << at;
  }
}

TEST(RowDecoder, TimesOfEveryLength) {
  const WireColumn date{"c", WireForm::DateTime};
  EXPECT_EQ(decodeOne<int64_t>(date, "date", counted("")), kFirstZeroDay);
  EXPECT_EQ(decodeOne<int64_t>(date, "datetime", counted("\xB2\x07\x01\x02")), 86'400);
  EXPECT_EQ(decodeOne<int64_t>(date, "datetime", counted("\xB1\x07\x0C\x1F\x17\x3B\x3B")), -1);
  const std::string halfSecond = counted("\xB2\x07\x01\x01\0\0\0\x20\xA1\x07\0"s);
  EXPECT_EQ(decodeOne<int64_t>(date, "datetime(1)", halfSecond), 5);
  EXPECT_THROW(decodeOne<int64_t>(date, "datetime", halfSecond), Error);
  EXPECT_THROW(decodeOne<int64_t>(date, "date", halfSecond), Error);

  const WireColumn time{"c", WireForm::Time};
  EXPECT_EQ(decodeOne<int64_t>(time, "time", counted("")), 0);
  EXPECT_EQ(decodeOne<int64_t>(time, "time(1)", counted("\x01\x01\0\0\0\x01\0\0\x20\xA1\x07\0"s)), -900'005);
}

TEST(RowDecoder, EveryFormOfACount) {
  for (const std::string& count : {"\x02"s, "\xFC\x02\0"s, "\xFD\x02\0\0"s, "\xFE\x02\0\0\0\0\0\0\0"s})
    EXPECT_EQ(decodeOne<std::string>({"c"}, "blob", count + "ab"), "ab");
  for (const std::string& bytes : {""s, "\x03xy"s, "\x01xy"s, "\xFB"s, "\xFE" + std::string(8, '\xFF')})
    EXPECT_THROW(decodeOne<std::string>({"c"}, "blob", bytes), Error);
}

TEST(RowDecoder, NullBitsCrossBytes) {
  RowDecoder decoder(std::vector<WireColumn>(8, {"c", WireForm::Int8}),
                     std::vector(8, declaredValues("tinyint", true)));
  decoder.add("\0\x84\x01\x01\x02\x03\x04\x07"s);
  const Batch& batch = decoder.decode();
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(batch.columns[i].isNull(0), i == 0 || i == 5 || i == 6);
    EXPECT_TRUE(batch.columns[i].isNull(0) || batch.columns[i].at<int64_t>(0) == i);
  }

  RowDecoder strict({{"c", WireForm::Int8}}, {declaredValues("tinyint")});
  strict.add("\0\x04"s);
  EXPECT_THROW(strict.decode(), Error);
}

TEST(RowDecoder, WideCharacterSets) {
  const auto decode = [](const std::string& name, const std::string& bytes) {
    const Charset charset(name);
    return decodeOne<std::string>({"c", WireForm::Counted, false, &charset}, "text", counted(bytes));
  };
  EXPECT_EQ(decode("utf16", "\xD8\x3D\xDE\0\0\xE9"s), "😀é");
  EXPECT_EQ(decode("utf32", "\0\x01\xF6\0"s), "😀");
  EXPECT_THROW(decode("utf16", "\xD8\x3D"), Error);
  EXPECT_THROW(decode("utf16", "\xDE\0\xD8\x3D"s), Error);
  EXPECT_THROW(decode("ucs2", "a"), Error);
  EXPECT_THROW(decode("utf32", "\0\x11\0\0"s), Error);
}

TEST(RowDecoder, AFormThatCannotCarryTheTypeIsRefused) {
  EXPECT_THROW(RowDecoder({{"c", WireForm::Double}}, {declaredValues("float")}), Error);
  EXPECT_THROW(RowDecoder({{"c", WireForm::Int32}}, {declaredValues("date")}), Error);
}

TEST(RowDecoder, ARowCutAnywhereIsRefused) {
  const std::string row = "\0\0\x01\0\0\0"s + counted("1.50") + counted("\xB2\x07\x01\x02") + counted("text");
  for (size_t size = 0; size < row.size(); ++size) {
    RowDecoder decoder({{"a", WireForm::Int32}, {"b"}, {"c", WireForm::DateTime}, {"d"}},
                       {declaredValues("int"), declaredValues("decimal(5,2)"), declaredValues("date"),
                        declaredValues("text")});
    decoder.add(row);
    ASSERT_EQ(decoder.decode().rows, 1U);
    decoder.add(row.substr(0, size));
    decoder.add(row);
    EXPECT_THROW(decoder.decode(), Error) << size;
  }
}

}  // namespace
}  // namespace waybill::mariadb
