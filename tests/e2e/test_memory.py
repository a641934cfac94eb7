"""`memory_limit` bounds the resident memory of the process, as the kernel counts it."""

import re

import pytest

from tests.e2e.support.memory import MIB, peak_resident_bytes
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.table_pair import TablePair, new_rows
from tests.e2e.support.waybill import Waybill, waybill_binary


def test_parallelism_shrinks_to_fit(waybill: Waybill, pair: TablePair) -> None:
    pair.create(5)
    limit, chunk = 256 * MIB, 16 * MIB
    workers = waybill.json("run", pair.job(parallelism=64, memory_limit=limit))["waybill"]["workers"]
    assert workers["configured"] == 64 and 1 < workers["allowed"] < limit // chunk
    assert pair.target_rows() == new_rows(5)


def test_a_limit_that_nothing_fits_is_refused(waybill: Waybill, pair: TablePair) -> None:
    pair.create(5)
    assert "memory_limit" in waybill.run("run", pair.job(memory_limit="8MiB"), expect=2).stderr
    pair.assert_nothing_published()


@pytest.mark.parametrize(
    ("rows", "length", "total"),
    [
        pytest.param(2500, "20000", 50_000_000, id="many rows"),
        pytest.param(12, "if(number % 2, 8000000, 0)", 48_000_000, id="huge rows among empty ones"),
    ],
)
def test_more_data_than_the_limit_passes_within_it(
    waybill: Waybill, mssql: SqlServer, pair: TablePair, rows: int, length: str, total: int
) -> None:
    if re.search(rb"__[at]san_init", waybill_binary().read_bytes()):
        pytest.skip("a sanitizer's memory is not the program's")
    limit = 100 * MIB
    pair.create_source(f"SELECT repeat(repeat('x', 1000), intDiv({length}, 1000)) AS s FROM numbers({rows})")
    running = waybill.start("run", pair.job(memory_limit=limit, limits={"max_bytes": "4MiB"}))
    peak = peak_resident_bytes(running)
    running.wait()
    assert mssql.scalar("SELECT SUM(CAST(LEN(s) AS bigint)) FROM t") == total
    assert 4 * MIB < peak <= limit
