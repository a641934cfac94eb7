"""A value that the target's usual type cannot hold stops the load, and the option that it names keeps it."""

from dataclasses import dataclass

import pytest

from tests.e2e.routes.type_table import Sample, create, fill, quiet, stored
from tests.e2e.support.database import Route

AS_TEXT = ("--as-text", "c0")
WIDE = "9" * 66 + "." + "1" * 10


@dataclass(frozen=True)
class Unfit:
    source: str
    type: str
    value: str  # Also its text form.
    refused_by: tuple[str, ...]
    option: tuple[str, str] = AS_TEXT


OTHERS = {
    "mssql": ("clickhouse", "mariadb"),
    "clickhouse": ("mssql", "mariadb"),
    "mariadb": ("clickhouse", "mssql"),
}
CASES = [
    Unfit(
        "mssql", "datetimeoffset(3)", "2026-09-10 08:30:00.250-09:30", OTHERS["mssql"], ("--offsets", "text")
    ),
    Unfit("mariadb", "DATE", "0000-00-00", OTHERS["mariadb"], ("--zero-dates", "text")),
    Unfit("mariadb", "DATETIME(3)", "2026-00-15 12:00:00.500", OTHERS["mariadb"], ("--zero-dates", "text")),
    Unfit("mariadb", "TIME(2)", "-838:59:59.00", ("mssql",)),
    Unfit("mariadb", "DECIMAL(65,30)", "9" * 35 + "." + "1" * 30, ("mssql",)),
    Unfit("clickhouse", "Decimal(76, 10)", WIDE, OTHERS["clickhouse"]),
    Unfit("clickhouse", "UInt256", str(2**256 - 1), OTHERS["clickhouse"]),
    Unfit("clickhouse", "Float64", "-inf", OTHERS["clickhouse"]),
]


def text_in(database, table):
    cast = {"clickhouse": "toString(c0)", "mariadb": "CAST(c0 AS CHAR)", "mssql": "c0"}[database.kind]
    values = database.column(f"SELECT {cast} FROM {table} ORDER BY id")
    return [value if value is None else str(value) for value in values]


def test_a_value_is_kept_or_its_option_is_named(waybill, source, target):
    for number, case in enumerate(case for case in CASES if case.source == source.kind):
        table, samples = f"t{number}", [Sample(case.type, "text", [case.value])]
        fill(source, table, samples)
        command = ["copy", source.url, table, target.url]
        if target.kind in case.refused_by:
            refusal = waybill.run(*command, expect=1).stderr
            assert "column c0" in refusal
            assert "--as-text" in refusal or "--rounding" in refusal or case.option[0] in refusal
            assert table not in target.tables()
            waybill.run(*command, *case.option)
            assert text_in(target, table) == [case.value, None]
        else:
            waybill.run(*command)
        waybill.run("compare", source.url, table, target.url)

        create(source, f"back{number}", samples)
        waybill.run("copy", target.url, table, source.url, f"back{number}", *quiet(target))
        assert text_in(source, f"back{number}") == text_in(source, table)
    assert not target.leftovers()


def test_the_first_and_last_years_are_never_saturated(waybill, source, target):
    date, stamp = {
        "clickhouse": ("Date32", "DateTime64(6, 'UTC')"),
        "mssql": ("date", "datetime2(6)"),
        "mariadb": ("DATE", "DATETIME(6)"),
    }[source.kind]
    samples = [
        Sample(date, "time", ["0001-01-01", "9999-12-31"]),
        Sample(stamp, "time", ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"]),
    ]
    # ClickHouse itself saturates such a Date32 when it reads one from text.
    samples = samples[source.kind == "clickhouse" :]
    fill(source, "t", samples)
    result = waybill.run("copy", source.url, "t", target.url, expect=None)
    if result.code != 0:
        assert target.kind == "clickhouse"
        assert "--as-text" in result.stderr
        assert target.tables() == []
        waybill.run("copy", source.url, "t", target.url, *AS_TEXT)
    assert stored(target, "t", samples) == stored(source, "t", samples)
    assert [moment and moment.year for moment in stored(target, "t", samples)[stamp]] == [1, 9999, None]


@pytest.mark.parametrize(
    "route", [Route("mariadb", kind) for kind in ("clickhouse", "mssql", "mariadb")], ids=str
)
def test_zero_dates_may_become_null(waybill, source, target):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, c0 DATE NOT NULL)",
        "INSERT INTO t VALUES (1, '0000-00-00'), (2, '2026-09-10')",
    )
    waybill.run("copy", source.url, "t", target.url, "--zero-dates", "null")
    assert text_in(target, "t") == [None, "2026-09-10"]
    waybill.run("compare", source.url, "t", target.url, expect=1)
    waybill.run("compare", source.url, "t", target.url, "--zero-dates", "null")


@pytest.mark.parametrize(
    "route", [Route("mssql", kind) for kind in ("clickhouse", "mssql", "mariadb")], ids=str
)
def test_a_dropped_offset_leaves_the_point_in_time(waybill, source, target):
    samples = [Sample("datetimeoffset(3)", "time", ["2026-01-01 00:30:00.250+14:00"])]
    fill(source, "t", samples)
    waybill.run("copy", source.url, "t", target.url, "--offsets", "drop")
    assert text_in(target, "t")[0].startswith("2025-12-31 10:30:00.25")
    waybill.run("compare", source.url, "t", target.url, expect=1)
    waybill.run("compare", source.url, "t", target.url, "--offsets", "drop")
