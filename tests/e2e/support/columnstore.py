"""Restarts the ColumnStore test server, which all tests share."""

import contextlib
import fcntl
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.mariadb import MariaDb
from tests.servers.local import COLUMNSTORE, START_SECONDS, wait_until


@contextlib.contextmanager
def using_columnstore(*, alone: bool = False) -> Iterator[None]:
    """Keeps a test that restarts the server apart from all others that use it."""
    port = Address.parse(COLUMNSTORE.required_url()).port
    with (Path(tempfile.gettempdir()) / f"waybill-columnstore-{port}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


def reconnect(database: MariaDb) -> None:
    database.connection.close()
    database.connection.connect()


def crash_and_restart(database: MariaDb, *server_options: str) -> None:
    """Kills mariadbd and the engine, waits until they serve again, and reconnects `database`."""
    folder = Path(database.scalar("SELECT @@datadir")).parents[1]
    if not (folder / "etc/columnstore/Columnstore.xml").exists():
        pytest.skip("the server in WAYBILL_TEST_COLUMNSTORE is not one of tests.servers.columnstore")
    (folder / "options").write_text(" ".join(server_options))
    request = (folder / "options").rename(folder / "restart")
    assert wait_until(lambda: not request.exists(), START_SECONDS)
    reconnect(database)
    assert wait_until(lambda: bool(database.scalar("SELECT mcssystemready()")), START_SECONDS)
