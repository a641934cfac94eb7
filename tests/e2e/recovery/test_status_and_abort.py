"""`status`, `abort` and pruning."""

import threading
from collections import Counter

import pytest

from tests.e2e.recovery.scene import NEW, OLD, Scene, into, wait_until
from tests.e2e.support.proxy import WAIT_SECONDS, Request, is_bulk


def test_without_a_journal_there_are_no_runs_and_none_is_made(new_scene, untouched_target) -> None:
    scene = new_scene(untouched_target)
    job = scene.job()
    assert scene.ask("status", job) == scene.ask("abort", job) == []
    assert scene.target_database.tables("waybill") == []


def test_a_live_run_is_shown_and_not_aborted(scene: Scene) -> None:
    job = scene.job()
    running, pause = scene.hold(job, "staging")
    (run,) = scene.ask("status", job)
    assert (run["state"], run["alive"]) == ("staging", True) and str(running.process.pid) in run["owner"]
    assert "not aborted" in scene.ask("abort", job, expect=1)[0]["advice"]

    pause.release()
    running.wait()
    assert [(run["state"], run["advice"]) for run in scene.ask("status", job)] == [
        ("succeeded", "nothing to do")
    ]


@into("mssql")
def test_many_live_runs_are_shown_without_many_refused_locks_in_one_session(scene: Scene) -> None:
    """Babelfish crashes when a fifth application lock times out in one session."""
    go_on = threading.Event()

    def hold_chunks(request: Request) -> None:
        if is_bulk(request):
            go_on.wait(WAIT_SECONDS)

    scene.target.before = hold_chunks
    runs = [scene.waybill.start(*scene.job(window=(day, day + 1))) for day in range(1, 7)]
    wait_until(lambda: sum(map(is_bulk, scene.target.requests)) == len(runs))
    assert [run["alive"] for run in scene.ask("status", scene.job())] == [True] * len(runs)
    looks = Counter(request.connection for request in scene.target.requests if "'Shared'" in request.sql)
    assert max(looks.values()) < 4

    go_on.set()
    for running in runs:
        running.wait()
    scene.assert_settled(NEW, receipts=len(runs))


@pytest.mark.parametrize(
    ("point", "advice"), [("staging", "extracts afresh"), ("publishing", "to publish them")]
)
def test_abort_removes_an_unpublished_run(scene: Scene, point: str, advice: str) -> None:
    job = scene.job()
    scene.kill_at(job, point)
    scene.cut_off(scene.source)
    wait_until(lambda: not scene.ask("status", job)[0]["alive"])
    text = scene.waybill.run("status", job[1]).stdout
    assert point in text and advice in text

    assert scene.ask("abort", [*job, "--run-id", "another"]) == [] and scene.stages()
    scene.ask("abort", job)
    assert scene.runs("state, error") == [("failed", "aborted")]
    scene.assert_settled(OLD, receipts=0)


def test_abort_leaves_a_published_run_to_be_finished(scene: Scene) -> None:
    job = scene.job()
    scene.kill_at(job, "published")
    assert "has published" in scene.ask("abort", job, expect=1)[0]["advice"]
    assert scene.run(job)["recovery"] == "finished"
    scene.assert_settled(NEW, receipts=1)


def test_old_runs_are_pruned_and_their_receipts_still_count(scene: Scene) -> None:
    first = scene.job("--run-id", "32 days old")
    scene.run(first)
    scene.journal.age_runs(hours=3 * 24)
    scene.run(scene.job("--run-id", "29 days old"))
    scene.journal.age_runs(hours=29 * 24)
    later = scene.change_source()

    scene.run(scene.job("--run-id", "today"))
    assert scene.runs("run_id") == [("29 days old",), ("today",)]
    assert scene.run(first)["recovery"] == "already_published"
    scene.assert_settled(later, receipts=3)


def test_stages_that_nobody_came_back_for_are_dropped_after_a_week(scene: Scene) -> None:
    scene.kill_at(scene.job(window=(1, 3)), "verified")
    scene.journal.age_runs(hours=8 * 24)
    scene.run(scene.job(window=(3, 6)))
    assert scene.runs() == [("failed",), ("succeeded",)] and scene.stages() == []
