"""Replies that hold, or claim to hold, more than waybill takes."""

import struct

import pytest

from tests.e2e.support.caps import run_capped
from tests.e2e.support.database import Route
from tests.e2e.support.jobs import assert_says

MARK = "marked_column"


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def block(type_name: str, values: bytes = b"", rows: int = 1, columns: int = 1) -> bytes:
    return varint(columns) + varint(rows) + b"\x01c" + varint(len(type_name)) + type_name.encode() + values


BLOCKS = {
    "rows": (lambda: block("String", rows=2**62), "`memory_limit`"),
    "cell": (lambda: block("String", varint(2**40)), "`memory_limit`"),
    "dictionary": (
        lambda: block("LowCardinality(String)", struct.pack("<3Q", 1, 0x600, 2**60)),
        "`memory_limit`",
    ),
    "columns": (lambda: block("String", columns=65_537), "number of columns"),
    "nested type": (
        lambda: block("Nullable(" * 300_000 + "String" + ")" * 300_000),
        "nested more than 64 deep",
    ),
    "long type": (lambda: block("Tuple(" + "," * (4 << 20) + ")"), "more than 4 MiB"),
}

DONE = b"\xfd" + bytes(12)
MAX_BINARY = b"\xa5\xff\xff"
ONE_COLUMN = b"\x81\x01\x00" + bytes(6) + MAX_BINARY + b"\x00"
TOKENS = {
    "cell": (ONE_COLUMN + b"\xd1" + struct.pack("<QI", 2**40, 2**32 - 1) + DONE, "ends within a row"),
    "columns": (b"\x81\xfe\xff" + bytes(6) + b"\x30\x00", "ends within a token"),
    "feature": (b"\xae\x0a\xff\xff\xff\xff" + DONE, "more than 64 KiB"),
}


def copy(waybill, source_url, target, expect=1):
    return run_capped(waybill, "copy", source_url, "t", target.url, "--memory-limit", "256MiB", expect=expect)


@pytest.mark.parametrize("case", BLOCKS)
def test_a_native_block(waybill, clickhouse, clickhouse_proxy, mariadb_target, case):
    clickhouse.execute(f"CREATE TABLE t ENGINE = MergeTree ORDER BY tuple() AS SELECT 'a' AS {MARK}")
    make, phrase = BLOCKS[case]

    def rewrite(request):
        if MARK in request.sql and "Native" in request.sql:
            request.response.raw = b"HTTP/1.1 200 OK\r\nX-ClickHouse-Query-Id: 1\r\n\r\n"
            request.response.payload = make()

    clickhouse_proxy.after = rewrite
    assert_says(copy(waybill, clickhouse_proxy.url, mariadb_target).stderr, phrase)
    assert "t" not in mariadb_target.tables()


@pytest.mark.parametrize("case", TOKENS)
def test_a_tds_reply(waybill, mssql_proxy, case):
    payload, phrase = TOKENS[case]

    def rewrite(request):
        if request.kind == "login":
            request.response.payload = payload

    mssql_proxy.after = rewrite
    assert_says(run_capped(waybill, "ping", mssql_proxy.url, expect=1).stderr, phrase)


def test_a_nested_type_in_the_catalog(waybill, clickhouse, mariadb_target):
    clickhouse.execute(
        f"CREATE TABLE t (a {'Array(' * 65}Int8{')' * 65}) ENGINE = MergeTree ORDER BY tuple()"
    )
    assert_says(copy(waybill, clickhouse.url, mariadb_target, expect=2).stderr, "nested more than 64 deep")


@pytest.mark.parametrize("route", [Route(kind, "clickhouse") for kind in ("clickhouse", "mariadb")], ids=str)
def test_a_large_cell(waybill, source, target):
    engine = "ENGINE = MergeTree ORDER BY tuple()" if source.kind == "clickhouse" else ""
    cell = "repeat('abcdefghijklmnop', 1000000)"
    source.execute(f"CREATE TABLE t {engine} AS SELECT {cell} AS a")
    result = run_capped(waybill, "copy", source.url, "t", target.url, "--memory-limit", "48MiB", expect=1)
    assert_says(result.stderr, "is larger than", "`memory_limit`")
