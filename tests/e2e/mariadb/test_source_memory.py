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


def test_rows_of_any_size_cross_the_ends_of_reads(reads: Jobs, clickhouse: ClickHouse) -> None:
    sizes = [0, 1, 250, 251, 2047, 16_380, 70_000, 262_130, 262_144]
    rows = 20_000
    # Every hundredth row takes the next of those sizes, and a few bytes more each round.
    size = f"IF(seq MOD 100, seq MOD 97, ELT(seq DIV 100 MOD 9 + 1, {str(sizes)[1:-1]}) + seq DIV 900)"
    query = f"SELECT seq, REPEAT(CHAR(65 + seq MOD 26 USING utf8mb4), {size}) AS s FROM seq_1_to_{rows}"
    reads.run(source={"query": query})
    assert clickhouse.rows(
        "SELECT seq, length(s), countSubstrings(s, char(65 + seq % 26)) FROM t ORDER BY seq"
    ) == [
        (seq, length, length)
        for seq in range(1, rows + 1)
        for length in [seq % 97 if seq % 100 else sizes[seq // 100 % 9] + seq // 900]
    ]


def test_a_row_of_several_packets(reads: Jobs, clickhouse: ClickHouse) -> None:
    source = {"query": "SELECT REPEAT('a', 10000000) AS a, REPEAT('b', 10000000) AS b, 7 AS n"}
    assert_says(
        reads.run(source=source, memory_limit=LIMIT, expect=1).stderr, "a row is larger", "memory_limit"
    )
    reads.run(source=source)
    assert clickhouse.rows("SELECT countSubstrings(a, 'a'), countSubstrings(b, 'b'), n FROM t") == [
        (10**7, 10**7, 7)
    ]
