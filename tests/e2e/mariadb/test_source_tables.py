"""Which rows and columns of a table, a view or a query are read."""

from dataclasses import replace

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says, window
from tests.e2e.support.mariadb import MariaDb


def columns_of(clickhouse: ClickHouse) -> list[str]:
    return [name for name, *_ in clickhouse.rows("DESCRIBE t")]


def key_of(clickhouse: ClickHouse) -> str:
    return clickhouse.scalar(
        "SELECT sorting_key FROM system.tables WHERE database = currentDatabase() AND name = 't'"
    )


def test_generated_and_invisible_columns(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute(
        "CREATE TABLE t (a INT, b INT, twice INT AS (a * 2), kept INT AS (a + 1) STORED, "
        "hidden INT INVISIBLE DEFAULT 7, asked INT INVISIBLE DEFAULT 8, PRIMARY KEY (b, a))",
        "INSERT INTO t (a, b) VALUES (3, 5)",
    )
    assert_says(reads.plan().stdout, "hidden is invisible")
    reads.run(columns={"asked": {"rename": "shown"}})
    assert columns_of(clickhouse) == ["a", "b", "twice", "kept", "shown"]
    assert clickhouse.rows("SELECT * FROM t") == [(3, 5, 6, 4, 8)]
    assert key_of(clickhouse) == "b, a"


@pytest.mark.parametrize(
    "period",
    ["", ", s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)"],
    ids=["implicit", "explicit"],
)
def test_system_versioning(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse, period: str) -> None:
    mariadb.execute(
        f"CREATE TABLE t (id INT PRIMARY KEY, v INT {period}) WITH SYSTEM VERSIONING",
        "INSERT INTO t (id, v) VALUES (1, 1), (2, 1)",
        "UPDATE t SET v = 2 WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
    )
    reads.run()
    assert clickhouse.rows("SELECT id, v FROM t") == [(1, 2)]
    assert key_of(clickhouse) == "id"
    reads.run(source={"query": "SELECT id, v FROM t FOR SYSTEM_TIME ALL"}, sink={"table": "history"})
    assert clickhouse.rows("SELECT * FROM history ORDER BY id, v") == [(1, 1), (1, 2), (2, 1)]


@pytest.mark.parametrize("declared", ["DATE", "DATETIME", "DATETIME(6)", "TIMESTAMP(3) NULL"])
def test_a_window_is_half_open(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse, declared: str) -> None:
    times = ["2026-09-09 23:59:59", "2026-09-10", "2026-09-11 23:59:59", "2026-09-12", None, "0000-00-00"]
    mariadb.execute(f"CREATE TABLE t (id INT, at {declared})")
    mariadb.insert("t", list(enumerate(times)))
    for table, source in {"t": {}, "q": {"query": "SELECT * FROM t"}}.items():
        reads.run(source=source, sink={"table": table, **window("at", "2026-09-10", "2026-09-12")})
        assert clickhouse.column(f"SELECT id FROM {table} ORDER BY id") == [1, 2]


def test_names_stay_text(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    name, columns = "a`b'?; -- é_%", ["select", "x`y", "?", "漢 字", "a\\'b"]
    definitions = ", ".join(f"{mariadb.quote(column)} INT" for column in columns)
    mariadb.execute(
        f"CREATE TABLE {mariadb.quote(name)} ({definitions})",
        f"CREATE TABLE {mariadb.quote(name.upper())} (other INT PRIMARY KEY)",
        f"CREATE TABLE {mariadb.quote(name.replace('_%', 'xy'))} (other INT PRIMARY KEY)",
        f"INSERT INTO {mariadb.quote(name)} VALUES (1, 2, 3, 4, 5)",
    )
    no_database = replace(reads, source_url=mariadb.address.with_database("").url)
    no_database.run(source={"table": {"schema": mariadb.database, "name": name}})
    assert columns_of(clickhouse) == columns
    assert clickhouse.rows("SELECT * FROM t") == [(1, 2, 3, 4, 5)]
    assert_says(no_database.plan(expect=2).output, "names no database")


def test_a_whole_database_means_its_tables(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute(
        *(
            f"CREATE TABLE {engine} ENGINE = {engine} SELECT 1 AS n"
            for engine in ("innodb", "myisam", "aria", "memory")
        ),
        "CREATE TABLE versioned (n INT) WITH SYSTEM VERSIONING",
        "CREATE TABLE merged (n INT NOT NULL) ENGINE = MERGE UNION (myisam)",
        "CREATE VIEW v AS SELECT 1 AS n",
        "CREATE SEQUENCE s",
    )
    reads.waybill.run("copy", mariadb.url, f"{mariadb.database}.*", clickhouse.url)
    counts = {table: clickhouse.scalar(f"SELECT count() FROM {table}") for table in clickhouse.tables()}
    assert counts == {"aria": 1, "innodb": 1, "memory": 1, "myisam": 1, "versioned": 0}
    assert_says(reads.plan(source={"table": "myisam"}).stdout, "MyISAM has no snapshots")


def test_column_grants_do_not_hide_columns(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute("CREATE TABLE t (id INT PRIMARY KEY, salary INT)", "INSERT INTO t VALUES (1, 2)")
    with mariadb.new_login() as login:
        limited = replace(reads, source_url=login.url)
        mariadb.execute(f"GRANT SELECT (id) ON t TO {login.user}")
        assert_says(
            limited.run(expect=2).stderr, "may not read all columns", "GRANT SELECT ON", "source.query"
        )
        limited.run(source={"query": "SELECT id FROM t"}, sink={"table": "ids"})
        mariadb.execute(f"GRANT SELECT ON t TO {login.user}")
        limited.run()
    assert clickhouse.rows("SELECT * FROM ids") == [(1,)]
    assert clickhouse.rows("SELECT * FROM t") == [(1, 2)]


def test_a_query_may_end_as_in_a_client(reads: Jobs, clickhouse: ClickHouse) -> None:
    query = (
        "-- first\nWITH c AS (SELECT ';#' AS s) SELECT s, 1--1 AS n FROM c ORDER BY s; # it's over\n/* ; */;"
    )
    reads.run(source={"query": query})
    assert clickhouse.rows("SELECT * FROM t") == [(";#", 2)]


def test_what_cannot_be_read_is_refused(reads: Jobs, mariadb: MariaDb) -> None:
    mariadb.execute(
        "CREATE TABLE t SELECT 1 AS n",
        "CREATE TABLE gone (n INT)",
        "CREATE VIEW broken AS SELECT n FROM gone",
        "DROP TABLE gone",
    )
    for source, phrase in [
        ({"table": "gone"}, "has no table or view"),
        ({"table": "broken"}, "invalid table"),
        ({"query": "DELETE FROM t"}, "syntax"),
        ({"query": "SELECT 1 AS n; DELETE FROM t"}, "syntax"),
        ({"query": "SELECT n, n FROM t"}, "Duplicate column"),
        ({"query": "SELECT n FROM t WHERE n = ?"}, "`?`"),
    ]:
        assert_says(reads.run(source=source, expect=2).stderr, phrase)
    assert mariadb.column("SELECT n FROM t") == [1]


def test_a_query_cannot_write(reads: Jobs, mariadb: MariaDb) -> None:
    mariadb.execute(
        "CREATE TABLE t SELECT 1 AS n",
        "CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END",
    )
    assert_says(reads.run(source={"query": "SELECT f() AS n"}, expect=1).stderr, "READ ONLY")
    assert mariadb.column("SELECT n FROM t") == [1]


@pytest.mark.parametrize(
    "query",
    [
        "WITH RECURSIVE c AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM c WHERE n < 5000) SELECT n FROM c",
        "SELECT REPEAT('x', 2000000000) AS n",
        "SELECT CONVERT('漢' USING latin1) AS n",
    ],
    ids=["recursion limit", "packet limit", "conversion"],
)
def test_a_result_that_the_server_cut_is_not_loaded(reads: Jobs, clickhouse: ClickHouse, query: str) -> None:
    assert_says(reads.run(source={"query": query}, expect=1).stderr, "the server warned")
    assert clickhouse.tables() == []
