"""Only what was committed arrives, whatever else the log holds."""

import re
from collections.abc import Iterator

import pytest

from tests.e2e.binlog.streams import Streams, purge, rotate
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import waybill_binary
from tests.e2e.test_memory import MIB, peak_resident_bytes

# A transaction that has written to such a table stays in the log when it is rolled back.
UNDOABLE = "INSERT INTO plain VALUES (1)"
LIMIT_MIB = 160
LIMIT = ("--memory-limit", f"{LIMIT_MIB}MiB")


def insert(first: int, count: int = 1, size: int = 1) -> str:
    return f"INSERT INTO t SELECT seq, REPEAT('x', {size}) FROM seq_{first}_to_{first + count - 1}"


def events(source: MariaDb, file: str) -> list[str]:
    return [row[5] for row in source.rows(f"SHOW BINLOG EVENTS IN '{file}'")]


def prepare(source: MariaDb, xid: str, *statements: str) -> MariaDb:
    session = source.connect()
    session.execute(f"XA START {xid}", *statements, f"XA END {xid}", f"XA PREPARE {xid}")
    return session


@pytest.fixture(autouse=True)
def _no_prepared_transactions_stay(logged: MariaDb) -> Iterator[None]:
    yield
    assert logged.rows("XA RECOVER") == []


def test_rolled_back_rows_that_stay_in_the_log(started: Streams, logged: MariaDb) -> None:
    logged.execute("CREATE TABLE plain (n INT) ENGINE = MyISAM")
    file = rotate(logged)
    logged.execute(
        *("BEGIN", insert(10), "SAVEPOINT a", insert(11), "SAVEPOINT `b``c`", UNDOABLE, "DELETE FROM t"),
        *("SET sql_mode = ANSI_QUOTES", 'ROLLBACK TO "B`C"', insert(12), "ROLLBACK TO A", insert(13)),
        *("SAVEPOINT a", "UPDATE t SET v = 'undone'", "ROLLBACK TO a", insert(14), "COMMIT"),
        *("BEGIN", "SAVEPOINT first", insert(20), UNDOABLE, "ROLLBACK TO first", insert(21), "COMMIT"),
        *("BEGIN", insert(30), UNDOABLE, "ROLLBACK"),
    )
    assert 'ROLLBACK TO "A"' in events(logged, file)
    started.assert_catches_up()
    assert sorted(started.mirrored(columns="id")) == [(1,), (2,), (3,), (10,), (13,), (14,), (21,)]


def test_xa_counts_once_it_commits(started: Streams, logged: MariaDb) -> None:
    kept = prepare(logged, "'x', 'a'", insert(10), "UPDATE t SET v = 'xa' WHERE id = 1")
    undone = prepare(logged, "'x', 'b'", insert(11))
    prepare(logged, "'quick'", insert(12)).execute("XA COMMIT 'quick'")
    prepare(logged, "'quick'", insert(13)).execute("XA ROLLBACK 'quick'")
    prepare(logged, "'reads'", "SELECT * FROM t").execute("XA COMMIT 'reads'")
    logged.execute("XA START 'one'", insert(14), "XA END 'one'", "XA COMMIT 'one' ONE PHASE")
    started.assert_catches_up()

    rotate(logged)
    late = prepare(logged, "'quick'", insert(15))
    started.assert_catches_up()
    for session, outcome in [
        (kept, "COMMIT 'x', 'a'"),
        (undone, "ROLLBACK 'x', 'b'"),
        (late, "COMMIT 'quick'"),
    ]:
        session.execute(f"XA {outcome}")
    started.assert_catches_up()
    assert sorted(started.mirrored(columns="id")) == [(1,), (2,), (3,), (10,), (12,), (14,), (15,)]


@pytest.mark.parametrize("purged", [False, True])
def test_xa_that_was_prepared_before_the_snapshot(streams: Streams, logged: MariaDb, purged: bool) -> None:
    logged.execute("CREATE TABLE t (id INT, v TEXT)")
    session = prepare(logged, "'x'", insert(1))
    (purge if purged else rotate)(logged)
    assert streams.run()["t"]["snapshot_rows"] == 0
    session.execute("XA COMMIT 'x'")
    if purged:
        streams.assert_stops("XA", "purged", "--resnapshot")
        streams.run("--resnapshot")
    streams.assert_catches_up()


def test_a_batch_ends_only_between_transactions(started: Streams, logged: MariaDb) -> None:
    for first in (10, 20, 30):
        logged.execute("BEGIN", insert(first, 4), insert(first + 4, 4), "COMMIT")
    assert started.run("--batch-rows", "2")["t"]["batches"] == 3
    started.assert_equal()


def test_a_transaction_that_is_larger_than_memory(started: Streams, logged: MariaDb) -> None:
    rows = 50_000
    logged.execute("CREATE TABLE plain (n INT) ENGINE = MyISAM")
    undone = ["SAVEPOINT a", UNDOABLE, "UPDATE t SET v = CONCAT(v, 'y')", "ROLLBACK TO a"]
    session = prepare(logged, "'x'", insert(10, rows, 1500), *undone, "DELETE FROM t WHERE id = 10")
    session.execute("XA COMMIT 'x'")
    running = started.waybill.start("replicate", *started.arguments("t"), *LIMIT)
    peak = peak_resident_bytes(running)
    running.wait()
    assert started.target.rows("SELECT count(), sum(length(v)) FROM t") == [(rows + 2, (rows - 1) * 1500 + 3)]
    assert peak < LIMIT_MIB * MIB or re.search(rb"__[at]san_init", waybill_binary().read_bytes())


def test_an_event_that_is_larger_than_a_packet(streams: Streams, logged: MariaDb) -> None:
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)", insert(1, size=9 * MIB))
    logged.execute("UPDATE t SET id = 2")
    streams.run()
    logged.execute("UPDATE t SET id = 3")
    assert streams.run()["t"]["updates"] == 1
    assert streams.target.rows("SELECT id, length(v) FROM t") == [(3, 9 * MIB)]
