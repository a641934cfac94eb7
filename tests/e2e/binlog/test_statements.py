"""What the log holds as a statement is repeated on an InnoDB mirror, or stops the stream."""

import pytest

from tests.e2e.binlog.streams import Streams
from tests.e2e.support.jobs import assert_says

TABLES = [
    "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v VARCHAR(200) DEFAULT 'it''s', n DECIMAL(30,10), "
    "f DOUBLE, b VARBINARY(20), at TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6), KEY (v))",
    "CREATE TABLE u (k INT PRIMARY KEY, total INT NOT NULL DEFAULT 0)",
    "INSERT INTO t (v) VALUES ('a'), ('b'), ('c')",
]

# Each runs in a new session.
SESSIONS = [
    ["INSERT INTO t () VALUES (), ()", "INSERT INTO u VALUES (LAST_INSERT_ID(), 1)"],
    [
        "SET auto_increment_increment = 7, auto_increment_offset = 3",
        "INSERT INTO t (f) VALUES (RAND()), (RAND())",
    ],
    [
        "SET time_zone = '+05:30', lc_time_names = 'de_DE'",
        "INSERT INTO t (v) VALUES (CONCAT(NOW(6), DAYNAME(NOW())))",
    ],
    ["SET time_zone = 'SYSTEM', timestamp = 2000000000.999999", "INSERT INTO t (v) VALUES (NOW(6))"],
    [
        "SET @s = _latin1 X'E927' COLLATE latin1_bin, @d = -0.0123456789, @f = 0.1e0 + 0.2e0, "
        "@b = X'00FF5C', @u = 18446744073709551615, @i = -5, @`a b` = ''",
        "INSERT INTO t (v, n, f, b) VALUES (CONCAT(@s, COLLATION(@s), @d), @d, @f, @b), "
        "(@`a b`, @u, @i * 3, @none)",
    ],
    ["SET sql_mode = ''", "INSERT INTO t (id, v, n) VALUES (0, REPEAT('x', 300), 'no number')"],
    [
        "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL'",
        """INSERT INTO "t" ("v") VALUES ('a\\' || ';b'), ('')""",
    ],
    ["SET NAMES latin1", "INSERT INTO t (v) VALUES ('é')"],
    ["SET NAMES sjis", b"INSERT INTO t (v) VALUES ('\x95\x5c')"],
    ["SET NAMES utf8mb4 COLLATE utf8mb4_bin", "INSERT INTO t (v, n) VALUES ('😀', 'a' = 'A')"],
    [
        "UPDATE t SET f = 1 WHERE id = 1",
        "INSERT INTO t (v, n) VALUES (DATABASE(), CONNECTION_ID()) /*!50700 nonsense */ RETURNING id -- t",
    ],
    ["USE mysql", "UPDATE {db}.t SET {db}.t.n = t.id /*! + 1 */ WHERE id < 3"],
    ["UPDATE t SET v = 'last' ORDER BY id DESC LIMIT 1"],
    [
        "INSERT INTO u SELECT id, id FROM t WHERE id < 4",
        "INSERT INTO u VALUES (1, 0) ON DUPLICATE KEY UPDATE total = 9",
    ],
    ["UPDATE u SET total = total + (SELECT COUNT(*) FROM t x WHERE x.id > u.k)", "REPLACE u (k) VALUES (2)"],
    [
        "UPDATE u SET total = (SELECT COUNT(*) FROM t) WHERE k = 3",
        "DELETE x, u FROM t x JOIN u ON u.k = x.id WHERE x.id = 3",
    ],
    ["BEGIN", "UPDATE u SET total = total * 2", "SAVEPOINT s", "DELETE FROM t", "ROLLBACK TO s", "COMMIT"],
    [
        "SET binlog_format = 'MIXED'",
        "BEGIN",
        "INSERT INTO t (id, v) VALUES (900, UUID())",
        "UPDATE t SET v = CONCAT(v, '!') WHERE id = 900",
        "UPDATE t SET b = LEFT(UUID(), 8) WHERE id = 900",
        "INSERT INTO u SELECT id, LENGTH(b) FROM t WHERE id = 900",
        "COMMIT",
    ],
    ["ALTER TABLE u ADD note CHAR(3) NOT NULL DEFAULT 'new'", "INSERT INTO u (k) VALUES (901)"],
]

SECRET = "4711"
REFUSALS = [
    (["CREATE TABLE other (n INT)", f"UPDATE t SET n = (SELECT {SECRET} FROM other)"], "is not followed"),
    (["CREATE TEMPORARY TABLE scrap (n INT)", f"INSERT INTO u SELECT n, {SECRET} FROM scrap"], "temporary"),
    (["CREATE VIEW w AS SELECT * FROM t", f"UPDATE w SET n = {SECRET}"], "view"),
    (
        [
            "CREATE TABLE other (n INT)",
            "CREATE TRIGGER g AFTER INSERT ON other FOR EACH ROW DELETE FROM t",
            f"INSERT INTO other VALUES ({SECRET})",
        ],
        "has triggers",
    ),
    (
        [
            "CREATE FUNCTION f(a INT) RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN a; END",
            f"DO f({SECRET})",
        ],
        "stored function",
    ),
    ([f"UPDATE t SET n = {SECRET} LIMIT 1"], "LIMIT"),
]


def log_statements(source, *statements):
    session = source.connect()
    session.execute("SET binlog_format = 'STATEMENT'")
    for sql in statements:
        session.execute(sql if isinstance(sql, bytes) else sql.replace("{db}", source.database))
    session.close()


@pytest.fixture
def mirrors(waybill, logged, mariadb_target):
    logged.execute(*TABLES)
    streams = Streams(waybill, logged, mariadb_target)
    streams.run(tables="t,u")
    return streams


def test_statements_are_repeated_in_their_context(mirrors, logged):
    for statements in SESSIONS:
        log_statements(logged, *statements)
    reports = mirrors.run(tables="t,u")
    for table in ["t", "u"]:
        assert reports[table]["snapshots"] == 0 and reports[table]["statements"] > 5
        mirrors.assert_equal(table)


def test_a_setting_that_the_log_omits_does_not_change_the_result(mirrors, logged):
    for setting, value in [
        ("div_precision_increment = 0", "CONCAT(2 / 3)"),
        ("div_precision_increment = 9", "(SELECT AVG(k) FROM u)"),
        ("default_week_format = 1", "WEEK('2026-01-01')"),
        ("default_week_format = 2", "EXTRACT(WEEK FROM '2026-01-01')"),
        ("default_regex_flags = 'DOTALL'", "'a\\nb' REGEXP 'a.b'"),
        ("old_mode = ''", "CHARSET(CONVERT('a' USING utf8))"),
    ]:
        log_statements(logged, "REPLACE u (k) VALUES (1)", f"SET {setting}", f"UPDATE t SET v = {value}")
        mirrors.run(tables="t,u")
        mirrors.assert_equal()


@pytest.mark.parametrize("statement", ["DELETE t FROM t, u", "UPDATE t SET n = CONNECTION_ID()"])
def test_an_older_temporary_table_is_not_taken_for_the_one_it_hides(mirrors, logged, statement):
    session = logged.connect()
    session.execute(
        "SET binlog_format = 'STATEMENT'",
        "INSERT INTO u (k) VALUES (1)",
        "CREATE TEMPORARY TABLE t (n BIGINT) SELECT 1 AS n",
    )
    mirrors.run(tables="t,u")
    session.execute(statement)
    mirrors.run(tables="t,u")
    mirrors.assert_equal()
    session.close()


def test_a_mirror_under_another_name(waybill, logged, mariadb_target):
    logged.execute(*TABLES)
    waybill.run("replicate", logged.url, "t", mariadb_target.url, "cöpy")
    log_statements(logged, "UPDATE t SET t.v = 't'", "DELETE t FROM t, t AS x WHERE t.id > x.id + 1")
    waybill.run("replicate", logged.url, "t", mariadb_target.url, "cöpy")
    assert mariadb_target.rows("SELECT id, v FROM cöpy ORDER BY id") == [(1, "t"), (2, "t")]


def test_small_transactions_share_a_request_and_land_once(waybill, mirrors, logged, mariadb_target_proxy):
    proxy = mariadb_target_proxy
    logged.execute("INSERT INTO u VALUES (1, 0)")
    for pause_at in [proxy.pause_before, proxy.pause_after]:
        log_statements(logged, *["UPDATE u SET total = total + 1"] * 200)
        proxy.requests.clear()
        pause = pause_at(
            lambda request: request.sql == "COMMIT" and "total + 1" in "".join(proxy.statements())
        )
        running = waybill.start("replicate", logged.url, "t,u", proxy.url)
        pause.wait_until_reached()
        running.kill()
        proxy.cut_all()
        pause.release()
        assert sum("total + 1" in sql for sql in proxy.statements()) == 1
        mirrors.run(tables="t,u")
        mirrors.assert_equal("u")


@pytest.mark.parametrize(("statements", "phrase"), REFUSALS, ids=[phrase for _, phrase in REFUSALS])
def test_what_cannot_be_repeated_stops_the_stream(waybill, mirrors, logged, statements, phrase):
    log_statements(logged, "DELETE FROM t WHERE id = 1", *statements)
    message = waybill.run("replicate", logged.url, "t,u", mirrors.target.url, expect=1).stderr
    assert_says(message, phrase, "binlog_format = ROW")
    assert f" {SECRET}" not in message and f"({SECRET}" not in message
    assert mirrors.target.rows("SELECT id, n FROM t ORDER BY id") == [(2, None), (3, None)]


def test_a_mirror_that_cannot_repeat_it(started, logged):
    log_statements(logged, "DELETE FROM t")
    started.assert_stops("binlog_format = ROW")
    assert len(started.mirrored()) == 3


@pytest.mark.parametrize("column", ["n INT AS (id + 1) STORED", "n INT DEFAULT (id + 1)"])
def test_a_value_that_the_mirror_would_not_work_out(waybill, logged, mariadb_target, column):
    streams = Streams(waybill, logged, mariadb_target)
    logged.execute(f"CREATE TABLE t (id INT PRIMARY KEY, {column})")
    streams.run()
    log_statements(logged, "INSERT INTO t (id) VALUES (1)")
    streams.assert_stops("binlog_format = ROW")
    assert not streams.mirrored()


def test_a_mirror_that_was_altered_by_hand(mirrors, logged):
    mirrors.target.execute("ALTER TABLE u ALTER total SET DEFAULT 2")
    log_statements(logged, "INSERT INTO u (k) VALUES (1)")
    mirrors.assert_stops("binlog_format = ROW", tables="t,u")
    assert not mirrors.mirrored("u")


def test_a_time_zone_that_the_target_lacks(mirrors, logged):
    logged.execute(
        "REPLACE mysql.time_zone VALUES (900, 'N')",
        "REPLACE mysql.time_zone_name VALUES ('Test/East', 900)",
        "REPLACE mysql.time_zone_transition_type VALUES (900, 0, 7200, 0, 'E')",
    )
    log_statements(logged, "SET time_zone = 'Test/East'", "UPDATE t SET v = NOW()")
    mirrors.assert_stops("time zone Test/East", tables="t,u")
    assert mirrors.target.column("SELECT v FROM t ORDER BY id") == ["a", "b", "c"]


def test_an_error_of_the_target_quotes_no_value(waybill, mirrors, logged):
    mirrors.target.execute("INSERT INTO u VALUES (987654321, 0)")
    log_statements(logged, "DELETE FROM t", "INSERT INTO u VALUES (987654321, 1)")
    message = waybill.run("replicate", logged.url, "t,u", mirrors.target.url, expect=1).stderr
    assert_says(message, "error 1062")
    assert "987654321" not in message
    assert len(mirrors.mirrored()) == 3


def test_a_trigger_that_is_gone_by_now(mirrors, logged):
    logged.execute(
        "CREATE TABLE other (n INT)",
        "CREATE TRIGGER g AFTER INSERT ON other FOR EACH ROW DELETE FROM t LIMIT 1",
    )
    mirrors.run(tables="t,u")
    log_statements(logged, "INSERT INTO other VALUES (1)", "DROP TRIGGER g")
    assert mirrors.run(tables="t,u")["t"]["snapshots"] == 1
    mirrors.assert_equal()


def test_a_user_who_cannot_see_triggers(waybill, logged, mariadb_target, set_global):
    logged.execute(*TABLES)
    with logged.new_login() as login:
        logged.execute(
            f"GRANT REPLICATION SLAVE, BINLOG MONITOR ON *.* TO {login.user}",
            f"GRANT SELECT ON {logged.database}.* TO {login.user}",
        )
        command = ["replicate", login.url, "t", mariadb_target.url]
        set_global("binlog_format", "MIXED")
        assert_says(waybill.run("plan", *command[1:]).stdout, "GRANT TRIGGER")
        waybill.run(*command)
        log_statements(logged, "DELETE FROM t WHERE id > 1")
        assert_says(waybill.run(*command, expect=1).stderr, "GRANT TRIGGER")
        logged.execute(f"GRANT TRIGGER ON *.* TO {login.user}")
        waybill.run(*command)
    assert mariadb_target.column("SELECT id FROM t") == [1]
