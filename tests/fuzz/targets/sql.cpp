// The SQL that waybill reads. An input is a byte that says whose it is, then the text.

#include "clickhouse/sql.h"

#include "core/sql_words.h"
#include "mariadb/statements/behaviour.h"
#include "mariadb/statements/fake_source.h"
#include "mariadb/statements/session.h"
#include "mssql/changes/alteration.h"
#include "mssql/query_text.h"
#include "mssql/refresh/model_proof_text.h"
#include "target.h"

namespace waybill::fuzz {
namespace {

using mariadb::SqlMode;

/// After any other byte come MariaDB's statements, with a 0 between them, and its bits choose the `sql_mode`.
constexpr char kSqlServer = 'T';
constexpr char kClickHouse = 'C';

void readTransactSql(std::string_view sql) {
  mssql::changes::effectsOf(sql);
  mssql::parseSqlType(sql, true);
  mssql::hasLooseHint(sql);
  accepts([&] { mssql::readModel(sql); });
  accepts([&] { mssql::readDefinition(sql, true); });
  accepts([&] { mssql::relationOfQuery(sql); });
}

void readClickHouseSql(std::string_view sql) {
  clickhouse::asSubquery(sql);
  clickhouse::splitList(sql);
  mentionsColumn(std::string(sql), "a");
  if (clickhouse::unescape(clickhouse::escapeField(sql)) != sql)
    throw std::logic_error("escaping alters a text");
}

uint64_t sqlModeOf(unsigned bits) {
  uint64_t mode = 0;
  for (const SqlMode flag :
       {SqlMode::Strict, SqlMode::AnsiQuotes, SqlMode::NoBackslashEscapes, SqlMode::Mssql, SqlMode::Oracle,
        SqlMode::IgnoreSpace, SqlMode::EmptyStringIsNull}) {
    if (bits % 2 != 0) mode |= static_cast<uint64_t>(flag);
    bits /= 2;
  }
  return mode;
}

void followStatements(std::string_view statements, unsigned char choice) {
  static const auto kTables = [] {
    mariadb::FakeSource source;
    source.judge(
        {"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(9), b INT DEFAULT 5, KEY k (a))"});
    source.judge({"CREATE TABLE tu (id INT PRIMARY KEY, c INT UNIQUE CHECK (c > 0))"});
    return source.definitions;
  }();
  mariadb::FakeSource source({{"view", mariadb::Nature::View}, {"audited", mariadb::Nature::Triggered}});
  source.definitions = kTables;
  while (!statements.empty()) {
    const mariadb::Verdict verdict = source.judge({.sql = std::string(takeUpTo('\0', statements)),
                                                   .sqlMode = sqlModeOf(choice),
                                                   .threadSpecific = choice >= 0x80});
    for (const mariadb::Verdict::Change& change : verdict.changes) {
      if (!change.definition) continue;
      mariadb::nativeDefinitionOf(*change.definition);
      change.definition->key();
    }
  }
}

}  // namespace

void parse(std::string_view input) {
  switch (const unsigned char choice = takeChoice(input)) {
    case kSqlServer: return readTransactSql(input);
    case kClickHouse: return readClickHouseSql(input);
    default: return followStatements(input, choice);
  }
}

std::vector<std::string> seeds() {
  std::vector<std::string> all{kClickHouse +
                               std::string("SELECT a, f('\\'', [1, 2]), $x$;$x$ /* /* */ */ `b`; -- c")};
  for (const char* sql : {
           "WITH c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT * FROM c ORDER BY n OPTION "
           "(RECOMPILE);",
           "SELECT TOP 5 [a]]b], N'it''s', dbo.f(x), x.m() FROM db..t x WITH (NOLOCK) /* /* */ */ JOIN "
           "\"s\".u ON 1 = 1"
           " CROSS APPLY s.g(1) y, (VALUES (1)) v (a), OPENJSON(@j) FOR XML PATH -- end",
           "CREATE FUNCTION s.f (@a int) RETURNS TABLE AS BEGIN DECLARE @t TABLE (a int); INSERT INTO @t "
           "SELECT a "
           "FROM #t; EXEC p; RETURN END",
           "ALTER TABLE t ALTER COLUMN [a] decimal(10, 2) NOT NULL; ALTER TABLE t DROP COLUMN b SWITCH TO u",
           "nvarchar(max) COLLATE Latin1_General_CI_AS NOT NULL",
       })
    all.push_back(kSqlServer + std::string(sql));
  for (const char* sql : {
           "CREATE OR REPLACE TABLE shop.t2 (n BIGINT UNSIGNED ZEROFILL AUTO_INCREMENT KEY, at TIMESTAMP(3) "
           "NULL "
           "DEFAULT NOW(3) ON UPDATE CURRENT_TIMESTAMP(3)) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT "
           "'x'",
           "CREATE TABLE IF NOT EXISTS t3 (a TEXT(70) COMPRESSED, b BLOB, j JSON, g POINT NOT NULL, u UUID, "
           "i INET6, "
           "UNIQUE KEY u (a(3) DESC) USING BTREE, FULLTEXT (a), SPATIAL INDEX (g), CONSTRAINT c CHECK (b > "
           "0))",
           "CREATE TABLE t4 (a SERIAL, b NATIONAL CHAR VARYING(5), c LONG VARBINARY, d DOUBLE "
           "PRECISION(5,2), e "
           "INT AS (a + 1) VIRTUAL INVISIBLE, PRIMARY KEY (a)) PARTITION BY HASH (a)",
           "CREATE TABLE t5 LIKE t",
           "CREATE TEMPORARY TABLE t SELECT * FROM tu",
           "ALTER TABLE t ADD c DECIMAL(40,2) NOT NULL DEFAULT -1.50 FIRST, ADD d DATETIME(1) DEFAULT "
           "'2020-01-02 "
           "03:04:05.6' AFTER id, ADD e TIME(2) DEFAULT '-838:59:59', ADD f FLOAT(9) DEFAULT 1e3",
           "ALTER TABLE t ADD (c ENUM('x','y ') NOT NULL, d SET('p','q') DEFAULT 'q,p', e BIT(9) DEFAULT "
           "b'101', f "
           "BINARY(4) DEFAULT 0x6162, g YEAR DEFAULT 2020, h BOOL DEFAULT TRUE, i CHAR(3) DEFAULT "
           "_utf8mb4'é''')",
           "ALTER ONLINE TABLE t DROP COLUMN IF EXISTS a, CHANGE id n BIGINT, MODIFY b DECIMAL(20,2), ADD "
           "UNIQUE (b)",
           "ALTER TABLE t MODIFY a VARCHAR(90) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, RENAME COLUMN b TO "
           "c, "
           "RENAME INDEX k TO l, DROP PRIMARY KEY, ALGORITHM = INPLACE, LOCK = NONE, FORCE",
           "SET STATEMENT lock_wait_timeout = (1) FOR ALTER TABLE t WAIT 5 ALTER b SET DEFAULT (1), DROP KEY "
           "k",
           "ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (b) REFERENCES p (id) ON DELETE RESTRICT ON UPDATE "
           "CASCADE",
           "/*!40000 ALTER IGNORE TABLE t CONVERT TO CHARACTER SET latin1, RENAME TO t6 */ # end",
           "CREATE UNIQUE INDEX u ON t (a)",
           "DROP INDEX IF EXISTS k ON t",
           "CREATE DEFINER=`a`@`%` TRIGGER g AFTER INSERT ON t FOR EACH ROW DO 1",
           "RENAME TABLE t TO tmp, tu TO t, tmp TO tu",
           "TRUNCATE TABLE `shop`.t",
           "DROP TABLE IF EXISTS `other`,`t` /* generated by server */",
           "ALTER DATABASE shop DEFAULT COLLATE utf8mb4_bin",
           "INSERT IGNORE INTO t (id, a) VALUES (1, concat('x\\n', @v)), (2, DEFAULT) ON DUPLICATE KEY "
           "UPDATE b = 1",
           "REPLACE INTO tu SELECT d.* FROM (SELECT id, b FROM t) d, view UNION ALL SELECT COUNT(*), SUM(b) "
           "FROM t",
           "UPDATE t x USE INDEX (k) SET x.b = (SELECT MAX(c) FROM tu WHERE shop.tu.id = x.id), a = "
           "DATABASE() "
           "ORDER BY id DESC LIMIT 2",
           "DELETE t, y FROM t LEFT JOIN tu y USING (id) WHERE b = RAND() + CONNECTION_ID() + f(@@x, \\N, "
           "1.e2)",
           "LOAD DATA INFILE 'f' INTO TABLE audited",
       })
    all.push_back(std::string("\1") + sql);
  all.push_back(std::string("\1ALTER TABLE t ADD c DATETIME(2), ADD d ENUM('x'), ADD e DECIMAL(5,2)") + '\0' +
                "ALTER TABLE t MODIFY c DATETIME(6), MODIFY d ENUM('x','y'), MODIFY e DECIMAL(9,3)");
  return all;
}

}  // namespace waybill::fuzz
