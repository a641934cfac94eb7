"""Every type of SQL Server, read and loaded."""

from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

import pytest

from tests.e2e.support.jobs import Jobs, Keys, assert_says
from tests.e2e.support.proxy import Request
from tests.e2e.support.sql_server import Flavour, SqlServer

GUID = "00112233-4455-6677-8899-aabbccddeeff"
LONG = "é" * 9000
# Each type with literals, and the text that stands for them.
VALUES: dict[str, dict[str, str]] = {
    "bit": {"0": "0", "1": "1"},
    "tinyint": {"0": "0", "255": "255"},
    "smallint": {"-32768": "-32768"},
    "int": {"-2147483648": "-2147483648"},
    "bigint": {"9223372036854775807": "9223372036854775807"},
    "decimal(38,0)": {"9" * 38: "9" * 38, "-1": "-1"},
    "numeric(5,2)": {"-999.99": "-999.99"},
    "money": {"922337203685477.5807": "922337203685477.5807", "-0.0001": "-0.0001"},
    "smallmoney": {"-214748.3648": "-214748.3648"},
    "real": {"0.1": "0.1"},
    "float": {"1.7976931348623157e308": "1.7976931348623157e+308"},
    "date": {"'0001-01-01'": "0001-01-01", "'9999-12-31'": "9999-12-31"},
    "smalldatetime": {"'2079-06-06 23:59'": "2079-06-06 23:59:00"},
    "datetime": {"'1753-01-01T12:00:00.123'": "1753-01-01 12:00:00.123"},
    "datetime2(0)": {"'0001-01-01'": "0001-01-01 00:00:00"},
    "datetime2(6)": {"'9999-12-31 23:59:59.999999'": "9999-12-31 23:59:59.999999"},
    "time(0)": {"'00:00'": "00:00:00", "'23:59:59'": "23:59:59"},
    "time(3)": {"'12:34:56.789'": "12:34:56.789"},
    "time(6)": {"'23:59:59.999999'": "23:59:59.999999"},
    "datetimeoffset(3)": {
        "'2026-01-01 00:30:00.001 +14:00'": "2026-01-01 00:30:00.001+14:00",
        "'2026-12-31 23:30:00 -03:30'": "2026-12-31 23:30:00.000-03:30",
    },
    "uniqueidentifier": {f"'{GUID}'": GUID},
    "char(3)": {"'é'": "é  ", "''": "   "},
    "varchar(10)": {"''": "", "'NULL'": "NULL", "'€ '": "€ "},
    "varchar(10) COLLATE Cyrillic_General_CI_AS": {"N'Привет'": "Привет"},
    "varchar(10) COLLATE Japanese_CI_AS": {"N'日本語表示'": "日本語表示"},
    "varchar(max)": {"''": "", f"N'{LONG}'": LONG},
    "nchar(2)": {"N'Ж'": "Ж "},
    "nvarchar(4)": {"N''": "", "N'😀😀'": "😀😀"},
    "nvarchar(max)": {"N''": "", f"N'{LONG}'": LONG},
    "sysname": {"N'naïve'": "naïve"},
    "text": {"''": "", f"N'{LONG}'": LONG},
    "ntext": {"N''": "", "N'日本'": "日本"},
    "xml": {"N'<a b=\"é\">日本<c/></a>'": '<a b="é">日本<c/></a>'},
}
BINARIES: dict[str, dict[str, bytes]] = {
    "binary(3)": {"0x01": b"\x01\0\0"},
    "varbinary(3)": {"0x": b"", "0xFF00": b"\xff\0"},
    "varbinary(max)": {"0x": b"", "0x" + "80" * 9000: b"\x80" * 9000},
    "image": {"0x": b"", "0x00FF": b"\0\xff"},
}
CARRIERS = {
    "text": "nvarchar(max)",
    "ntext": "nvarchar(max)",
    "xml": "nvarchar(max)",
    "image": "varbinary(max)",
}


def fill(database: SqlServer, cases: dict[str, dict[str, Any]]) -> list[tuple[Any, ...]]:
    """Makes `t` with a column per type and NULL below its values. Gives the expected rows."""
    columns = ", ".join(f"c{at} {type} NULL" for at, type in enumerate(cases))
    database.execute(f"CREATE TABLE t (id int NOT NULL, {columns})")
    rows = []
    for id in range(max(map(len, cases.values())) + 1):
        cells = [[*values.items(), *[("NULL", None)] * 99][id] for values in cases.values()]
        database.execute(f"INSERT INTO t VALUES ({id}, {', '.join(literal for literal, _ in cells)})")
        rows.append((id, *(value for _, value in cells)))
    return rows


def contents(database: SqlServer, types: list[str]) -> list[tuple[Any, ...]]:
    columns = [f"CAST(c{at} AS {CARRIERS[t]})" if t in CARRIERS else f"c{at}" for at, t in enumerate(types)]
    return database.rows(f"SELECT id, {', '.join(columns)} FROM t ORDER BY id")


def definition(database: SqlServer) -> list[tuple[Any, ...]]:
    return database.rows(
        "SELECT name, TYPE_NAME(system_type_id), max_length, precision, scale, collation_name, is_nullable "
        "FROM sys.columns WHERE object_id = OBJECT_ID('t') ORDER BY column_id"
    )


@pytest.mark.parametrize("source", [{}, {"query": "SELECT * FROM t"}], ids=["table", "query"])
def test_every_value_is_read(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer, source: Any) -> None:
    expected = fill(mssql_source, {**VALUES, **BINARIES})
    as_text = {f"c{at}": {"type": "nvarchar(max)"} for at in range(len(VALUES))}
    jobs.run(source=source, columns=as_text)
    assert contents(mssql, [""] * len(VALUES) + list(BINARIES)) == expected


def test_types_collations_and_values_carry_over(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    cases: dict[str, Any] = {**VALUES, **BINARIES}
    del cases["sysname"]
    fill(mssql_source, cases)
    for _ in ("created", "existing"):
        jobs.run()
        assert definition(mssql) == definition(mssql_source)
        assert contents(mssql, list(cases)) == contents(mssql_source, list(cases))


def test_times_keep_their_offsets(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer) -> None:
    mssql_source.execute(
        "CREATE TABLE t (o datetimeoffset, t time)",
        "INSERT INTO t VALUES ('2026-01-01 00:30:00.123456 +05:45', '01:02:03.000004')",
    )
    jobs.run()
    ((moment, clock),) = mssql.rows("SELECT * FROM t")
    assert moment == datetime(2026, 1, 1, 0, 30, 0, 123456, timezone(timedelta(minutes=345)))
    assert (moment.utcoffset(), clock) == (timedelta(minutes=345), time(1, 2, 3, 4))


def test_the_seventh_digit_is_kept(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer) -> None:
    mssql.needs("a time scale of 7", missing_on=Flavour.BABELFISH)
    values = ("23:59:59.9999999", "9999-12-31 23:59:59.9999999", "0001-01-01 00:00:00.0000001 -14:00")
    mssql_source.execute("CREATE TABLE t (a time, b datetime2, c datetimeoffset)")
    mssql_source.insert("t", [values])
    jobs.run()
    assert mssql.rows(f"SELECT {', '.join(f'CAST({name} AS varchar(40))' for name in 'abc')} FROM t") == [
        values
    ]


def test_a_rowversion_is_read_as_bytes_and_cannot_be_written(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    mssql.needs("rowversion", missing_on=Flavour.BABELFISH)
    mssql_source.execute("CREATE TABLE t (id int, v rowversion)", "INSERT INTO t (id) VALUES (1)")
    jobs.run()
    assert mssql.rows("SELECT * FROM t") == mssql_source.rows("SELECT * FROM t")
    assert definition(mssql)[1][1:3] == ("binary", 8)

    mssql.execute("DROP TABLE t", "CREATE TABLE t (id int, v rowversion)")
    assert_says(*jobs.problems(), "v is filled by the server; exclude it")
    jobs.run(columns={"v": {"exclude": True}})
    assert mssql.rows("SELECT id, DATALENGTH(v) FROM t") == [(1, 8)]


def test_alias_types_and_sparse_columns(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer) -> None:
    mssql.needs("alias types and sparse columns", missing_on=Flavour.STAND_IN)
    mssql_source.execute(
        "IF TYPE_ID('price') IS NULL CREATE TYPE price FROM decimal(7,2)",
        "CREATE TABLE t (p price NULL, s int SPARSE NULL)",
        "INSERT INTO t VALUES (1.5, 2)",
    )
    jobs.run()
    assert mssql.rows("SELECT * FROM t") == [(Decimal("1.50"), 2)]
    assert definition(mssql)[0][1:5] == ("decimal", 5, 7, 2)


def test_babelfish_does_not_turn_characters_into_question_marks(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    mssql.needs("varchar values beyond the code page", missing_on=[Flavour.STAND_IN, Flavour.SQL_SERVER])
    mssql_source.execute("CREATE TABLE t (v varchar(5), x text)", "INSERT INTO t VALUES (N'日本', N'語')")
    jobs.run(columns={"v": {"type": "nvarchar(5)"}, "x": {"type": "ntext"}})
    assert mssql.rows("SELECT v, CAST(x AS nvarchar(9)) FROM t") == [("日本", "語")]


def test_invalid_text_stops_the_load_and_can_be_kept_as_bytes(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer, new_proxy: Any
) -> None:
    mssql_source.execute("CREATE TABLE t (id int, note nvarchar(9))", "INSERT INTO t VALUES (1, N'ab😀')")
    proxy = new_proxy(mssql_source.address)

    def drop_half_a_pair(request: Request) -> None:
        assert request.response
        request.response.raw = request.response.raw.replace("😀".encode("utf-16-le"), b"\x3d\xd8!\0")

    proxy.after = drop_half_a_pair
    failure = jobs.run(source={"url": proxy.url}, expect=1).stderr
    assert_says(failure, "column note of dbo.t", "not valid UTF-16", "CAST([note] AS varbinary(max))")
    assert mssql.tables() == []


VARIANTS: dict[str, tuple[str, Any]] = {
    "CAST(1 AS bit)": ("bit:1", True),
    "CAST(255 AS tinyint)": ("tinyint:255", 255),
    "CAST(-5 AS int)": ("int:-5", -5),
    "CAST(-5 AS bigint)": ("bigint:-5", -5),
    "CAST(-112.5 AS numeric(5,2))": ("numeric(5,2):-112.50", Decimal("-112.50")),
    "CAST(-1.5 AS money)": ("money:-1.5000", Decimal("-1.5")),
    "CAST(0.1 AS float)": ("float:0.1", 0.1),
    "CAST('2026-09-10T12:00:00.123' AS datetime)": (
        "datetime:2026-09-10 12:00:00.123",
        datetime(2026, 9, 10, 12, 0, 0, 123000),
    ),
    "CAST('01:02:03.5' AS time)": ("time(7):01:02:03.5000000", time(1, 2, 3, 500000)),
    f"CAST('{GUID}' AS uniqueidentifier)": (f"uniqueidentifier:{GUID}", UUID(GUID)),
    "CAST(0x00FF AS varbinary(2))": ("varbinary(2):00ff", b"\0\xff"),
    # The collation is SQL_Latin1_General_CP1_CI_AS.
    "CAST('é:x' AS varchar(3))": ("varchar(3) 0904d00034:é:x", "é:x"),
    "CAST(N'日本' AS nvarchar(2))": ("nvarchar(2) 0904d00034:日本", "日本"),
    "CAST(N'' AS nvarchar(1))": ("nvarchar(1) 0904d00034:", ""),
}


def test_a_variant_keeps_its_base_type_through_text(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    fill(mssql_source, {"sql_variant": {f"CAST({value} AS sql_variant)": None for value in VARIANTS}})
    assert_says(jobs.plan().stdout, "c0 is sql_variant, and is read as text")
    jobs.run(columns={"c0": {"type": "nvarchar(max)"}})
    assert mssql.column("SELECT c0 FROM t ORDER BY id") == [*(text for text, _ in VARIANTS.values()), None]

    mssql_source.execute("DELETE FROM t")
    back: Keys = {"source": {"url": mssql.url, "quiet": True}, "sink": {"url": mssql_source.url}}
    if mssql.flavour is Flavour.BABELFISH:
        assert_says(*jobs.problems(**back), "Babelfish damages")
        return
    jobs.run(**back)
    assert mssql_source.column("SELECT c0 FROM t ORDER BY id") == [
        *(value for _, value in VARIANTS.values()),
        None,
    ]


def test_paths_and_shapes_go_through_text(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer) -> None:
    mssql.needs("hierarchyid and spatial types", missing_on=Flavour.BABELFISH)
    expected = fill(
        mssql_source,
        {
            "hierarchyid": {"'/1/3.2/'": "/1/3.2/", "'/'": "/"},
            "geometry": {"geometry::STGeomFromText('POINT (1 2 3 4)', 0)": "SRID=0;POINT (1 2 3 4)"},
            "geography": {"geography::STGeomFromText('POINT EMPTY', 4326)": "SRID=4326;POINT EMPTY"},
        },
    )
    assert_says(jobs.plan().stdout, "c0 is hierarchyid", "c1 is geometry", "c2 is geography")
    jobs.run(
        source={"query": "SELECT * FROM t"}, columns={f"c{at}": {"type": "nvarchar(99)"} for at in range(3)}
    )
    assert mssql.rows("SELECT * FROM t ORDER BY id") == expected

    mssql_source.execute("DELETE FROM t")
    jobs.run(source={"url": mssql.url, "quiet": True}, sink={"url": mssql_source.url})
    assert mssql_source.rows(
        "SELECT CAST(c0 AS nvarchar(9)), c1.AsTextZM(), c2.STSrid FROM t ORDER BY id"
    ) == [
        ("/1/3.2/", "POINT (1 2 3 4)", 4326),
        ("/", None, None),
        (None, None, None),
    ]


@pytest.mark.parametrize(
    ("type", "text", "reason", "missing_on"),
    [
        ("xml", "<a>", "column c", [Flavour.BABELFISH]),
        ("xml", "<a></a>", "would be stored as '<a/>'", [Flavour.BABELFISH]),
        ("geometry", "SRID=0;here", "SRID=4326;POINT", [Flavour.BABELFISH]),
        ("sql_variant", "plain", "such as `decimal(5,2):12.50`", [Flavour.BABELFISH]),
        ("sql_variant", "money:7", "would be stored as 'money:7.0000'", [Flavour.BABELFISH]),
        ("sql_variant", "tinyint:256", "column c", [Flavour.BABELFISH]),
    ],
)
@pytest.mark.parametrize("verify", ["content", "count"])
def test_text_that_the_target_would_not_give_back_is_refused(
    jobs: Jobs,
    mssql_source: SqlServer,
    mssql: SqlServer,
    type: str,
    text: str,
    reason: str,
    missing_on: Any,
    verify: str,
) -> None:
    mssql.needs(f"a checked load of {type}", missing_on=missing_on)
    mssql_source.execute("CREATE TABLE t (c nvarchar(99))", f"INSERT INTO t VALUES (N'{text}')")
    mssql.execute(f"CREATE TABLE t (c {type})")
    assert_says(jobs.run(verify=verify, expect=1).stderr, "column c", reason)
    assert mssql.scalar("SELECT COUNT(*) FROM t") == 0
