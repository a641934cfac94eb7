"""A result is streamed, however large it or its rows are."""

import re

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says, chunking
from tests.e2e.support.memory import MIB, peak_resident_bytes
from tests.e2e.support.waybill import waybill_binary

LIMIT = 100 * MIB


@pytest.mark.parametrize(("rows", "length"), [(150_000, 1000), (20, 8_000_000)])
def test_more_data_than_the_limit_passes_within_it(
    reads: Jobs, clickhouse: ClickHouse, rows: int, length: int
) -> None:
    if re.search(rb"__[at]san_init", waybill_binary().read_bytes()):
        pytest.skip("a sanitizer's memory is not the program's")
    source = {
        "query": f"SELECT REPEAT('x', {length}) AS s FROM seq_1_to_{rows}",
        **chunking(limits={"max_bytes": "4MiB"}),
    }
    running = reads.waybill.start("run", reads.write(source=source, memory_limit=LIMIT))
    peak = peak_resident_bytes(running)
    running.wait()
    assert clickhouse.scalar("SELECT sum(length(s)) FROM t") == rows * length
    assert 4 * MIB < peak <= LIMIT


def test_a_row_of_several_packets(reads: Jobs, clickhouse: ClickHouse) -> None:
    source = {"query": "SELECT REPEAT('a', 10000000) AS a, REPEAT('b', 10000000) AS b, 7 AS n"}
    assert_says(
        reads.run(source=source, memory_limit=LIMIT, expect=1).stderr, "a row is larger", "memory_limit"
    )
    reads.run(source=source)
    assert clickhouse.rows("SELECT countSubstrings(a, 'a'), countSubstrings(b, 'b'), n FROM t") == [
        (10**7, 10**7, 7)
    ]
