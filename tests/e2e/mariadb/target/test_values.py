"""Every value arrives as it is, or is refused by the name of its column."""

import struct

import pytest

from tests.e2e.mariadb.target.tables import PERMISSIVE, create, rows_of, select_into_t
from tests.e2e.support.jobs import assert_says

ALL_BYTES = "x'" + bytes(range(256)).hex() + "'"
AWKWARD_TEXT = ["''", "'NULL'", r"'\\N'", r"'a\tb\nc\rd\\e\0f'", "'\"q\"'", "' a  '", r"'\\'", "'é😀'"]
VALUES = {
    "tinyint": ["-128", "127"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "bigint unsigned": ["18446744073709551615"],
    "decimal(18,18)": ["-0.000000000000000001", "0.999999999999999999"],
    "decimal(38,10)": ["-" + "9" * 28 + "." + "9" * 10, "1" + "0" * 20, "0"],
    "decimal(65,30)": ["-" + "9" * 35 + "." + "9" * 30],
    "float": ["0.1", "3.4028234663852886e38", "1e-45", "16777215", "7.038531e-26"],
    "double": ["0.30000000000000004e0", "1.7976931348623157e308", "5e-324", "-2.2250738585072014e-308"],
    "float(7,2)": ["0.1", "-99999.99", "12345.67"],
    "double(10,3)": ["0.001", "-1234567.891"],
    "bit(1)": ["0", "1"],
    "bit(16)": ["x'090a'", "x'5c4e'", "0"],
    "bit(64)": ["18446744073709551615", "x'5c5c5c5c5c5c5c5c'"],
    "year": ["0", "1901", "2000", "2155"],
    "date": ["'0000-00-00'", "'2026-00-15'", "'2026-02-31'", "'0001-01-01'", "'9999-12-31'"],
    "datetime(6)": ["'0000-00-00'", "'0000-01-01 01:02:03.000004'", "'9999-12-31 23:59:59.999999'"],
    "timestamp(3)": ["'0000-00-00'", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07.999'"],
    "time(6)": ["'-838:59:59.999999'", "'838:59:59.999999'", "'-00:00:00.000001'"],
    "varchar(20)": AWKWARD_TEXT,
    "longtext": AWKWARD_TEXT,
    "char(3)": ["''", "' a'", "'😀😀😀'"],
    "tinytext CHARACTER SET latin1": ["REPEAT('é', 255)", "'€'"],
    "varchar(5) CHARACTER SET cp932": ["'表ソ能十予'", r"'\\'"],
    "varchar(5) CHARACTER SET gbk": ["'乗俓'"],
    "varchar(5) CHARACTER SET utf16": ["'a😀'", r"'\n'", "''"],
    "char(2) CHARACTER SET utf32": ["'😀a'"],
    "binary(4)": ["x'5c4e0000'", "x'00000000'"],
    "varbinary(256)": [ALL_BYTES, "''", r"'\\N'"],
    r"enum('2','1','','a''b\\c','NULL')": ["'1'", "'2'", "''", r"'a''b\\c'", "'NULL'"],
    "enum('é','ü') CHARACTER SET latin1": ["'ü'"],
    "set('2','1','x')": ["''", "'1'", "'2,1,x'"],
    "uuid": ["'00112233-4455-6677-8899-aabbccddeeff'", "'5c090a00-0000-1000-8000-5c4e00000000'"],
    "inet4": ["'1.2.3.4'"],
    "inet6": [
        "'::1'",
        "'2001:db8::ff00:4'",
        "'::ffff:1.2.3.4'",
        "'::1.2.3.4'",
        "'0:1:1:1:1:1:1:1'",
        "'1:0:1:0:1:1:1:1'",
        "'1:1:1:1:1:1:1:0'",
        "'::102'",
    ],
    "geometry": ["ST_GeomFromText('LINESTRING(0 0,1 1)', 4326)"],
    "json": ["'{\"a\": [1, null]}'"],
}


@pytest.mark.parametrize("exists", [True, False])
def test_every_type_arrives_as_it_is(loads, mariadb, mariadb_target, exists):
    columns = ", ".join(f"c{i} {declared} NULL" for i, declared in enumerate(VALUES))
    mariadb.execute(PERMISSIVE, f"CREATE TABLE t (n int, {columns})")
    for n in range(len(AWKWARD_TEXT) + 1):
        row = ", ".join(values[n] if n < len(values) else "NULL" for values in VALUES.values())
        mariadb.execute(f"INSERT INTO t VALUES ({n}, {row})")
    if exists:
        mariadb_target.execute(f"CREATE TABLE t (n int, {columns})")
    loads.run()
    for i, declared in enumerate(VALUES):
        shown = f"CAST(c{i} AS DOUBLE)" if declared.startswith("float") else f"CAST(c{i} AS BINARY)"
        query = f"SELECT {shown} FROM t ORDER BY n"
        assert mariadb_target.rows(query) == mariadb.rows(query), declared


@pytest.mark.parametrize(
    ("value", "declared", "reason"),
    [
        ("'abcd'", "varchar(3)", "4 characters"),
        ("'abc '", "varchar(3)", "4 characters"),
        ("'a '", "char(3)", "ends in a space"),
        ("repeat('é', 128)", "tinytext", "256 bytes"),
        ("repeat('表', 128)", "tinytext CHARACTER SET cp932", "256 bytes"),
        ("'😀'", "varchar(3) CHARACTER SET utf8mb3", "utf8mb3 lacks"),
        ("'ж'", "varchar(3) CHARACTER SET latin1", "latin1 lacks"),
        ("unhex('ff')", "varchar(3)", "not valid UTF-8"),
        ("'abcd'", "varbinary(3)", "4 bytes"),
        ("'ab'", "binary(3)", "pad: true"),
        ("'A'", "enum('a','b')", "not a label"),
        ("'1'", "enum('a','b')", "not a label"),
        ("''", "enum('a','b')", "not a label"),
        ("'b,a'", "set('a','b')", "in their order"),
        ("'a,a'", "set('a','b')", "in their order"),
        ("26", "year", "1901"),
        ("4", "bit(2)", "range"),
        ("-1", "int unsigned", "range"),
        ("-1.5", "double unsigned", "negative"),
        ("1.234", "double(5,2)", "more digits"),
        ("toDecimal64('123.456', 3)", "decimal(10,2)", "rounding"),
        ("toDecimal256('-1', 0)", "decimal(60,0) unsigned", "-1"),
        ("toDateTime64('2038-01-19 03:14:08', 0, 'UTC')", "timestamp(0) NULL", "range"),
        ("toUUID('00112233-4455-8677-0199-aabbccddeeff')", "uuid", "as: text"),
        ("CAST(NULL AS Nullable(Int32))", "int NOT NULL AUTO_INCREMENT PRIMARY KEY", "NULL"),
        ("'1.2.3'", "inet4", "not an IP address"),
        ("'2001:DB8::1'", "inet6", "stored as 2001:db8::1;"),
        ("unhex('00000000010200000001000000' || repeat('00', 16))", "point", "Incorrect POINT value"),
        ("'nowhere'", "point", "geometry"),
    ],
)
def test_a_value_that_would_change_is_refused(imports, clickhouse, mariadb_target, value, declared, reason):
    select_into_t(clickhouse, f"{value} AS odd")
    create(mariadb_target, [], f"odd {declared}")
    assert_says(imports.run(expect=1, verify="count").stderr, "odd", reason, "The target is unchanged")
    assert (rows_of(mariadb_target), mariadb_target.leftovers()) == ([], [])


def test_floats_keep_every_bit(imports, clickhouse, mariadb_target):
    select_into_t(
        clickhouse,
        "toUInt32(cityHash64(number)) AS bits, reinterpretAsFloat32(bits) AS f, cityHash64(number) AS wide, "
        "reinterpretAsFloat64(wide) AS d FROM numbers(5000) WHERE isFinite(f) AND isFinite(d)",
    )
    imports.run(verify="count")
    rows = mariadb_target.rows("SELECT bits, CAST(f AS DOUBLE), wide, d FROM t")
    assert len(rows) == clickhouse.scalar("SELECT count() FROM t")
    assert all(struct.pack("IQ", bits, wide) == struct.pack("fd", f, d) for bits, f, wide, d in rows)


def test_auto_increment_keeps_zero_and_other_columns_take_their_defaults(loads, mariadb, mariadb_target):
    create(mariadb, [(0,), (7,)], "n int")
    create(
        mariadb_target,
        [],
        "n int AUTO_INCREMENT PRIMARY KEY, s varchar(5) NOT NULL DEFAULT 'x', twice int AS (LENGTH(s) * 2)",
    )
    loads.run()
    assert rows_of(mariadb_target) == [(0, "x", 2), (7, "x", 2)]


def test_one_column_of_empty_text_keeps_its_rows(loads, mariadb, mariadb_target):
    create(mariadb, [("",), ("",), (None,), ("",)], "s text")
    loads.run()
    assert mariadb_target.rows("SELECT s, COUNT(*) FROM t GROUP BY s") == [(None, 1), ("", 3)]


def test_lineage_columns_are_filled(loads, mariadb, mariadb_target):
    create(mariadb, [(1,)], "n int")
    lineage = (
        "__dpone__loaded_at datetime NOT NULL, __dpone__extracted_at datetime(6), __dpone__run_id char(26)"
    )
    create(mariadb_target, [], f"n int, {lineage}")
    loads.run()
    assert mariadb_target.rows(
        "SELECT __dpone__extracted_at = snapshot_at, LENGTH(__dpone__run_id), __dpone__loaded_at BETWEEN "
        "snapshot_at - INTERVAL 1 SECOND AND published_at FROM t, waybill.receipts "
        "WHERE target_schema = DATABASE()"
    ) == [(1, 26, 1)]
