#include "mariadb/grants.h"

#include <gtest/gtest.h>

namespace waybill::mariadb {
namespace {

Grants example() {
  return Grants({"GRANT `r` TO `u`@`%`", "GRANT PROCESS ON *.* TO `u`@`%` IDENTIFIED BY PASSWORD '*7B9E'",
                 "GRANT SELECT, CREATE VIEW ON `way\\_b%`.* TO `u`@`%`",
                 "GRANT ALL PRIVILEGES ON `a``b`.`t_ ON x` TO `u`@`%`",
                 "GRANT SELECT (`a`, `b ON c`), DELETE ON `d`.`t` TO `r`", "GRANT INSERT ON `_`.* TO PUBLIC",
                 "GRANT EXECUTE ON PROCEDURE `d`.`t` TO `r`", "SET DEFAULT ROLE `r` FOR `u`@`%`"});
}

TEST(Grants, ADatabaseIsAPatternAndATableIsNot) {
  EXPECT_TRUE(example().allow("SELECT", {"way_b", "t"}));
  EXPECT_TRUE(example().allow("SELECT", {"way_bill"}));
  EXPECT_FALSE(example().allow("SELECT", {"wayxbill"}));
  EXPECT_FALSE(example().allow("CREATE", {"way_bill"}));
  EXPECT_TRUE(example().allow("DROP", {"a`b", "t_ ON x"}));
  EXPECT_FALSE(example().allow("DROP", {"a`b", "tx ON x"}));
  EXPECT_FALSE(example().allow("DROP", {"a`b"}));
}

TEST(Grants, OnlyGlobalOnesCoverTheServer) {
  EXPECT_TRUE(example().allow("PROCESS", {}));
  EXPECT_FALSE(Grants({"GRANT ALL PRIVILEGES ON `%`.* TO `u`@`%`"}).allow("PROCESS", {}));
}

TEST(Grants, NamesWhatIsMissing) {
  EXPECT_EQ(example().missing({"SELECT", "INSERT", "DELETE"}, {"d", "t"}),
            "GRANT SELECT ON `d`.`t` TO `u`@`%`");
  EXPECT_EQ(example().missing({"INSERT"}, {"d"}), "");
}

}  // namespace
}  // namespace waybill::mariadb
