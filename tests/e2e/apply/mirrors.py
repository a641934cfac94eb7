"""Keeps a mirror of the table `t`, and compares the two through PyMySQL."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import pytest

from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy, Request
from tests.e2e.support.waybill import TIMEOUT_SECONDS, Running, Waybill
from tests.servers.local import COLUMNSTORE, wait_until

ENGINES = ["InnoDB", "ColumnStore"] if COLUMNSTORE.url() else ["InnoDB"]
only_innodb = pytest.mark.parametrize("engine", ["InnoDB"])
only_columnstore = pytest.mark.parametrize("engine", ["ColumnStore"])

Rows = Counter[tuple[Any, ...]]


def rows_of(database: MariaDb, columns: str = "*") -> Rows:
    return Counter(database.rows(f"SELECT {columns} FROM t"))


def is_commit(request: Request) -> bool:
    return request.sql == "COMMIT"


@dataclass
class Mirrors:
    waybill: Waybill
    source: MariaDb
    target: MariaDb

    def command(self, *options: str, through: FaultProxy | None = None) -> list[str]:
        return ["replicate", self.source.url, "t", (through or self.target).url, *options]

    def run(self, *options: str, through: FaultProxy | None = None) -> Any:
        """Catches up, and gives the table's report."""
        __tracebackhide__ = True
        (report,) = self.waybill.json(*self.command(*options, through=through))["tables"]
        return report

    def launch(self, *options: str, through: FaultProxy | None = None) -> Running:
        return self.waybill.start(*self.command(*options, through=through))

    def refusal(self, *options: str, expect: int = 1) -> str:
        __tracebackhide__ = True
        return " ".join(self.waybill.run(*self.command(*options), expect=expect).stderr.split())

    def start(self, columns: str, values: str, *options: str) -> None:
        """Creates the source's table, and takes its snapshot."""
        __tracebackhide__ = True
        self.source.execute(f"CREATE TABLE t ({columns})", f"INSERT INTO t VALUES {values}")
        assert self.run(*options)["snapshots"] == 1

    def transaction(self, *statements: str) -> None:
        self.source.execute("BEGIN", *statements, "COMMIT")

    def assert_equal(self, columns: str = "*") -> None:
        __tracebackhide__ = True
        assert rows_of(self.target, columns) == rows_of(self.source, columns)

    def assert_catches_up(self, *options: str, columns: str = "*") -> None:
        """From the log alone."""
        __tracebackhide__ = True
        assert self.run(*options)["snapshots"] == 0
        self.assert_equal(columns)

    def await_equal(self, running: Running) -> None:
        __tracebackhide__ = True
        wait_until(
            lambda: not running.is_running or rows_of(self.target) == rows_of(self.source), TIMEOUT_SECONDS
        )
        assert running.is_running, running.stderr_so_far
        self.assert_equal()

    def hidden_tables(self) -> list[str]:
        """In the target's database, but for the one that has the rows of a ColumnStore mirror."""
        names = self.target.column("SHOW TABLES")
        shown = self.target.rows("SHOW CREATE TABLE t")[0][1] if "t" in names else ""
        return [name for name in names if name != "t" and f"`{name}`" not in shown]
