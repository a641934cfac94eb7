"""How rows are cut into chunks, and what travels to the server."""

import re
import struct
import threading
from decimal import Decimal
from typing import Any

import pytest

from tests.e2e.support.proxy import WAIT_SECONDS, FaultProxy, Request, is_bulk
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.table_pair import STAGE_NAME, TablePair, new_rows
from tests.e2e.support.waybill import Waybill

MIB = 1 << 20
# The ROW token, an int with its length, and the length of an nvarchar.
ROW_OVERHEAD = 1 + 5 + 2


def create_rows_of(pair: TablePair, mssql: SqlServer, sizes: list[int]) -> list[tuple[int, str]]:
    """Rows whose encoded sizes are exactly those, and an empty target."""
    lengths = [(size - ROW_OVERHEAD) // 2 for size in sizes]
    pair.create_source(
        f"SELECT toInt32(number) AS n, repeat('x', {lengths}[n + 1]) AS s FROM numbers({len(sizes)})"
    )
    mssql.execute("CREATE TABLE t (n int NOT NULL, s nvarchar(4000) NOT NULL)")
    return [(n, "x" * length) for n, length in enumerate(lengths)]


def chunks(report: Any, field: str) -> list[int]:
    return [chunk[field] for chunk in report["waybill"]["chunk_receipts"]]


@pytest.mark.parametrize(
    ("limits", "sizes", "expected"),
    [
        ({"max_rows": 3}, [10] * 7, [3, 3, 1]),
        ({"max_rows": 3}, [10] * 6, [3, 3]),
        ({"max_bytes": 300}, [100] * 7, [3, 3, 1]),
        ({"max_bytes": 299}, [100] * 5, [2, 2, 1]),
        ({"max_bytes": 300, "max_rows": 3}, [10, 10, 10, 200, 200, 100, 10], [3, 1, 2, 1]),
        ({"max_bytes": 300}, [10, 10, 5000, 302, 10, 10], [2, 1, 1, 2]),
        ({"max_row_bytes": 100, "max_total_encoded_bytes": 210}, [100, 10, 100], [3]),
    ],
    ids=[
        "rows",
        "no empty last chunk",
        "bytes",
        "one byte short",
        "both",
        "above max_bytes",
        "at the limits",
    ],
)
def test_chunks_are_filled_up_to_their_limits(
    waybill: Waybill,
    mssql: SqlServer,
    mssql_proxy: FaultProxy,
    pair: TablePair,
    limits: dict[str, int],
    sizes: list[int],
    expected: list[int],
) -> None:
    rows = create_rows_of(pair, mssql, sizes)
    report = waybill.json("run", pair.job(mssql_proxy.url, parallelism=1, limits=limits))
    sent = [request.message.payload for request in mssql_proxy.requests if is_bulk(request)]
    assert [payload.count(b"\xd1\x04") for payload in sent] == chunks(report, "rows") == expected
    assert (report["waybill"]["bytes"], pair.target_rows()) == (sum(sizes), rows)


def test_a_row_above_one_mib_travels_alone_unless_the_limit_is_raised(
    waybill: Waybill, mssql: SqlServer, pair: TablePair
) -> None:
    pair.create_source("SELECT toInt32(number) AS n, repeat('x', if(n = 2, 600000, 1)) AS s FROM numbers(5)")
    assert chunks(waybill.json("run", pair.job(parallelism=1)), "rows") == [2, 1, 2]
    assert chunks(waybill.json("run", pair.job(limits={"max_row_bytes": 2 * MIB})), "rows") == [5]
    assert [len(s) for _, s in pair.target_rows()] == [1, 1, 600000, 1, 1]


@pytest.mark.parametrize(
    ("limits", "named"),
    [
        ({"max_row_bytes": 101}, ["max_row_bytes", "column s", "102"]),
        ({"max_total_encoded_bytes": 131}, ["max_total_encoded_bytes", "131"]),
    ],
    ids=["row", "total"],
)
def test_one_byte_above_a_limit_stops_the_load(
    waybill: Waybill, mssql: SqlServer, pair: TablePair, limits: dict[str, int], named: list[str]
) -> None:
    create_rows_of(pair, mssql, [10, 10, 10, 102])
    message = waybill.run("run", pair.job(limits=limits | {"max_rows": 1}), expect=1).stderr
    assert all(part in message for part in named), message
    assert (pair.target_rows(), pair.stages()) == ([], [])


@pytest.mark.parametrize(("pending", "reaches_the_end"), [(2, False), (3, True)])
def test_reading_waits_once_max_pending_chunks_do(
    waybill: Waybill,
    mssql: SqlServer,
    mssql_proxy: FaultProxy,
    pair: TablePair,
    pending: int,
    reaches_the_end: bool,
) -> None:
    """The fifth row is above the total. With the first on its way, it is encoded only if three may wait."""
    create_rows_of(pair, mssql, [10] * 5)
    limits = {"max_rows": 1, "max_pending": pending, "max_total_encoded_bytes": 40}
    held = mssql_proxy.pause_before(is_bulk)
    running = waybill.start("run", pair.job(mssql_proxy.url, parallelism=1, limits=limits))
    if not reaches_the_end:
        held.wait_until_reached()
        assert not running.ends_within(0.5)
        held.release()
    assert "max_total_encoded_bytes" in running.wait(expect=1).stderr


def test_parallelism_is_the_number_of_connections_that_stage_at_once(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(12)
    all_three = threading.Barrier(3, timeout=WAIT_SECONDS)
    stages_by_connection: dict[int, set[str]] = {}

    def meet(request: Request) -> None:
        if request.sql.startswith("INSERT BULK"):
            is_first = request.connection not in stages_by_connection
            stages_by_connection.setdefault(request.connection, set()).update(STAGE_NAME.findall(request.sql))
            if is_first:
                all_three.wait()

    mssql_proxy.before = meet
    report = waybill.json("run", pair.job(mssql_proxy.url, parallelism=3, limits={"max_rows": 1}))
    assert report["waybill"]["workers"] == {"configured": 3, "allowed": 3, "observed": 3}
    stages = [stage for own in stages_by_connection.values() for stage in own]
    assert len(stages_by_connection) == 3 and len(stages) == len(set(stages))
    assert pair.target_rows() == new_rows(12)


def test_each_row_is_written_once_to_a_stage_and_once_to_the_target(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(20)
    waybill.run("run", pair.job(mssql_proxy.url, parallelism=2, limits={"max_rows": 2}))
    sent = b"".join(request.message.payload for request in mssql_proxy.requests if is_bulk(request))
    assert [sent.count(struct.pack("<BBi", 0xD1, 4, n)) for n in range(20)] == [1] * 20

    writes = [sql for sql in mssql_proxy.statements() if re.search(r"\b(INTO|UPDATE|MERGE) \[", sql)]
    (publication,) = writes
    filled = {name for sql in mssql_proxy.statements() if "BULK" in sql for name in STAGE_NAME.findall(sql)}
    assert publication.startswith("INSERT INTO [dbo].[t]")
    assert sorted(STAGE_NAME.findall(publication)) == sorted(filled)


def test_a_decimal_takes_17_bytes_and_done_ends_the_rows(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create_source("SELECT CAST('-1.25', 'Decimal(5, 2)') AS d")
    waybill.run("run", pair.job(mssql_proxy.url))
    (bulk,) = filter(is_bulk, mssql_proxy.requests)
    row = bytes([0xD1, 17, 0]) + (125).to_bytes(16, "little")
    assert re.search(rb"[\x6a\x6c]\x11\x05\x02", bulk.message.payload), "DECIMALN or NUMERICN of 17 bytes"
    assert bulk.message.payload[:-12].endswith(row + b"\xfd")
    assert mssql.column("SELECT d FROM t") == [Decimal("-1.25")]


def test_a_chunk_may_end_anywhere_around_the_end_of_a_packet(
    waybill: Waybill, mssql: SqlServer, pair: TablePair
) -> None:
    """Its DONE token has 13 bytes, so steps of 10 split some. Packets have 32 KiB, or 16 KiB under TLS."""
    lengths = [(packet - short) // 2 for packet in (16 << 10, 32 << 10) for short in range(0, 100, 10)]
    pair.create_source(f"SELECT toInt32(number) AS n, repeat('x', {lengths}[n + 1]) AS s FROM numbers(20)")
    mssql.execute("CREATE TABLE t (n int NOT NULL, s nvarchar(max) NOT NULL)")
    report = waybill.json("run", pair.job(parallelism=1, limits={"max_rows": 1}))
    assert pair.target_rows() == [(n, "x" * length) for n, length in enumerate(lengths)]
    assert report["waybill"]["retries"] == 0
