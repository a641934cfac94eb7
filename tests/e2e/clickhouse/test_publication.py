"""What a publication into ClickHouse replaces, and what it leaves as it was."""

import pytest

from tests.e2e.clickhouse.copies import UNSORTED
from tests.e2e.clickhouse.days import ALL_NEW, ALL_OLD, BY_MONTH, COLUMNS, DAYS, expected, is_exchange
from tests.e2e.support.jobs import assert_says, window

RICH_COLUMNS = """
    d Date, n Int32 COMMENT 'the SETTINGS day' CODEC(Delta, ZSTD), v String,
    noise UInt64 MATERIALIZED rand64(), twice ALIAS n * 2, INDEX by_v v TYPE set(10) GRANULARITY 2,
    CONSTRAINT natural CHECK n >= 0, PROJECTION totals (SELECT v, count() GROUP BY v)"""
RICH_REST = """TTL d + INTERVAL 100 YEAR SETTINGS fsync_after_insert = 0, index_granularity = 16,
    lightweight_mutation_projection_mode = 'rebuild' COMMENT 'kept, too'"""


@pytest.mark.parametrize(("day", "contents"), [(None, ALL_NEW), (4, expected(4))], ids=["whole", "window"])
@pytest.mark.parametrize(
    "design",
    [f"{BY_MONTH} {RICH_REST}", "ENGINE = MergeTree ORDER BY n"],
    ids=["partitioned", "unpartitioned"],
)
def test_the_table_keeps_its_definition(days, design, day, contents):
    days.create(design, RICH_COLUMNS)
    definition = days.target.scalar("SHOW CREATE TABLE t")
    days.start(day).wait()
    assert days.target.scalar("SHOW CREATE TABLE t") == definition
    assert days.contents() == contents
    projected = days.target.rows(
        "SELECT v, count() FROM t GROUP BY v ORDER BY v SETTINGS force_optimize_projection = 1"
    )
    assert projected == ([("new", DAYS)] if day is None else [("new", 1), ("old", DAYS - 1)])
    assert days.target.leftovers() == []


def test_a_window_leaves_other_rows_as_they_are_stored(days):
    days.create(f"{BY_MONTH} {RICH_REST}", RICH_COLUMNS)
    days.target.execute("DELETE FROM t WHERE n IN (2, 4, 40)")
    others = "SELECT n, noise FROM t WHERE n != 4 ORDER BY n"
    february = """SELECT hash_of_all_files FROM system.parts
        WHERE database = currentDatabase() AND table = 't' AND partition = '202602' AND active"""
    before = days.target.rows(others), days.target.rows(february)
    days.start(4).wait()
    assert (days.target.rows(others), days.target.rows(february)) == before
    assert days.contents() == [row for row in expected(4) if row[0] not in (2, 40)]


@pytest.mark.parametrize(
    ("declared", "last_before", "last_inside"),
    [
        ("Date", "2026-01-04", "2026-01-05"),
        ("Date32", "2026-01-04", "2026-01-05"),
        ("DateTime('Asia/Tokyo')", "2026-01-05 08:59:59", "2026-01-06 08:59:59"),
        ("DateTime64(9, 'UTC')", "2026-01-04 23:59:59.999999999", "2026-01-05 23:59:59.999999999"),
    ],
)
def test_a_window_is_exact_and_spares_null(days, declared, last_before, last_inside):
    first_after = "2026-01-06 09:00:00" if "Time" in declared else "2026-01-06"
    times = [f"'{last_before}'", f"'{last_inside}'", "NULL", f"'{first_after}'"]
    for database, value in ((days.source, "new"), (days.target, "old")):
        database.execute(
            f"CREATE OR REPLACE TABLE t (d Nullable({declared}), n Int32, v String) {UNSORTED}",
            "INSERT INTO t VALUES " + ", ".join(f"({time}, {n}, '{value}')" for n, time in enumerate(times)),
        )
    days.start(4).wait()
    assert days.contents() == [(0, "old"), (1, "new"), (2, "old"), (3, "old")]


def test_an_empty_window_removes_its_rows(days):
    days.create()
    days.source.execute("TRUNCATE TABLE t")
    days.start(sink=window("d", "2026-01-31", "2026-03-15")).wait()
    assert days.contents() == ALL_OLD[:30]


def test_a_window_over_more_partitions_than_an_insert_may_have(days):
    days.create("ENGINE = MergeTree PARTITION BY d ORDER BY n")
    limited = days.target.url + "?setting.max_partitions_per_insert_block=5"
    days.start(url=limited, sink=window("d", "2026-01-02", "2026-01-12")).wait()
    assert days.contents() == expected(*range(1, 11))


@pytest.mark.parametrize("engine", ["ReplacingMergeTree", "SummingMergeTree(amount)"])
def test_merging_engines_get_every_row(days, engine):
    days.create(f"ENGINE = {engine} ORDER BY n", f"{COLUMNS}, amount Int32 DEFAULT 1")
    days.source.execute("INSERT INTO t SELECT * FROM t")
    days.start(4).wait()
    assert days.contents("t FINAL") == expected(4)
    assert days.target.scalar("SELECT amount FROM t FINAL WHERE n = 4") == (2 if "Summing" in engine else 1)


def test_a_table_that_deduplicates_inserts_takes_the_same_rows_again(days):
    days.create(f"{BY_MONTH} SETTINGS non_replicated_deduplication_window = 100")
    for _ in range(2):
        days.start(4).wait()
        assert days.contents() == expected(4)


def test_a_violated_constraint_changes_nothing(days):
    days.create(columns=f"{COLUMNS}, CONSTRAINT only_old CHECK v = 'old'")
    assert_says(days.start(4).wait(1).stderr, "only_old", "unchanged")
    assert (days.contents(), days.target.leftovers()) == (ALL_OLD, [])


def test_a_window_waits_for_an_unfinished_mutation(days):
    days.create()
    days.target.execute(
        "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE n = 50 SETTINGS mutations_sync = 0"
    )
    assert_says(days.start(4, lock_timeout="300ms").wait(1).stderr, "mutation", "stages are kept")
    days.target.execute("SYSTEM START MERGES t")
    days.start(4).wait()
    assert days.contents() == [row for row in expected(4) if row[0] != 50]


def test_a_window_keeps_lightweight_updates_or_stops(days):
    days.create(f"{BY_MONTH} SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1")
    days.target.execute("UPDATE t SET v = 'new' WHERE n = 50")
    assert_says(days.start(4).wait(1).stderr, "APPLY PATCHES")
    assert days.contents() == expected(50)
    days.target.execute("ALTER TABLE t APPLY PATCHES SETTINGS mutations_sync = 1")
    days.start(4).wait()
    assert days.contents() == expected(4, 50)


def test_readers_see_the_old_rows_or_the_new(days):
    days.create()
    days.target.execute("CREATE VIEW counted AS SELECT countIf(v = 'new') AS new, count() AS total FROM t")
    running = days.start(sink=window("d", "2026-01-30", "2026-02-04"))
    seen = set()
    while running.is_running:
        seen.update(days.target.rows("SELECT * FROM counted"))
    running.wait()
    assert seen | set(days.target.rows("SELECT * FROM counted")) == {(0, DAYS), (5, DAYS)}


def test_a_reader_of_the_old_table_is_not_disturbed(days):
    days.create()
    running, pause = days.held(is_exchange, None)
    with days.meanwhile("SELECT v FROM t WHERE n < 31 AND NOT sleepEachRow(0.03)") as answer:
        pause.release()
        running.wait()
    assert answer.result() == b"old\n" * 31
