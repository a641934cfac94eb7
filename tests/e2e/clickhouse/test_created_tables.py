"""The table that a load makes when there is none."""

import pytest

from tests.e2e.clickhouse.copies import Copies, bytes_of, types_of
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Keys, assert_says
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill

ROWS = """SELECT toUInt32(number) AS id, toDate('2026-01-01') + intDiv(number, 2) * 20 AS day,
    nullIf(number % 3, 0) AS `n, m` FROM numbers(60)"""


@pytest.mark.parametrize(
    ("source", "sink", "expected"),
    [
        ("ORDER BY tuple()", {}, ("MergeTree", "", "")),
        (
            "PARTITION BY day ORDER BY (day, intHash32(id))",
            {},
            ("MergeTree", "day, intHash32(id)", "day"),
        ),
        ("PARTITION BY (toYear(day), id % 2) ORDER BY id", {}, ("MergeTree", "id", "(toYear(day), id % 2)")),
        ("ORDER BY id", {"order_by": ["n, m", "DAY"]}, ("MergeTree", "`n, m`, day", "")),
        (
            "ORDER BY id",
            {"order_by": ["`n, m` + 1"], "partition_by": "toYear(day)"},
            ("MergeTree", "`n, m` + 1", "toYear(day)"),
        ),
        ("ORDER BY (id)", {"engine": "ReplacingMergeTree(day)"}, ("ReplacingMergeTree", "id", "")),
    ],
)
def test_keys_and_engine(copies: Copies, source: str, sink: Keys, expected: tuple[str, ...]) -> None:
    copies.select(ROWS, f"ENGINE = MergeTree {source}")
    copies.jobs.run(sink=sink)
    assert copies.created("engine", "sorting_key", "partition_key") == expected
    assert_says(copies.created("engine_full")[0], "fsync_after_insert = 1", "fsync_part_directory = 1")
    assert bytes_of(copies.target) == bytes_of(copies.source)


def test_the_key_follows_a_renamed_column(copies: Copies) -> None:
    copies.select(ROWS, "ENGINE = MergeTree PARTITION BY toYear(day) ORDER BY (day, id)")
    copies.jobs.run(columns={"day": {"rename": "date"}})
    assert copies.created("sorting_key") == ("date, id",)


@pytest.mark.parametrize(
    ("partition_key", "columns", "expected"),
    [
        ("toYYYYMM(day)", {}, ""),
        ("toYYYYMM(at)", {"note": {"rename": "remark"}, "a": {"exclude": True}}, "toYYYYMM(at)"),
    ],
)
def test_a_key_outlasts_changes_to_other_columns(
    copies: Copies, partition_key: str, columns: Keys, expected: str
) -> None:
    copies.source.execute(
        "CREATE TABLE t (id UInt32, at DateTime, note String, a Int8, day Date MATERIALIZED toDate(at)) "
        f"ENGINE = MergeTree PARTITION BY {partition_key} ORDER BY (intHash32(id), at)"
    )
    copies.jobs.run(columns=columns)
    assert copies.created("sorting_key", "partition_key") == ("intHash32(id), at", expected)


def test_the_plan_shows_the_statement_and_writes_nothing(copies: Copies) -> None:
    copies.select(ROWS, "ENGINE = MergeTree ORDER BY id")
    assert_says(copies.jobs.plan().stdout, "CREATE TABLE", "`n, m` Nullable(UInt8)", "ORDER BY `id`")
    assert copies.target.tables() == []


def test_keys_of_unknown_columns_are_refused(copies: Copies) -> None:
    copies.select(ROWS)
    first, second = copies.jobs.problems(sink={"order_by": ["missing"], "partition_by": "toYear(gone)"})
    assert_says(first, "order_by", "missing")
    assert_says(second, "partition_by", "gone")


@pytest.mark.parametrize(
    ("database", "says"), [("no_such_database", "no_such_database"), ("waybill", "journal")]
)
def test_the_database_must_be_the_users_own(copies: Copies, database: str, says: str) -> None:
    copies.select(ROWS)
    assert_says("\n".join(copies.jobs.problems(sink={"table": f"{database}.t"})), says)


def test_awkward_names_stay_names(copies: Copies) -> None:
    names = [
        "a`b",
        "back\\",
        "it's",
        "{p:String}",
        "a.b",
        "a",
        "ü 😀",
        "tab\tnew\nline",
        "select",
        "1",
        "token",
        "\\N",
    ]
    table = "odd `t`; \\ {x:Int8}"
    quote = copies.source.quote
    columns = ", ".join(quote(name) + (" Array(Int8)" if name == "token" else " Int8") for name in names)
    values = ", ".join("[5]" if name == "token" else str(i) for i, name in enumerate(names))
    copies.source.execute(
        f"CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY ({quote(names[0])}, {quote(names[1])})",
        f"INSERT INTO t VALUES ({values})",
    )
    gates = [
        {"type": "unique", "columns": names},
        {"type": "accepted_values", "column": names[3], "values": [3]},
    ]
    for _ in range(2):
        copies.jobs.run(sink={"table": {"name": table}}, quality={"gates": gates})
        assert copies.target.rows(f"SELECT * FROM {quote(table)}") == copies.source.rows("SELECT * FROM t")


def test_another_databases_types_and_key(waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    cases = [
        ("TINYINT NOT NULL", "-128", "Int8", "-128"),
        ("MEDIUMINT UNSIGNED NOT NULL", "16777215", "UInt32", "16777215"),
        ("BIGINT UNSIGNED", "18446744073709551615", "Nullable(UInt64)", "18446744073709551615"),
        ("DECIMAL(65,30) NOT NULL", f"{'9' * 35}.{'9' * 30}", "Decimal(65, 30)", f"{'9' * 35}.{'9' * 30}"),
        ("DATE NOT NULL", "'9999-12-31'", "Date32", "9999-12-31"),
        (
            "DATETIME(6) NOT NULL",
            "'0001-01-01 00:00:00.000001'",
            "DateTime64(6, 'UTC')",
            "0001-01-01 00:00:00.000001",
        ),
        ("TIME(3) NOT NULL", "'-838:59:59'", "Time64(3)", "-838:59:59.000"),
        ("VARCHAR(10) NOT NULL", "'é '", "String", "é "),
        ("BINARY(3) NOT NULL", "'a'", "String", "a\0\0"),
    ]
    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(cases))
    mariadb.execute(
        f"CREATE TABLE t ({columns}, PRIMARY KEY (c1, c0))",
        f"INSERT INTO t VALUES ({', '.join(case[1] for case in cases)})",
    )
    waybill.run("copy", mariadb.url, "t", clickhouse.url)
    assert list(types_of(clickhouse).values()) == [case[2] for case in cases]
    texts = ", ".join(f"toString(c{i})" for i in range(len(cases)))
    assert list(clickhouse.rows(f"SELECT {texts} FROM t")[0]) == [case[3] for case in cases]
    assert "ORDER BY (c1, c0)" in clickhouse.scalar("SHOW CREATE TABLE t")
