"""A window into ClickHouse works only on the partitions that it touches."""

import pytest

from tests.e2e.clickhouse.days import ALL_OLD, BY_MONTH, COLUMNS, expected
from tests.e2e.support.jobs import window

BY_DAY = "ENGINE = MergeTree PARTITION BY d ORDER BY n"
BY_WEEK = "ENGINE = MergeTree PARTITION BY (toMonday(d), toInt8(sign(n + 1) * -1)) ORDER BY n"
DURABLE = "SETTINGS fsync_part_directory = 1"
HERE = "database = currentDatabase() AND table = 't'"


@pytest.mark.parametrize(
    ("design", "mutated"),
    [(BY_DAY, 0), (f"{BY_DAY} {DURABLE}", 0), (BY_WEEK, 2), (BY_MONTH, 1)],
    ids=["daily", "durable", "weekly", "monthly"],
)
def test_only_partitions_with_rows_on_both_sides_are_mutated(days, design, mutated):
    days.create(design)
    definition = days.target.scalar("SHOW CREATE TABLE t")
    # From a Saturday over a whole week to a Monday.
    days.start(sink=window("d", "2026-01-03", "2026-01-13")).wait()
    assert days.contents() == expected(*range(2, 12))
    assert days.target.scalar("SHOW CREATE TABLE t") == definition
    of_mutation = f"SELECT uniq(partition) FROM system.parts WHERE {HERE} AND data_version > max_block_number"
    assert days.target.scalar(of_mutation) == mutated


def test_a_column_may_have_the_name_of_the_partition_id(days):
    days.create(BY_MONTH, f"{COLUMNS}, _partition_id String DEFAULT if(n = 4, '202602', '202601')")
    days.start(4).wait()
    assert days.contents() == expected(4)


def test_a_row_that_arrives_in_the_window_during_the_linking_is_replaced_and_reported(days):
    days.create("ENGINE = MergeTree PARTITION BY n >= 31 ORDER BY n")
    running, pause = days.held(lambda request: "ATTACH PARTITION ID" in request.sql, 4)
    days.target.execute("INSERT INTO t VALUES ('2026-01-05', 100, 'theirs')")
    pause.release()
    running.wait(1)
    assert days.contents() == expected(4)
    (displaced,) = days.target.leftovers()
    assert days.contents(displaced) == [*ALL_OLD, (100, "theirs")]
