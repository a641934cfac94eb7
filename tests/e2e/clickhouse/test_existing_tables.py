"""The columns of a target that exists."""

import pytest

from tests.e2e.clickhouse.copies import UNSORTED, Copies
from tests.e2e.support.jobs import assert_says, chunking

ROWS = "SELECT toInt32(number) AS id, toString(number) AS name FROM numbers(5)"


@pytest.mark.parametrize(
    "design",
    [
        "ORDER BY (twice, id) SETTINGS fsync_after_insert = 0, non_replicated_deduplication_window = 5",
        "ORDER BY (id)",
        "PARTITION BY twice % 4 ORDER BY id",
        "ORDER BY id TTL toDate('2100-01-01') + id",
    ],
)
def test_the_server_fills_its_own_columns(copies: Copies, design: str) -> None:
    copies.select(ROWS)
    copies.target.execute(
        "CREATE TABLE t (twice Int64 MATERIALIZED id * 2, NAME LowCardinality(String) CODEC(ZSTD), id Int64,"
        " next Int64 ALIAS id + 1, label String DEFAULT concat('#', NAME), spare Nullable(Int8),"
        " INDEX by_name NAME TYPE bloom_filter, PROJECTION total (SELECT sum(id)))"
        f" ENGINE = MergeTree {design}"
    )
    before = copies.created("create_table_query")
    assert_says(copies.jobs.plan().stdout, "label is not in the source", "spare is not in the source")
    copies.jobs.run(source=chunking(2, {"max_rows": 2}))
    assert copies.target.rows("SELECT id, NAME, twice, next, label, spare FROM t ORDER BY id") == [
        (i, str(i), i * 2, i + 1, f"#{i}", None) for i in range(5)
    ]
    assert copies.created("create_table_query") == before


def test_an_ephemeral_column_feeds_its_dependants(copies: Copies) -> None:
    copies.select(ROWS)
    copies.target.execute(
        f"CREATE TABLE t (id Int32, name String EPHEMERAL, code String DEFAULT hex(name)) {UNSORTED}"
    )
    copies.jobs.run()
    assert copies.target.column("SELECT code FROM t ORDER BY id") == ["30", "31", "32", "33", "34"]


def test_columns_that_both_sides_compute_are_left_to_the_target(copies: Copies) -> None:
    for side in (copies.source, copies.target):
        side.execute(f"CREATE TABLE t (id Int32, twice Int64 MATERIALIZED id * 2) {UNSORTED}")
    copies.source.execute("INSERT INTO t VALUES (4)")
    copies.jobs.run()
    assert copies.target.rows("SELECT id, twice FROM t") == [(4, 8)]


@pytest.mark.parametrize("partitions", ["", "PARTITION BY id"])
def test_a_constraint_is_enforced(copies: Copies, partitions: str) -> None:
    copies.select(ROWS)
    copies.target.execute(
        f"CREATE TABLE t (id Int32, name String, CONSTRAINT small CHECK id < 4) {UNSORTED} {partitions}",
        "INSERT INTO t VALUES (-1, 'old')",
    )
    assert "small" in copies.jobs.run(expect=1).stderr
    assert copies.target.rows("SELECT * FROM t") == [(-1, "old")]


def test_mismatches_are_refused_together_with_statements_that_work(copies: Copies) -> None:
    copies.select("SELECT 1 AS a, 2 AS b, toLowCardinality('x') AS c, 4 AS d")
    copies.target.execute(f"CREATE TABLE t (a UInt8 MATERIALIZED 1, b Int64, d UUID, e Date) {UNSORTED}")
    computed, typed, missing, unsupplied, unfit = copies.jobs.problems(columns={"b": {"type": "Int32"}})
    assert_says(computed, "column a is MATERIALIZED")
    assert_says(typed, "column b is Int64", "Int32")
    assert_says(unfit, "column d", "UUID")
    copies.target.execute(*(problem.splitlines()[-1] for problem in (missing, unsupplied)))
    copies.target.execute("ALTER TABLE t DROP COLUMN d")
    copies.jobs.run(columns={"a": {"exclude": True}, "d": {"exclude": True}})
    assert copies.target.rows("SELECT a, b, c, toString(e) FROM t") == [(1, 2, "x", "1970-01-01")]


def test_dpones_lineage_columns_are_filled(copies: Copies) -> None:
    copies.select(ROWS)
    copies.target.execute(
        "CREATE TABLE t (id Int32, name String, __dpone__loaded_at DateTime64(6), __dpone__load_id String,"
        f" __dpone__extracted_at DateTime, __dpone__op Nullable(String)) {UNSORTED}"
    )
    before = copies.target.scalar("SELECT toUInt32(now())")
    copies.jobs.run(source=chunking(2, {"max_rows": 2}))
    times = f"[toDateTime({before}), __dpone__extracted_at, __dpone__loaded_at, now64(6)]"
    assert copies.target.rows(
        "SELECT DISTINCT arraySort(times) = times, match(__dpone__load_id, '^0[0-9A-Z]{25}$'), __dpone__op"
        f" FROM (SELECT *, {times} AS times FROM t)"
    ) == [(1, 1, None)]
