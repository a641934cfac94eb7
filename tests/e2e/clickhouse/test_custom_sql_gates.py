"""A custom_sql gate judges a ClickHouse table as it would be published, or is refused."""

import pytest

from tests.e2e.clickhouse.days import ALL_OLD, expected
from tests.e2e.support.jobs import assert_says


def gates(days, *queries, **keys):
    listed = [
        {"id": f"g{number}", "type": "custom_sql", "sql": query.format(db=days.target.database), **keys}
        for number, query in enumerate(queries)
    ]
    return {"gates": listed}


def test_every_way_to_name_the_target_shows_the_new_rows(days):
    days.create()
    days.target.execute("CREATE TABLE words ENGINE = Memory AS SELECT 'new' AS t")
    count_new = [
        "SELECT count() FROM t WHERE v = 'new'",
        "SELECT count() FROM {db}.t WHERE {db}.t.v = 'new' -- FROM t",
        "select count() from `{db}` . \"t\" AS x where x.v = 'new';",
        "SELECT count() FROM /* t */ t WHERE t.v = 'new' AND 'FROM t' = 'FROM ' || 't'",
        "SELECT count() FROM words JOIN t x ON x.v = words.t",
        "SELECT count() FROM words, {db}.t AS x WHERE x.v = words.t",
        "WITH fresh AS (SELECT * FROM t WHERE v = 'new') SELECT (SELECT count() FROM fresh) FROM numbers(1)",
        "SELECT count() - 59 FROM t",
    ]
    result = days.start(4, quality=gates(days, *count_new, severity="warning")).wait()
    assert_says(result.output, *(f"g{number} failed (faults: 1," for number in range(len(count_new))))
    assert days.contents() == expected(4)


def test_a_failed_gate_changes_nothing(days):
    days.create()
    result = days.start(4, quality=gates(days, "SELECT countIf(v = 'new') FROM t")).wait(1)
    assert_says(result.stderr, "g0 failed")
    assert (days.contents(), days.target.leftovers()) == (ALL_OLD, [])


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT countIf(v = 'new') FROM seen", "reads the View"),
        ("SELECT (SELECT countIf(v = 'new') FROM seen)", "reads the View"),
        ("SELECT countIf(v = 'new') FROM merge('^t$')", "table function merge"),
        ("SELECT countIf(v = 'new') FROM numbers(1) AS one, t", "cannot redirect"),
        ("WITH t AS (SELECT 0 AS n) SELECT n FROM t", "subquery"),
        ("SELECT countIf(dictGet('looked_up', 'v', n) = 'new') FROM t", "dictionary"),
    ],
)
def test_a_gate_that_could_read_the_old_table_is_refused(days, query, reason):
    days.create()
    days.create_dictionary()
    days.target.execute(
        "CREATE VIEW seen AS SELECT * FROM t",
    )
    assert_says(days.start(4, quality=gates(days, query, severity="warning")).wait(1).stderr, reason)
    assert days.contents() == ALL_OLD
