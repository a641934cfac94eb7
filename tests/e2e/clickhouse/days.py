"""Loads of a table with one row for each of the first 60 days of 2026, whose `v` tells old from new."""

import contextlib
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, window
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.proxy import WAIT_SECONDS, FaultProxy, Pause, Request
from tests.e2e.support.waybill import Running, Waybill
from tests.servers.local import wait_until

DAYS = 60
COLUMNS = "d Date, n Int32, v String"
BY_MONTH = "ENGINE = MergeTree PARTITION BY toYYYYMM(d) ORDER BY n"


def rows_with(value: str) -> str:
    columns = f"toDate('2026-01-01') + number AS d, toInt32(number) AS n, '{value}' AS v"
    return f"SELECT {columns} FROM numbers({DAYS})"


def expected(*new: int) -> list[tuple[int, str]]:
    """The contents after the rows with these numbers have been replaced."""
    return [(n, "new" if n in new else "old") for n in range(DAYS)]


ALL_OLD = expected()
ALL_NEW = expected(*range(DAYS))


def is_exchange(request: Request) -> bool:
    return request.sql.startswith("EXCHANGE")


@dataclass(frozen=True)
class Days:
    waybill: Waybill
    manifest: ManifestWriter
    source: ClickHouse
    target: ClickHouse
    new_proxy: Callable[..., FaultProxy]

    def create(self, design: str = BY_MONTH, columns: str = COLUMNS) -> None:
        """Makes the target, with old rows."""
        self.target.execute(
            f"CREATE TABLE t ({columns}) {design}", f"INSERT INTO t (d, n, v) {rows_with('old')}"
        )

    def create_dictionary(self) -> None:
        """`looked_up`, which is filled from the target."""
        address = self.target.address
        self.target.execute(f"""
            CREATE DICTIONARY looked_up (n Int32, v String) PRIMARY KEY n LAYOUT(COMPLEX_KEY_HASHED())
            LIFETIME(0) SOURCE(CLICKHOUSE(
                DB '{address.database}' TABLE 't' USER '{address.user}' PASSWORD '{address.password}'))""")

    @contextlib.contextmanager
    def meanwhile(self, statement: str) -> Iterator[Future[bytes]]:
        """Enters once `statement` has read a row on the target's server, and leaves once it has ended."""
        name = secrets.token_hex(8)
        started = f"SELECT count() FROM system.processes WHERE query_id = '{name}' AND read_rows > 0"
        settings = {"query_id": name, "max_block_size": 1, "max_threads": 1}
        with ThreadPoolExecutor() as threads:
            answer = threads.submit(self.target.client.raw_query, statement, settings=settings)
            assert wait_until(lambda: answer.done() or self.target.scalar(started), WAIT_SECONDS)
            yield answer
            answer.result()

    def start(
        self, day: int | None = None, *arguments: str, url: str = "", command: str = "run", **keys: Any
    ) -> Running:
        """Replaces the row with that number, which must be in January, or else all."""
        if day is not None:
            bounds = (f"2026-01-{number:02}T00:00:00Z" for number in (day + 1, day + 2))
            keys["sink"] = window("d", *bounds) | keys.get("sink", {})
        job = Jobs(self.waybill, self.manifest, self.source.url, url or self.target.url).write(**keys)
        return self.waybill.start(command, job, *arguments)

    def held(
        self,
        at: Callable[[Request], bool],
        day: int | None,
        *arguments: str,
        after: bool = False,
        **keys: Any,
    ) -> tuple[Running, Pause]:
        """Starts a load, and holds the first matching request, or the reply to it."""
        proxy = self.new_proxy(self.target.address)
        pause = proxy.pause_after(at) if after else proxy.pause_before(at)
        running = self.start(day, *arguments, url=proxy.url, **keys)
        pause.wait_until_reached()
        return running, pause

    def contents(self, table: str = "t") -> list[tuple[Any, ...]]:
        return self.target.rows(f"SELECT n, v FROM {table} ORDER BY n, v")

    def receipts(self) -> int:
        return int(
            self.target.scalar("SELECT count() FROM waybill.receipts WHERE target_schema = currentDatabase()")
        )


@pytest.fixture
def days(
    waybill: Waybill,
    manifest: ManifestWriter,
    clickhouse: ClickHouse,
    clickhouse_target: ClickHouse,
    new_proxy: Callable[..., FaultProxy],
) -> Days:
    clickhouse.execute(f"CREATE TABLE t {BY_MONTH} AS {rows_with('new')}")
    return Days(waybill, manifest, clickhouse, clickhouse_target, new_proxy)
