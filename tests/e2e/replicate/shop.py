"""Small MariaDB tables, and the commands that follow them into ClickHouse."""

import json
import time
from collections.abc import Callable
from typing import Any

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import TIMEOUT_SECONDS, Running


def create(source: MariaDb, *tables: str) -> None:
    for table in map(source.quote, tables):
        source.execute(
            f"CREATE TABLE {table} (id int PRIMARY KEY, note varchar(20))",
            f"INSERT INTO {table} VALUES (1, 'one'), (2, 'two')",
        )


def rows(database: MariaDb | ClickHouse, table: str) -> list[tuple[Any, ...]]:
    return database.rows(f"SELECT * FROM {database.quote(table)} ORDER BY id")


def wait_until(condition: Callable[[], object], running: Running) -> None:
    __tracebackhide__ = True
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert running.is_running, running.stderr_so_far
        assert time.monotonic() < deadline, running.stderr_so_far
        time.sleep(0.02)


def wait_for_rows(running: Running, source: MariaDb, target: ClickHouse, table: str) -> None:
    wait_until(
        lambda: (
            target.scalar(f"EXISTS TABLE {target.quote(table)}")
            and rows(target, table) == rows(source, table)
        ),
        running,
    )


def log_lines(stderr: str) -> list[dict[str, Any]]:
    """Leaves out a line that is still being written."""
    return [json.loads(line) for line in stderr.split("\n")[:-1]]
