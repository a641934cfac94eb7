"""However its caller goes away, the process ends its run and leaves nothing behind."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import waybill
import waybill.aio
from tests.e2e.recovery.scene import wait_until
from tests.e2e.support.journal import Journal
from tests.e2e.support.proxy import is_bulk
from tests.servers.local import CHECKOUT, Process, birth_of


class HeldLoad:
    """A copy that never gets the reply to its rows."""

    def __init__(self, source, target, proxy):
        source.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n")
        target.execute("CREATE TABLE t (n int)", "INSERT INTO t VALUES (0)")
        self.call = {"source": source.url, "table": "t", "target": proxy.url, "replace": True}
        self._target = target
        self._pause = proxy.pause_after(is_bulk)

    def reach(self):
        self._pause.wait_until_reached()
        ((owner,),) = Journal(self._target).runs("owner")
        pid = int(owner.split()[1])
        self.process = Process(pid, birth_of(pid))
        assert self.process.is_alive()

    def assert_cancelled(self):
        assert not self.process.is_alive()
        assert Journal(self._target).runs() == [("failed",)]
        assert self._target.column("SELECT n FROM t") == [0]


@pytest.fixture
def held(clickhouse, mssql, mssql_proxy):
    return HeldLoad(clickhouse, mssql, mssql_proxy)


@pytest.fixture
def stop():
    return threading.Event()


@pytest.fixture
def in_thread(stop):
    with ThreadPoolExecutor() as pool:
        yield lambda command, *arguments, **options: pool.submit(command, *arguments, stop=stop, **options)
        stop.set()


def test_progress_is_logged_until_stop_is_set(held, in_thread, stop, caplog):
    caplog.set_level(logging.INFO, "waybill")
    running = in_thread(waybill.copy, **held.call)
    held.reach()
    wait_until(lambda: "so far" in caplog.text or "rows/s" in caplog.text)
    assert {record.levelname for record in caplog.records} == {"INFO"}
    stop.set()
    assert isinstance(running.exception(), waybill.InterruptError)
    held.assert_cancelled()


def test_a_cancelled_coroutine(held):
    async def cancel():
        task = asyncio.create_task(waybill.aio.call(waybill.copy, **held.call))
        await asyncio.to_thread(held.reach)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        held.assert_cancelled()

    asyncio.run(cancel())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_a_signal_for_the_callers_process_group(held, number):
    script = (
        "import signal, waybill; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"waybill.copy(**{held.call!r})"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=CHECKOUT / "python", process_group=0) as caller:
        try:
            held.reach()
        finally:
            os.killpg(caller.pid, number)
        # Python ends by SIGINT when KeyboardInterrupt reaches the top.
        assert caller.wait() == -number
    if number == signal.SIGKILL:
        wait_until(lambda: not held.process.is_alive())
    held.assert_cancelled()


def test_a_killed_process_is_a_crash(held, in_thread):
    running = in_thread(waybill.copy, **held.call)
    held.reach()
    os.kill(held.process.pid, signal.SIGKILL)
    with pytest.raises(waybill.CrashError, match="killed by signal 9"):
        running.result()


def test_a_followed_stream_returns_once_stopped(mariadb, clickhouse, in_thread, stop, caplog):
    caplog.set_level(logging.INFO, "waybill")
    mariadb.execute("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    waybill.replicate(mariadb.url, "t", clickhouse.url)
    caplog.clear()
    running = in_thread(waybill.replicate, mariadb.url, "t", clickhouse.url, follow=True)
    mariadb.execute("INSERT INTO t VALUES (2)")
    wait_until(lambda: "1 inserted" in caplog.text)
    assert not running.done()
    stop.set()
    assert running.result().tables[0].inserts == 1
    assert clickhouse.column("SELECT n FROM t ORDER BY n") == [1, 2]
