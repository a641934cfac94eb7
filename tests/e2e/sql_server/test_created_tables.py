"""The keys and columns of a table that waybill creates, and computed columns of one that it finds."""

from collections import defaultdict
from datetime import time
from typing import Any

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says, window
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.sql_server import Flavour, SqlServer


def indexes(mssql: SqlServer) -> dict[str, str]:
    """The columns of the `key` and of the `clustered` index. Babelfish has no clustered ones."""
    found: dict[str, list[str]] = defaultdict(list)
    for primary, type, name in mssql.rows(
        "SELECT i.is_primary_key, i.type, c.name FROM sys.indexes i "
        "JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id "
        "JOIN sys.columns c ON c.object_id = i.object_id AND c.column_id = k.column_id "
        "WHERE i.object_id = OBJECT_ID('t') AND k.key_ordinal > 0 ORDER BY k.key_ordinal"
    ):
        for role, applies in (("key", primary), ("clustered", type == 1)):
            if applies:
                found[role].append(name)
    return {role: " ".join(names) for role, names in found.items()}


@pytest.mark.parametrize(
    ("definitions", "sink", "key", "clustered"),
    [
        ([], {}, None, None),
        (["ALTER TABLE t ADD PRIMARY KEY (b, a)"], {}, "b a", "b a"),
        (["CREATE UNIQUE INDEX i ON t (a)", "ALTER TABLE t ADD PRIMARY KEY NONCLUSTERED (b)"], {}, "b", "b"),
        (["CREATE UNIQUE INDEX i ON t (n)", "ALTER TABLE t ADD UNIQUE (b)"], {}, "b", "b"),
        (["CREATE UNIQUE INDEX i ON t (a) WHERE a > 0", "CREATE INDEX j ON t (b)"], {}, None, None),
        (["CREATE CLUSTERED INDEX i ON t (n, a)"], {}, None, "n a"),
        (["CREATE CLUSTERED INDEX i ON t (n)", "ALTER TABLE t ADD PRIMARY KEY (a)"], {}, "a", "n"),
        (["ALTER TABLE t ADD PRIMARY KEY (a)"], {"order_by": ["n", "b"]}, "a", "n b"),
    ],
    ids=["heap", "key", "key first", "unique", "no key", "clustered", "both", "order_by"],
)
def test_keys_carry_over(
    jobs: Jobs,
    mssql_source: SqlServer,
    mssql: SqlServer,
    definitions: list[str],
    sink: Any,
    key: str,
    clustered: str,
) -> None:
    mssql_source.execute(
        "CREATE TABLE t (a int NOT NULL, b varchar(9) NOT NULL, n int NULL)",
        *definitions,
        "INSERT INTO t VALUES (1, 'x', NULL)",
    )
    jobs.run(sink=sink)
    found = indexes(mssql)
    assert found.get("key") == key
    assert mssql.flavour is Flavour.BABELFISH or found.get("clustered") == clustered
    assert mssql.rows("SELECT * FROM t") == [(1, "x", None)]


def test_text_keys_of_another_database_stay_distinct(jobs: Jobs, mariadb: MariaDb, mssql: SqlServer) -> None:
    keys = ["A", "a", "á", "😀" * 255, "😁"]
    mariadb.execute("CREATE TABLE t (k varchar(255) COLLATE utf8mb4_bin PRIMARY KEY, at time(2), e char(0))")
    mariadb.insert("t", [(key, "01:02:03.45", "") for key in keys])
    jobs.run(source={"url": mariadb.url})
    assert sorted(mssql.rows("SELECT * FROM t")) == [(key, time(1, 2, 3, 450000), "") for key in keys]
    assert indexes(mssql) == {"key": "k"}


def test_a_key_too_wide_for_an_index_is_left_out(jobs: Jobs, mariadb: MariaDb, mssql: SqlServer) -> None:
    mariadb.execute("CREATE TABLE t (k varchar(700) PRIMARY KEY)", "INSERT INTO t VALUES (REPEAT('😀', 700))")
    assert_says(jobs.plan(source={"url": mariadb.url}).stdout, "key ([k]) is left out")
    jobs.run(source={"url": mariadb.url})
    assert (indexes(mssql), mssql.column("SELECT k FROM t")) == ({}, ["😀" * 700])


def test_a_sorting_key_is_no_primary_key(jobs: Jobs, clickhouse: ClickHouse, mssql: SqlServer) -> None:
    clickhouse.execute(
        "CREATE TABLE t (k Int32, s String) ENGINE = MergeTree ORDER BY k",
        "INSERT INTO t VALUES (1, ''), (1, '')",
    )
    source = {"url": clickhouse.url}
    for sink, reason in (
        ({"order_by": ["k + 1"]}, "can only name columns"),
        ({"order_by": ["s"]}, "set `length`"),
        ({"partition_by": "k"}, "partition_by"),
        ({"engine": "InnoDB"}, "engine"),
    ):
        assert_says(jobs.plan(source=source, sink=sink, expect=2).output, reason)
    jobs.run(source=source)
    assert (indexes(mssql), mssql.column("SELECT k FROM t")) == ({}, [1, 1])


def test_a_computed_column_is_read_as_values_and_checked_as_a_target(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    table = "CREATE TABLE t (seen date, n int, twice AS n * 2)"
    mssql_source.execute(table, "INSERT INTO t (seen, n) VALUES ('2026-09-10', 1), ('2026-09-10', 2)")
    jobs.run()
    mssql.execute("UPDATE t SET n = 0")
    assert mssql.column("SELECT twice FROM t ORDER BY twice") == [2, 4]

    day = window("seen", "2026-09-10", "2026-09-11")
    mssql.execute("DROP TABLE t", table, "INSERT INTO t (seen, n) VALUES ('2026-09-09', 3)")
    jobs.run(sink=day)
    assert mssql.rows("SELECT n, twice FROM t ORDER BY n") == [(1, 2), (2, 4), (3, 6)]

    # The same values, but in other rows.
    mssql.execute("DROP TABLE t", "CREATE TABLE t (seen date, n int, twice AS 6 - n * 2)")
    assert_says(jobs.run(sink=day, expect=1).stderr, "computes other values for twice")
    assert mssql.rows("SELECT n FROM t") == []
