"""Readers, rivals, kills and lost replies. The table has no key, so a repeated batch would show."""

import re
from collections.abc import Callable

import pytest

from tests.e2e.apply.mirrors import Mirrors, is_commit, only_innodb, rows_of
from tests.e2e.support.proxy import Cut, FaultProxy, Request


@pytest.fixture
def proxy(new_proxy: Callable[..., FaultProxy], mirrors: Mirrors) -> FaultProxy:
    return new_proxy(mirrors.target.address)


@pytest.fixture
def behind(mirrors: Mirrors) -> Mirrors:
    mirrors.start("n INT", "(1), (1), (2), (3)")
    mirrors.transaction("UPDATE t SET n = 4 WHERE n = 1 LIMIT 1", "INSERT INTO t VALUES (5)")
    return mirrors


def is_rename(request: Request) -> bool:
    return request.sql.startswith("RENAME TABLE")


def test_a_reader_sees_the_old_rows_until_the_commit(behind: Mirrors, proxy: FaultProxy) -> None:
    old, reader, seen = rows_of(behind.target), behind.target.connect(), []

    def look(request: Request) -> None:
        if is_commit(request) or "_stage`" in request.sql:
            seen.append((is_commit(request), rows_of(reader)))

    proxy.after = look
    behind.run(through=proxy)
    commit = [committed for committed, _ in seen].index(True)
    assert commit >= 2
    assert [rows for _, rows in seen] == [old] * commit + [rows_of(behind.source)] * (len(seen) - commit)


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_kill_at_the_commit_repeats_nothing(behind: Mirrors, proxy: FaultProxy, side: str) -> None:
    expected = rows_of(behind.target if side == "before" else behind.source)
    pause = getattr(proxy, f"pause_{side}")(is_commit)
    running = behind.launch(through=proxy)
    pause.wait_until_reached()
    running.kill()
    proxy.reset()
    assert rows_of(behind.target) == expected
    behind.assert_catches_up()


def test_a_lost_reply_to_the_commit_repeats_nothing(behind: Mirrors, proxy: FaultProxy) -> None:
    pause = proxy.pause_after(is_commit)
    running = behind.launch(through=proxy)
    pause.wait_until_reached()
    pause.release(Cut())
    running.wait()
    behind.assert_equal()


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_kill_at_the_switch_leaves_one_generation_with_its_checkpoint(
    behind: Mirrors, proxy: FaultProxy, side: str
) -> None:
    expected = rows_of(behind.target if side == "before" else behind.source)
    pause = getattr(proxy, f"pause_{side}")(is_rename)
    running = behind.launch("--resnapshot", through=proxy)
    pause.wait_until_reached()
    running.kill()
    proxy.reset()
    assert rows_of(behind.target) == expected
    behind.assert_catches_up()
    assert behind.hidden_tables() == []


@only_innodb
def test_a_killed_snapshot_leaves_nothing_behind(behind: Mirrors, proxy: FaultProxy) -> None:
    pause = proxy.pause_after(lambda request: request.kind == "bulk")
    running = behind.launch("--resnapshot", through=proxy)
    pause.wait_until_reached()
    running.kill()
    proxy.reset()
    stages = behind.target.leftovers()
    assert stages != []
    behind.assert_catches_up()
    assert behind.hidden_tables() == []
    assert not {f"waybill.{name}" for name in behind.target.tables("waybill")} & set(stages)


@pytest.mark.parametrize(
    "step",
    [is_commit, lambda request: "GET_LOCK('waybill:mirror" in request.sql],
    ids=["in its transaction", "before its step"],
)
def test_an_earlier_claimant_cannot_commit(
    behind: Mirrors, proxy: FaultProxy, step: Callable[[Request], bool]
) -> None:
    def is_open() -> bool:
        return any("CREATE TABLE IF NOT EXISTS `waybill`" in sql for sql in proxy.statements())

    pause = proxy.pause_before(lambda request: is_open() and step(request))
    earlier = behind.launch(through=proxy)
    pause.wait_until_reached()
    # With its tables gone from the journal, only the fence keeps the two apart.
    (key,) = set(re.findall(r"waybill:run:(\w+):", " ".join(proxy.statements())))
    behind.target.rows("UPDATE waybill.runs SET evidence = '' WHERE run_key = %s", key)
    behind.assert_catches_up()
    pause.release()
    earlier.wait(expect=None)
    behind.assert_equal()


@only_innodb
def test_a_small_batch_takes_few_requests_and_no_ddl(started: Mirrors, proxy: FaultProxy) -> None:
    running = started.launch("--follow", "--poll-interval", "20ms", through=proxy)
    started.source.execute("INSERT INTO t VALUES (4, 'd')")
    started.await_equal(running)
    first = len(proxy.statements())
    started.transaction("DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'x'", "INSERT INTO t VALUES (5, 'e')")
    started.await_equal(running)
    batch = [sql for sql in proxy.statements()[first:] if "waybill.runs" not in sql]
    assert len(batch) <= 14
    assert not [sql for sql in batch if sql.startswith(("CREATE", "DROP", "ALTER", "TRUNCATE", "RENAME"))]
