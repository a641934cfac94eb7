#include "mssql/variant_text.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/owned_column.h"
#include "mssql/tds/collation.h"

namespace waybill::mssql {
namespace {

std::string convert(Column (VariantText::*direction)(const Column&, size_t), const std::string& value) {
  const std::string padded = value + std::string(kStringPadding, '\xFF');
  const std::string_view view(padded.data(), value.size());
  VariantText variants;
  return std::string(
      (variants.*direction)({reinterpret_cast<const char*>(&view)}, 1).at<std::string_view>(0));
}

TEST(VariantText, MatchesTheWireBothWays) {
  const std::pair<const char*, const char*> cases[] = {
      {"smallint:-2", "3400 FEFF"},
      {"real:1.5", "3B00 0000C03F"},
      {"decimal(5,2):-1.00", "6A02 0502 00 64000000000000000000000000000000"},
      {"date:0001-01-02", "2800 010000"},
      {"datetimeoffset(0):0001-01-01 01:00:01+01:00", "2B01 00 010000 000000 3C00"},
      {"binary(2):00ff", "AD02 0200 00FF"},
      {"varchar(3) 1904d00000:\xD0\x96", "A707 1904D00000 0300 C6"},
      {"nchar(1) 0904d00034:a", "EF07 0904D00034 0200 6100"},
  };
  for (const auto& [text, hex] : cases) {
    EXPECT_EQ(convert(&VariantText::decode, fromHex(hex)), text);
    EXPECT_EQ(convert(&VariantText::encode, text), fromHex(hex)) << text;
  }
}

TEST(VariantText, RefusesOtherText) {
  for (const char* text :
       {"", ":", "int", "INT:1", "int:x", "xml:<a/>", "varchar(max) 0904d00034:a", "varchar(1):a",
        "varchar(1) 0904d00034:ab", "varbinary(1):0", "varbinary(1):zz", "int x:1"}) {
    EXPECT_THROW(convert(&VariantText::encode, text), BadValue) << text;
  }
}

TEST(VariantText, RefusesOtherBytes) {
  for (const char* hex : {"38", "3805 01", "3800 0100", "6200 00", "A700 61", "6A02 6300 01"})
    EXPECT_THROW(convert(&VariantText::decode, fromHex(hex)), Error) << hex;
}

TEST(Collation, TellsTheCodePage) {
  EXPECT_EQ(tds::codePageOf({0x09, 0x04, 0xD0, 0x00, 52}), 1252);
  EXPECT_EQ(tds::codePageOf({0x09, 0x04, 0xD0, 0x00, 106}), 1251);  // The sort id overrules the locale.
  EXPECT_EQ(tds::codePageOf({0x04, 0x08, 0xD0, 0x00, 0}), 936);
  EXPECT_EQ(tds::codePageOf({0x04, 0x04, 0xD0, 0x00, 0}), 950);
  EXPECT_EQ(tds::codePageOf({0x11, 0x04, 0xD0, 0x24, 0}), ColumnType::kUtf8);
}

}  // namespace
}  // namespace waybill::mssql
