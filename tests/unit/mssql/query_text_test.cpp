#include "mssql/query_text.h"

#include <gtest/gtest.h>

#include "core/error.h"

namespace waybill::mssql {
namespace {

TEST(QueryText, BecomesASubquery) {
  const std::pair<const char*, const char*> cases[] = {
      {"select 1 a;;", "SELECT x FROM (select 1 a\n) AS query W"},
      {"SELECT ';' [;]] (] -- ;", "SELECT x FROM (SELECT ';' [;]] (] -- ;\n) AS query W"},
      {"/* /* ; */ ) */ SELECT a FROM t ORDER BY a", "SELECT x FROM (SELECT a FROM t \n) AS query W"},
      {"SELECT TOP 1 a FROM t ORDER BY a", "SELECT x FROM (SELECT TOP 1 a FROM t ORDER BY a\n) AS query W"},
      {"SELECT a FROM t ORDER BY a OFFSET 1 ROWS",
       "SELECT x FROM (SELECT a FROM t ORDER BY a OFFSET 1 ROWS\n) AS query W"},
      {"SELECT offset FROM t ORDER BY 1", "SELECT x FROM (SELECT offset FROM t \n) AS query W"},
      {"SELECT RANK() OVER (ORDER BY a) r", "SELECT x FROM (SELECT RANK() OVER (ORDER BY a) r\n) AS query W"},
      {";WITH c AS (SELECT 1 a) SELECT a FROM c OPTION (MAXRECURSION 0)",
       "WITH c AS (SELECT 1 a) SELECT x FROM (SELECT a FROM c \n) AS query W OPTION (MAXRECURSION 0)\n"},
  };
  for (const auto& [query, sql] : cases) EXPECT_EQ(relationOfQuery(query).select("x", " W"), sql);
}

TEST(QueryText, RefusesAllButOneSelect) {
  for (const char* query :
       {"", ";", "-- nothing", "EXEC p", "SELECT 1 a OPTION (MAXDOP 1) DROP TABLE t", "SELECT 1; SELECT 2",
        "SELECT (1", "SELECT 1) q (", "SELECT a INTO u FROM t", "WITH c AS (SELECT 1 a) DELETE FROM t",
        "WITH c AS (SELECT 1 a) INSERT t SELECT a FROM c"}) {
    EXPECT_THROW(relationOfQuery(query), Error) << query;
  }
}

TEST(QueryText, FindsHintsOutsideTextAndComments) {
  EXPECT_TRUE(hasLooseHint("SELECT * FROM t (NoLock)"));
  EXPECT_TRUE(hasLooseHint("SELECT 'it''s' FROM t WITH (READPAST)"));
  EXPECT_FALSE(hasLooseHint("SELECT [nolock], 'nolock', nolock_count /* nolock */ -- nolock"));
}

}  // namespace
}  // namespace waybill::mssql
