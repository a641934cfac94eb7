"""Crashes of the engine, and a server with a binary log."""

import contextlib
from collections.abc import Callable, Iterator

import pytest

from tests.e2e.apply.mirrors import Mirrors, is_commit, rows_of
from tests.e2e.support.address import Address
from tests.e2e.support.columnstore import crash_and_restart, reconnect, using_columnstore
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import Cut, FaultProxy, Request
from tests.servers.local import COLUMNSTORE


@pytest.fixture
def mirrored() -> Iterator[MariaDb]:
    address = Address.parse(COLUMNSTORE.required_url())
    with (
        using_columnstore(alone=True),
        contextlib.closing(MariaDb(address)) as session,
        session.new_database() as database,
    ):
        yield database
        reconnect(session)


@pytest.fixture
def behind(mirrors: Mirrors) -> Mirrors:
    """Without a key, so that a batch which is repeated or half applied would show."""
    mirrors.start("n INT, v VARCHAR(40)", "(1, 'one'), (1, 'one'), (2, 'two')")
    mirrors.transaction(
        "DELETE FROM t WHERE n = 1 LIMIT 1", "INSERT INTO t SELECT seq, MD5(seq) FROM seq_1_to_20000"
    )
    return mirrors


def deletes(request: Request) -> bool:
    return request.sql.startswith("DELETE `")


def inserts(request: Request) -> bool:
    return request.sql.startswith("INSERT INTO `waybill_")


@pytest.mark.parametrize("step", [deletes, inserts, is_commit])
def test_a_crash_during_a_batch_leaves_all_of_it_or_none(
    behind: Mirrors, new_proxy: Callable[..., FaultProxy], step: Callable[[Request], bool]
) -> None:
    expected = rows_of(behind.source if step is is_commit else behind.target)
    proxy = new_proxy(behind.target.address)
    pause = proxy.pause_after(step)
    running = behind.launch(through=proxy)
    pause.wait_until_reached()
    crash_and_restart(behind.target)
    assert rows_of(behind.target) == expected
    pause.release(Cut())
    running.wait()
    behind.assert_equal()
    behind.assert_catches_up()


@pytest.mark.parametrize("binlog_format", ["MIXED", "ROW"])
def test_a_server_with_a_binary_log_commits_all_or_nothing(
    mirrors: Mirrors, new_proxy: Callable[..., FaultProxy], binlog_format: str
) -> None:
    crash_and_restart(mirrors.target, "--log-bin=binlog", f"--binlog-format={binlog_format}")
    try:
        mirrors.start("n INT, v VARCHAR(9)", "(1, 'a'), (1, 'a')")
        old = rows_of(mirrors.target)
        mirrors.source.execute("UPDATE t SET n = 2 LIMIT 1")
        proxy = new_proxy(mirrors.target.address)
        pause = proxy.pause_before(is_commit)
        running = mirrors.launch(through=proxy)
        pause.wait_until_reached()
        running.kill()
        proxy.reset()
        assert rows_of(mirrors.target) == old
        mirrors.assert_catches_up()

        copy = ["copy", mirrors.source.url, "t", mirrors.target.url, "loaded"]
        mirrors.waybill.run(*copy, "--engine", "ColumnStore")
        mirrors.source.execute("DELETE FROM t WHERE n = 1")
        mirrors.waybill.run(*copy, "--replace")
        assert mirrors.target.rows("SELECT * FROM loaded") == [(2, "a")]
        removed = "SELECT removed_rows FROM waybill.receipts WHERE target_schema = DATABASE()"
        assert sorted(mirrors.target.column(removed)) == [0, 2]
    finally:
        # Without its binary log, the server could not recover a commit that only that log has.
        mirrors.waybill.close()
        mirrors.target.execute("FLUSH ENGINE LOGS")
        crash_and_restart(mirrors.target)
