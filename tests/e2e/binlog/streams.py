"""Runs `waybill replicate` from one database into another, and compares them through their own clients."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from tests.e2e.support.database import Database
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import TIMEOUT_SECONDS, Running, Waybill
from tests.servers.local import wait_until


@dataclass
class Streams:
    waybill: Waybill
    source: MariaDb
    target: Database

    def arguments(self, tables: str) -> list[str]:
        return [self.source.url, tables, self.target.url]

    def run(self, *options: str, tables: str = "t") -> dict[str, Any]:
        """Catches up. Gives the report of each table, by its name."""
        __tracebackhide__ = True
        report = self.waybill.json("replicate", *self.arguments(tables), *options)
        return {table["source"].partition(".")[2]: table for table in report["tables"]}

    def assert_stops(self, *phrases: str, tables: str = "t", expect: int = 1) -> None:
        __tracebackhide__ = True
        assert_says(self.waybill.run("replicate", *self.arguments(tables), expect=expect).stderr, *phrases)

    def follow(self, *options: str, tables: str = "t") -> Running:
        command = ["replicate", *self.arguments(tables), "--follow", "--poll-interval", "20ms"]
        return self.waybill.start(*command, *options)

    def mirrored(self, table: str = "t", columns: str = "*") -> Counter[tuple[Any, ...]]:
        return Counter(self.target.rows(f"SELECT {columns} FROM {table}"))

    def is_equal(self, table: str = "t") -> bool:
        return self.mirrored(table) == Counter(self.source.rows(f"SELECT * FROM {table}"))

    def assert_equal(self, table: str = "t", columns: str = "*") -> None:
        __tracebackhide__ = True
        assert self.mirrored(table, columns) == Counter(self.source.rows(f"SELECT {columns} FROM {table}"))

    def assert_catches_up(self, *options: str, table: str = "t") -> None:
        """From the log alone."""
        __tracebackhide__ = True
        assert self.run(*options, tables=table)[table]["snapshots"] == 0
        self.assert_equal(table)

    def await_equal(self, running: Running, table: str = "t") -> None:
        __tracebackhide__ = True
        wait_until(lambda: not running.is_running or self.is_equal(table), TIMEOUT_SECONDS)
        assert running.is_running and self.is_equal(table), running.stderr_so_far


def rotate(source: MariaDb) -> str:
    """Begins a new file of the log, and names it."""
    source.execute("FLUSH BINARY LOGS")
    return str(source.rows("SHOW MASTER STATUS")[0][0])


def purge(source: MariaDb) -> None:
    """Leaves only a new file. The server keeps one until its transactions are on disk and nobody reads it."""
    newest = rotate(source)

    def is_purged() -> bool:
        source.execute("FLUSH NO_WRITE_TO_BINLOG ENGINE LOGS", f"PURGE BINARY LOGS TO '{newest}'")
        return len(source.rows("SHOW BINARY LOGS")) == 1

    assert wait_until(is_purged, TIMEOUT_SECONDS)
