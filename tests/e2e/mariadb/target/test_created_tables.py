"""A table that waybill creates is the one that a DBA would."""

import pytest

from tests.e2e.mariadb.target.tables import NEW, create, indexes_of, rows_of, select_into_t, types_of
from tests.e2e.support.jobs import assert_says

TYPES = {
    "true": "tinyint(1)",
    "toInt8(-1)": "tinyint(4)",
    "toUInt8(255)": "tinyint(3) unsigned",
    "toInt32(1)": "int(11)",
    "toUInt64(1)": "bigint(20) unsigned",
    "toInt128(1)": "decimal(39,0)",
    "toUInt256(1)": "decimal(65,0)",
    "toDecimal64(1, 4)": "decimal(18,4)",
    "toDecimal256(1, 20)": "decimal(65,20)",
    "toDecimal256(1, 60)": "decimal(54,38)",
    "toFloat32(1)": "float",
    "toDate32('1900-01-01')": "date",
    "toDateTime('2100-01-01', 'UTC')": "datetime",
    "toDateTime64('2026-01-01', 9, 'UTC')": "datetime(6)",
    "toUUID('00112233-4455-6677-8899-aabbccddeeff')": "uuid",
    "'a'": "longtext",
    "toFixedString('a', 5)": "varchar(5)",
}


def test_types_lose_nothing(imports, clickhouse, mariadb_target):
    mariadb_target.execute("ALTER DATABASE CHARACTER SET latin1")
    select_into_t(clickhouse, ", ".join(f"{value} AS c{i}" for i, value in enumerate(TYPES)))
    imports.run()
    assert list(types_of(mariadb_target).values()) == list(TYPES.values())
    assert "DEFAULT CHARSET=utf8mb4" in mariadb_target.rows("SHOW CREATE TABLE t")[0][1]


def test_a_copy_within_mariadb_keeps_types_collations_and_key(loads, mariadb, mariadb_target):
    columns = """a mediumint(5) unsigned zerofill NOT NULL, b char(3) COLLATE latin1_german2_ci NOT NULL,
        c timestamp(2) NULL, d enum('x','y'), e tinytext COLLATE utf8mb4_bin, PRIMARY KEY (b, a)"""
    create(mariadb, [], columns)
    loads.run()
    assert mariadb_target.rows("SHOW FULL COLUMNS FROM t") == mariadb.rows("SHOW FULL COLUMNS FROM t")
    assert indexes_of(mariadb_target) == ["PRIMARY b,a"]


def test_text_keys_that_differ_stay_apart(waybill, mssql_source, mariadb_target):
    mssql_source.execute(
        "CREATE TABLE t (k nvarchar(10) COLLATE Latin1_General_BIN2 NOT NULL PRIMARY KEY, v nchar(3))"
    )
    mssql_source.insert("t", [("a", "x"), ("A", "x"), ("á", "x")])
    waybill.run("copy", mssql_source.url, "t", mariadb_target.url)
    assert rows_of(mariadb_target) == [("A", "x  "), ("a", "x  "), ("á", "x  ")]
    assert types_of(mariadb_target) == {"k": "varchar(10)", "v": "varchar(3)"}
    assert indexes_of(mariadb_target) == ["PRIMARY k"]
    mariadb_target.execute("INSERT INTO t VALUES ('a ', NULL)")


def test_a_sorting_key_becomes_an_index_that_allows_repeats(imports, clickhouse, mariadb_target):
    select_into_t(clickhouse, "toInt32(1) AS n, 'same' AS s FROM numbers(2)", order_by="(n, s)")
    imports.run()
    assert (rows_of(mariadb_target), indexes_of(mariadb_target)) == ([(1, "same")] * 2, ["KEY n,s(191)"])


def test_a_key_too_long_for_a_primary_key_is_indexed_by_its_start(loads, mariadb, mariadb_target):
    create(mariadb, [("a" * 300 + end,) for end in "xy"], "k varchar(400) PRIMARY KEY")
    wider = {"k": {"length": 900}}
    assert_says(loads.plan(columns=wider).stdout, "There is no primary key")
    loads.run(columns=wider)
    assert (len(rows_of(mariadb_target)), indexes_of(mariadb_target)) == (2, ["KEY k(191)"])


@pytest.mark.parametrize(("count", "length", "kept"), [(6, 4000, 4), (100, 50, 34), (200, 5, 200)])
def test_wide_rows_keep_as_many_lengths_as_fit(imports, clickhouse, mariadb_target, count, length, kept):
    select_into_t(clickhouse, ", ".join(f"repeat('😀', {length}) AS c{i}" for i in range(count)))
    imports.run(sink={"string_length": length})
    assert rows_of(mariadb_target) == [("😀" * length,) * count]
    assert kept * 0.6 <= list(types_of(mariadb_target).values()).count(f"varchar({length})") <= kept


def test_order_by_adds_an_index_and_partition_by_widens_the_key(loads, mariadb, mariadb_target):
    create(mariadb, [(1, "2026-09-01", 5)], "id int PRIMARY KEY, day date NOT NULL, year int")
    partitions = (
        "RANGE (YEAR(day)) (PARTITION old VALUES LESS THAN (2026), PARTITION new VALUES LESS THAN MAXVALUE)"
    )
    loads.run(sink={"order_by": ["year", "day"], "partition_by": partitions})
    assert indexes_of(mariadb_target) == ["KEY year,day", "PRIMARY id,day"]
    assert mariadb_target.column("SELECT id FROM t PARTITION (new)") == [1]
    assert mariadb_target.leftovers() == []


def test_a_bad_partition_by_leaves_nothing(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    assert_says(loads.run(sink={"partition_by": "HASH (missing)"}, expect=1).stderr, "missing")
    assert (mariadb_target.tables(), mariadb_target.leftovers()) == ([], [])


def test_names_stay_text(waybill, mariadb, mariadb_target):
    name, column = mariadb.quote("a`b'; -- é"), mariadb.quote("owned")
    other = mariadb.quote("?\\`; END")
    mariadb.execute(f"CREATE TABLE t ({column} int, {other} varchar(3) CHARACTER SET latin1)")
    mariadb.insert("t", [(1, "é")])
    for _ in range(2):
        waybill.run("copy", mariadb.url, "t", mariadb_target.url, name, "--replace")
    assert mariadb_target.rows(f"SELECT {column}, {other} FROM {name}") == [(1, "é")]


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"sink": {"engine": "MyISAM"}}, "engine MyISAM"),
        ({"sink": {"engine": "ColumnStore"}}, "which the server lacks"),
        ({"sink": {"order_by": ["n + 1"]}}, "`order_by`"),
        ({"sink": {"table": "no_such_database.t"}}, "CREATE DATABASE `no_such_database`"),
        ({"sink": {"table": "waybill.t"}}, "is for the journal"),
        ({"columns": {"s": {"rename": "x" * 65}}}, "`rename`"),
        ({"columns": {"s": {"rename": "db_row_id"}}}, "`rename`"),
        ({"columns": {"s": {"type": "int, extra int"}}}, "not a MariaDB type"),
    ],
)
def test_what_cannot_be_created_is_refused_by_plan(loads, mariadb, keys, phrase):
    create(mariadb, NEW)
    assert_says("\n".join(loads.problems(**keys)), phrase)
