"""Journals of every earlier format must open; those of a later one are refused."""

from datetime import date
from pathlib import Path

import pytest

from tests.e2e.recovery.scene import Command, Row, Scene, into

pytestmark = into("mssql")

BEFORE: list[Row] = [
    (101, date(2026, 3, 1), None),
    (102, date(2026, 3, 2), None),
    (104, date(2026, 3, 4), None),
]
STAGED: list[Row] = [(1, date(2026, 3, 2), "naïve"), (2, date(2026, 3, 3), None), (3, date(2026, 3, 3), "")]


@pytest.fixture
def job(scene: Scene) -> Command:
    """The job that left format_1.sql behind. Its source is unreachable."""
    script = Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8")
    scene.target_database.execute("DROP TABLE events", *script.split("\n\n"))
    scene.cut_off(scene.source)
    scene.source.address = scene.source.address.with_login("reader", "").with_database("shop")
    return scene.job(window=(2, 4))


def test_format_1_runs_and_receipts_are_recognised(scene: Scene, job: Command) -> None:
    (run,) = scene.ask("status", job)
    assert (run["run_id"], run["state"], run["alive"], run["retries"]) == ("monday", "verified", False, 1)

    sunday = scene.run([*job, "--run-id", "sunday"])
    assert sunday["recovery"] == "already_published"
    expected = {"rows": 1, "removed_rows": 7, "published_at": "2026-03-08T01:02:03Z"}
    assert sunday["receipt"].items() >= expected.items()
    assert scene.rows() == BEFORE


def test_format_1_stages_are_published(scene: Scene, job: Command) -> None:
    monday = scene.run([*job, "--run-id", "monday"])
    assert (monday["recovery"], monday["chunk_attempts"]) == ("resumed", 3)
    expected = {"digest": "7d1ca711f9d3af0b315f5679620e827a", "snapshot_at": "2026-03-09T01:00:00Z"}
    assert monday["receipt"].items() >= expected.items()
    assert scene.rows() == [*STAGED, BEFORE[0], BEFORE[2]]
    assert (scene.receipts(), scene.stages()) == (2, [])


def test_a_run_of_a_later_format_is_refused_and_left_alone(scene: Scene, job: Command) -> None:
    scene.target_database.execute("UPDATE waybill.runs SET format_version = 2")
    journal, stages = scene.runs("*"), scene.stages()
    for verb in ("run", "status", "abort"):
        assert "upgrade waybill" in scene.waybill.run(verb, *job[1:], expect=1).stderr
    assert (scene.runs("*"), scene.stages(), scene.rows()) == (journal, stages, BEFORE)
