"""`--list`: each listed load, performed alone, does its share of the command and no more."""

from datetime import date

import pytest

import waybill
from tests.e2e.support.journal import Journal

MONTHS = {"interval_start": "2026-01-31", "interval_end": "2026-03-31", "step": "P1M"}
WINDOWS = [(date(2026, 1, 31), date(2026, 2, 28)), (date(2026, 2, 28), date(2026, 3, 31))]
ENDS = {"source": {"type": "clickhouse", "url": "${FROM}"}, "sink": {"type": "mariadb", "url": "${INTO}"}}
ODD = 'b.",*'


@pytest.fixture
def shop(clickhouse):
    rows = "SELECT toDate('2026-01-01') + number AS day{} FROM numbers(120)"
    clickhouse.execute(
        f"CREATE TABLE a ENGINE = MergeTree ORDER BY day AS {rows.format(', 1 AS secret')}",
        f"CREATE TABLE `{ODD}` ENGINE = MergeTree ORDER BY day AS {rows.format('')}",
    )
    return clickhouse


def windows_of(loads):
    return [load.window and (load.window.start.date(), load.window.end.date()) for load in loads]


def test_the_loads_of_a_copy(shop, mariadb_target):
    call = {"source": shop.url, "table": "*", "target": mariadb_target.url}
    call |= {"window_column": "day", "exclude": "secret", **MONTHS}
    loads = waybill.list_copy(**call)
    assert windows_of(loads) == WINDOWS * 2
    assert (mariadb_target.tables(), Journal(mariadb_target).runs()) == ([], [])

    for load in loads:
        waybill.copy(**call | load.arguments)
    assert Journal(mariadb_target).receipts("target_table, row_count") == [
        (table, rows) for table in ("a", ODD) for rows in (28, 31)
    ]
    assert mariadb_target.rows("SELECT * FROM a ORDER BY day LIMIT 1") == [(date(2026, 1, 31),)]

    with pytest.raises(waybill.UsageError, match="'schema.\\*'"):
        waybill.list_copy(**call, target_table="one")


def test_the_loads_of_a_batch(shop, mariadb_target, manifest):
    rolling = {"mode": "partition_replace", "window": {"column": "day", "lookback": "P90D"}}
    tables = [
        {"table": "a", "overrides": {"sink": {"strategy": rolling}}},
        {"table": "stamp", "overrides": {"source": {"query": "SELECT '{{ ds }}' AS day"}}},
    ]
    job = manifest({"kind": "dpone.batch.v1", "defaults": ENDS, "schemas": {shop.schema: {"tables": tables}}})
    call = {"env": {"FROM": shop.url, "INTO": mariadb_target.url}, **MONTHS}
    loads = waybill.list_run(job, **call)
    assert windows_of(loads) == [*WINDOWS, None]

    for load in loads:
        waybill.run(job, **call | load.arguments)
    assert Journal(mariadb_target).receipts("target_table, row_count") == [("a", 28), ("a", 31), ("stamp", 1)]
    assert mariadb_target.column("SELECT day FROM stamp") == ["2026-01-31"]


def test_a_selector_that_would_load_two_tables_is_refused(shop, mariadb_target, manifest):
    tables = ["a", {"table": "a", "id": "again", "overrides": {"sink": {"table": {"name": "again"}}}}]
    job = manifest({"kind": "dpone.batch.v1", "defaults": ENDS, "schemas": {shop.schema: {"tables": tables}}})
    with pytest.raises(waybill.UsageError, match=r"\.a selects more than one table"):
        waybill.list_run(job, env={"FROM": shop.url, "INTO": mariadb_target.url})


def test_a_manifest_of_one_table_is_one_load(shop, mariadb_target, manifest):
    job = manifest({end: keys | {"table": {"name": "a"}} for end, keys in ENDS.items()} | {"name": "only"})
    env = {"FROM": shop.url, "INTO": mariadb_target.url}
    (load,) = waybill.list_run(job, env=env)
    assert waybill.run(job, env=env, **load.arguments).rows == 120


def test_a_copy_is_planned(shop, mariadb_target):
    plan = waybill.plan_copy(shop.url, "*", mariadb_target.url, exclude="secret")
    assert (plan.admitted, len(plan.tables), mariadb_target.tables()) == (True, 2, [])
    assert "secret" not in plan.tables[0].ddl
    assert not waybill.plan_copy(shop.url, "absent", mariadb_target.url).admitted
