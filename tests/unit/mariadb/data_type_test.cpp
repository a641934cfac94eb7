#include "mariadb/data_type.h"

#include <gtest/gtest.h>

namespace waybill::mariadb {
namespace {

ColumnType values(std::string_view declaration, int serverVersion = 101119) {
  return valuesOf(parseDataType(declaration).value(), serverVersion);
}

TEST(DataType, SpellingsOfOneTypeAreEqual) {
  const std::pair<std::string_view, std::string_view> pairs[] = {
      {"int(10) unsigned zerofill", "INTEGER UNSIGNED"},
      {"tinyint(1)", " Boolean "},
      {"decimal(10,0)", "NUMERIC"},
      {"decimal(5,2)", "dec ( 5 , 2 )"},
      {"double", "DOUBLE PRECISION"},
      {"double", "float(25)"},
      {"datetime /* mariadb-5.3 */", "DATETIME(0)"},
      {"longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "JSON"},
      {"varchar(9) /*M!100301 COMPRESSED*/ CHARACTER SET utf8mb3 COLLATE utf8mb3_bin", "nvarchar(9)"},
      {"char(1) charset latin1", "CHAR COLLATE latin1_bin"},
  };
  for (const auto& [left, right] : pairs) {
    ASSERT_TRUE(parseDataType(left)) << left;
    EXPECT_EQ(parseDataType(left), parseDataType(right)) << right;
  }
}

TEST(DataType, AnythingElseIsRefused) {
  for (const std::string_view text :
       {"", "vector(3)", "varchar", "varchar()", "varchar(-1)", "varchar(99999999999)", "decimal(66,0)",
        "decimal(2,3)", "time(7)", "bit(65)", "date(1)", "enum()", "enum('a", "enum('a\\", "int, b int",
        "int; DROP TABLE t", "int /*! , b int */", "char(1) character set", "int default 1"}) {
    EXPECT_FALSE(parseDataType(text)) << text;
  }
}

TEST(DataType, LabelsAreUnescaped) {
  const std::vector<std::string> labels{"it's", "", "a,b)", "\\", std::string("\n\0", 2), "'"};
  EXPECT_EQ(parseDataType(R"x(enum('it''s','','a,b)','\\','\n\0',''''))x").value().labels, labels);
}

TEST(DataType, Ranges) {
  EXPECT_EQ(values("mediumint"), ColumnType::integer(-8'388'608, 8'388'607));
  EXPECT_EQ(values("bigint unsigned"), ColumnType::integer(0, UINT64_MAX));
  EXPECT_EQ(values("bit(64)"), ColumnType::integer(0, UINT64_MAX));
  EXPECT_EQ(values("bit"), ColumnType::boolean());
  EXPECT_EQ(values("decimal(65,30)"), ColumnType::decimal(65, 30));
  EXPECT_EQ(values("time(1)"), ColumnType::timeOfDay(1, -30'203'999, 30'203'999));
  EXPECT_TRUE(values("datetime").max == 253'402'300'799 && values("datetime").zeroDates);
  EXPECT_TRUE(values("timestamp").max == INT32_MAX && values("timestamp").zoned);
  EXPECT_TRUE(values("timestamp", 110'802).max == UINT32_MAX);
}

TEST(DataType, Lengths) {
  EXPECT_EQ(values("varchar(5)").maxCharacters, 5U);
  EXPECT_EQ(values("text").maxBytes, 65'535U);
  EXPECT_EQ(values("text charset ucs2").maxCharacters, 32'767U);
  EXPECT_EQ(values("longtext charset latin1").mostCharacters(), 0U);
  EXPECT_EQ(values("enum('é','abc')").maxCharacters, 3U);
  EXPECT_EQ(values("set('é','abc')").maxCharacters, 5U);
  EXPECT_TRUE(values("char(2) charset utf8").basicPlaneOnly);
  EXPECT_FALSE(values("char(2) charset utf16").basicPlaneOnly);
  EXPECT_EQ(values("char(2) charset binary"), values("binary(2)"));
}

}  // namespace
}  // namespace waybill::mariadb
