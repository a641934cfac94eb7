#include <gmock/gmock.h>

#include "core/error.h"
#include "core/owned_column.h"
#include "mssql/row_decoder.h"
#include "mssql/row_encoder.h"

namespace waybill::mssql {
namespace {

using tds::TypeId;
using ::testing::HasSubstr;

SqlType japaneseTypeOf(std::string_view text) {
  SqlType type = parseSqlType(text, true).value();
  type.codePage = type.usesCodePage() ? 932 : 0;
  return type;
}

std::string encode(const SqlType& type, const std::string& value, Dialect dialect = Dialect::SqlServer) {
  const OwnedColumn column(type.values(dialect), {value});
  const auto encoder = makeRowEncoder({&type, 1}, dialect);
  std::string row(encoder->measure({1, {column.view()}})[0], '?');
  encoder->write(0, 1, row.data());
  return row;
}

std::string decode(const SqlType& type, TypeId id, const std::string& bytes) {
  const std::string padded = bytes + std::string(tds::RowBlock::kPadding, '\xFF');
  const tds::ColumnInfo info{"c",
                             {id, static_cast<uint32_t>(bytes.size()), static_cast<uint8_t>(type.precision),
                              static_cast<uint8_t>(type.scale)}};
  const tds::Cell cell{padded.data(), bytes.size()};
  const ColumnType values = type.values(Dialect::SqlServer);
  RowDecoder decoder({values});
  return describeValue(values, decoder.decode({{&info, 1}, 1, &cell, 1}).columns[0], 0);
}

// The bytes follow the data type definitions of MS-TDS.
TEST(RowCodec, FixedSizeValuesHaveTheirWireBytes) {
  const std::tuple<const char*, TypeId, const char*, const char*> cases[] = {
      {"bit", TypeId::BitN, "1", "01"},
      {"tinyint", TypeId::IntN, "255", "FF"},
      {"smallint", TypeId::IntN, "-2", "FEFF"},
      {"int", TypeId::IntN, "-2147483648", "00000080"},
      {"bigint", TypeId::IntN, "4294967296", "0000000001000000"},
      {"decimal(5,2)", TypeId::DecimalN, "-123.45", "00 3930000000000000 0000000000000000"},
      {"decimal(5,2)", TypeId::DecimalN, "0.00", "01 0000000000000000 0000000000000000"},
      {"numeric(38,0)", TypeId::NumericN, "99999999999999999999999999999999999999",
       "01 FFFFFFFF3F228A09 7AC4865AA84C3B4B"},
      {"smallmoney", TypeId::MoneyN, "1.0000", "10270000"},
      {"money", TypeId::MoneyN, "-1.0000", "FFFFFFFF F0D8FFFF"},
      {"real", TypeId::FloatN, "0.1", "CDCCCC3D"},
      {"float", TypeId::FloatN, "-2", "00000000000000C0"},
      {"date", TypeId::Date, "0001-01-01", "000000"},
      {"date", TypeId::Date, "9999-12-31", "DAB937"},
      {"smalldatetime", TypeId::DateTimeN, "2079-06-06T23:59:00", "FFFF 9F05"},
      {"datetime", TypeId::DateTimeN, "1900-01-01T12:00:00.123", "00000000 25C1C500"},
      {"datetime", TypeId::DateTimeN, "1753-01-01T23:59:59.997", "462EFFFF FF818B01"},
      {"datetime2(0)", TypeId::DateTime2, "0001-01-02T00:00:01", "010000 010000"},
      {"datetime2(2)", TypeId::DateTime2, "0001-01-01T23:59:59.99", "FFD583 000000"},
      {"datetime2(3)", TypeId::DateTime2, "1970-01-01T00:00:00.001", "01000000 3AF90A"},
      {"datetime2(5)", TypeId::DateTime2, "1970-01-01T00:00:00.00001", "0100000000 3AF90A"},
      {"datetime2(7)", TypeId::DateTime2, "9999-12-31T23:59:59.9999999", "FFBF692AC9 DAB937"},
      {"datetimeoffset(4)", TypeId::DateTimeOffset, "1970-01-01T00:00:01Z", "10270000 3AF90A 0000"},
      {"uniqueidentifier", TypeId::Guid, "00112233-4455-6677-8899-aabbccddeeff",
       "33221100 5544 7766 8899AABBCCDDEEFF"},
  };
  for (const auto& [name, id, value, hex] : cases) {
    SCOPED_TRACE(std::string(name) + " " + value);
    const std::string bytes = fromHex(hex);
    EXPECT_EQ(encode(japaneseTypeOf(name), value), fromHex("D1") + static_cast<char>(bytes.size()) + bytes);
    EXPECT_EQ(encode(japaneseTypeOf(name), "NULL"), fromHex("D1 00"));
    EXPECT_EQ(decode(japaneseTypeOf(name), id, bytes), value);
  }
}

TEST(RowEncoder, AnEmptyStringIsNotNull) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"nvarchar(2)", "NULL", "FFFF"},
      {"nvarchar(2)", "", "0000"},
      {"nvarchar(2)", "aé", "0400 6100E900"},
      {"varchar(3)", "a表", "0300 61955C"},
      {"binary(1)", "\xFF", "0100 FF"},
      {"nvarchar(max)", "NULL", "FFFFFFFFFFFFFFFF"},
      {"nvarchar(max)", "", "FEFFFFFFFFFFFFFF 00000000"},
      {"varbinary(max)", "", "FEFFFFFFFFFFFFFF 00000000"},
      {"varbinary(max)", "ab", "FEFFFFFFFFFFFFFF 02000000 6162 00000000"},
  };
  for (const auto& [name, value, hex] : cases)
    EXPECT_EQ(encode(japaneseTypeOf(name), value), fromHex("D1") + fromHex(hex)) << name;
}

TEST(RowEncoder, WritesAnyRangeOfRowsAndSaysWhichCellIsRefused) {
  const std::vector<SqlType> types = {japaneseTypeOf("tinyint"), japaneseTypeOf("varchar(2)")};
  const OwnedColumn numbers(types[0].values(Dialect::SqlServer), {"1", "NULL", "3", "4"});
  const OwnedColumn texts(types[1].values(Dialect::SqlServer), {"a", "bc", "NULL", "a表"});
  const auto encoder = makeRowEncoder(types, Dialect::SqlServer);
  EXPECT_THAT(encoder->measure({3, {numbers.view(), texts.view()}}), ::testing::ElementsAre(6, 6, 5));
  std::string rows(12, '\0');
  encoder->write(1, 3, rows.data());
  EXPECT_EQ(rows, fromHex("D1 00 0200 6263  D1 0103 FFFF  00"));
  try {
    encoder->measure({4, {numbers.view(), texts.view()}});
    ADD_FAILURE();
  } catch (const BadValue& bad) {
    EXPECT_EQ(std::pair(bad.row, bad.column), std::pair(size_t{3}, size_t{1}));
    EXPECT_THAT(bad.reason, HasSubstr("takes 3 bytes, and the column holds at most 2"));
  }
}

TEST(RowEncoder, OnlyBabelfishLacksNulInText) {
  const std::string nul(1, '\0');
  EXPECT_EQ(encode(japaneseTypeOf("nchar(1)"), nul), fromHex("D1 0200 0000"));
  EXPECT_EQ(encode(japaneseTypeOf("binary(1)"), nul, Dialect::Babelfish), fromHex("D1 0100 00"));
  EXPECT_THROW(encode(japaneseTypeOf("nchar(1)"), nul, Dialect::Babelfish), BadValue);
}

TEST(RowDecoder, ReadsShortDecimalsAndText) {
  EXPECT_EQ(decode(japaneseTypeOf("decimal(5,2)"), TypeId::DecimalN, fromHex("01 39300000")), "123.45");
  EXPECT_EQ(
      decode(japaneseTypeOf("decimal(28,0)"), TypeId::DecimalN, fromHex("00 0000000000000000 01000000")),
      "-18446744073709551616");
  EXPECT_EQ(decode(japaneseTypeOf("varchar(9)"), TypeId::VarChar, fromHex("955C")), "'表'");
}

TEST(RowDecoder, RefusesWhatIsNotOfTheExpectedType) {
  EXPECT_THROW(decode(japaneseTypeOf("int"), TypeId::FloatN, fromHex("00000000")), Error);
  EXPECT_THROW(decode(japaneseTypeOf("int"), TypeId::Xml, ""), Error);
  EXPECT_THROW(decode(japaneseTypeOf("nvarchar(9)"), TypeId::NVarChar, fromHex("3DD8")), Error);
  EXPECT_THROW(decode(japaneseTypeOf("decimal(5,2)"), TypeId::DecimalN, fromHex("01 0000000000000080")),
               Error);
}

}  // namespace
}  // namespace waybill::mssql
