#include "mssql/changes/alteration.h"

#include <gtest/gtest.h>

namespace waybill::mssql::changes {
namespace {

std::string newTypesOf(std::string_view command) {
  std::string text;
  for (const auto& [column, type] : effectsOf(command).newTypes)
    text += column + "=" + (type ? type->declaration() : "?") + ";";
  return text;
}

TEST(Alteration, FindsNewTypesHoweverTheyAreWritten) {
  EXPECT_EQ(newTypesOf("ALTER TABLE dbo.t ALTER COLUMN V DECIMAL (9, 1) NOT NULL"), "v=decimal(9,1);");
  EXPECT_EQ(newTypesOf("alter table t alter /* a */ column [a]]b c] [nvarchar](MAX) -- alter column x int"),
            "a]b c=nvarchar(max);");
  EXPECT_EQ(newTypesOf("ALTER TABLE t ALTER COLUMN \"s\" varchar(3) COLLATE Greek_CI_AS WITH (ONLINE = OFF)"),
            "s=varchar(3) COLLATE greek_ci_as;");
  EXPECT_EQ(newTypesOf("ALTER TABLE t ALTER COLUMN s varchar(3) COLLATE DATABASE_DEFAULT"), "s=varchar(3);");
}

TEST(Alteration, DoesNotGuessATypeThatItDoesNotKnow) {
  EXPECT_EQ(newTypesOf("ALTER TABLE t ALTER COLUMN v dbo.Phone"), "v=?;");
  EXPECT_EQ(newTypesOf("ALTER TABLE t ALTER COLUMN v char varying(9)"), "v=?;");
  EXPECT_EQ(newTypesOf("ALTER TABLE t ALTER COLUMN v decimal(9"), "v=?;");
}

TEST(Alteration, PassesOverPropertiesNamesAndLiterals) {
  EXPECT_EQ(newTypesOf("ALTER TABLE t ALTER COLUMN v ADD SPARSE"), "");
  const AlterationEffects effects =
      effectsOf("ALTER TABLE t ADD switch int, [drop column] varchar(30) DEFAULT 'alter column v int'");
  EXPECT_TRUE(effects.newTypes.empty());
  EXPECT_FALSE(effects.mayDropColumn || effects.movesRows);
}

TEST(Alteration, SeesDropsAndSwitches) {
  EXPECT_TRUE(effectsOf("ALTER TABLE t DROP COLUMN IF EXISTS v").mayDropColumn);
  EXPECT_TRUE(effectsOf("ALTER TABLE t DROP CONSTRAINT d, COLUMN v").mayDropColumn);
  EXPECT_FALSE(effectsOf("ALTER TABLE t DROP CONSTRAINT d").mayDropColumn);
  EXPECT_TRUE(effectsOf("ALTER TABLE t SWITCH PARTITION 2 TO old").movesRows);
}

}  // namespace
}  // namespace waybill::mssql::changes
