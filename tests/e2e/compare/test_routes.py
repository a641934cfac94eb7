"""`compare` between every two databases."""

from datetime import date
from decimal import Decimal

from tests.e2e.compare.tables import ROWS, changed, make
from tests.e2e.support.jobs import Jobs

# The rows of the target, and the column that then differs.
DIFFERENCES = [
    (changed(0, 1, "Anna"), "name"),
    (changed(0, 1, "anna "), "name"),
    (changed(1, 1, None), "name"),
    (changed(2, 1, "NULL"), "name"),
    (changed(0, 2, Decimal("1.51")), "amount"),
    (changed(2, 3, date(2026, 9, 4)), "day"),
]


def lowered(names):
    return [name.lower() for name in names]


def test_equal_values_are_equal_whatever_their_types(waybill, source, target):
    make(source, "t")
    make(target, "t", ROWS[::-1])
    report = waybill.json("compare", source.url, "t", target.url)
    assert (report["status"], report["source"]["rows"], report["target"]["rows"]) == ("equal", 3, 3)
    assert report["source"]["digest"] == report["target"]["digest"]
    assert target.tables() == ["t"]
    assert not target.leftovers()


def test_each_difference_is_found_with_its_column_and_row(waybill, source, target):
    for number, (rows, _) in enumerate(DIFFERENCES):
        make(source, f"t{number}")
        make(target, f"t{number}", rows)
    reports = waybill.json("compare", source.url, "*", target.url, expect=1)["tables"]
    for report, (rows, column) in zip(reports, DIFFERENCES, strict=True):
        (sample,) = report["samples"]
        assert lowered(report["differing_columns"]) == lowered(sample["differing_columns"]) == [column]
        (key,) = report["key"]
        assert [int(sample["source"][key])] == [row[0] for row in rows if row not in ROWS]


def test_a_window_leaves_the_other_rows_out(waybill, source, target):
    make(source, "t")
    make(target, "t", changed(2, 1, "other"))
    command = [
        "compare",
        source.url,
        "t",
        target.url,
        "--window-column",
        "day",
        "--interval-start",
        "2026-09-02",
    ]
    assert waybill.json(*command, "--interval-end", "2026-09-03")["target"]["rows"] == 1
    assert waybill.json(*command, "--interval-end", "2026-09-04", expect=1)["target"]["rows"] == 2


def test_final_is_for_whichever_side_is_in_clickhouse(waybill, manifest, clickhouse, mariadb):
    clickhouse.execute(
        "CREATE TABLE t (id Int32, v Int32) ENGINE = ReplacingMergeTree(v) ORDER BY id",
        "SYSTEM STOP MERGES t",
        "INSERT INTO t VALUES (1, 1)",
        "INSERT INTO t VALUES (1, 2)",
    )
    mariadb.execute("CREATE TABLE t (id int, v int)", "INSERT INTO t VALUES (1, 2)")
    job = Jobs(waybill, manifest, clickhouse.url, mariadb.url).write(source={"final": True})
    assert waybill.json("compare", job)["equal"]
    assert waybill.json("compare", clickhouse.url, "t", mariadb.url, "--final")["equal"]
    assert waybill.json("compare", mariadb.url, "t", clickhouse.url, "--final")["equal"]
