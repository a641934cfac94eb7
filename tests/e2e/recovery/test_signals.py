"""SIGINT and SIGTERM end a load within two seconds, and leave the journal true."""

import signal
import time
from typing import Any

import pytest

from tests.e2e.recovery.scene import NEW, OLD, Scene, into, wait_until
from tests.e2e.recovery.targets import is_source_read
from tests.e2e.support.proxy import Request, Stall
from tests.e2e.support.waybill import Running


def interrupt(running: Running, number: signal.Signals) -> Any:
    sent = time.monotonic()
    running.send(number)
    report = Scene.report(running, expect=130)
    assert time.monotonic() - sent < 2
    return report


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@into("mssql")
def test_the_source_query_is_stopped(scene: Scene, number: signal.Signals) -> None:
    def slow_down(request: Request) -> None:
        if is_source_read(request):
            slow = b" WHERE id IN (SELECT sleepEachRow(1) FROM numbers(300)) SETTINGS max_block_size = 1"
            request.message.payload = request.message.payload.replace(b"\nFORMAT", slow + b"\nFORMAT")

    def queries() -> Any:
        return scene.source_database.scalar(
            "SELECT count() FROM system.processes WHERE current_database = currentDatabase() "
            "AND query LIKE 'SELECT `id`%'"
        )

    scene.source.before = slow_down
    running = scene.waybill.start(*scene.job())
    wait_until(queries)
    assert interrupt(running, number)["target_state"] == "unchanged"
    wait_until(lambda: not queries())
    assert scene.rows() == OLD


@pytest.mark.parametrize(
    ("point", "rows", "recoveries"),
    [
        ("staging", OLD, {"none", "reextract_required"}),  # The second if cleaning up ran out of time.
        ("inserted", OLD, {"resumed"}),
        ("published", NEW, {"finished"}),
    ],
    ids=["staging", "inserted", "published"],
)
def test_a_signal_ends_the_wait_for_the_target(
    scene: Scene, point: str, rows: object, recoveries: set[str]
) -> None:
    job = scene.job()
    running, _ = scene.hold(job, point)
    report = interrupt(running, signal.SIGINT)
    scene.heal()
    assert scene.rows() == rows
    assert report["target_state"] in (("published", "unknown") if rows == NEW else ("unchanged",))

    assert scene.run(job)["recovery"] in recoveries
    scene.assert_settled(NEW, receipts=1)


def test_a_silent_target_does_not_delay_the_exit(scene: Scene) -> None:
    running, _ = scene.hold(scene.job(), "staging")
    scene.target.before = lambda _: Stall()
    assert "journal could not be told" in interrupt(running, signal.SIGTERM)["warnings"][0]
    assert scene.rows() == OLD
