"""The example DAG loses a worker in the middle of a load."""

import shutil

from tests.airflow.cluster import WAIT_SECONDS
from tests.airflow.dag_run import DagRun
from tests.e2e.support.journal import Journal
from tests.e2e.support.proxy import is_bulk

# One row for each minute from 28 February to 2 March, so 720 for each half of 1 March.
MINUTES = (
    "SELECT toInt32(number) AS n, toDateTime('2026-02-28', 'UTC') + 60 * number AS ordered_at "
    "FROM numbers(4320)"
)
MIDNIGHT, NOON = "2026-03-01T00:00:00Z", "2026-03-01T12:00:00Z"


def test_the_other_worker_finishes_with_one_receipt_per_window(airflow, clickhouse, mssql, mssql_proxy):
    clickhouse.execute("CREATE TABLE customers ENGINE = MergeTree ORDER BY n AS SELECT toInt32(7) AS n")
    for table in ("orders", "order_lines"):
        clickhouse.execute(f"CREATE TABLE {table} ENGINE = MergeTree ORDER BY n AS {MINUTES}")
    airflow.connect("shop", clickhouse.address)
    airflow.connect("warehouse", mssql_proxy.address)
    journal = Journal(mssql)

    # The server has the rows of a window, and the worker waits for its reply.
    staging = mssql_proxy.pause_after(lambda request: is_bulk(request) and len(request.message.raw) > 2000)
    run = DagRun(airflow, "shop_to_warehouse")
    staging.wait_until_reached(WAIT_SECONDS)
    airflow.wait_for(
        "the other windows", lambda: [t["state"] for t in run.tasks("orders.load")].count("success") == 3
    )
    (held,) = (task for task in run.tasks("orders.load") if task["state"] == "running")
    assert list(run.events()) == ["customers"]

    ((loader, worker),) = airflow.loaders().items()
    airflow.kill(worker)
    airflow.wait_for("the orphan to stop", lambda: not loader.is_alive())
    shutil.rmtree(airflow.folder / worker)
    # It was not killed, but ended its run. On a slow server it leaves its stage for the retry to drop.
    assert journal.runs("state").count(("failed",)) == 1

    assert run.finish() == "success"
    assert run.tasks("orders.load")[held["map_index"]]["try_number"] == held["try_number"] + 1
    receipts = journal.receipts("target_table, window_start, row_count")
    assert len(receipts) == 5
    assert set(receipts) == {("customers", None, 1)} | {
        (table, start, 720) for table in ("orders", "order_lines") for start in (MIDNIGHT, NOON)
    }
    for table in ("orders", "order_lines"):
        assert mssql.column(f"SELECT n FROM {table} ORDER BY n") == list(range(1440, 2880))
    assert (mssql.leftovers(), set(journal.runs("is_closed"))) == ([], {(True,)})
    assert run.events()["orders"] == [{"rows": 2880, "targets": ["dbo.order_lines", "dbo.orders"]}]
