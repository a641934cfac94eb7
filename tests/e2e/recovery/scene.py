"""A small load of `events` through two proxies, with the means to stop it anywhere and to judge it."""

import time
from collections.abc import Callable
from datetime import date
from typing import Any

import pytest

from tests.e2e.recovery.targets import (
    CREATE_EVENTS,
    Matcher,
    is_chunk_commit,
    is_commit,
    is_insert_from_stages,
    is_stage_drop,
    names_state,
)
from tests.e2e.support import jobs
from tests.e2e.support.database import Database, Route
from tests.e2e.support.journal import Journal
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.proxy import WAIT_SECONDS, FaultProxy, Pause, Request
from tests.e2e.support.waybill import Argument, Running, Waybill

Row = tuple[int, date, str | None]
Window = tuple[int, int]  # Days of March 2026: the first, and the one after the last.
Command = list[Argument]

OLD: list[Row] = [(100 + day, date(2026, 3, day), "old") for day in range(1, 7)]
NEW: list[Row] = [(n, date(2026, 3, 1 + n // 2), f"new {n}") for n in range(12)]
LATER: list[Row] = [(n, day, f"later {n}") for n, day, _ in NEW]
WINDOW: Window = (2, 7)
ROWS_PER_CHUNK = 2

# By target. Each database is a source once, too.
RING = {
    "mssql": Route("clickhouse", "mssql"),
    "clickhouse": Route("mariadb", "clickhouse"),
    "mariadb": Route("mssql", "mariadb"),
}


def into(*targets: str) -> pytest.MarkDecorator:
    """For a test that does not apply to all three targets."""
    return pytest.mark.parametrize("route", [RING[target] for target in targets], ids=str)


def replaced(old: list[Row], window: Window | None, new: list[Row] = NEW) -> list[Row]:
    def inside(row: Row) -> bool:
        return window is None or window[0] <= row[1].day < window[1]

    return sorted([row for row in old if not inside(row)] + [row for row in new if inside(row)])


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {WAIT_SECONDS} s"
        time.sleep(0.02)


def fill(database: Database, rows: list[Row]) -> None:
    values = ", ".join(f"({n}, '{day}', '{note}')" for n, day, note in rows)
    emptying = "TRUNCATE TABLE" if database.kind == "clickhouse" else "DELETE FROM"
    database.execute(f"{emptying} events", f"INSERT INTO events VALUES {values}")


class Scene:
    """`source` and `target` are the proxies in front of the two databases."""

    def __init__(
        self,
        waybill: Waybill,
        manifest: ManifestWriter,
        source_database: Database,
        target_database: Database,
        source: FaultProxy,
        target: FaultProxy,
    ) -> None:
        self.waybill = waybill
        self.source_database = source_database
        self.target_database = target_database
        self.source = source
        self.target = target
        self.journal = Journal(target_database)
        self._manifest = manifest
        self._jobs_written = 0
        for database, rows in ((source_database, NEW), (target_database, OLD)):
            database.execute(CREATE_EVENTS[database.kind])
            fill(database, rows)

    def change_source(self, rows: list[Row] = LATER) -> list[Row]:
        """Makes a later snapshot differ from an earlier one, and returns its rows."""
        fill(self.source_database, rows)
        return rows

    def refill_target(self) -> None:
        fill(self.target_database, OLD)

    def job(
        self,
        *arguments: Argument,
        window: Window | None = None,
        parallelism: int = 1,
        timeout: str | None = None,
        **settings: object,
    ) -> Command:
        """A `run` command. `timeout` is for both servers; `settings` are top-level keys of the manifest."""
        options = {"timeout": timeout, "connect_timeout": timeout} if timeout else {}
        source = {"url": self.source.address.with_options(**options).url, "table": "events"}
        source |= jobs.chunking(parallelism, {"max_rows": ROWS_PER_CHUNK})
        sink = {"url": self.target.address.with_options(**options).url}
        if window:
            sink |= jobs.window("day", *(f"2026-03-{day:02}" for day in window))
        self._jobs_written += 1
        content = {"name": "events", "source": source, "sink": sink, **settings}
        return [
            "run",
            self._manifest(content, f"job-{self._jobs_written}.yaml"),
            "--format",
            "json",
            *arguments,
        ]

    def run(self, job: Command, expect: int = 0) -> Any:
        """The report's own fields, with `error` added."""
        __tracebackhide__ = True
        return self.report(self.waybill.start(*job), expect)

    @staticmethod
    def report(running: Running, expect: int = 0) -> Any:
        __tracebackhide__ = True
        report = running.wait(expect).json
        return report["waybill"] | {"error": "\n".join(report["result"]["errors"])}

    def ask(self, verb: str, job: Command, expect: int = 0) -> Any:
        """The runs that `status` or `abort` lists."""
        return self.waybill.run(verb, *job[1:], expect=expect).json["runs"]

    def is_commit(self, request: Request) -> bool:
        return is_commit(request, self.target.requests)

    def is_chunk_commit(self, request: Request) -> bool:
        return is_chunk_commit(request, self.target.requests)

    def hold(self, job: Command, point: str) -> tuple[Running, Pause]:
        """Starts the job and keeps it waiting for the reply that takes it past `point`."""
        matchers: dict[str, Matcher] = {
            "staging": self.is_chunk_commit,
            "inserted": is_insert_from_stages,
            "published": self.is_commit,
        }
        if self.target_database.kind == "clickhouse":  # Its journal has no row for these.
            matchers |= {"verified": names_state("publishing"), "evidence-complete": is_stage_drop}
        pause = self.target.pause_after(matchers.get(point) or names_state(point))
        running = self.waybill.start(*job)
        pause.wait_until_reached()
        return running, pause

    def kill_at(self, job: Command, point: str) -> None:
        running, _ = self.hold(job, point)
        running.kill()
        self.heal()

    def cut_off(self, proxy: FaultProxy) -> None:
        proxy.refusing = True
        proxy.cut_all()

    def heal(self) -> None:
        self.source.reset()
        self.target.reset()

    def rows(self) -> list[Row] | None:
        """None if there is no target."""
        if "events" not in self.target_database.tables():
            return None
        return sorted(self.target_database.rows("SELECT id, day, note FROM events"))

    def stages(self) -> list[str]:
        return [name for name in self.target_database.leftovers() if name.startswith("waybill.stage_")]

    def alter_stages(self, statement: str) -> None:
        """Runs the statement on each `{stage}`. `{update}` stands for UPDATE {stage} SET."""
        for stage in self.stages():
            if self.target_database.kind == "clickhouse" and statement.startswith("{update}"):
                sql = statement.format(update=f"ALTER TABLE {stage} UPDATE") + " SETTINGS mutations_sync = 1"
            else:
                sql = statement.format(stage=stage, update=f"UPDATE {stage} SET")
            self.target_database.execute(sql)

    def runs(self, columns: str = "state") -> list[tuple[Any, ...]]:
        return self.journal.runs(columns)

    def receipts(self) -> int:
        return len(self.journal.receipts())

    def assert_settled(self, rows: list[Row] | None, receipts: int) -> None:
        """The target holds `rows`, and no run has anything left to do."""
        assert self.rows() == rows
        assert self.receipts() == receipts
        assert self.target_database.leftovers() == []
        assert set(self.runs("state, is_closed")) <= {("succeeded", 1), ("failed", 1)}
