import contextlib
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.binlog.streams import Streams
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill


@pytest.fixture(scope="session")
def source_server() -> Iterator[SourceServer]:
    with tempfile.TemporaryDirectory() as folder:
        server = SourceServer(Path(folder))
        try:
            yield server
        finally:
            server.kill()


@pytest.fixture
def logged(source_server: SourceServer) -> Iterator[MariaDb]:
    """An empty database on a server whose binary log no other test writes to meanwhile."""
    name = f"waybill_{secrets.token_hex(5)}"
    with source_server.session() as session:
        session.execute(f"CREATE DATABASE {name}")
    with contextlib.closing(MariaDb(source_server.address.with_database(name))) as database:
        yield database


@pytest.fixture
def set_global(source_server: SourceServer) -> Iterator[Callable[[str, object], None]]:
    """Changes a variable of that server until the end of the test."""
    earlier: dict[str, object] = {}

    def change(name: str, value: object) -> None:
        with source_server.session() as session:
            earlier.setdefault(name, session.scalar(f"SELECT @@GLOBAL.{name}"))
            session.rows(f"SET GLOBAL {name} = %s", value)

    yield change
    for name, value in earlier.items():
        change(name, value)


@pytest.fixture
def streams(waybill: Waybill, logged: MariaDb, clickhouse: ClickHouse) -> Streams:
    """From `logged` into `clickhouse`."""
    return Streams(waybill, logged, clickhouse)


@pytest.fixture
def started(streams: Streams, logged: MariaDb) -> Streams:
    """Those, after the snapshot of a table `t (id, v)` with the rows 1 to 3."""
    logged.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(2000) CHARACTER SET latin1)",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
    )
    assert streams.run()["t"]["snapshot_rows"] == 3
    return streams
