"""How many stages a load makes, and how large it lets them grow."""

import pytest

from tests.e2e.support.proxy import FaultProxy, is_bulk
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.table_pair import STAGE_NAME, TablePair, is_publication_insert, new_rows
from tests.e2e.support.waybill import Waybill


def stages_named(proxy: FaultProxy) -> set[str]:
    return {name for sql in proxy.statements() for name in STAGE_NAME.findall(sql)}


@pytest.mark.parametrize(("most", "parallelism"), [(1, 4), (3, 2), (24, 1)])
def test_many_chunks_share_few_tables(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair, most: int, parallelism: int
) -> None:
    pair.create(40)
    limits = {"max_rows": 1, "max_staging_tables": most}
    report = waybill.json("run", pair.job(mssql_proxy.url, parallelism=parallelism, limits=limits))
    assert report["waybill"]["chunks"] == 40
    assert report["waybill"]["stages"] == len(stages_named(mssql_proxy)) <= most
    assert (pair.target_rows(), pair.stages()) == (new_rows(40), [])


@pytest.mark.soak
def test_more_stages_than_one_statement_takes_are_published_together(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(1200)
    waybill.run("run", pair.job(mssql_proxy.url, parallelism=8, limits={"max_rows": 1}), timeout=600)
    assert len(stages_named(mssql_proxy)) > 200
    assert sum(map(is_publication_insert, mssql_proxy.requests)) > 1
    assert (pair.target_rows(), pair.stages()) == (new_rows(1200), [])


def test_the_allocation_threshold_stops_staging_and_the_overshoot_is_recorded(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create_source("SELECT toInt32(number) AS n, hex(randomString(250)) AS s FROM numbers(2000)")
    threshold = 300_000
    limits = {"max_rows": 100, "stage_allocated_bytes_stop_threshold": threshold}
    report = waybill.json("run", pair.job(mssql_proxy.url, parallelism=1, limits=limits), expect=1)

    assert "stage_allocated_bytes_stop_threshold" in report["result"]["errors"][0]
    assert 0 < report["waybill"]["threshold_overshoot_bytes"] < threshold
    if (allocated := report["waybill"]["peak_stage_bytes"]) is not None:
        assert report["waybill"]["threshold_overshoot_bytes"] == allocated - threshold
    assert sum(map(is_bulk, mssql_proxy.requests)) < 10
    assert (mssql.tables(), pair.stages()) == ([], [])

    limits["stage_allocated_bytes_stop_threshold"] = 100 * threshold
    report = waybill.json("run", pair.job(parallelism=1, limits=limits))
    assert (report["waybill"]["threshold_overshoot_bytes"], mssql.scalar("SELECT COUNT(*) FROM t")) == (
        0,
        2000,
    )
