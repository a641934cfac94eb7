"""Which ClickHouse targets are refused by name, and which dependents go on working."""

import pytest

from tests.e2e.clickhouse.days import ALL_NEW, BY_MONTH, COLUMNS, DAYS, expected
from tests.e2e.support.jobs import assert_says

FEEDERS = [
    "CREATE MATERIALIZED VIEW feeder TO t AS SELECT * FROM inlet",
    "CREATE TABLE feeder AS t ENGINE = Distributed(this_server, currentDatabase(), t)",
    "CREATE TABLE feeder AS t ENGINE = Buffer(currentDatabase(), t, 1, 0, 0, 0, 0, 0, 0)",
    "CREATE TABLE feeder ENGINE = Alias(t) SETTINGS allow_experimental_alias_table_engine = 1",
]


def refusal(days, **keys):
    return days.start(command="plan", **keys).wait(2).output


@pytest.mark.parametrize(
    ("statement", "engine"),
    [
        (f"CREATE TABLE t ({COLUMNS}) ENGINE = Memory", "Memory"),
        (
            "CREATE TABLE t AS other ENGINE = Distributed(this_server, currentDatabase(), other)",
            "Distributed",
        ),
        ("CREATE VIEW t AS SELECT * FROM other", "View"),
    ],
)
def test_other_engines_are_refused(days, statement, engine):
    days.target.execute(f"CREATE TABLE other ({COLUMNS}) {BY_MONTH}", statement)
    assert_says(refusal(days), f"has the engine {engine}")


def test_replicated_tables_are_refused(days):
    assert_says(refusal(days, sink={"engine": "ReplicatedMergeTree()"}), "ReplicatedMergeTree", "replicas")
    days.create()
    days.target.make_replicated("t")
    assert_says(refusal(days), "ReplicatedMergeTree", "replicas")


def test_a_database_must_exist_and_be_atomic(days):
    name = days.target.database + "_other"
    sink = {"table": {"schema": name, "name": "t"}}
    assert_says(refusal(days, sink=sink), f"database {name} does not exist")
    days.target.execute(f"CREATE DATABASE {name} ENGINE = Memory")
    try:
        assert_says(refusal(days, sink=sink), "engine Memory", "Atomic")
    finally:
        days.target.execute(f"DROP DATABASE {name}")


def test_a_materialized_view_of_the_target_is_refused(days):
    days.create()
    days.target.execute("CREATE MATERIALIZED VIEW totals ENGINE = Memory AS SELECT n FROM t")
    for sink in ({}, {"exclusive_writer": True}):
        assert_says(refusal(days, sink=sink), f"{days.target.database}.totals")


@pytest.mark.parametrize("statement", FEEDERS, ids=["view", "distributed", "buffer", "alias"])
def test_what_feeds_the_target_needs_an_exclusive_writer_and_goes_on_working(days, statement):
    days.create()
    days.target.execute(f"CREATE TABLE inlet ({COLUMNS}) ENGINE = Null", statement)
    assert_says(refusal(days), f"{days.target.database}.feeder", "exclusive_writer")
    days.start(4, sink={"exclusive_writer": True}).wait()
    entrance = "inlet" if "inlet" in statement else "feeder"
    days.target.execute(
        f"INSERT INTO {entrance} VALUES ('2026-02-10', 100, 'theirs')", "DROP TABLE feeder SYNC"
    )
    assert days.contents() == [*expected(4), (100, "theirs")]


def test_views_and_dictionaries_show_the_new_rows(days):
    days.create()
    days.create_dictionary()
    days.target.execute(
        "CREATE VIEW plain AS SELECT * FROM t",
        "CREATE MATERIALIZED VIEW refreshed REFRESH EVERY 1 YEAR ENGINE = Memory EMPTY AS SELECT * FROM t",
    )
    assert days.target.scalar("SELECT count() FROM looked_up") == DAYS
    days.start().wait()
    days.target.execute(
        "SYSTEM RELOAD DICTIONARY looked_up", "SYSTEM REFRESH VIEW refreshed", "SYSTEM WAIT VIEW refreshed"
    )
    assert [days.contents(name) for name in ("plain", "refreshed", "looked_up")] == [ALL_NEW] * 3
    assert days.target.leftovers() == []


def test_a_row_policy_on_the_loading_user_is_refused(days):
    output = refusal(
        days,
        url=days.target.url_as("policed"),
        source={"query": "SELECT toInt32(1) AS n"},
        sink={"table": "guarded"},
    )
    assert_says(output, "row policy", "admission.guarded")


def test_missing_grants_are_spelled_out(days):
    output = refusal(
        days,
        url=days.target.url_as("least_privileged"),
        source={"query": "SELECT toInt32(1) AS n"},
        sink={"table": "numbers"},
    )
    assert_says(output, "DROP TABLE ON `admission`.`numbers` TO `least_privileged`;", "ON waybill.* TO")


def test_the_documented_grants_are_enough(days):
    url = days.target.url_as("publisher").replace("/admission", f"/{days.target.database}")
    days.start(4, url=url).wait()
    days.target.execute("ALTER TABLE t RESET SETTING fsync_after_insert")
    days.start(
        4, url=url, quality={"gates": [{"type": "custom_sql", "sql": "SELECT count() - 1 FROM t"}]}
    ).wait()
    assert (days.contents(), days.target.leftovers()) == ([(4, "new")], [])
