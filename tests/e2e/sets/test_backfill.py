"""--step publishes window after window."""

from typing import Any

import pytest

from tests.e2e.sets.tables import EACH_TARGET, LARGE, QUICKEST, add, contents, create, ids, statuses
from tests.e2e.support.database import Database, Route
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.waybill import Waybill

one_route = pytest.mark.parametrize("route", QUICKEST, ids=str)
THREE_DAYS = ("--interval-start", "2026-09-01", "--interval-end", "2026-09-04", "--step", "P1D")
ROWS = [(1, "2026-09-01 00:00:00"), (LARGE, "2026-09-02 23:59:59"), (3, "2026-09-03 12:00:00")]


def loads(report: Any, table: int = 0) -> list[tuple[str, str, int]]:
    return [
        (load["status"], load["receipt"]["window"]["start"], load["receipt"]["rows"])
        for load in report["waybill"]["tables"][table]["loads"]
    ]


@pytest.mark.parametrize("route", EACH_TARGET, ids=str)
def test_it_stops_at_a_failed_window_and_resumes_there(
    waybill: Waybill, source: Database, target: Database
) -> None:
    create(source, "a", ROWS, id="int", at="time")
    create(source, "b", [*ROWS, (9, "2026-09-04 00:00:00")], id="int", at="time")
    create(target, "a", [(7, "2026-08-31 23:59:59"), (8, "2026-09-03 00:00:00")], id="small", at="time")
    command = (
        "copy",
        source.url,
        "*",
        target.url,
        "--window-column",
        "at",
        *THREE_DAYS,
        "--resume-max-age",
        0,
    )
    first = waybill.json(*command, expect=1)
    assert first["waybill"]["tables"][0]["failure"]["window"]["start"] == "2026-09-02T00:00:00Z"
    assert contents(target) == {"a": [1, 7, 8], "b": [1, 3, LARGE]}

    source.execute(f"DELETE FROM a WHERE id = {LARGE}")
    add(source, "a", (2, "2026-09-01 01:00:00"))
    second = waybill.json(*command)
    assert loads(second) == [
        ("skipped", "2026-09-01T00:00:00Z", 1),
        ("published", "2026-09-02T00:00:00Z", 0),
        ("published", "2026-09-03T00:00:00Z", 1),
    ]
    assert (statuses(second)["b"], ids(target, "a")) == ("skipped", [1, 3, 7])


@one_route
def test_a_table_that_was_made_anew_gets_every_window_again(
    waybill: Waybill, source: Database, target: Database
) -> None:
    create(source, "a", ROWS, id="int", at="time")
    create(target, "a", id="small", at="time")
    command = ("copy", source.url, "a", target.url, "--window-column", "at", *THREE_DAYS)
    assert "window 2 of 3" in waybill.run(*command, expect=1).stderr
    target.execute("DROP TABLE a")
    create(target, "a", id="int", at="time")
    waybill.run(*command)
    assert ids(target, "a") == [1, 3, LARGE]


@one_route
def test_days_follow_the_time_zone(waybill: Waybill, source: Database, target: Database) -> None:
    create(source, "a", [(1, "2026-03-29 23:30:00"), (2, "2026-03-30 00:30:00")], id="int", at="time")
    interval = ("--interval-start", "2026-03-29T00:00+01:00", "--interval-end", "2026-03-31T00:00+02:00")
    flags = ("--window-column", "at", "--step", "P1D", "--timezone", "Europe/Berlin", "--run-id", "spring")
    report = waybill.json("copy", source.url, "a", target.url, *interval, *flags)
    assert loads(report) == [
        ("published", "2026-03-28T23:00:00Z", 1),
        ("published", "2026-03-29T22:00:00Z", 1),
    ]
    assert statuses(waybill.json("copy", source.url, "a", target.url, *interval, *flags)) == {"a": "skipped"}


@pytest.mark.parametrize("route", [Route("clickhouse", "mariadb")], ids=str)
def test_a_manifest_gets_each_windows_tokens(
    waybill: Waybill, manifest: ManifestWriter, source: Database, target: Database
) -> None:
    create(source, "a", [(0, "2026-08-31 00:00:00"), *ROWS], id="int", at="time")
    query = "SELECT * FROM a WHERE toDate(at) = '{{ ds }}' AND at < '{{ data_interval_end }}'"
    strategy = {"mode": "partition_replace", "window": {"column": "at", "lookback": "P7D"}}
    job = manifest(
        {
            "name": "daily",
            "source": {"url": source.url, "query": query},
            "sink": {"url": target.url, "table": "a", "strategy": strategy},
        }
    )
    plan = waybill.json("plan", job, *THREE_DAYS)
    assert (plan["tables"][0]["planned_loads"], target.tables()) == (3, [])
    assert [rows for _, _, rows in loads(waybill.json("run", job, *THREE_DAYS))] == [1, 1, 1]
    assert ids(target, "a") == [1, 3, LARGE]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (THREE_DAYS, "--step needs all of --window-column"),
        (
            ("--window-column", "at", *THREE_DAYS[:-1], "P0D"),
            "--step must be an ISO 8601 duration above zero",
        ),
        (("--window-column", "at", *THREE_DAYS[:-1], "PT1S"), "more than 100,000 windows"),
    ],
)
@one_route
def test_a_wrong_step_is_refused(
    waybill: Waybill, source: Database, target: Database, flags: tuple[str, ...], message: str
) -> None:
    assert message in waybill.run("copy", source.url, "a", target.url, *flags, expect=2).stderr
