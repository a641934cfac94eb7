"""Replies that hold, or claim to hold, more than waybill takes."""

import struct

import pytest

from tests.e2e.support.caps import is_sanitized, run_capped
from tests.e2e.support.database import Route
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.memory import MIB, peak_resident_bytes
from tests.e2e.support.waybill import waybill_binary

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


def row_of(size: int) -> bytes:
    return b"\xd1" + struct.pack("<QI", size, size) + bytes(size + 4)


ANSWERS = {
    "many rows": lambda: ONE_COLUMN + row_of(1) * 1_000_000,
    "one row": lambda: ONE_COLUMN + row_of(129 << 20),
    "many results": lambda: ONE_COLUMN * 1_500_000,
}


@pytest.mark.parametrize(
    "case",
    ["many rows", *(pytest.param(case, marks=pytest.mark.soak) for case in ("one row", "many results"))],
)
def test_an_answer_of_sql_server_s_catalog(waybill, mssql_proxy, case):
    def rewrite(request):
        if "SELECT" in request.sql:
            request.response.payload = ANSWERS[case]() + DONE

    mssql_proxy.after = rewrite
    result = run_capped(waybill, "status", mssql_proxy.url, "t", expect=1)
    assert_says(result.stderr, "the catalog", "larger than 128.0 MiB")


def test_an_answer_of_clickhouse_s_catalog(waybill, clickhouse_proxy):
    """Each byte stands for a thousand empty values."""

    def rewrite(request):
        if b"TabSeparatedWithNames" in request.response.raw:
            request.response.payload = b"c\t" * 1000 + b"\n" * 100_000

    clickhouse_proxy.after = rewrite
    result = run_capped(waybill, "status", clickhouse_proxy.url, "t", expect=1)
    assert_says(result.stderr, "the catalog", "larger than 128.0 MiB")


def test_narrow_columns_pass_within_the_memory_limit(waybill, manifest, clickhouse, clickhouse_target):
    """One block of 4 MB, whose values would take 68 MB if they were decoded at once."""
    columns = ", ".join(
        f"CAST(char(97 + (number + {i}) % 26), '{type_name}') AS c{i}"
        for i, type_name in enumerate(["FixedString(1)", "LowCardinality(String)"] * 10)
    )
    query = f"SELECT {columns} FROM numbers(200000)"
    url = clickhouse.address.with_options(**{"setting.max_block_size": "200000"}).url
    sides = {"source": {"url": url, "query": query}, "sink": {"url": clickhouse_target.url, "table": "t"}}
    running = waybill.start("run", manifest({"name": "job", "memory_limit": "56MiB", **sides}))
    peak = peak_resident_bytes(running)
    running.wait()
    content = "SELECT count(), sum(cityHash64(* APPLY toString)) FROM "
    assert clickhouse_target.rows(content + "t") == clickhouse.rows(f"{content}({query})")
    assert peak <= 56 * MIB or is_sanitized(waybill_binary())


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
