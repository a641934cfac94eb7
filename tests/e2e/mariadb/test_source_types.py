"""The values that only MariaDB has. tests/e2e/routes has those that every database holds."""

import struct

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.mariadb import MariaDb

WIDEST = "9" * 35 + "." + "9" * 30
UUID_1 = "123e4567-e89b-12d3-a456-426614174000"


def same(*texts: str) -> dict[str, str]:
    return {f"'{text}'": text for text in texts}


# By type: what is inserted, and its text form.
AS_TEXT = {
    "BIGINT UNSIGNED": same("18446744073709551615", "9223372036854775808", "0"),
    "MEDIUMINT": same("-8388608", "8388607"),
    "INT(8) ZEROFILL": same("7", "4294967295"),
    "DECIMAL(18,2) ZEROFILL": same("0.00", "1.50"),
    "DECIMAL(18,18)": same("-0.999999999999999999", "0.000000000000000001"),
    "DECIMAL(38,0)": same("9" * 38, "-" + "9" * 38),
    "DECIMAL(65,30)": same(WIDEST, "-" + WIDEST, "0." + "0" * 29 + "1"),
    "DECIMAL(50,1) ZEROFILL": same("0.5", "10.0"),
    "BIT(9)": {"b'100000001'": "257", "49": "49", "0": "0"},
    "BIT(64)": {"18446744073709551615": "18446744073709551615"},
    "YEAR": {"0": "0", "1901": "1901", "2155": "2155"},
    "YEAR(2)": {"1970": "1970", "2069": "2069"},
    "DATE": same("0000-00-00", "2026-00-15", "2026-02-31", "0000-01-01", "0001-01-01", "9999-12-31"),
    "DATETIME(6)": same(
        "0000-00-00 00:00:00.000000",
        "0000-00-00 12:30:00.000001",
        "2026-04-31 23:59:59.999999",
        "0001-01-01 00:00:00.000000",
        "9999-12-31 23:59:59.999999",
    ),
    "DATETIME(2)": same("1969-12-31 23:59:59.99"),
    "TIME(6)": same("-838:59:59.999999", "838:59:59.999999", "-00:00:00.000001", "24:00:00.000000"),
    "TIME": same("00:00:00", "-01:02:03"),
    "ENUM('', 'a,b', 'é😀', '3')": same("", "a,b", "é😀", "3"),
    "SET('x', 'y', 'é') CHARACTER SET latin1": same("", "x,y,é"),
    "JSON": same('{"b":  1.50, "a": []}'),
    "UUID": same(UUID_1, "00000000-0000-0000-0000-000000000000"),
    "INET4": same("0.0.0.0", "255.255.255.255"),
    "INET6": same("::ffff:255.255.255.255", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
    "CHAR(0)": same(""),
    "CHAR(5)": {"' a '": " a"},
    "VARCHAR(300) COLLATE utf8mb4_uca1400_ai_ci": same("a" * 250, "a" * 251, "😀" * 300),
    "VARCHAR(1000) COMPRESSED": same("", "é" * 1000),
    "MEDIUMTEXT COMPRESSED": same("a" * 65535, "a" * 65536),
}
AS_BYTES = {
    "BINARY(4)": {"0x61": b"a\0\0\0", "''": bytes(4)},
    "VARBINARY(4)": {"0x610000": b"a\0\0", "0xfbff": b"\xfb\xff"},
    "BLOB COMPRESSED": {"REPEAT(0x00ff, 500)": b"\0\xff" * 500},
    "ENUM('é') CHARACTER SET binary": {"1": "é".encode()},
    "POINT": {"ST_GeomFromText('POINT(1.5 -2)', 4326)": struct.pack("<IBIdd", 4326, 1, 1, 1.5, -2)},
    "GEOMETRY": {"ST_GeomFromText('GEOMETRYCOLLECTION EMPTY')": struct.pack("<IBII", 0, 1, 7, 0)},
}
ROWS = 7


@pytest.mark.parametrize("through", ["table", "view", "query", "union"])
def test_values_arrive_exactly(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse, through: str) -> None:
    cases = {f"c{index}": case for index, case in enumerate((AS_TEXT | AS_BYTES).items())}
    definitions = ", ".join(f"{name} {declared}" for name, (declared, _) in cases.items())
    mariadb.execute("SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES'")
    mariadb.execute(f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})", "CREATE VIEW v AS SELECT * FROM t")
    for row in range(ROWS):
        literals = [[*values, *["NULL"] * ROWS][row] for _, values in cases.values()]
        mariadb.execute(f"INSERT INTO t VALUES ({row}, {', '.join(literals)})")

    source = {
        "table": {},
        "view": {"table": "v"},
        "query": {"query": "SELECT * FROM t"},
        "union": {"query": "SELECT * FROM t WHERE id < 2 UNION ALL SELECT * FROM t WHERE id >= 2"},
    }[through]
    texts = {name: {"as": "text"} for name, (declared, _) in cases.items() if declared in AS_TEXT}
    reads.run(source=source, columns=texts)

    stored = clickhouse.rows(f"SELECT {', '.join(f'hex({name})' for name in cases)} FROM t ORDER BY id")
    for (declared, values), column in zip(cases.values(), zip(*stored, strict=True), strict=True):
        expected = [(v.encode() if isinstance(v, str) else v).hex().upper() for v in values.values()]
        assert list(column) == expected + [None] * (ROWS - len(expected)), declared


def test_floats_keep_the_bits_that_are_stored(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute(
        "CREATE TABLE t (f FLOAT, rounded FLOAT(7,2), d DOUBLE(20,3))",
        "INSERT INTO t VALUES (16777215, 1234.567, 0.1)",
    )
    reads.run()
    (rounded,) = struct.unpack("f", struct.pack("f", 1234.57))
    assert clickhouse.rows("SELECT toFloat64(f), toFloat64(rounded), d FROM t") == [(16777215, rounded, 0.1)]


def test_a_timestamp_is_a_point_in_time(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute(
        "CREATE TABLE t (id INT, at TIMESTAMP(6) NULL)",
        "SET time_zone = '+05:30'",
        "INSERT INTO t VALUES (1, '1970-01-01 05:30:00.000001'), (2, '2038-01-19 08:44:07.999999'), (3, 0)",
    )
    assert_says(reads.run(expect=1).stderr, "0000-00-00", "zero_dates")
    reads.run(column_defaults={"zero_dates": "null"})
    micros = clickhouse.column("SELECT toUnixTimestamp64Micro(at) FROM t ORDER BY id")
    assert micros == [1, 2**31 * 10**6 - 1, None]


def test_expressions_have_the_types_that_the_server_gives(
    reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    mariadb.execute(
        "CREATE TABLE t (n INT NOT NULL, b BIT(8))", "INSERT INTO t VALUES (2147483647, 49), (2147483647, 7)"
    )
    expressions = {
        "SUM(n)": "4294967294",
        "AVG(n)": "2147483647.0000",
        "COUNT(*)": "2",
        "MAX(b)": "49",
        "COALESCE(MIN(b), MAX(b))": "7",
        "-MAX(n) - 2": "-2147483649",
        "CAST(-1 AS UNSIGNED)": "18446744073709551615",
        "1 / 0": None,
        "NULL": None,
        "-0.50": "-0.50",
        "GROUP_CONCAT(n)": "2147483647,2147483647",
        "SEC_TO_TIME(90000.5)": "25:00:00.5",
        "DATE'2026-01-31' + INTERVAL 1 MONTH": "2026-02-28",
        "CONVERT('é' USING utf16)": "é",
        f"CAST('{UUID_1}' AS UUID)": UUID_1,
    }
    selected = ", ".join(f"{expression} AS c{index}" for index, expression in enumerate(expressions))
    texts = {f"c{index}": {"as": "text"} for index in range(len(expressions))}
    reads.run(source={"query": f"SELECT {selected} FROM t"}, columns=texts)
    assert clickhouse.rows("SELECT * FROM t") == [tuple(expressions.values())]


def test_json_stays_json_in_mariadb(reads: Jobs, mariadb: MariaDb, mariadb_target: MariaDb) -> None:
    mariadb.execute(
        "CREATE TABLE t (j JSON, plain LONGTEXT COLLATE utf8mb4_bin)", "INSERT INTO t VALUES ('[1,  2]', '[')"
    )
    reads.run(sink={"url": mariadb_target.url})
    definition = mariadb_target.rows("SHOW CREATE TABLE t")[0][1]
    assert "json_valid(`j`)" in definition and "json_valid(`plain`)" not in definition
    assert mariadb_target.rows("SELECT * FROM t") == [("[1,  2]", "[")]
