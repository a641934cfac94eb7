"""What retrying, clearing and killing a task do to its load."""

import os
import signal
from datetime import datetime

import pytest

from tests.airflow.cluster import WAIT_SECONDS
from tests.airflow.dag_run import DagRun
from tests.e2e.recovery.targets import is_insert_from_stages
from tests.e2e.support.journal import Journal
from tests.e2e.support.proxy import Cut, is_bulk


@pytest.fixture
def route(airflow, clickhouse, clickhouse_proxy, mssql, mssql_proxy):
    clickhouse.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT toInt32(1) AS n")
    mssql.execute("CREATE TABLE t (n int NOT NULL)", "INSERT INTO t VALUES (0)")
    airflow.connect("shop", clickhouse_proxy.address)
    airflow.connect("warehouse", mssql_proxy.address)


def test_retries_publish_once_and_clearing_loads_again(
    airflow, route, clickhouse, clickhouse_proxy, mssql, mssql_proxy
):
    # The first try dies with complete stages, the second publishes them and then fails, the third succeeds.
    publication = mssql_proxy.pause_before(is_insert_from_stages)
    run = DagRun(airflow, "retried")
    publication.wait_until_reached(WAIT_SECONDS)
    clickhouse.execute("INSERT INTO t VALUES (2)")
    clickhouse_proxy.refusing = True
    (loader,) = airflow.loaders()
    os.kill(loader.pid, signal.SIGKILL)
    publication.release(Cut())
    assert run.finish() == "success"
    assert run.tasks("copy")[0]["try_number"] == 3
    assert mssql.column("SELECT n FROM t") == [1]
    ((run_id,),) = Journal(mssql).receipts("run_id")
    assert run.events() == {"retried": [{"run_id": run_id, "rows": 1, "targets": ["dbo.t"]}]}

    clickhouse_proxy.reset()
    run.clear("copy")
    assert run.finish() == "success"
    assert mssql.column("SELECT n FROM t ORDER BY n") == [1, 2]
    assert Journal(mssql).receipts() == [(1,), (2,)]
    assert [event["rows"] for event in run.events()["retried"]] == [1, 2]


def test_killing_cancels_and_a_cleared_or_remade_run_loads_afresh(
    airflow, route, clickhouse, mssql, mssql_proxy
):
    first = DagRun(airflow, "killed")
    assert first.finish() == "success"
    first.delete()

    # The same name, and the same try, as the run that has published.
    clickhouse.execute("INSERT INTO t VALUES (2)")
    staging = mssql_proxy.pause_after(is_bulk)
    run = DagRun(airflow, "killed")
    staging.wait_until_reached(WAIT_SECONDS)
    run.mark_failed("copy")
    airflow.wait_for("waybill to stop", lambda: not airflow.loaders())
    assert run.finish() == "failed"
    assert "interrupted\\nThe target is unchanged" in airflow.task_logs()
    assert Journal(mssql).runs("state, is_closed") == [("succeeded", True), ("failed", True)]
    assert (mssql.column("SELECT n FROM t"), mssql.leftovers()) == ([1], [])
    assert [event["rows"] for event in run.events()["killed"]] == [1]

    mssql_proxy.reset()
    run.clear("copy")
    assert run.finish() == "success"
    assert mssql.column("SELECT n FROM t ORDER BY n") == [1, 2]
    assert Journal(mssql).receipts() == [(1,), (2,)]


def test_a_timeout_cancels(airflow, route, mssql, mssql_proxy):
    mssql_proxy.pause_after(is_bulk)
    assert DagRun(airflow, "timeout").finish() == "failed"
    assert Journal(mssql).runs("state, is_closed") == [("failed", True)]
    assert (mssql.column("SELECT n FROM t"), mssql.leftovers()) == ([0], [])


def test_a_batch_is_mapped_and_one_window_is_cleared(airflow, route, clickhouse, mssql):
    clickhouse.execute(
        "CREATE TABLE events (n Int32, at DateTime('UTC')) ENGINE = MergeTree ORDER BY n",
        "INSERT INTO events VALUES (0, '2026-02-28 23:00:00'), (1, '2026-03-01 01:00:00'), "
        "(2, '2026-03-01 13:00:00')",
    )
    mssql.execute("CREATE TABLE events (n int NOT NULL, at datetime2(0) NOT NULL)")
    run = DagRun(airflow, "batch")
    assert run.finish() == "success"
    assert [task["rendered_map_index"] for task in run.tasks("batch.load")] == [
        "shop.stamp",
        "shop.events 2026-03-01T00:00:00+00:00",
        "shop.events 2026-03-01T12:00:00+00:00",
    ]
    assert mssql.column("SELECT run FROM stamp") == ["day 2026-03-01"]
    assert mssql.rows("SELECT * FROM events ORDER BY n") == [
        (1, datetime(2026, 3, 1, 1)),
        (2, datetime(2026, 3, 1, 13)),
    ]

    clickhouse.execute("INSERT INTO events VALUES (3, '2026-03-01 02:00:00'), (4, '2026-03-01 14:00:00')")
    run.clear(("batch.load", 2))
    assert run.finish() == "success"
    assert mssql.column("SELECT n FROM events ORDER BY n") == [1, 2, 4]
    assert len(Journal(mssql).receipts()) == 4


def test_a_stream_catches_up(airflow, mariadb, clickhouse):
    mariadb.execute("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    airflow.connect("shop", mariadb.address)
    airflow.connect("warehouse", clickhouse.address)
    run = DagRun(airflow, "stream")
    assert run.finish() == "success"
    assert clickhouse.column("SELECT n FROM t ORDER BY n") == [1, 2]
    assert [event["rows"] for event in run.events()["mirror"]] == [2]
