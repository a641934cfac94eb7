"""The locks that a publication takes and waits for, and the second look at the target under them."""

import re

import pytds
import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.proxy import FaultProxy, is_bulk
from tests.e2e.support.sql_server import LOCK_TIMEOUT_ERROR, Flavour, SqlServer
from tests.e2e.support.table_pair import (
    OLD_ROWS,
    TablePair,
    is_publication_insert,
    is_publication_start,
    new_rows,
)
from tests.e2e.support.waybill import Waybill


def test_a_lock_wait_times_out_and_the_rerun_publishes_the_kept_stages(
    waybill: Waybill, clickhouse: ClickHouse, mssql: SqlServer, pair: TablePair
) -> None:
    pair.create(5)
    writer = mssql.connect()
    writer.execute("BEGIN TRANSACTION", "UPDATE t SET s = 'busy' WHERE n = -1")
    job = pair.job(lock_timeout="300ms")
    message = waybill.run("run", job, expect=1).stderr
    assert all(part in message for part in ("lock_timeout", "unchanged", "run the same command")), message
    writer.execute("ROLLBACK TRANSACTION")
    assert (pair.target_rows(), pair.receipt_count(), len(pair.stages())) == (OLD_ROWS, 0, 1)

    clickhouse.execute("TRUNCATE TABLE t")
    assert waybill.json("run", job)["waybill"]["recovery"] == "resumed"
    assert (pair.target_rows(), pair.receipt_count(), pair.stages()) == (new_rows(5), 1, [])


def test_a_publication_goes_on_once_the_lock_is_free(
    waybill: Waybill, mssql: SqlServer, pair: TablePair
) -> None:
    pair.create(5)
    writer = mssql.connect()
    writer.execute("BEGIN TRANSACTION", "UPDATE t SET s = 'busy' WHERE n = -1")
    running = waybill.start("run", pair.job())
    running.wait_for_stderr("waiting for a lock")
    writer.execute("COMMIT TRANSACTION")
    running.wait()
    assert pair.target_rows() == new_rows(5)


def test_the_application_lock_and_the_table_lock_are_held_to_the_commit(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(5)
    recorded = mssql_proxy.pause_after(lambda request: request.sql.startswith("INSERT INTO waybill.receipts"))
    running = waybill.start("run", pair.job(mssql_proxy.url))
    recorded.wait_until_reached()
    (request,) = filter(is_publication_start, mssql_proxy.requests)
    (name,) = re.findall(rb"waybill:publish:[0-9a-f]+", request.message.payload.replace(b"\0", b""))

    def try_application_lock() -> object:
        return mssql.scalar(
            f"DECLARE @result int; EXEC @result = sp_getapplock @Resource = '{name.decode()}', "
            "@LockMode = 'Exclusive', @LockOwner = 'Session', @LockTimeout = 20; SELECT @result"
        )

    assert try_application_lock() == -1
    if mssql.flavour is not Flavour.BABELFISH:  # Its table hints lock nothing.
        with pytest.raises(pytds.Error) as refusal:
            mssql.connect().execute("SET LOCK_TIMEOUT 20", "INSERT INTO t VALUES (-3, 'between')")
        assert refusal.value.number == LOCK_TIMEOUT_ERROR
    recorded.release()
    running.wait()
    assert (try_application_lock(), pair.target_rows()) == (0, new_rows(5))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["ALTER TABLE t ADD extra int NULL"], "changed its columns"),
        (["ALTER TABLE t ALTER COLUMN s nvarchar(4)"], "changed its columns"),
        (["CREATE TRIGGER audit ON t AFTER INSERT AS DELETE FROM child"], "trigger audit"),
        (
            ["ALTER TABLE child ADD CONSTRAINT follows FOREIGN KEY (n) REFERENCES t (n) ON DELETE CASCADE"],
            "foreign key follows",
        ),
    ],
    ids=["new column", "narrower column", "trigger", "cascading key"],
)
def test_a_target_changed_mid_run_is_left_alone(
    waybill: Waybill,
    mssql: SqlServer,
    mssql_proxy: FaultProxy,
    pair: TablePair,
    change: list[str],
    named: str,
) -> None:
    pair.create(5, "n int NOT NULL PRIMARY KEY, s nvarchar(20) NOT NULL")
    mssql.execute("CREATE TABLE child (n int NULL)", "INSERT INTO child VALUES (-1)")
    mssql_proxy.before = lambda request: mssql.execute(*change) if is_publication_start(request) else None
    assert named in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    pair.assert_nothing_published()
    assert mssql.column("SELECT n FROM child") == [-1]


def test_a_target_dropped_mid_run_is_not_created_again(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(5)
    mssql_proxy.before = lambda request: mssql.execute("DROP TABLE t") if is_bulk(request) else None
    assert "was dropped" in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    assert (mssql.tables(), pair.stages(), pair.receipt_count()) == ([], [], 0)


@pytest.mark.parametrize("existed", [True, False], ids=["was empty", "was missing"])
def test_copy_keeps_rows_that_arrive_mid_run(
    waybill: Waybill,
    clickhouse: ClickHouse,
    mssql: SqlServer,
    mssql_proxy: FaultProxy,
    pair: TablePair,
    existed: bool,
) -> None:
    pair.create_source("SELECT toInt32(1) AS n, 'new' AS s")
    steps = [
        "CREATE TABLE t (n int NOT NULL, s nvarchar(max) NOT NULL)",
        "INSERT INTO t VALUES (-2, 'old'), (-1, 'old')",
    ]
    if existed:
        mssql.execute(steps.pop(0))
    mssql_proxy.before = lambda request: mssql.execute(*steps) if is_bulk(request) else None
    assert "received rows" in waybill.run("copy", clickhouse.url, "t", mssql_proxy.url, expect=1).stderr
    pair.assert_nothing_published()


def test_once_it_has_the_table_a_publication_waits_in_full_rather_than_start_again(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(5)
    waybill.run("run", pair.job(mssql_proxy.url, lock_timeout="7s"))
    statements = [request.sql for request in mssql_proxy.requests]
    (insert,) = (i for i, request in enumerate(mssql_proxy.requests) if is_publication_insert(request))
    waits = [sql for sql in statements[:insert] if sql.startswith("SET LOCK_TIMEOUT")]
    assert waits[-1] == "SET LOCK_TIMEOUT 7000"
