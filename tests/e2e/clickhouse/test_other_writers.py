"""What others do to a ClickHouse table while it is being published is never lost unnoticed."""

import re

import pytest

from tests.e2e.clickhouse.days import ALL_OLD, BY_MONTH, COLUMNS, expected, is_exchange
from tests.e2e.support.jobs import assert_says

INSERT = "INSERT INTO t (d, n, v) VALUES ('2026-02-10', 100, 'theirs')"
WITH_THEIRS = [*ALL_OLD, (100, "theirs")]
REPLACING = "ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(d) ORDER BY n"


def kept_table(result):
    assert_says(result.stderr, "another writer", "The load is published")
    return re.search(r"waybill\.displaced_\w+", result.stderr)[0]


CHANGES = {
    "insert": (BY_MONTH, None, [INSERT], WITH_THEIRS),
    "merged insert": (BY_MONTH, 4, [INSERT, "OPTIMIZE TABLE t FINAL"], WITH_THEIRS),
    "delete": (BY_MONTH, 4, ["DELETE FROM t WHERE n = 59"], ALL_OLD[:59]),
    "update": (
        BY_MONTH,
        4,
        ["ALTER TABLE t UPDATE v = 'new' WHERE n = 9 SETTINGS mutations_sync = 1"],
        expected(9),
    ),
    "waiting mutation": (
        BY_MONTH,
        4,
        ["SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE 1 SETTINGS mutations_sync = 0"],
        ALL_OLD,
    ),
    "dropped partition": (BY_MONTH, 4, ["ALTER TABLE t DROP PARTITION 202602"], [*ALL_OLD[:31], ALL_OLD[59]]),
    "new column": (BY_MONTH, 4, ["ALTER TABLE t ADD COLUMN more Int8"], ALL_OLD),
    "new table": (BY_MONTH, 4, [f"CREATE OR REPLACE TABLE t ({COLUMNS}) {BY_MONTH}"], []),
    "new version": (
        REPLACING,
        4,
        ["INSERT INTO t VALUES ('2026-01-10', 9, 'new')", "OPTIMIZE TABLE t FINAL"],
        expected(9),
    ),
    "truncation": (REPLACING, 4, ["TRUNCATE TABLE t"], []),
}


@pytest.mark.parametrize(("design", "day", "statements", "kept"), CHANGES.values(), ids=CHANGES)
def test_a_change_before_the_exchange_keeps_the_old_table(days, design, day, statements, kept):
    days.create(design)
    running, pause = days.held(is_exchange, day)
    days.target.execute(*statements)
    pause.release()
    table = kept_table(running.wait(1))
    assert days.contents(table) == kept
    assert days.contents() == expected(*(range(60) if day is None else [day]))
    assert days.target.leftovers() == [table]


@pytest.mark.parametrize("design", [BY_MONTH, REPLACING], ids=["plain", "replacing"])
def test_merges_are_nobody_s_writes(days, design):
    days.create(design)
    days.target.execute("DELETE FROM t WHERE n = 50", "INSERT INTO t SELECT * FROM t WHERE n = 4")
    running, pause = days.held(is_exchange, 4)
    days.target.execute("OPTIMIZE TABLE t FINAL")
    pause.release()
    running.wait()
    assert (days.contents(), days.target.leftovers()) == ([row for row in expected(4) if row[0] != 50], [])


def test_a_write_after_the_exchange_is_in_the_target(days):
    days.create()
    running, pause = days.held(is_exchange, 4, after=True)
    days.target.execute(INSERT)
    pause.release()
    running.wait()
    assert days.contents() == [*expected(4), (100, "theirs")]


def test_an_insert_in_flight_is_waited_for_and_found_by_the_rerun(days):
    days.create()
    running, pause = days.held(is_exchange, 4, "--run-id", "r", lock_timeout="300ms")
    slow = "INSERT INTO t SELECT '2026-02-10', 100, 'theirs' FROM numbers(3) WHERE sleep(1) + number = 2"
    with days.meanwhile(slow):
        pause.release()
        first = running.wait(1)
        # On a slow machine the insert may have ended in time.
        last = days.start(4, "--run-id", "r").wait(1) if "may still be writing" in first.stderr else first
    assert days.contents(kept_table(last)) == WITH_THEIRS
    assert days.contents() == expected(4)


def test_whoever_finishes_a_killed_run_finds_the_rows(days):
    days.create()
    proxy = days.new_proxy(days.target.address)
    proxy.before = lambda request: days.target.execute(INSERT) if is_exchange(request) else None
    pause = proxy.pause_after(is_exchange)
    running = days.start(4, "--run-id", "r", url=proxy.url)
    pause.wait_until_reached()
    running.kill()
    table = kept_table(days.start(4, "--run-id", "r").wait(1))
    days.start(4).wait()
    assert (days.contents(table), days.target.leftovers()) == (WITH_THEIRS, [table])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("ALTER TABLE t ADD COLUMN more Int8", "changed its columns"),
        ("DROP TABLE t", "was dropped"),
        ("CREATE MATERIALIZED VIEW late ENGINE = Memory AS SELECT n FROM t", "materialized view"),
    ],
)
def test_a_change_during_staging_stops_the_load(days, statement, message):
    days.create()
    running, pause = days.held(lambda request: "FORMAT Native" in request.sql and "stage_" in request.sql, 4)
    days.target.execute(statement)
    pause.release()
    assert_says(running.wait(1).stderr, message, "unchanged")
    assert (days.receipts(), days.target.leftovers()) == (0, [])


def test_a_constraint_added_during_staging_is_enforced(days):
    days.create("ENGINE = MergeTree ORDER BY n")
    running, pause = days.held(lambda request: "FORMAT Native" in request.sql and "stage_" in request.sql, 4)
    days.target.execute("ALTER TABLE t ADD CONSTRAINT only_old CHECK v = 'old'")
    pause.release()
    assert_says(running.wait(1).stderr, "only_old")
    assert days.contents() == ALL_OLD
