"""A chunk reaches its ClickHouse stage whole and once, is checked there, and takes bounded memory."""

import itertools
import re
import socket
from collections.abc import Callable

import pytest

from tests.e2e.clickhouse.copies import Copies, bytes_of
from tests.e2e.support.jobs import chunking
from tests.e2e.support.memory import MIB, peak_resident_bytes
from tests.e2e.support.proxy import Cut, FaultProxy, Request, is_bulk
from tests.e2e.support.waybill import waybill_binary

ROWS = "SELECT number AS id, concat('row ', toString(number)) AS name FROM numbers(20000)"


@pytest.fixture
def proxy(copies: Copies, new_proxy: Callable[..., FaultProxy]) -> FaultProxy:
    return new_proxy(copies.target.address)


def is_append(request: Request) -> bool:
    return is_bulk(request) and "stage_" in request.sql


def test_an_insert_that_is_cut_adds_nothing(copies: Copies, proxy: FaultProxy) -> None:
    copies.select(ROWS)
    cuts = iter([Cut(150_000), Cut(300_000)])
    proxy.before = lambda request: next(cuts, None) if is_append(request) else None
    copies.jobs.run(sink={"url": proxy.url})
    assert sum(map(is_append, proxy.requests)) == 3
    assert bytes_of(copies.target) == bytes_of(copies.source)


def test_an_insert_whose_reply_is_lost_is_not_sent_again(copies: Copies, proxy: FaultProxy) -> None:
    copies.select(ROWS)
    cuts = iter([Cut()])
    proxy.after = lambda request: next(cuts, None) if is_append(request) else None
    copies.jobs.run(sink={"url": proxy.url})
    assert sum(map(is_append, proxy.requests)) == 1
    assert bytes_of(copies.target) == bytes_of(copies.source)


@pytest.mark.parametrize("lands_before", [2, 3], ids=["before its retry", "after its retry"])
def test_an_insert_that_arrives_late_does_not_count_twice(
    copies: Copies, proxy: FaultProxy, lands_before: int
) -> None:
    copies.select(ROWS)
    attempts = itertools.count(1)

    def delay_the_first(request: Request) -> Cut | None:
        attempt = next(attempts) if is_append(request) else 0
        if attempt == lands_before:
            deliver(next(filter(is_append, proxy.requests)), copies)
        return Cut() if attempt == 1 else None

    proxy.before = delay_the_first
    copies.jobs.run(source=chunking(1, {"max_rows": 10_000}), sink={"url": proxy.url})
    assert bytes_of(copies.target) == bytes_of(copies.source)


def deliver(request: Request, copies: Copies) -> None:
    address = copies.target.address
    with socket.create_connection((address.host, address.port)) as server:
        server.sendall(request.message.raw)
        assert server.makefile("rb").readline().startswith(b"HTTP/1.1 200")


def test_a_value_that_changes_on_the_way_is_found(copies: Copies, proxy: FaultProxy) -> None:
    copies.select(ROWS)

    def alter(request: Request) -> None:
        if is_append(request):
            request.message.payload = request.message.payload.replace(b"row 19999", b"row 19990")

    proxy.before = alter
    assert "verification failed" in copies.jobs.run(sink={"url": proxy.url}, expect=1).stderr
    assert copies.target.tables() == []


def test_rows_are_written_once_where_parts_can_be_linked(copies: Copies, proxy: FaultProxy) -> None:
    copies.select(ROWS, "ENGINE = MergeTree ORDER BY id")
    for _ in ("into a new table", "into the table that exists"):
        copies.jobs.run(sink={"url": proxy.url})
    assert not [sql for sql in proxy.statements() if re.match(r"INSERT.*SELECT.*stage_", sql, re.DOTALL)]
    assert bytes_of(copies.target) == bytes_of(copies.source)


@pytest.mark.parametrize(
    ("rows", "length", "total"),
    [
        pytest.param(10_000, "20000", 200_000_000, id="many rows"),
        pytest.param(24, "if(number % 2, 8000000, 0)", 96_000_000, id="huge rows among empty ones"),
    ],
)
def test_more_data_than_the_limit_passes_within_it(
    copies: Copies, rows: int, length: str, total: int
) -> None:
    if re.search(rb"__[at]san_init", waybill_binary().read_bytes()):
        pytest.skip("a sanitizer's memory is not the program's")
    limit = 100 * MIB
    copies.select(f"SELECT repeat(repeat('x', 1000), intDiv({length}, 1000)) AS s FROM numbers({rows})")
    job = copies.jobs.write(memory_limit=limit, source=chunking(limits={"max_bytes": "4MiB"}))
    running = copies.jobs.waybill.start("run", job)
    peak = peak_resident_bytes(running)
    running.wait()
    assert copies.target.scalar("SELECT sum(length(s)) FROM t") == total
    assert 4 * MIB < peak <= limit


@pytest.mark.parametrize(("outcome", "code"), [("0", 0), ("throwIf(id = 7 + pause, 'too late')", 1)])
def test_a_slow_insert_is_not_taken_for_a_dead_server(copies: Copies, outcome: str, code: int) -> None:
    copies.select("SELECT number AS id FROM numbers(8)")
    copies.target.execute(
        f"CREATE TABLE t (id UInt64, pause UInt8 DEFAULT sleepEachRow(0.4), outcome UInt8 DEFAULT {outcome})"
        " ENGINE = MergeTree PARTITION BY id ORDER BY id"
    )
    one_by_one = "setting.max_threads=1&setting.min_insert_block_size_rows=1&setting.max_insert_threads=1"
    sink = {"url": f"{copies.target.url}?timeout=2&{one_by_one}"}
    result = copies.jobs.run(source=chunking(1, {"max_rows": 1}), sink=sink, expect=code)
    assert ("too late" in result.stderr) == (code == 1)
    assert copies.target.scalar("SELECT count() FROM t") == (0 if code else 8)
