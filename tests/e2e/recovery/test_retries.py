"""A chunk gets two more attempts after a transient error, and none after a final one."""

import re
from collections.abc import Iterator

import pytest

from tests.e2e.recovery.scene import NEW, OLD, Scene, into
from tests.e2e.recovery.targets import is_journal_write, is_read_back, is_source_read, is_stage_drop
from tests.e2e.support.proxy import Cut, Hook, Request, Stall, is_bulk


def on_bulk(*faults: Cut | Stall | None) -> Hook:
    remaining: Iterator[Cut | Stall | None] = iter(faults)
    return lambda request: next(remaining, None) if is_bulk(request) else None


def bulk_payloads(scene: Scene) -> list[bytes]:
    return [request.message.payload for request in scene.target.requests if is_bulk(request)]


def test_a_chunk_is_sent_again_from_the_same_bytes(scene: Scene) -> None:
    # The first attempt loses only its last byte, so the server has seen all its rows.
    scene.target.before = on_bulk(None, Cut(after_bytes=-1), Cut())
    report = scene.run(scene.job())

    sent = bulk_payloads(scene)
    assert len(sent) == 8 and sent[1] == sent[2] == sent[3]
    assert [chunk["attempt"] for chunk in report["chunk_receipts"]] == [1, 3, 1, 1, 1, 1]
    assert report["retries"] == 2 and scene.runs("retries") == [(2,)]
    assert sum(map(is_source_read, scene.source.requests)) == 1
    scene.assert_settled(NEW, receipts=1)


def test_a_chunk_whose_reply_was_lost_is_not_sent_again(scene: Scene) -> None:
    scene.target.pause_after(scene.is_chunk_commit).release(Cut())
    assert scene.run(scene.job())["retries"] == 1
    assert len(bulk_payloads(scene)) == 6
    scene.assert_settled(NEW, receipts=1)


@into("mssql")
def test_a_silent_server_is_a_time_out_and_is_retried(scene: Scene) -> None:
    scene.target.before = on_bulk(Stall())
    assert scene.run(scene.job(timeout="3s"))["chunk_receipts"][0]["attempt"] == 2
    scene.assert_settled(NEW, receipts=1)


def test_retries_are_used_up(scene: Scene) -> None:
    scene.target.before = lambda request: Cut() if is_bulk(request) else None
    report = scene.run(scene.job(), expect=1)

    assert "after 3 attempts" in report["error"] and len(bulk_payloads(scene)) == 3
    assert scene.runs("state, retries") == [("failed", 2)]
    scene.assert_settled(OLD, receipts=0)


def test_a_refusal_by_the_server_is_final(scene: Scene) -> None:
    running, pause = scene.hold(scene.job(), "staging")
    scene.target_database.execute(f"DROP TABLE {scene.stages()[0]}")
    pause.release()

    assert scene.report(running, expect=1)["retries"] == 0
    starts = [
        sql for sql in scene.target.statements() if re.match("INSERT BULK|LOAD DATA|INSERT.*Native", sql)
    ]
    assert len(starts) == 2
    scene.assert_settled(OLD, receipts=0)


@into("mssql")
def test_a_refused_login_is_final(scene: Scene) -> None:
    running, pause = scene.hold(scene.job(), "staging")
    user = scene.target_database.address.user.encode("utf-16-le")
    logins: list[Request] = []

    def misspell_user(request: Request) -> None:
        if request.kind == "login":
            logins.append(request)
            start = int.from_bytes(request.message.payload[40:42], "little")  # LOGIN7's ibUserName.
            payload = bytearray(request.message.payload)
            payload[start : start + len(user)] = "z".encode("utf-16-le") * (len(user) // 2)
            request.message.payload = bytes(payload)

    scene.target.before = misspell_user
    pause.release(Cut())
    assert scene.report(running, expect=1)["retries"] == 1
    assert len(logins) == 1
    scene.assert_settled(OLD, receipts=0)


@pytest.mark.parametrize("broken", ["dropping stages", "the whole journal"])
def test_a_failed_cleanup_does_not_hide_the_first_error(scene: Scene, broken: str) -> None:
    job = scene.job()
    pause = scene.target.pause_before(is_read_back)
    running = scene.waybill.start(*job)
    pause.wait_until_reached()
    scene.alter_stages("{update} note = 'tampered' WHERE id >= 0")

    def break_cleanup(request: Request) -> Cut | None:
        is_journal = is_journal_write(request) and broken == "the whole journal"
        return Cut() if is_journal or is_stage_drop(request) else None

    scene.target.before = break_cleanup
    pause.release()
    report = scene.report(running, expect=1)
    assert report["error"].startswith("verification failed") and report["warnings"]
    assert scene.rows() == OLD and scene.stages()

    scene.heal()
    scene.run(job)
    scene.assert_settled(NEW, receipts=1)
