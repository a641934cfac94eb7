"""Runs into one ClickHouse table that overlap in time, are killed, or wake up after a takeover."""

import signal
import time

import pytest

from tests.e2e.clickhouse.days import ALL_NEW, ALL_OLD, expected, is_exchange
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.proxy import Cut

LEASE_SECONDS = 0.4
SHORT_LEASE = {"lease": f"{LEASE_SECONDS * 1000:.0f}ms"}


def creates_shadow(request):
    return request.sql.startswith("CREATE TABLE `waybill`.`shadow_")


def links_target(request):
    return "ATTACH PARTITION ID" in request.sql


def creates_target(request):
    return request.sql.startswith("RENAME TABLE `")


def adds_run(request):
    return request.sql.startswith("INSERT INTO waybill.runs")


def freeze(running):
    running.send(signal.SIGSTOP)
    time.sleep(LEASE_SECONDS * 1.5)


def test_a_second_day_of_the_month_waits_for_the_first(days):
    days.create()
    first, pause = days.held(is_exchange, 4)
    second = days.start(5)
    second.wait_for_stderr("waiting for a lock")
    assert days.contents() == ALL_OLD
    pause.release()
    first.wait()
    second.wait()
    assert (days.contents(), days.receipts(), days.target.leftovers()) == (expected(4, 5), 2, [])


@pytest.mark.parametrize("target_exists", [True, False])
def test_days_of_one_month_at_once_all_land(days, target_exists):
    if target_exists:
        days.create()
    held = [days.held(creates_shadow, day) for day in range(4)]
    for _, pause in held:
        pause.release()
    for running, _ in held:
        running.wait()
    assert days.contents() == expected(0, 1, 2, 3)[: None if target_exists else 4]
    assert (days.receipts(), days.target.leftovers()) == (4, [])


def test_a_wait_for_another_publication_ends_at_the_lock_timeout(days):
    days.create()
    first, pause = days.held(is_exchange, 4, "--run-id", "first")
    assert_says(days.start(5, lock_timeout="300ms").wait(1).stderr, "run first", "is publishing", "kept")
    pause.release()
    first.wait()
    assert_says(days.start(5).wait().stderr, "resuming")
    assert days.contents() == expected(4, 5)


@pytest.mark.parametrize("at", [links_target, is_exchange])
def test_a_paused_window_does_not_undo_one_that_passed_it(days, at):
    days.create()
    first, pause = days.held(at, 4, **SHORT_LEASE)
    freeze(first)
    days.start(5).wait()
    assert days.contents() == expected(5)
    pause.release()
    first.send(signal.SIGCONT)
    first.wait()
    assert (days.contents(), days.receipts(), days.target.leftovers()) == (expected(4, 5), 2, [])


@pytest.mark.parametrize("at", [creates_shadow, links_target, is_exchange])
def test_a_run_that_was_taken_over_cannot_overwrite_a_newer_load(days, at):
    days.create()
    first, pause = days.held(at, 4, "--run-id", "first", **SHORT_LEASE)
    freeze(first)
    days.source.execute("ALTER TABLE t UPDATE v = 'newer' WHERE n = 4 SETTINGS mutations_sync = 1")
    days.start(4, "--run-id", "second").wait()
    pause.release()
    first.send(signal.SIGCONT)
    assert_says(first.wait(1).stderr, "taken over")
    assert days.contents() == [*ALL_OLD[:4], (4, "newer"), *ALL_OLD[5:]]
    assert (days.receipts(), days.target.leftovers()) == (1, [])


@pytest.mark.parametrize("exchanged", [False, True])
def test_a_killed_window_is_decided_after_another_has_published(days, exchanged):
    days.create()
    first, _ = days.held(is_exchange, 4, "--run-id", "first", after=exchanged)
    first.kill()
    days.start(5).wait()
    assert days.contents() == (expected(4, 5) if exchanged else expected(5))
    assert_says(days.start(4, "--run-id", "first").wait().stderr, "finishing" if exchanged else "resuming")
    assert (days.contents(), days.receipts(), days.target.leftovers()) == (expected(4, 5), 2, [])


def test_a_killed_run_that_created_the_table_is_decided_after_another_has_published(days):
    first, _ = days.held(creates_target, 4, "--run-id", "first", after=True)
    first.kill()
    days.start(5).wait()
    assert_says(days.start(4, "--run-id", "first").wait().stderr, "finishing")
    assert (days.contents(), days.receipts(), days.target.leftovers()) == ([(4, "new"), (5, "new")], 2, [])


def test_an_exchange_whose_reply_is_lost_is_not_repeated(days):
    days.create()
    proxy = days.new_proxy(days.target.address)
    proxy.after = lambda request: Cut() if is_exchange(request) else None
    days.start(url=proxy.url).wait()
    assert sum(map(is_exchange, proxy.requests)) == 1
    assert (days.contents(), days.receipts(), days.target.leftovers()) == (ALL_NEW, 1, [])


def test_a_lost_claim_lock_does_not_let_one_run_id_publish_twice(days):
    days.create()
    proxy = days.new_proxy(days.target.address)
    pause = proxy.pause_before(adds_run)
    first = days.start(None, "--run-id", "once", url=proxy.url)
    pause.wait_until_reached()
    names = (request.message.parameters.get("query_id", "") for request in proxy.requests)
    claim = next(name for name in names if name.startswith("waybill:claim:"))
    days.target.execute(f"KILL QUERY WHERE query_id = '{claim}' SYNC")
    days.start(None, "--run-id", "once").wait()
    pause.release()
    assert_says(first.wait(1).stderr, "at the same time")
    assert (days.contents(), days.receipts()) == (ALL_NEW, 1)


def test_a_lost_presence_is_regained(days):
    days.create()
    first, pause = days.held(is_exchange, None, lease="2s")
    key = days.target.scalar("SELECT any(run_key) FROM waybill.runs WHERE target_schema = currentDatabase()")
    presence = f"query_id = 'waybill:run:{key}:1'"
    assert days.target.rows(f"KILL QUERY WHERE {presence} SYNC")
    while not days.target.scalar(f"SELECT count() FROM system.processes WHERE {presence}"):
        assert not first.ends_within(0.05)
    assert_says(days.start().wait(1).stderr, "is loading")
    pause.release()
    first.wait()
