"""Two processes on one table: refused, side by side, or taking over."""

import itertools
import os
import signal
import threading
from collections.abc import Callable

import pytest

from tests.e2e.recovery.scene import NEW, OLD, Scene, Window, into, replaced, wait_until
from tests.e2e.recovery.targets import Matcher, is_read_back, is_source_catalog_read, is_source_read
from tests.e2e.support.proxy import WAIT_SECONDS, Request, is_bulk
from tests.e2e.support.waybill import Running

LEASE = "400ms"


def suspend(running: Running) -> None:
    running.send(signal.SIGSTOP)
    os.waitpid(running.process.pid, os.WUNTRACED)


def meeting(parties: int, matches: Matcher) -> tuple[Callable[[Request], None], threading.Event]:
    """A hook that holds the first matching requests until `parties` of them are there at once."""
    met = threading.Event()
    barrier = threading.Barrier(parties, met.set, WAIT_SECONDS)

    def hook(request: Request) -> None:
        if matches(request) and not met.is_set():
            barrier.wait()

    return hook, met


@pytest.mark.parametrize("point", ["staging", "inserted"])
def test_an_overlapping_run_is_refused_and_told_the_owner(scene: Scene, point: str) -> None:
    owner, pause = scene.hold(scene.job("--run-id", "first", window=(1, 4)), point)
    rivals: list[tuple[list[str], Window | None]] = [
        ([], (3, 6)),
        ([], None),
        (["--run-id", "first"], (4, 6)),
    ]
    for running in [scene.waybill.start(*scene.job(*ids, window=window)) for ids, window in rivals]:
        error = scene.report(running, expect=1)["error"]
        assert "run first" in error and f"process {owner.process.pid} " in error

    pause.release()
    owner.wait()
    assert scene.runs("state, fence") == [("succeeded", 1)]
    scene.assert_settled(replaced(OLD, (1, 4)), receipts=1)


def test_of_runs_that_claim_at_the_same_moment_one_wins(scene: Scene) -> None:
    scene.source.before, met = meeting(3, is_source_catalog_read)
    pause = scene.target.pause_after(is_bulk)
    runs = [scene.waybill.start(*scene.job()) for _ in range(3)]
    wait_until(lambda: sum(running.is_running for running in runs) <= 1)
    pause.release()

    assert sorted(running.wait(expect=None).code for running in runs) == [0, 1, 1] and met.is_set()
    scene.assert_settled(NEW, receipts=1)


@pytest.mark.parametrize("target_exists", [True, False])
def test_disjoint_windows_stage_side_by_side(scene: Scene, target_exists: bool) -> None:
    """Both find no journal and, having planned together, the same target or lack of one."""
    if not target_exists:
        scene.target_database.execute("DROP TABLE events")
    scene.source.before, planned_together = meeting(2, is_source_catalog_read)
    scene.target.before, staged_together = meeting(2, is_bulk)

    for running in [scene.waybill.start(*scene.job(window=window)) for window in [(1, 3), (3, 6)]]:
        running.wait()
    assert planned_together.is_set() and staged_together.is_set()
    scene.assert_settled(replaced(OLD if target_exists else [], (1, 6)), receipts=2)


def test_a_disjoint_window_leaves_a_stopped_run_to_its_own_command(scene: Scene) -> None:
    job = scene.job(window=(1, 3))
    scene.kill_at(job, "verified")
    scene.run(scene.job(window=(3, 6)))
    assert scene.run(job)["recovery"] == "resumed"
    scene.assert_settled(replaced(OLD, (1, 6)), receipts=2)


def test_a_disjoint_window_does_not_displace_a_run_that_is_reconnecting(scene: Scene) -> None:
    reading = scene.source.pause_before(is_source_read)
    running = scene.waybill.start(*scene.job(window=(1, 3), lease="1h"))
    reading.wait_until_reached()
    scene.target.cut_all()

    scene.run(scene.job(window=(3, 6)))
    reading.release()
    running.wait()
    scene.assert_settled(replaced(OLD, (1, 6)), receipts=2)


@pytest.mark.parametrize(
    ("point", "recovery"),
    [
        ("staging", "reextract_required"),
        ("verified", "resumed"),
        ("publishing", "resumed"),
        ("published", "finished"),
    ],
)
def test_a_process_that_wakes_after_a_takeover_changes_nothing(
    scene: Scene, point: str, recovery: str
) -> None:
    sleeper, pause = scene.hold(scene.job(lease=LEASE), point)
    suspend(sleeper)
    pause.release()
    job = scene.job()
    wait_until(lambda: not scene.ask("status", job)[0]["alive"])

    assert scene.run(job)["recovery"] == recovery
    scene.refill_target()
    journal = scene.runs("*")

    sleeper.send(signal.SIGCONT)
    assert "taken over" in scene.report(sleeper, expect=1)["error"]
    assert scene.runs("*") == journal
    scene.assert_settled(OLD, receipts=1)


@into("mssql", "mariadb")
def test_a_process_paused_inside_its_transaction_is_fenced_and_rolls_back(scene: Scene) -> None:
    sleeper, pause = scene.hold(scene.job(lease=LEASE, window=(1, 4)), "inserted")
    suspend(sleeper)
    pause.release()
    job = scene.job(lock_timeout="300ms", window=(1, 4))
    wait_until(lambda: not scene.ask("status", job)[0]["alive"])

    assert "stages are kept" in scene.run(job, expect=1)["advice"]
    sleeper.send(signal.SIGCONT)
    assert "taken over" in scene.report(sleeper, expect=1)["error"]
    assert scene.rows() == OLD

    assert scene.run(scene.job(window=(1, 4)))["recovery"] == "resumed"
    scene.assert_settled(replaced(OLD, (1, 4)), receipts=1)


@into("clickhouse")
@pytest.mark.parametrize("target_exists", [True, False])
def test_a_publication_that_arrives_after_a_takeover_changes_nothing(
    scene: Scene, target_exists: bool
) -> None:
    """Without transactions, a paused process holds no lock that would keep its successor waiting."""
    if not target_exists:
        scene.target_database.execute("DROP TABLE events")
    pause = scene.target.pause_before(scene.is_commit)
    sleeper = scene.waybill.start(*scene.job(lease=LEASE))
    pause.wait_until_reached()
    suspend(sleeper)
    job = scene.job()
    wait_until(lambda: not scene.ask("status", job)[0]["alive"])

    assert scene.run(job)["recovery"] == "resumed"
    scene.refill_target()
    pause.release()
    sleeper.send(signal.SIGCONT)
    assert "taken over" in scene.report(sleeper, expect=1)["error"]
    scene.assert_settled(OLD, receipts=1)


def test_a_waiting_run_keeps_its_lease(scene: Scene) -> None:
    running, pause = scene.hold(scene.job(lease=LEASE), "staging")
    beats = set(scene.runs("heartbeat_at"))

    def has_outlived_one_lease() -> bool:
        beats.update(scene.runs("heartbeat_at"))
        return len(beats) > 5

    wait_until(has_outlived_one_lease)
    pause.release()
    running.wait()
    scene.assert_settled(NEW, receipts=1)


def test_workers_load_at_the_same_time(scene: Scene) -> None:
    scene.target.before, met = meeting(3, is_bulk)
    report = scene.run(scene.job(parallelism=3))
    assert met.is_set() and report["workers"]["observed"] == 3
    assert [chunk["ordinal"] for chunk in report["chunk_receipts"]] == list(range(6))
    scene.assert_settled(NEW, receipts=1)


def test_a_stage_of_a_long_load_is_verified_while_later_chunks_load(scene: Scene) -> None:
    rows = scene.change_source([(n, NEW[0][1], "long") for n in range(40)])
    chunks = itertools.count(1)

    def is_last_chunk(request: Request) -> bool:
        return is_bulk(request) and next(chunks) == 20

    scene.target.before, met = meeting(2, lambda request: is_last_chunk(request) or is_read_back(request))
    scene.run(scene.job())
    assert met.is_set()
    scene.assert_settled(rows, receipts=1)
