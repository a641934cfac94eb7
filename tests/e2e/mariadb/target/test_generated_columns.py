"""A generated column that the source has too must come out the same."""

from datetime import date, datetime

import pytest

from tests.e2e.mariadb.target.tables import outcome
from tests.e2e.support.jobs import assert_says, window

TABLE = "CREATE TABLE t (n int, at datetime, twice int AS ({}) STORED, day date AS (DATE(at)) VIRTUAL)"
INSERT = "INSERT INTO t (n, at) VALUES ({}, '2026-01-01 10:00'), ({}, '2026-01-02')"


def row(n, at):
    return n, at, n * 2, date(at.year, at.month, at.day)


FIRST, SECOND = datetime(2026, 1, 1, 10), datetime(2026, 1, 2)


@pytest.mark.parametrize(
    ("sink", "expected"),
    [
        ({}, [row(1, FIRST), row(2, SECOND)]),
        (window("day", "2026-01-01", "2026-01-02"), [row(1, FIRST), row(9, SECOND)]),
    ],
)
def test_a_table_goes_into_its_own_definition(loads, mariadb, mariadb_target, sink, expected):
    mariadb.execute(TABLE.format("n * 2"), INSERT.format(1, 2))
    mariadb_target.execute(TABLE.format("n * 2"), INSERT.format(8, 9))
    loads.run(sink=sink)
    assert outcome(mariadb_target) == (expected, 1)


def test_other_values_stop_the_load_unless_the_column_is_excluded(loads, mariadb, mariadb_target):
    mariadb.execute(TABLE.format("n * n"), INSERT.format(1, 2))
    mariadb_target.execute(TABLE.format("n * 2"), INSERT.format(8, 9))
    assert_says(loads.run(expect=1).stderr, "computes other values for twice")
    assert outcome(mariadb_target) == ([row(8, FIRST), row(9, SECOND)], 0)
    loads.run(columns={"twice": {"exclude": True}})
    assert outcome(mariadb_target) == ([row(1, FIRST), row(2, SECOND)], 1)
