"""Every type of ClickHouse can be loaded, and a copy within ClickHouse keeps it."""

import pytest

from tests.e2e.clickhouse.copies import UNSORTED, Copies, bytes_of, types_of

SCALARS = [
    ("Bool", ["true", "false"]),
    *(
        (f"Int{bits}", [f"'{-(2 ** (bits - 1))}'", f"'{2 ** (bits - 1) - 1}'", "-1"])
        for bits in (8, 16, 32, 64, 128, 256)
    ),
    *((f"UInt{bits}", ["0", f"'{2**bits - 1}'"]) for bits in (8, 16, 32, 64, 128, 256)),
    ("Float32", ["nan", "inf", "-inf", "-0.0", "0.1", "1e-45"]),
    ("Nullable(Float64)", ["nan", "NULL", "-inf", "5e-324", "1.7976931348623157e308"]),
    *(
        (f"Decimal({digits}, 2)", [f"'-{'9' * (digits - 2)}.99'", "'0.10'", "0"])
        for digits in (9, 18, 38, 76)
    ),
    ("Nullable(Decimal(76, 76))", ["NULL", f"'-0.{'0' * 75}1'"]),
    ("Date", ["'1970-01-01'", "'2149-06-06'"]),
    ("Date32", ["'1900-01-01'", "'2299-12-31'"]),
    ("DateTime", ["0", "4294967295"]),
    ("DateTime('Asia/Tokyo')", ["'2026-09-10 08:30:00'"]),
    ("DateTime64(7, 'UTC')", ["'0001-01-01 00:00:00'", "'9999-12-31 23:59:59.9999999'"]),
    ("DateTime64(9, 'Europe/Berlin')", ["'1969-12-31 23:59:59.999999999'", "'2262-04-11 00:00:00'"]),
    ("Time", ["'-999:59:59'", "'999:59:59'"]),
    ("Nullable(Time64(9))", ["'-00:00:00.000000001'", "NULL", "'999:59:59.999999999'"]),
    ("Nullable(UUID)", ["'00112233-4455-6677-8899-aabbccddeeff'", "NULL"]),
    ("Nullable(String)", ["''", "NULL", "'NULL'", r"'\xFF\0\n\\N'", "repeat('é', 200)"]),
    ("FixedString(3)", ["''", r"'a\0b'", r"'\xFF'"]),
    ("LowCardinality(String)", ["''", "'a'"]),
    ("LowCardinality(Nullable(FixedString(2)))", ["NULL", "''", "'de'"]),
    (r"Nullable(Enum8('' = -128, 'it\'s, (a)\t' = 0, '1' = 127))", ["''", r"'it\'s, (a)\t'", "NULL", "'1'"]),
    ("Enum16('low' = -32768, 'high' = 32767)", ["'low'", "'high'"]),
    ("IPv4", ["'1.2.3.4'", "'255.255.255.255'"]),
    ("Nullable(IPv6)", ["'::'", "'::1'", "'::ffff:1.2.3.4'", "'::1.2.3.4'", "'1:0:2:0:0:3:0:0'", "NULL"]),
    ("SimpleAggregateFunction(max, UInt64)", ["7"]),
]
NESTED = [
    ("Array(Nullable(String))", ["[]", r"""['', NULL, 'null', '"1", 2\\', '\0\n/é😀']"""]),
    ("Array(Array(Int256))", [f"[[], ['{-(2**255)}', '1']]"]),
    ("Array(Float64)", ["[nan, -inf, 5e-324, 0.1, 1e21, -0.0]"]),
    ("Array(Float32)", ["[0.1, 3.4028235e38]"]),
    ("Array(Bool)", ["[true, false]"]),
    ("Array(DateTime64(3, 'Europe/Berlin'))", ["['2026-09-10 08:30:00.125']"]),
    (
        "Array(Tuple(Date, UUID, IPv6, FixedString(3)))",
        ["[('2026-09-10', '00112233-4455-6677-8899-aabbccddeeff', '::1', 'a')]"],
    ),
    (
        "Map(UInt64, Decimal(38, 20))",
        ["{}", "{18446744073709551615: 123456789012345678.00000000000000000001, 1: 0, 1: 2}"],
    ),
    ("Map(LowCardinality(String), Array(UInt8))", ["{'b': [1], 'a': [], '': [2]}"]),
    (
        "Tuple(a Nullable(Int8), `b, c` Tuple(d Enum8('JSON x' = 1), e Int128))",
        [f"(NULL, ('JSON x', '{2**100}'))"],
    ),
    ("Nested(a Int8, b String)", ["[(1, 'x'), (2, 'y')]"]),
    ("Array(JSON(a UInt8))", ["""['{"a": 1, "b": 2}']"""]),
    ("Point", ["(1.5, -2)"]),
    ("MultiPolygon", ["[[[(0, 0), (1, 0.1)]]]"]),
    ("JSON", ["""'{"a": {"b": [1, 2]}, "c": "x"}'""", "'{}'"]),
]


@pytest.mark.parametrize("columns", [SCALARS, NESTED], ids=["scalars", "nested"])
def test_a_copy_has_the_same_types_and_bytes(copies: Copies, columns: list[tuple[str, list[str]]]) -> None:
    copies.fill(columns)
    for _ in ("into a new table", "into the table that exists"):
        copies.jobs.run()
        assert types_of(copies.target) == types_of(copies.source)
        assert bytes_of(copies.target) == bytes_of(copies.source)


def test_a_partitioned_table_takes_every_type(copies: Copies) -> None:
    copies.fill(SCALARS)
    copies.jobs.run(sink={"partition_by": "id % 2"})
    assert bytes_of(copies.target) == bytes_of(copies.source)


def test_type_is_taken_as_clickhouse_reads_it(copies: Copies) -> None:
    cases = [
        ("Nullable(Int64)", "5", "bigint", "Int64", "5"),
        ("Int8", "5", "Decimal256(2)", "Decimal(76, 2)", "5"),
        ("String", "'de'", "LowCardinality( Nullable(String) )", "LowCardinality(Nullable(String))", "de"),
        ("String", "'b'", "Enum('a', 'b')", "Enum8('a' = 1, 'b' = 2)", "b"),
        ("String", "'ab'", "FixedString(3)", "FixedString(3)", "ab"),
        ("String", "'10.0.0.1'", "IPv4", "IPv4", "10.0.0.1"),
        (
            "DateTime64(3, 'UTC')",
            "'2026-09-10 08:30:00'",
            "DateTime('Asia/Tokyo')",
            "DateTime('Asia/Tokyo')",
            "2026-09-10 17:30:00",
        ),
        ("DateTime64(0, 'UTC')", "'9999-12-31 00:00:00'", "Date32", "Date32", "9999-12-31"),
        ("DateTime64(0, 'UTC')", "'0001-01-01 00:00:00'", "Date32", "Date32", "0001-01-01"),
        (
            "String",
            r"""'{ "b": [1.50, 2.0], "\\u00e9": [] }'""",
            "Map(String, Array(Decimal(9, 2)))",
            "Map(String, Array(Decimal(9, 2)))",
            "{'b':[1.5,2],'é':[]}",
        ),
        (
            "String",
            """'{"b": "x", "a": 1}'""",
            "Tuple(a Int8, b String)",
            "Tuple(a Int8, b String)",
            "(1,'x')",
        ),
        ("String", """'{"b": "x", "a": 1}'""", "JSON", "JSON", '{"a":1,"b":"x"}'),
    ]
    copies.fill([(source, [value]) for source, value, *_ in cases])
    copies.jobs.run(columns={f"c{i}": {"type": case[2]} for i, case in enumerate(cases)})
    assert list(types_of(copies.target).values())[1:] == [case[3] for case in cases]
    texts = ", ".join(f"toString(c{i})" for i in range(len(cases)))
    assert list(copies.target.rows(f"SELECT {texts} FROM t")[0]) == [case[4] for case in cases]


@pytest.mark.parametrize(
    ("source", "value", "target", "says"),
    [
        ("Int16", "256", "UInt8", "256"),
        ("Int8", "-1", "UInt256", "outside the range"),
        ("Nullable(Int8)", "NULL", "Int8 DEFAULT 7", "NULL"),
        ("Date32", "'1969-12-31'", "Date", "1970-01-01 to 2149-06-06"),
        ("DateTime64(0, 'UTC')", "'2106-02-07 06:28:16'", "DateTime", "outside the range"),
        ("DateTime64(0, 'UTC')", "'9999-12-31 00:00:00'", "DateTime64(9)", "2262-04-11"),
        ("Decimal(9, 3)", "123.456", "Decimal(50, 2)", "rounding"),
        ("String", "'abcd'", "FixedString(3)", "abcd"),
        ("String", "'c'", "Enum8('a' = 1)", "not among"),
        ("String", "'1.2.3.256'", "IPv4", "1.2.3.256"),
        ("String", "'[1, 300]'", "Array(UInt8)", "[1, 300]"),
        ("String", "'[1.239]'", "Array(Decimal(9, 2))", "[1.239]"),
        ("String", "'[null]'", "Array(String)", "[null]"),
        ("String", """'["x"]'""", "Array(Int8)", "cannot be read as that type"),
        ("String", "'not JSON'", "Array(String)", "not JSON"),
        ("String", """'{"a": 1, "b": 2}'""", "Tuple(a Int8)", "holds exactly"),
        ("Array(String)", r"['\xFF']", "Array(String)", "holds exactly"),
    ],
)
def test_a_value_that_does_not_fit_stops_the_load(
    copies: Copies, source: str, value: str, target: str, says: str
) -> None:
    copies.fill([(source, [value])])
    copies.target.execute(f"CREATE TABLE t (id UInt8, c0 {target}) {UNSORTED}")
    error = copies.jobs.run(expect=1, verify="count").stderr
    assert "column c0" in error and says in error
    assert copies.target.scalar("SELECT count() FROM t") == 0


def test_types_that_cannot_be_filled_are_refused_together(copies: Copies) -> None:
    copies.fill([("Variant(Int8, String)", ["'a'"]), ("Int8", ["1"]), ("Int8", ["1"]), ("Int8", ["1"])])
    types = {"c1": "Int8) ENGINE = Null --", "c2": "nvarchar2(max)", "c3": "AggregateFunction(sum, Int8)"}
    problems = copies.jobs.problems(columns={name: {"type": declared} for name, declared in types.items()})
    assert [f"column c{i}" in problem for i, problem in enumerate(problems)] == [True] * 4
    assert "as: json" in problems[0]

    copies.jobs.run(columns={"c0": {"as": "json"}})
    assert copies.target.rows("SELECT c0 FROM t") == [('"a"',)]
