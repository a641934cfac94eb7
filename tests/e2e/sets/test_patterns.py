"""Wildcards and lists name the tables of one `copy`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.e2e.sets.tables import QUICKEST, contents, create, ids, statuses
from tests.e2e.support.database import Database, Route
from tests.e2e.support.waybill import Waybill

one_route = pytest.mark.parametrize("route", QUICKEST, ids=str)
EACH_DATABASE = [Route("clickhouse", "mssql"), Route("mssql", "mariadb"), Route("mariadb", "clickhouse")]


@pytest.mark.parametrize("route", EACH_DATABASE, ids=str)
def test_a_schema_is_copied_without_its_views(waybill: Waybill, source: Database, target: Database) -> None:
    create(source, "a", [(1,), (2,)])
    create(source, "b c", [(3,)])
    create(source, "empty")
    source.execute("CREATE VIEW v AS SELECT id FROM a")
    report = waybill.json("copy", source.url, f"{source.schema}.*", target.url)
    assert contents(target) == {"a": [1, 2], "b c": [3], "empty": []}
    assert statuses(report) == {"a": "published", "b c": "published", "empty": "published"}
    assert (report["passed"], report["result"]["inserted_rows"]) == (True, 3)
    assert target.leftovers() == []
    assert waybill.json("compare", source.url, "*", target.url, "--quiet-source")["equal"]


@one_route
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*", ["a*", "a,b", "a1", "a22", "b"]),
        ("a?", ["a*", "a1"]),
        ("*2, b", ["a22", "b"]),
        ("b,b,?", ["b"]),
        ("[a*],`a,b`", ["a*", "a,b"]),
    ],
)
def test_what_a_pattern_names(
    waybill: Waybill, source: Database, target: Database, pattern: str, expected: list[str]
) -> None:
    for name in ["a*", "a,b", "a1", "a22", "b"]:
        create(source, name)
    waybill.run("copy", source.url, pattern, target.url)
    assert sorted(target.tables()) == expected


@one_route
def test_a_target_schema_takes_all_the_tables(waybill: Waybill, source: Database, target: Database) -> None:
    create(source, "a", [(1,)])
    with target.new_database() as other:
        waybill.run("copy", source.url, "*", target.url, f"{other.schema}.*")
        assert (contents(other), contents(target)) == ({"a": [1]}, {})


@one_route
def test_wrong_sets_are_refused_before_anything_is_loaded(
    waybill: Waybill, source: Database, target: Database
) -> None:
    create(source, "a", [(1,)])
    elsewhere = replace(source.address, host="localhost", database="").url
    with source.new_database() as other:
        create(other, "a", [(2,)])
        for arguments, message in [
            (["a,nothing_*", target.url], "nothing_* matches no table"),
            (["*.a", target.url], "a schema takes no wildcard"),
            (["*", target.url, "one"], "must be 'schema.*' or left out"),
            (["a", target.url, "x_*"], "must be one table"),
            ([f"a,{other.schema}.*", target.url], f"would both go into {target.schema}.a"),
            (["*", source.url, "--replace"], "onto itself"),
            (["a", elsewhere, f"{source.schema}.a", "--replace"], "onto itself"),
            (["*", target.url, "--exclude", "nope"], "--exclude names nope, and none of the tables"),
            (["*", target.url, "--memory-limit", "8MiB"], "memory_limit"),
        ]:
            assert message in waybill.run("copy", source.url, *arguments, expect=2).stderr
    assert (contents(source), contents(target)) == ({"a": [1]}, {})


@one_route
def test_a_column_flag_applies_where_the_column_is(
    waybill: Waybill, source: Database, target: Database
) -> None:
    create(source, "a", [(1, 2)], id="int", secret="int")
    create(source, "b", [(3,)])
    waybill.run("copy", source.url, "*", target.url, "--exclude", "secret")
    assert (target.rows("SELECT * FROM a"), ids(target, "b")) == ([(1,)], [3])


@one_route
def test_one_summary_in_every_format(
    waybill: Waybill, source: Database, target: Database, tmp_path: Path
) -> None:
    create(source, "a", [(1,), (2,)])
    result = waybill.run(
        "copy", source.url, "a,missing", target.url, "--output-dir", tmp_path / "out", expect=1
    )
    report = json.loads((tmp_path / "out/run.json").read_text())
    assert report["waybill"]["counts"] == {"published": 1, "skipped": 0, "failed": 1, "not_started": 0}
    assert (report["passed"], len(report["result"]["errors"])) == (False, 1)
    receipt = report["waybill"]["tables"][0]["loads"][0]["receipt"]
    for text in (result.stdout, (tmp_path / "out/run.md").read_text()):
        assert "Published 2 rows to 1 of 2 tables" in text
        assert receipt["run_key"] in text and "missing" in text
    assert f"error: {target.schema}.missing: " in result.stderr and "1 of 2 tables failed" in result.stderr
