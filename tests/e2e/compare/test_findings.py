"""What `compare` says about a difference, and what it does not take for one."""

import pytest

from tests.e2e.support.jobs import assert_says
from tests.e2e.support.sql_server import Flavour


@pytest.fixture
def tables(clickhouse, waybill):
    """Makes `a` and `b` from two queries, and compares them."""

    def compare(first, second, *options, key="tuple()", expect=1):
        for name, query in (("a", first), ("b", second)):
            clickhouse.execute(f"CREATE OR REPLACE TABLE {name} ENGINE = MergeTree ORDER BY {key} AS {query}")
        return waybill.json("compare", clickhouse.url, "a", clickhouse.url, "b", *options, expect=expect)

    return compare


def numbered(value, rows=300_000, where="1"):
    return f"SELECT number AS id, number % 7 AS same, {value} AS v FROM numbers({rows}) WHERE {where}"


def test_one_changed_one_missing_and_one_extra_row_among_many(tables):
    report = tables(
        numbered("id", where="id != 5"), numbered("if(id = 77777, 0, id)", where="id != 6"), key="id"
    )
    assert report["differing_columns"] == ["v"]
    assert [(s["source"], s["target"]) for s in report["samples"]] == [
        ({"id": "77777", "same": "0", "v": "77777"}, {"id": "77777", "same": "0", "v": "0"}),
        ({"id": "6", "same": "6", "v": "6"}, None),
        (None, {"id": "5", "same": "5", "v": "5"}),
    ]


def test_when_all_rows_differ_only_a_few_are_shown(tables):
    report = tables(numbered("id"), numbered("id + 1"), "--key", "id", "--memory-limit", "48MiB")
    assert report["differing_columns"] == ["v"]
    assert [int(s["target"]["v"]) - int(s["source"]["v"]) for s in report["samples"]] == [1] * 5


def test_a_sorting_key_with_few_values_still_gives_samples(tables):
    report = tables(numbered("id"), numbered("if(id = 9, 0, id)"), "--memory-limit", "48MiB", key="same")
    assert report["differing_columns"] == ["v"]
    assert [(s["source"] or s["target"])["v"] for s in report["samples"]] == ["9", "0"]


def test_duplicates_count(tables):
    report = tables("SELECT arrayJoin([1, 1, 2]) AS v", "SELECT arrayJoin([1, 2, 2]) AS v")
    assert [s["copies"] for s in report["samples"]] == [
        {"source": 2, "target": 1},
        {"source": 1, "target": 2},
    ]


def test_values_swapped_between_rows_differ(tables):
    assert "not in the same rows" in tables(numbered("id", 2), numbered("1 - id", 2))["notes"][0]
    assert tables(numbered("id", 2), numbered("1 - id", 2), key="id")["differing_columns"] == ["v"]


@pytest.mark.parametrize(
    ("first", "second", "equal"),
    [
        ("toUUID('00112233-4455-6677-8899-aabbccddeeff')", "'00112233-4455-6677-8899-aabbccddeeff'", True),
        ("toFixedString('ab', 4)", "'ab'", True),
        ("'ab'", "toFixedString('ab', 4)", True),
        ("toDecimal64('0.10', 2)", "0.1", True),
        ("[1, 2]", "[1, 2]", True),
        ("[1, 2]", "[2, 1]", False),
        ("'007'", "7", False),
        ("'x'", "CAST(NULL AS Nullable(Int8))", False),
        ("300", "toUInt8(44)", False),
        ("9007199254740993", "9007199254740992.0", False),
        ("toDate('1970-01-01')", "0", False),
        ("toDateTime64('2026-09-10 00:00:00.5', 1, 'UTC')", "toDateTime('2026-09-10', 'UTC')", False),
    ],
)
def test_values_of_different_types(tables, first, second, equal):
    report = tables(f"SELECT {first} AS v", f"SELECT {second} AS v", expect=0 if equal else 1)
    assert report["status"] == ("equal" if equal else "different")


def test_a_column_on_one_side_is_a_difference_unless_excluded(tables):
    one, two = "SELECT 1 AS v", "SELECT 1 AS v, 2 AS extra"
    assert tables(two, one)["source"]["own_columns"] == ["extra"]
    assert tables(one, two)["target"]["own_columns"] == ["extra"]
    assert tables(two, one, "--exclude", "extra", expect=0)["equal"]
    assert tables(one, two, "--exclude", "extra", expect=0)["equal"]
    assert "no column in common" in tables(one, "SELECT 1 AS w", expect=2)["error"]


def test_a_table_that_cannot_be_read_is_neither_equal_nor_different(waybill, clickhouse):
    clickhouse.execute("CREATE TABLE a ENGINE = MergeTree ORDER BY v AS SELECT 1 AS v")
    report = waybill.json("compare", clickhouse.url, "a", clickhouse.url, "missing", expect=2)
    assert (report["status"], report["equal"]) == ("error", None)
    assert "missing" in report["error"]


def test_a_job_brings_its_mappings(waybill, jobs, clickhouse, mssql_source):
    clickhouse.execute(
        "CREATE TABLE t ENGINE = MergeTree ORDER BY id AS "
        "SELECT number AS id, toDecimal64('1.005', 3) AS price, 'x' AS secret FROM numbers(3)"
    )
    mssql_source.execute("CREATE TABLE t (id int NOT NULL, cost decimal(9,2) NOT NULL, note int NULL)")
    columns = {"price": {"rename": "cost", "rounding": "nearest"}, "secret": {"exclude": True}}
    job = jobs.write(sink={"url": mssql_source.url}, columns=columns)
    waybill.run("run", job)
    assert_says(waybill.run("compare", job).stdout, "are equal", "only the target has", "note")

    mssql_source.execute("UPDATE t SET cost = 1 WHERE id = 2")
    said = waybill.run("compare", job, expect=1).stdout
    assert_says(said, "differ", "where id = 2: price is 1.005 in the source and 1.00 in the target")


def test_a_table_without_snapshots_must_give_the_same_rows_twice(waybill, mssql, mssql_proxy, clickhouse):
    if mssql.flavour is Flavour.BABELFISH:
        pytest.skip("every read on Babelfish has a snapshot")
    clickhouse.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY v AS SELECT 1 AS v")
    mssql.execute("CREATE TABLE t (v int NOT NULL)", "INSERT INTO t VALUES (1)")
    reads = []

    def change_before_the_second_read(request):
        if request.sql.startswith("SELECT [v] FROM"):
            reads.append(request)
            if len(reads) == 2:
                mssql.execute("UPDATE t SET v = 2")

    mssql_proxy.before = change_before_the_second_read
    report = waybill.json("compare", clickhouse.url, "t", mssql_proxy.url, expect=1)
    assert report["status"] == "error"
    assert "--lock-source" in report["error"]


def test_columns_whose_names_differ_in_case_stay_apart(tables):
    assert tables("SELECT 1 AS v, 2 AS V", "SELECT 2 AS V, 1 AS v", expect=0)["columns"] == ["v", "V"]
    assert tables("SELECT 1 AS v, 2 AS V", "SELECT 1 AS v, 1 AS V")["differing_columns"] == ["V"]
