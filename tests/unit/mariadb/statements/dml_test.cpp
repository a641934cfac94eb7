#include <gmock/gmock.h>

#include "fake_source.h"

namespace waybill::mariadb {
namespace {

using testing::HasSubstr;

Verdict judge(const Said& said, const std::vector<std::string>& later = {}) {
  FakeSource source({{"view", Nature::View}, {"audited", Nature::Triggered}, {"secret", Nature::Hidden}},
                    later);
  source.judge({"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(9), b INT)"});
  source.judge({"CREATE TABLE tu (id INT PRIMARY KEY, c INT UNIQUE CHECK (c > 0))"});
  return source.judge(said);
}

/// With `<0>` for the table `t`, and `<1>` for `tu`.
std::string textOf(const Verdict& verdict) {
  if (!verdict.statement) return eventsOf(verdict);
  std::string text;
  for (const auto& [piece, cursor] : verdict.statement->pieces)
    text += piece + (cursor ? "<" + std::to_string(*cursor) + ">" : "");
  return text;
}

TEST(Dml, IsTranslatedOrSkipped) {
  const std::pair<std::string, std::string_view> kCases[] = {
      {"INSERT INTO t(a) VALUES ('t') -- t", "INSERT INTO <0> (a) VALUES ('t')"},
      {"insert /*! ignore */ shop.`t` set a = concat('x', @v)", "insert ignore <0> set a = concat('x', @v)"},
      {"UPDATE t SET t.b = shop.t.b + 1 ORDER BY id DESC LIMIT 2",
       "UPDATE <0> SET <0>.b = <0>.b + 1 ORDER BY id DESC LIMIT 2"},
      {"UPDATE t x USE INDEX (k) SET x.b = (SELECT MAX(c) FROM tu WHERE tu.id = x.id)",
       "UPDATE <0> x  SET x.b = (SELECT MAX(c) FROM <1> WHERE <1>.id = x.id)"},
      {"DELETE t, y FROM t JOIN tu y USING (id)", "DELETE <0> , y FROM <0> JOIN <1> y USING (id)"},
      {"DELETE FROM t WHERE b = EXTRACT(DAY FROM NOW())",
       "DELETE FROM <0> WHERE b = EXTRACT(DAY FROM NOW())"},
      {"INSERT INTO tu SELECT d.* FROM (SELECT id, b FROM t) d, t",
       "INSERT INTO <1> SELECT d.* FROM (SELECT id, b FROM <0> ) d, <0>"},
      {"ANALYZE DELETE FROM t", "ANALYZE DELETE FROM <0>"},
      {"INSERT INTO other SELECT UUID() FROM t, audited LIMIT 1", ""},
      {"UPDATE other JOIN t USING (id) SET other.b = t.b", ""},
      {"DELETE other FROM other, t", ""},
      {"DELETE FROM elsewhere.t", ""},
  };
  for (const auto& [sql, expected] : kCases) EXPECT_EQ(textOf(judge({sql})), expected) << sql;
}

TEST(Dml, StopsUnlessItIsCertain) {
  const LoggedStatement::Variable insertId{binlog::EventType::IntVar, "\2" + littleEndian(5, 8)};
  const std::pair<Said, std::string> kCases[] = {
      {{"INSERT INTO t SELECT * FROM other"}, "shop.other, which is not followed"},
      {{"DELETE FROM t WHERE id IN (SELECT 1 FROM tu JOIN (tu b, other) ON 1)"}, "not followed"},
      {{"UPDATE other, t SET b = 1"}, "not followed"},
      {{"DELETE FROM view"}, "the view shop.view"},
      {{"INSERT INTO other SELECT * FROM view"}, "the view shop.view"},
      {{"DELETE FROM audited"}, "has triggers"},
      {{"DELETE FROM secret"}, "GRANT TRIGGER"},
      {{"INSERT INTO other VALUES (writes())"}, "stored function"},
      {{"INSERT INTO t VALUES (shop.now())"}, "stored function"},
      {{"SELECT `shop`.`writes`(1)"}, "stored function"},
      {{"INSERT INTO t (a) VALUES (UUID())"}, "uuid()"},
      {{"INSERT INTO t (a) VALUES (CURRENT_USER)"}, "CURRENT_USER"},
      {{"INSERT INTO t (b) VALUES (NEXT VALUE FOR s)"}, "a sequence"},
      {{"UPDATE t SET a = @@hostname"}, "system variable"},
      {{"UPDATE t SET b = @n := @n + 1"}, "assigns"},
      {{"UPDATE t SET b = RAND()"}, "rand()"},
      {{"DELETE FROM t LIMIT 1"}, "LIMIT"},
      {{"DELETE FROM t ORDER BY id + b LIMIT 1"}, "LIMIT"},
      {{"UPDATE t SET b = (SELECT c FROM tu LIMIT 1)"}, "LIMIT"},
      {{"UPDATE t, tu SET b = c"}, "updates a join"},
      {{"UPDATE t SET a = (SELECT MAX(a) FROM t)"}, "aggregates text"},
      {{"INSERT INTO tu SELECT id, COUNT(*) FROM t"}, "beside an aggregate"},
      {{"INSERT INTO tu SELECT id, b FROM t GROUP BY a"}, "GROUP"},
      {{"REPLACE INTO tu SELECT id, b FROM t"}, "duplicates"},
      {{"INSERT IGNORE INTO tu VALUES (1, 0)"}, "ignores errors"},
      {{"INSERT INTO tu VALUES (1, 1) ON DUPLICATE KEY UPDATE c = 2"}, "several unique keys"},
      {{"DELETE FROM t PARTITION (p)"}, "partitions"},
      {{"LOAD DATA INFILE 'f' IGNORE INTO TABLE `t` LINES TERMINATED BY '\\n' (`a`)"}, "loads a file"},
      {{.sql = "INSERT INTO t (b) SELECT c FROM tu", .variables = {insertId}}, "numbers the rows"},
      {{.sql = "DELETE FROM t", .threadSpecific = true}, "temporary table"},
      {{.sql = "DELETE FROM t", .errorCode = 1317}, "failed"},
  };
  for (const auto& [said, phrase] : kCases) {
    const Verdict verdict = judge(said);
    EXPECT_THAT(verdict.stop, testing::AllOf(HasSubstr(phrase), HasSubstr("binlog_format = ROW")))
        << said.sql;
    EXPECT_FALSE(verdict.statement) << said.sql;
  }
}

TEST(Dml, LimitsTheNestingOfQueriesButNotOfParentheses) {
  const auto nested = [](const std::string& opening, int depth) {
    std::string sql = "UPDATE t SET b = ";
    for (int i = 0; i < depth; ++i) sql += opening;
    return judge({sql + "1" + std::string(depth, ')')});
  };
  EXPECT_TRUE(nested("(b + ", 30'000).statement);
  EXPECT_TRUE(nested("(SELECT b + ", 256).statement);
  EXPECT_THAT(nested("(SELECT b + ", 257).stop, HasSubstr("nests more than 256 queries"));
}

TEST(Dml, DoesNotTrustACatalogThatHasChangedSince) {
  const std::pair<std::string, std::string_view> kCases[] = {
      {"DROP TRIGGER g", "Replaced t; Replaced tu"},
      {"DROP VIEW other", "Replaced t; Replaced tu"},
      {"RENAME TABLE other TO old", "Replaced t; Replaced tu"},
      {"DROP TRIGGER elsewhere.g", ""},
      {"ALTER TABLE other ADD a INT", ""},
  };
  for (const auto& [later, expected] : kCases)
    EXPECT_EQ(textOf(judge({"DELETE FROM other"}, {later})), expected) << later;
}

}  // namespace
}  // namespace waybill::mariadb
