"""What readers and other writers meet while a table is replaced or created."""

from datetime import date

import pymysql
import pytest

from tests.e2e.mariadb.target.tables import (
    COLUMNS,
    NEW,
    OLD,
    confirms_receipt,
    copies_stage,
    create,
    outcome,
    rows_of,
    starts_publication,
)
from tests.e2e.support.jobs import assert_says, chunking, window
from tests.e2e.support.journal import Journal
from tests.e2e.support.proxy import Cut, is_bulk

LOCK_WAIT_TIMEOUT = 1205
DAYS = "day date, n int, KEY (day)"


@pytest.fixture
def proxy(mariadb_target_proxy):
    return mariadb_target_proxy


@pytest.fixture
def job(loads, mariadb, proxy):
    create(mariadb, NEW)
    return loads.write(sink={"url": proxy.url})


def test_readers_see_old_or_new_and_writers_wait(waybill, job, proxy, mariadb_target):
    create(mariadb_target, OLD)
    early = mariadb_target.connect()
    early.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
    pause = proxy.pause_after(copies_stage)
    running = waybill.start("run", job)
    pause.wait_until_reached()
    assert outcome(mariadb_target) == (OLD, 0)
    with pytest.raises(pymysql.Error, match=str(LOCK_WAIT_TIMEOUT)):
        mariadb_target.execute("SET STATEMENT innodb_lock_wait_timeout = 0 FOR INSERT INTO t VALUES (9, 'x')")
    pause.release()
    running.wait()
    assert (outcome(mariadb_target), rows_of(early)) == ((NEW, 1), OLD)
    early.close()


def test_a_window_replaces_only_its_rows(loads, mariadb, mariadb_target):
    days = [date(2026, 9, day) for day in (1, 2, 3)]
    create(mariadb, [(day, 1) for day in days], DAYS)
    create(mariadb_target, [(day, 0) for day in [*days, None, "0000-00-00"]], DAYS)
    loads.run(sink=window("day", "2026-09-02T00:00:00Z", "2026-09-03T00:00:00Z"))
    assert mariadb_target.column("SELECT n FROM t ORDER BY day") == [0, 0, 0, 1, 0]
    assert Journal(mariadb_target).receipts("row_count, removed_rows") == [(1, 1)]


def test_two_windows_may_both_set_out_to_create_the_table(waybill, loads, mariadb, mariadb_target, proxy):
    rows = [(date(2026, 9, 1), 1), (date(2026, 9, 2), 2)]
    create(mariadb, rows, DAYS)
    pause = proxy.pause_before(starts_publication)
    first = window("day", "2026-09-01T00:00:00Z", "2026-09-02T00:00:00Z")
    running = waybill.start("run", loads.write(sink={"url": proxy.url, **first}))
    pause.wait_until_reached()
    loads.run(sink=window("day", "2026-09-02T00:00:00Z", "2026-09-03T00:00:00Z"))
    pause.release()
    running.wait()
    assert (outcome(mariadb_target), mariadb_target.leftovers()) == ((rows, 2), [])


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ("ALTER TABLE t MODIFY s varchar(2)", "changed its columns"),
        ("ALTER TABLE t ENGINE = MyISAM", "engine MyISAM"),
        ("CREATE TRIGGER late BEFORE INSERT ON t FOR EACH ROW SET NEW.s = ''", "trigger late"),
        ("DROP TABLE t", "was dropped"),
        ("INSERT INTO t VALUES (9, 'x')", "received rows"),
    ],
)
def test_a_target_that_changes_meanwhile_is_left_alone(
    waybill, mariadb, mariadb_target, proxy, change, phrase
):
    create(mariadb, NEW)
    create(mariadb_target, [])
    pause = proxy.pause_before(starts_publication)
    running = waybill.start("copy", mariadb.url, "t", proxy.url)
    pause.wait_until_reached()
    mariadb_target.execute(change)
    before = outcome(mariadb_target)
    pause.release()
    assert_says(running.wait(expect=1).stderr, phrase)
    assert (outcome(mariadb_target), mariadb_target.leftovers()) == (before, [])


def test_a_locked_target_keeps_the_stages_for_a_rerun(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    create(mariadb_target, OLD)
    holder = mariadb_target.connect()
    holder.execute("START TRANSACTION", "UPDATE t SET s = 'held' WHERE n = -1")
    assert_says(loads.run(expect=1, lock_timeout="PT1S").stderr, "stayed locked", "stages are kept")
    holder.execute("ROLLBACK")
    mariadb.execute("DROP TABLE t")
    loads.run(lock_timeout="PT1S")
    assert outcome(mariadb_target) == (NEW, 1)


def test_a_violated_constraint_undoes_the_publication(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    create(mariadb_target, OLD[:1], COLUMNS + " UNIQUE")
    assert_says(loads.run(expect=1).stderr, "Duplicate entry 'new'")
    assert outcome(mariadb_target) == (OLD[:1], 0)


def test_a_chunk_that_breaks_off_is_stored_once(loads, mariadb, mariadb_target, proxy):
    mariadb.execute("CREATE TABLE t SELECT seq AS n, REPEAT('x', 1000) AS s FROM seq_1_to_3000")
    cuts = iter([Cut(after_bytes=1_500_000)])
    proxy.before = lambda request: next(cuts, None) if is_bulk(request) else None
    loads.run(sink={"url": proxy.url}, source=chunking(1), verify="count")
    assert sum(map(is_bulk, proxy.requests)) == 2
    assert mariadb_target.rows("SELECT COUNT(*), COUNT(DISTINCT n) FROM t") == [(3000, 3000)]


@pytest.mark.parametrize(("stop_before", "renamed"), [(b"RENAME", False), (b"START TRANSACTION", True)])
def test_a_creation_that_stops_half_way_is_decided(
    waybill, job, proxy, mariadb, mariadb_target, stop_before, renamed
):
    """The request is cut short where a crash of the server could stop it."""

    def shorten(request):
        if confirms_receipt(request):
            payload = request.message.payload
            request.message.payload = payload[: payload.index(stop_before)] + b"END"

    pause = proxy.pause_after(confirms_receipt)
    proxy.before = shorten
    running = waybill.start("run", job)
    pause.wait_until_reached()
    running.kill()
    proxy.reset()
    assert outcome(mariadb_target) == (NEW if renamed else None, 0)
    mariadb.execute("DROP TABLE t")
    waybill.run("run", job)
    assert (outcome(mariadb_target), mariadb_target.leftovers()) == ((NEW, 1), [])
    assert Journal(mariadb_target).runs("state, pending_receipt") == [("succeeded", None)]


def test_a_table_that_someone_else_creates_at_the_last_moment_is_kept(waybill, job, proxy, mariadb_target):
    pause = proxy.pause_before(confirms_receipt)
    running = waybill.start("run", job)
    pause.wait_until_reached()
    create(mariadb_target, OLD)
    pause.release()
    assert_says(running.wait(expect=1).stderr, "already exists", "The target is unchanged")
    assert (outcome(mariadb_target), mariadb_target.leftovers()) == ((OLD, 0), [])


def test_a_resumed_creation_has_the_same_definition(waybill, mariadb, mariadb_target, proxy):
    create(mariadb, NEW, "n int PRIMARY KEY, s varchar(20) CHARACTER SET latin1 NOT NULL")
    pause = proxy.pause_before(starts_publication)
    running = waybill.start("copy", mariadb.url, "t", proxy.url)
    pause.wait_until_reached()
    running.kill()
    proxy.reset()
    assert_says(waybill.run("copy", mariadb.url, "t", proxy.url).stderr, "resuming")
    assert mariadb_target.rows("SHOW FULL COLUMNS FROM t") == mariadb.rows("SHOW FULL COLUMNS FROM t")
