#include "mssql/sql_type.h"

#include <gtest/gtest.h>

#include "core/owned_column.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

SqlType typeOf(std::string_view text) {
  return parseSqlType(text, true).value();
}

TEST(SqlType, ReadsWhatPeopleWrite) {
  const std::pair<const char*, const char*> cases[] = {
      {"INTEGER", "int NULL"},
      {" Decimal ( 10 , 2 ) not null ", "decimal(10,2) NOT NULL"},
      {"numeric", "numeric(18,0) NULL"},
      {"decimal(38)", "decimal(38,0) NULL"},
      {"float(24)", "real NULL"},
      {"float(25)", "float NULL"},
      {"datetime2", "datetime2(7) NULL"},
      {"datetimeoffset(0)", "datetimeoffset(0) NULL"},
      {"NVARCHAR(MAX)", "nvarchar(max) NULL"},
      {"char(8000) collate Japanese_CI_AS NULL", "char(8000) COLLATE Japanese_CI_AS NULL"},
  };
  for (const auto& [text, definition] : cases) {
    EXPECT_EQ(typeOf(text).definition(), definition);
    EXPECT_EQ(parseSqlType(definition, false).value().definition(), definition);
  }
}

TEST(SqlType, RefusesTheRest) {
  for (const char* text : {"",
                           "xml(1)",
                           "text(1)",
                           "time(8)",
                           "varchar",
                           "varchar(0)",
                           "varchar(8001)",
                           "nchar(4001)",
                           "char(max)",
                           "varchar(-1)",
                           "varchar(1,1)",
                           "varchar(9",
                           "varchar(99999999999)",
                           "int(4)",
                           "decimal(39)",
                           "decimal(5,6)",
                           "decimal(max)",
                           "float(54)",
                           "datetime2(8)",
                           "datetime2()",
                           "int not",
                           "int COLLATE Japanese_CI_AS",
                           "char(1) COLLATE",
                           "char(1) COLLATE [x]",
                           "int DEFAULT 1",
                           "int, b int"}) {
    EXPECT_FALSE(parseSqlType(text, true)) << text;
  }
}

TEST(SqlType, ReadsTheCatalog) {
  EXPECT_EQ(sqlTypeFromCatalog("nvarchar", 20, 0, 0).value().declaration(), "nvarchar(10)");
  EXPECT_EQ(sqlTypeFromCatalog("sysname", 256, 0, 0).value().declaration(), "nvarchar(128)");
  EXPECT_EQ(sqlTypeFromCatalog("varbinary", -1, 0, 0).value().declaration(), "varbinary(max)");
  EXPECT_EQ(sqlTypeFromCatalog("money", 8, 19, 4).value().declaration(), "money");
  EXPECT_EQ(sqlTypeFromCatalog("datetime2", 7, 23, 3).value().declaration(), "datetime2(3)");
  EXPECT_FALSE(sqlTypeFromCatalog("decimal", 17, 255, 0));
  EXPECT_EQ(sqlTypeFromCatalog("timestamp", 8, 0, 0).value().declaration(), "binary(8)");
  EXPECT_EQ(sqlTypeFromCatalog("ntext", 16, 0, 0).value().declaration(), "ntext");
  EXPECT_FALSE(sqlTypeFromCatalog("vector", 8016, 0, 0));
}

TEST(SqlType, HasTheDocumentedRanges) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"bit", "0", "1"},
      {"tinyint", "0", "255"},
      {"smallint", "-32768", "32767"},
      {"int", "-2147483648", "2147483647"},
      {"decimal(3,1)", "-99.9", "99.9"},
      {"smallmoney", "-214748.3648", "214748.3647"},
      {"money", "-922337203685477.5808", "922337203685477.5807"},
      {"date", "0001-01-01", "9999-12-31"},
      {"smalldatetime", "1900-01-01T00:00:00", "2079-06-06T23:59:00"},
      {"datetime", "1753-01-01T00:00:00", "9999-12-31T23:59:59.997"},
      {"datetime2(7)", "0001-01-01T00:00:00", "9999-12-31T23:59:59.9999999"},
      {"datetimeoffset(0)", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"},
  };
  for (const auto& [name, min, max] : cases) {
    const ColumnType type = typeOf(name).values(Dialect::SqlServer);
    const int64_t limits[] = {static_cast<int64_t>(type.min), static_cast<int64_t>(type.max)};
    EXPECT_EQ(describeValue(type, {reinterpret_cast<const char*>(limits)}, 0), min);
    EXPECT_EQ(describeValue(type, {reinterpret_cast<const char*>(limits)}, 1), max);
  }
}

TEST(Sql, ANameCannotLeaveItsQuotes) {
  const std::pair<const char*, const char*> cases[] = {{"order", "[order]"},
                                                       {"a b.[c'\"", "[a b.[c'\"]"},
                                                       {"a]b", "\"a]b\""},
                                                       {"]\"", "\"]\"\"\""},
                                                       {"語", "[語]"}};
  for (const auto& [name, quoted] : cases) EXPECT_EQ(quoteName(name), quoted);
  EXPECT_EQ(quoteTable({"a.b", "c"}), "[a.b].[c]");
}

}  // namespace
}  // namespace waybill::mssql
