"""What the same command does with each state that an earlier run can leave."""

import json
from pathlib import Path

import pytest

from tests.e2e.recovery.scene import NEW, OLD, WINDOW, Scene, into, replaced
from tests.e2e.recovery.targets import is_read_back
from tests.e2e.support.proxy import is_bulk


def test_incomplete_stages_are_dropped_and_the_source_is_read_again(scene: Scene) -> None:
    job = scene.job()
    scene.kill_at(job, "staging")
    assert scene.stages() and scene.rows() == OLD
    later = scene.change_source()

    assert scene.run(job)["recovery"] == "reextract_required"
    scene.assert_settled(later, receipts=1)
    (first_state, first_error), second = scene.runs("state, error")
    assert first_state == "failed" and "reextract_required" in first_error
    assert second == ("succeeded", None)


@pytest.mark.parametrize("point", ["verified", "publishing", "inserted"])
def test_complete_stages_are_published_with_the_source_unreachable(scene: Scene, point: str) -> None:
    job = scene.job(window=WINDOW)
    scene.kill_at(job, point)
    assert scene.rows() == OLD
    stages = scene.stages()
    scene.cut_off(scene.source)

    result = scene.waybill.run(*job)
    report = result.json["waybill"]
    assert report["recovery"] == "resumed"
    assert report["receipt"]["snapshot_at"] in result.stderr
    assert scene.source.connections == 0
    assert sum(map(is_read_back, scene.target.requests)) >= len(stages) > 1
    scene.assert_settled(replaced(OLD, WINDOW), receipts=1)


@pytest.mark.parametrize("point", ["published", "evidence-complete"])
def test_after_publication_only_evidence_and_cleanup_remain(scene: Scene, tmp_path: Path, point: str) -> None:
    job = scene.job("--output-dir", tmp_path / "evidence")
    scene.kill_at(job, point)
    assert scene.rows() == NEW
    scene.refill_target()

    report = scene.run(job)
    assert (report["recovery"], report["rows"], report["chunks"]) == ("finished", 12, 6)
    assert json.loads((tmp_path / "evidence/run.json").read_text())["waybill"]["receipt"] == report["receipt"]
    assert scene.source.connections == 0
    scene.assert_settled(OLD, receipts=1)


@into("mssql")
def test_a_run_whose_evidence_cannot_be_written_is_finished_by_the_next(scene: Scene, tmp_path: Path) -> None:
    obstacle = tmp_path / "evidence/run.json"
    obstacle.mkdir(parents=True)
    job = scene.job("--output-dir", obstacle.parent)

    report = scene.run(job, expect=1)
    assert report["target_state"] == "published" and "run.json" in report["error"]
    assert scene.rows() == NEW and scene.runs() == [("published",)]

    obstacle.rmdir()
    scene.change_source()
    assert scene.run(job)["recovery"] == "finished"
    assert json.loads(obstacle.read_text())["passed"]
    scene.assert_settled(NEW, receipts=1)


@into("mssql", "mariadb")
def test_damaged_evidence_does_not_keep_a_published_run_open(scene: Scene) -> None:
    job = scene.job("--run-id", "monday")
    scene.kill_at(job, "published")
    scene.journal.set_evidence("{")

    report = scene.run(job)
    assert (report["recovery"], report["rows"]) == ("finished", 12)
    assert "cannot be read" in report["warnings"][0]
    scene.assert_settled(NEW, receipts=1)


def test_a_run_id_that_succeeded_returns_its_receipt_and_loads_nothing(scene: Scene, tmp_path: Path) -> None:
    first = scene.run(scene.job("--run-id", "monday"))
    later = scene.change_source()
    scene.heal()

    again = scene.run(scene.job("--run-id", "monday", "--output-dir", tmp_path))
    assert again["recovery"] == "already_published"
    assert (again["receipt"], again["chunk_receipts"]) == (first["receipt"], first["chunk_receipts"])
    assert json.loads((tmp_path / "run.json").read_text())["waybill"]["receipt"] == first["receipt"]
    assert scene.source.connections == 0 and not any(map(is_bulk, scene.target.requests))

    other_window = scene.run(scene.job("--run-id", "monday", window=WINDOW), expect=2)
    assert "already published" in other_window["error"]
    scene.assert_settled(NEW, receipts=1)

    scene.run(scene.job("--run-id", "Monday"))
    scene.assert_settled(later, receipts=2)


@into("mssql")
def test_without_a_run_id_the_command_loads_again_after_a_success(scene: Scene) -> None:
    job = scene.job()
    scene.run(job)
    later = scene.change_source()
    assert scene.run(job)["recovery"] == "none"
    scene.assert_settled(later, receipts=2)


@pytest.mark.parametrize(
    ("arguments", "max_age", "recovery"),
    [([], "1h", "reextract_required"), ([], "3h", "resumed"), (["--run-id", "monday"], "1h", "resumed")],
)
@into("mssql")
def test_resume_max_age(scene: Scene, arguments: list[str], max_age: str, recovery: str) -> None:
    job = scene.job(*arguments, resume_max_age=max_age)
    scene.kill_at(job, "verified")
    scene.journal.age_runs(hours=2)
    later = scene.change_source()

    assert scene.run(job)["recovery"] == recovery
    scene.assert_settled(NEW if recovery == "resumed" else later, receipts=1)


def test_tomorrows_command_closes_a_published_run_and_loads_again(scene: Scene) -> None:
    job = scene.job()
    scene.kill_at(job, "published")
    scene.journal.age_runs(hours=24)
    later = scene.change_source()

    scene.run(job)
    assert scene.runs() == [("succeeded",), ("succeeded",)]
    scene.assert_settled(later, receipts=2)


@into("mssql")
def test_a_changed_job_does_not_resume(scene: Scene) -> None:
    scene.kill_at(scene.job("--run-id", "monday"), "verified")
    gate = {"type": "min_rows", "threshold": 13}
    report = scene.run(scene.job("--run-id", "monday", quality={"gates": [gate]}), expect=1)
    assert report["recovery"] == "reextract_required" and "min_rows" in report["error"]
    scene.assert_settled(OLD, receipts=0)


def test_an_old_run_never_overwrites_a_newer_publication(scene: Scene) -> None:
    old_job = scene.job("--run-id", "old", window=(1, 4))
    scene.kill_at(old_job, "verified")
    later = scene.change_source()
    scene.run(scene.job("--run-id", "new", window=(3, 6)))

    scene.cut_off(scene.source)
    scene.run(old_job, expect=1)
    scene.assert_settled(replaced(OLD, (3, 6), later), receipts=1)

    scene.heal()
    scene.run(old_job)
    scene.assert_settled(replaced(OLD, (1, 6), later), receipts=2)
