"""Each function of the Python package gives its command's result."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import waybill
from tests.e2e.support.journal import Journal

MARCH = [datetime(2026, 3, day, tzinfo=UTC) for day in (1, 2, 3)]


@pytest.fixture
def days(clickhouse):
    clickhouse.execute(
        "CREATE TABLE t (n Int32, day Date) ENGINE = MergeTree ORDER BY n",
        "INSERT INTO t VALUES (1, '2026-03-01'), (2, '2026-03-02'), (3, '2026-03-02'), (4, '2026-03-03')",
    )
    return clickhouse


def test_copy_gives_the_receipt_and_a_run_id_publishes_once(days, mariadb_target, tmp_path):
    call = {
        "window_column": "day",
        "interval_start": date(2026, 3, 2),
        "interval_end": datetime(2026, 3, 3, 2, tzinfo=timezone(timedelta(hours=2))),
        "run_id": "monday",
        "lock_timeout": timedelta(seconds=90.5),
        "memory_limit": 256 << 20,
        "output_dir": tmp_path,
        "replace": False,
        "engine": None,
    }
    first = waybill.copy(days.url, "t", mariadb_target.url, "u", **call)
    assert mariadb_target.column("SELECT n FROM u ORDER BY n") == [2, 3]
    (receipt,) = first.receipts
    assert receipt.window == waybill.Window("day", MARCH[1], MARCH[2], "UTC")
    assert Journal(mariadb_target).receipts("run_id, run_key, row_count, digest") == [
        ("monday", receipt.run_key, receipt.rows, receipt.digest)
    ]
    assert (first.run_id, first.rows, first.inserted_rows) == ("monday", 2, 2)
    assert [(t.target, t.status) for t in first.tables] == [(f"{mariadb_target.schema}.u", "published")]
    assert (tmp_path / "run.json").exists()

    again = waybill.copy(days.url, "t", mariadb_target.url, "u", **call)
    assert (again.tables[0].status, again.rows, again.inserted_rows) == ("skipped", 2, 0)
    assert again.receipts == first.receipts


def test_plan_run_and_compare_take_a_manifest(days, mariadb_target, manifest):
    job = manifest(
        {
            "name": "days",
            "source": {"type": "clickhouse", "url": "${FROM}", "table": {"name": "t"}},
            "sink": {
                "type": "mariadb",
                "url": "${INTO}",
                "table": {"name": "t"},
                "strategy": {"mode": "partition_replace", "window": {"column": "day"}},
            },
        }
    )
    call = {"env": {"FROM": days.url, "INTO": mariadb_target.url}}
    call |= {"interval_start": MARCH[0], "interval_end": MARCH[2]}
    plan = waybill.plan(job, **call)
    assert plan.admitted and "CREATE TABLE" in plan.tables[0].ddl
    assert [column["target"] for column in plan.tables[0].columns] == ["n", "day"]
    assert mariadb_target.tables() == []

    result = waybill.run(job, step="P1D", **call)
    assert [(r.window.start, r.rows) for r in result.receipts] == [(MARCH[0], 1), (MARCH[1], 2)]
    assert waybill.compare(job, **call).equal

    mariadb_target.execute("UPDATE t SET day = '2026-03-01' WHERE n = 3")
    different = waybill.compare(job, **call)
    assert not different and not different.equal
    assert (different.tables[0].source_rows, different.tables[0].differing_columns) == (3, ("day",))

    days.execute("DROP TABLE t")
    refused = waybill.plan(job, **call)
    assert not refused.admitted and refused.problems


def test_replicate_catches_up_by_route_or_by_manifest(mariadb, clickhouse, manifest):
    mariadb.execute("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    assert "CREATE" in waybill.plan(mariadb.url, "t", clickhouse.url).tables[0].ddl
    (stream,) = waybill.replicate(mariadb.url, "t", clickhouse.url).tables
    assert (stream.state, stream.snapshot_rows, stream.failure) == ("caught_up", 2, None)

    mariadb.execute("DELETE FROM t WHERE n = 1")
    job = {
        "name": "t",
        "source": {"type": "mariadb", "url": "${FROM}", "table": {"name": "t"}},
        "sink": {
            "type": "clickhouse",
            "url": "${INTO}",
            "table": {"name": "t"},
            "strategy": {"mode": "cdc_apply"},
        },
    }
    (stream,) = waybill.run(manifest(job), env={"FROM": mariadb.url, "INTO": clickhouse.url}).streams
    assert (stream.snapshot_rows, stream.deletes) == (0, 1)
    assert clickhouse.column("SELECT n FROM t") == [2]


def test_names_stay_names(clickhouse, mariadb_target, manifest, monkeypatch, tmp_path):
    clickhouse.execute(
        "CREATE TABLE `--replace` ENGINE = MergeTree ORDER BY n "
        "AS SELECT 1 AS n, 2 AS `--final`, 3 AS `[a,b]`"
    )
    result = waybill.copy(
        clickhouse.url, "--replace", mariadb_target.url, "-h", exclude=["--final", "[a,b]"], run_id="--help"
    )
    assert (mariadb_target.rows("SELECT * FROM `-h`"), result.run_id) == ([(1,)], "--help")

    odd = 'a*,"b].c'
    waybill.copy(clickhouse.url, "--replace", mariadb_target.url, waybill.quote(mariadb_target.schema, odd))
    assert set(mariadb_target.tables()) == {"-h", odd}

    monkeypatch.chdir(tmp_path)
    manifest("name: only", "--help")
    with pytest.raises(waybill.UsageError, match="source"):
        waybill.run("--help")
