"""Views, queries, windows and odd names in a source."""

from typing import Any

import pytest

from tests.e2e.support.jobs import Jobs, assert_says, window
from tests.e2e.support.sql_server import SqlServer

DAY = window("seen", "2026-09-10T00:00:00Z", "2026-09-11T00:00:00Z")


@pytest.fixture
def events(mssql_source: SqlServer) -> None:
    mssql_source.execute(
        "CREATE TABLE t (id int NOT NULL, seen datetime2(3))",
        "INSERT INTO t VALUES (1, '2026-09-09 23:59:59.999'), (2, '2026-09-10'), "
        "(3, '2026-09-11'), (4, NULL)",
        "CREATE VIEW v AS SELECT id, seen FROM t",
    )


@pytest.mark.usefixtures("events")
@pytest.mark.parametrize(
    "source",
    [
        {"table": "v"},
        {"query": "SELECT id, seen FROM t ORDER BY id; -- all of it"},
        {"query": "/* a ) */ WITH a AS (SELECT * FROM t) SELECT id, seen FROM a -- (;"},
        {"query": "SELECT TOP 3 id, seen FROM t ORDER BY id"},
    ],
    ids=["view", "ordered", "with", "top"],
)
def test_a_window_filters_a_view_or_query(jobs: Jobs, mssql: SqlServer, source: Any) -> None:
    jobs.run(source=source, sink=DAY)
    assert mssql.column("SELECT id FROM t") == [2]


@pytest.mark.usefixtures("events")
def test_an_outer_join_makes_columns_nullable(jobs: Jobs, mssql: SqlServer) -> None:
    jobs.run(source={"query": "SELECT a.id, b.id AS next FROM t a LEFT JOIN t b ON b.id = a.id + 3"})
    assert mssql.rows("SELECT * FROM t ORDER BY id") == [(1, 4), (2, None), (3, None), (4, None)]


@pytest.mark.usefixtures("events")
def test_what_cannot_be_read_is_refused_and_changes_nothing(jobs: Jobs, mssql_source: SqlServer) -> None:
    cases: list[tuple[dict[str, Any], str]] = [
        ({"table": "missing"}, "has no table or view dbo.missing"),
        ({"query": "SELECT nothing FROM t"}, "the source cannot be read"),
        ({"query": "DELETE FROM t"}, "must be one SELECT"),
        ({"query": "SELECT id FROM t; DELETE FROM t"}, "must be one SELECT"),
        ({"query": "SELECT id FROM t) q DELETE FROM t SELECT * FROM (SELECT 1 AS id"}, "must be one SELECT"),
    ]
    for source, reason in cases:
        assert_says(*jobs.problems(source=source), reason)
    assert mssql_source.scalar("SELECT COUNT(*) FROM t") == 4


@pytest.mark.parametrize(
    ("type", "before", "first", "last", "after"),
    [
        ("date", "2026-09-09", "2026-09-10", "2026-09-10", "2026-09-11"),
        ("smalldatetime", "2026-09-09 23:59", "2026-09-10", "2026-09-10 23:59", "2026-09-11"),
        ("datetime", "2026-09-09T23:59:59.997", "2026-09-10", "2026-09-10T23:59:59.997", "2026-09-11"),
        (
            "datetimeoffset",
            "2026-09-10 01:59:59 +02:00",
            "2026-09-09 20:00:00 -04:00",
            "2026-09-11 13:59:59 +14:00",
            "2026-09-10 23:00:00 -01:00",
        ),
    ],
)
def test_a_window_is_half_open_for_every_type(
    jobs: Jobs,
    mssql_source: SqlServer,
    mssql: SqlServer,
    type: str,
    before: str,
    first: str,
    last: str,
    after: str,
) -> None:
    rows = ", ".join(f"({id}, '{at}')" for id, at in enumerate((before, first, last, after)))
    mssql_source.execute(f"CREATE TABLE t (id int, seen {type})", f"INSERT INTO t VALUES {rows}")
    jobs.run(sink=DAY)
    assert mssql.column("SELECT id FROM t ORDER BY id") == [1, 2]


def test_names_stay_names(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer) -> None:
    mssql_source.execute(
        "CREATE SCHEMA [Odd One]",
        'CREATE TABLE [Odd One].[it\'s; --] ([Order Id] int PRIMARY KEY, "a]b" int, [Größe] int)',
        "INSERT INTO [Odd One].[it's; --] VALUES (1, 2, 3)",
    )
    jobs.run(source={"table": {"schema": "Odd One", "name": "it's; --"}})
    assert mssql.rows('SELECT [Order Id], "a]b", [Größe] FROM t') == [(1, 2, 3)]
