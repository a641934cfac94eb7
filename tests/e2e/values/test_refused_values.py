"""A value that cannot arrive exactly stops the run, is named, and leaves the target as it was."""

from decimal import Decimal as D
from math import inf, nan
from uuid import UUID

import pytest

from tests.e2e.support.jobs import stages
from tests.e2e.support.sql_server import Flavour
from tests.e2e.support.typed_columns import Column, Time, times

NEAREST = {"rounding": "nearest"}
DAY = Time.parse("2026-09-10")
JAPANESE = "varchar(10) COLLATE Japanese_CI_AS"


def case(source, target, good, bad, shown, advice, options=None):
    bad = Time.parse(bad) if isinstance(good, Time) else bad
    column = Column(source, target, [good, bad, good], options=options or {})
    return pytest.param(column, shown, advice, id=f"{source}-{target}-{shown[:20]}")


# The two types, a value that loads, one that does not, how the message shows it, and the way out.
CASES = [
    case("Float64", "float", 1.0, nan, "nan", "source.query"),
    case("Float32", "real", 1.0, -inf, "-inf", "source.query", NEAREST),
    case("Float64", "decimal(10,2)", 1.0, inf, "inf", "source.query", NEAREST),
    case("Int16", "tinyint", 255, -1, "-1", "wider type"),
    case("UInt64", "bigint", 1, 2**63, str(2**63), "wider type"),
    case("Int128", "decimal(38,0)", 1, -(10**38), str(-(10**38)), "wider type"),
    case("UInt256", "decimal(38,0)", 1, 2**256 - 1, str(2**256 - 1), "wider type"),
    case("Decimal(10, 4)", "smallmoney", 1, D("214748.3648"), "214748.3648", "wider type"),
    case("Decimal(9, 3)", "decimal(4,2)", 1, D("99.995"), "99.995", "wider type", NEAREST),
    case("Decimal(10, 3)", "decimal(10,2)", 1, D("123.456"), "123.456", "rounding"),
    case("Int64", "float", 1, 2**53 + 1, str(2**53 + 1), "rounding"),
    case("Float64", "real", 0.5, 0.1, "0.1", "rounding"),
    case("DateTime64(9)", "datetime2(7)", DAY, "2026-09-10 12:00:00.123456789", ".123456789", "rounding"),
    case("DateTime64(3)", "datetime", DAY, "2026-09-10 12:00:00.121", "12:00:00.121", "rounding"),
    case("DateTime", "smalldatetime", DAY, "2026-09-10 12:00:01", "12:00:01", "rounding"),
    case("DateTime", "date", DAY, "2026-09-10 00:00:01", "00:00:01", "rounding"),
    case("Date", "smalldatetime", DAY, "2079-06-07", "2079-06-07", "wider type"),
    case("DateTime64(0)", "datetime", DAY, "1752-12-31 23:59:59", "1752-12-31", "wider type"),
    case("String", "nvarchar(max)", "a", b"caf\xe9", r"'caf\xE9'", "varbinary"),
    case("FixedString(3)", "varchar(9)", "a", b"\xed\xa0\x80", r"'\xED\xA0\x80'", "varbinary"),
    case("Array(String)", "nvarchar(max)", "[]", r"['\xFF']", r"\xFF", "varbinary", {"as": "json"}),
    case("String", "nvarchar(3)", "abc", "abc ", "'abc '", "wider type"),
    case("String", "nvarchar(3)", "abc", "😀😀", "'😀😀'", "wider type"),
    case("String", JAPANESE, "日本語漢字", "日本語漢字六", "'日本語漢字六'", "wider type"),
    case("String", "varbinary(2)", b"ab", b"ab\0", r"'ab\x00'", "wider type"),
    case("String", "varchar(9)", "é", "Привет", "'Привет'", "nvarchar"),
    case("String", JAPANESE, "\\", "¥", "'¥'", "nvarchar"),
    case("String", "nchar(3)", "abc", "ab", "'ab'", "pad: true"),
    case("String", "binary(3)", b"abc", b"", "''", "pad: true"),
    case("String", "char(3)", "abc", "abcd", "'abcd'", "wider type", {"pad": True}),
    case("Nullable(Int32)", "int", 1, None, "NULL", "nullable"),
    case("LowCardinality(Nullable(String))", "nvarchar(9)", "", None, "NULL", "nullable"),
]


def refusal(tables, **keys):
    report = tables.load(expect=1, **keys).json
    assert report["waybill"]["target_state"] == "unchanged"
    (message,) = report["result"]["errors"]
    return message


@pytest.mark.parametrize(("column", "shown", "advice"), CASES)
def test_a_refusal_names_the_value_and_changes_nothing(tables, column, shown, advice):
    tables.fill_source([Column("Int8", "int", [7]), column])
    # The default gives the old row a value of any type, and must not stand in for a refused NULL.
    old = "0x010203" if "binary" in column.target else "'20000101'" if "date" in column.target else "'1'"
    old = "0x01" if column.target == "varbinary(2)" else old
    tables.mssql.execute(
        f"CREATE TABLE t (id int, c0 int, c1 {column.target} NOT NULL DEFAULT {old})",
        "INSERT INTO t (id) VALUES (-1)",
    )
    before = tables.stored_rows()
    message = refusal(tables)
    subject, _, verdict = message.partition("the value ")
    assert f"column c1 of {tables.clickhouse.database}.t" in subject
    assert shown in verdict and advice in verdict
    assert tables.stored_rows() == before
    assert stages(tables.mssql) == []


def test_a_refusal_after_many_chunks_creates_no_table(tables):
    tables.fill_source([Column("Float64", "float", [*map(float, range(9000)), nan])])
    chunks = {"native_transfer": {"execution": {"native_chunks": {"max_rows": 2000}}}}
    message = refusal(tables, source={"url": tables.clickhouse.url, "table": "t", "options": chunks})
    assert "column c0" in message and "the value nan" in message
    assert (tables.mssql.tables(), stages(tables.mssql)) == ([], [])


def test_a_zone_can_push_a_time_out_of_range(tables):
    tables.fill_source([Column("DateTime64(0)", "datetime2(0)", times("9999-12-31 15:00"))])
    assert "9999-12-31T15:00:00Z is outside the range" in refusal(tables, timezone="Asia/Tokyo")


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        (Column("String", "nvarchar(9)", ["a\0b"]), r"'a\x00b' has a NUL"),
        (
            Column("DateTime64(7)", "datetime2(7)", times("2026-09-10 12:00:00.1234567")),
            "1234567Z would lose",
        ),
        (
            Column("DateTime64(7)", "datetimeoffset", times("2026-09-10 12:00:00.1234567")),
            "1234567Z would lose",
        ),
    ],
    ids=["nul", "datetime2", "datetimeoffset"],
)
def test_what_only_babelfish_cannot_hold_is_refused_only_there(tables, column, shown):
    if tables.mssql.flavour is not Flavour.BABELFISH:
        tables.round_trip([column])
        return
    tables.fill_source([column])
    tables.create_target()
    assert shown in refusal(tables)


def test_types_that_do_not_go_together_are_all_named_before_any_row_is_read(tables):
    tables.fill_source(
        [
            Column("UUID", "binary(16)", [UUID(int=1)]),
            Column("Int32", "datetime", [1]),
            Column("Date", "int", [DAY]),
            Column("Date", "time", [DAY]),
            Column("Float64", "uniqueidentifier", [1.0]),
        ]
    )
    tables.create_target()
    output = tables.load(expect=2).output
    assert [name for name in tables.columns if f"column {name}: " not in output] == []
    assert tables.stored_rows() == []
