"""A resumed run trusts neither its stages nor its journal, and fails closed."""

import json
from collections.abc import Callable
from typing import Any

import pytest

from tests.e2e.recovery.scene import NEW, OLD, Command, Scene, into

# Each is done to every stage.
STAGE_DAMAGE = {
    "dropped": ("DROP TABLE {stage}", "stage_"),
    "flipped bit": ("{update} note = 'new 3' WHERE id = 2", "verification failed"),
    "swapped cells": (
        "{update} note = CASE id WHEN 2 THEN 'new 3' ELSE 'new 2' END WHERE id IN (2, 3)",
        "verification failed",
    ),
    "doubled row": ("INSERT INTO {stage} SELECT * FROM {stage} WHERE id = 2", "verification failed"),
    "lost row": ("DELETE FROM {stage} WHERE id = 2", "verification failed"),
}

EVIDENCE_DAMAGE: dict[str, tuple[Callable[[Any], object], str]] = {
    "missing ordinal": (lambda evidence: evidence["chunks"].pop(2), "ordinal 2"),
    "missing last ordinal": (lambda evidence: evidence["chunks"].pop(), "ordinal 5"),
    "another run's": (lambda evidence: evidence.update(run_key="0" * 32), "another run"),
}


def assert_fails_closed(scene: Scene, job: Command, message: str) -> None:
    report = scene.run(job, expect=1)
    assert message in report["error"]
    assert report["target_state"] == "unchanged" and "extract afresh" in report["advice"]
    scene.assert_settled(OLD, receipts=0)


@pytest.mark.parametrize("damage", STAGE_DAMAGE)
def test_a_damaged_stage_is_not_published(scene: Scene, damage: str) -> None:
    job = scene.job()
    scene.kill_at(job, "verified")
    statement, message = STAGE_DAMAGE[damage]
    scene.alter_stages(statement)
    assert_fails_closed(scene, job, message)

    if damage == "dropped":
        scene.run(job)
        scene.assert_settled(NEW, receipts=1)


def test_stages_are_not_published_into_an_altered_target(scene: Scene) -> None:
    job = scene.job()
    scene.kill_at(job, "verified")
    add = "ADD" if scene.target_database.kind == "mssql" else "ADD COLUMN"
    scene.target_database.execute(f"ALTER TABLE events {add} extra int NULL")
    assert_fails_closed(scene, job, "has changed")


@pytest.mark.parametrize("damage", EVIDENCE_DAMAGE)
@into("mssql")
def test_damaged_evidence_is_not_published(scene: Scene, damage: str) -> None:
    job = scene.job()
    scene.kill_at(job, "verified")
    change, message = EVIDENCE_DAMAGE[damage]
    evidence = json.loads(scene.runs("evidence")[0][0])
    change(evidence)
    scene.journal.set_evidence(json.dumps(evidence))
    assert_fails_closed(scene, job, message)
