"""`waybill plan` and `waybill copy --plan`."""

import datetime
import re

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says, window
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import Flavour, SqlServer
from tests.e2e.support.waybill import Waybill


@pytest.fixture(autouse=True)
def source(clickhouse: ClickHouse) -> None:
    clickhouse.execute(
        "CREATE TABLE t (id UInt64, note Nullable(String), at DateTime64(3, 'UTC')) "
        "ENGINE = MergeTree ORDER BY id",
        "INSERT INTO t VALUES (1, NULL, '2026-01-01')",
    )


def test_it_prints_the_mapping_and_ddl_that_a_load_then_accepts(jobs: Jobs, mssql: SqlServer) -> None:
    columns = {"at": {"rename": "seen"}}
    plan = jobs.plan("--format", "json", columns=columns).json
    mapping = [
        ("id", "UInt64", "id", "decimal(20,0) NOT NULL"),
        ("note", "Nullable(String)", "note", "nvarchar(max) NULL"),
        ("at", "DateTime64(3, 'UTC')", "seen", "datetime2(3) NOT NULL"),
    ]
    assert [
        (c["source"], c["source_type"], c["target"], c["target_type"]) for c in plan["columns"]
    ] == mapping
    assert (plan["admitted"], plan["problems"], plan["target"]) == (True, [], "dbo.t")
    assert (plan["strategy"], plan["window"], plan["verify"]) == ("full_refresh", None, "content")

    text = " ".join(jobs.plan(columns=columns).stdout.split())
    assert_says(text, "job can run", " ".join(plan["ddl"].split()), *map(" ".join, mapping))

    mssql.execute(plan["ddl"])
    assert jobs.plan("--format", "json", columns=columns).json["ddl"] is None
    jobs.run(columns=columns)
    assert mssql.rows("SELECT * FROM t") == [(1, None, datetime.datetime(2026, 1, 1))]


def test_it_reads_no_data_and_writes_nothing(
    jobs: Jobs, clickhouse_proxy: FaultProxy, mssql: SqlServer, mssql_proxy: FaultProxy
) -> None:
    jobs.plan(source={"url": clickhouse_proxy.url}, sink={"url": mssql_proxy.url, "table": "fresh.t"})
    assert not [sql for sql in clickhouse_proxy.statements() if sql.startswith("SELECT") and "`t`" in sql]
    assert {sql.split()[0] for sql in mssql_proxy.statements()} <= {"SELECT", "SET"}
    assert mssql.rows("SELECT SCHEMA_ID('waybill'), SCHEMA_ID('fresh')") == [(None, None)]


def test_it_tells_how_readers_are_affected(jobs: Jobs, mssql: SqlServer, mssql_proxy: FaultProxy) -> None:
    mssql.execute("CREATE TABLE t (id bigint, note nvarchar(9), at datetime2(3))")
    whole = "DELETE" if mssql.flavour == Flavour.BABELFISH else "TRUNCATE"
    for sink, statement in (({}, whole), (window("at", "2026-01-01", "2026-01-02"), "DELETE")):
        assert re.search(f"Publication is {statement} .*readers", jobs.plan(sink=sink).stdout, re.IGNORECASE)
        jobs.run(sink={"url": mssql_proxy.url, **sink})
        removals = [
            sql.split()[0] for sql in mssql_proxy.statements() if re.match(r"(TRUNC|DEL).*\[t\]", sql)
        ]
        assert removals == [statement]
        mssql_proxy.reset()


def test_it_needs_no_interval(jobs: Jobs) -> None:
    sink = {"strategy": {"mode": "partition_replace", "window": {"column": "at", "lookback": "P7D"}}}
    unresolved = jobs.plan("--format", "json", sink=sink).json["window"]
    assert unresolved == {"column": "at", "start": None, "end": None, "timezone": "UTC"}
    resolved = jobs.plan("--interval-end", "2026-01-08", sink=sink).stdout
    assert_says(resolved, "at in [2026-01-01T00:00:00Z, 2026-01-08T00:00:00Z)")


def test_it_shows_the_workers_that_the_memory_allows(jobs: Jobs) -> None:
    plan = jobs.plan("--format", "json", memory_limit="64MiB").json
    assert plan["workers"] == 1
    assert 3 * plan["chunk_bytes"] < 64 * 2**20


def test_a_copy_is_planned_with_its_flags(waybill: Waybill, clickhouse: ClickHouse, mssql: SqlServer) -> None:
    copy = ["copy", clickhouse.url, "t", mssql.url, "--exclude", "note"]
    plan = waybill.json(*copy, "--plan")
    assert [column["target"] for column in plan["columns"]] == ["id", "at"]
    assert (mssql.tables(), mssql.rows("SELECT SCHEMA_ID('waybill')")) == ([], [(None,)])

    mssql.execute(plan["ddl"], "INSERT INTO t VALUES (9, '2025-01-01')")
    assert_says(waybill.run(*copy, "--plan", expect=2).stdout, "copy cannot run", "pass --replace")
    days = ["--window-column=at", "--interval-start=2025-01-01", "--interval-end=2025-01-04", "--step=P1D"]
    assert_says(waybill.run(*copy, *days, "--plan").stdout, "copy can run", "window 1 of 3")
    assert mssql.column("SELECT id FROM t") == [9]
