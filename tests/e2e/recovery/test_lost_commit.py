"""When COMMIT goes unanswered, the journal and the receipt decide."""

import re

import pytest

from tests.e2e.recovery.scene import NEW, OLD, Scene
from tests.e2e.recovery.targets import names_state
from tests.e2e.support.proxy import Cut, Request


@pytest.mark.parametrize(("side", "transactions"), [("before", 2), ("after", 1)])
def test_the_same_process_finds_out(scene: Scene, side: str, transactions: int) -> None:
    pause = (scene.target.pause_before if side == "before" else scene.target.pause_after)(scene.is_commit)
    pause.release(Cut())

    scene.run(scene.job())
    assert sum(map(scene.is_commit, scene.target.requests)) == transactions
    scene.assert_settled(NEW, receipts=1)


@pytest.mark.parametrize(("side", "recovery"), [("before", "resumed"), ("after", "finished")])
def test_an_unknown_outcome_is_decided_by_the_next_run(scene: Scene, side: str, recovery: str) -> None:
    """From COMMIT on, nothing reaches the journal but the attempt to note that the outcome is unknown."""
    committing = False

    def before(request: Request) -> Cut | None:
        nonlocal committing
        if committing:
            is_journal = re.search(r"waybill`?\.`?(runs|receipts)", request.sql)
            return Cut() if is_journal and not names_state("outcome-unknown")(request) else None
        committing = scene.is_commit(request)
        return Cut() if committing and side == "before" else None

    scene.target.before = before
    scene.target.after = lambda request: Cut() if scene.is_commit(request) else None
    job = scene.job()
    report = scene.run(job, expect=1)
    assert report["target_state"] == "unknown" and "outcome is unknown" in report["advice"]
    # ClickHouse has no transaction that could set the state together with the rows.
    is_recorded = side == "after" and scene.target_database.kind != "clickhouse"
    assert scene.runs() == [("published" if is_recorded else "outcome-unknown",)]
    assert scene.rows() == (OLD if side == "before" else NEW)

    scene.heal()
    scene.cut_off(scene.source)
    assert scene.run(job)["recovery"] == recovery
    scene.assert_settled(NEW, receipts=1)
