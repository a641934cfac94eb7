"""The databases that a benchmark works in, and what the user asked of it."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.contest import Method
from bench.datasets import Dataset
from bench.measure import CommandFailed, Cost, measure
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.database import Database
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import waybill_binary

GROWTH = 10


@dataclass(frozen=True)
class Setting:
    clickhouse: ClickHouse
    mssql: SqlServer
    mariadb: MariaDb
    method: Method
    datasets: list[Dataset]  # Scaled.
    grown: Dataset | None  # The one whose memory is also measured with GROWTH times the rows.
    parallelism: int | None

    def describe(self) -> list[str]:
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        method, mssql_version = self.method, self.mssql.version.splitlines()[0].strip()
        return [
            f"- Client: {processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores",
            f"- ClickHouse {self.clickhouse.scalar('SELECT version()')} at {self.clickhouse.address.host}",
            f"- {self.mssql.flavour.value} at {self.mssql.address.host} ({mssql_version})",
            f"- MariaDB {self.mariadb.scalar('SELECT VERSION()')} at {self.mariadb.address.host}",
            f"- Scale {method.scale:g}; warm-ups: {method.warm_ups}; trials: {method.trials} (median, range)",
        ]

    def waybill(self, verb: str, source: Database, table: str, target: Database, *rest: str) -> Cost:
        """At its default limits, with verification by content."""
        command = [str(waybill_binary()), verb, "SOURCE", table, "TARGET", *rest]
        if self.parallelism:
            command += ["--parallelism", str(self.parallelism)]
        return measure(command, {"SOURCE": source.url, "TARGET": target.url})

    @contextlib.contextmanager
    def origin(self, dataset: Dataset) -> Iterator[None]:
        """The data set as a table in ClickHouse."""
        # Merging now keeps background merges out of the trials.
        self.clickhouse.execute(dataset.source_ddl(), f"OPTIMIZE TABLE {dataset.name} FINAL")
        yield
        self.clickhouse.execute(f"DROP TABLE {dataset.name} SYNC")

    @contextlib.contextmanager
    def filled(self, database: Database, dataset: Dataset) -> Iterator[None]:
        """The origin of a keyed data set, copied to a table with a primary key."""
        database.execute(dataset.ddl_for(database.kind, keyed=True))
        self.waybill("copy", self.clickhouse, dataset.name, database, "--verify", "count")
        yield
        database.execute(f"DROP TABLE {dataset.name}")


def check_count(database: Database, table: str, rows: int) -> None:
    if (stored := database.scalar(f"SELECT COUNT(*) FROM {table}")) != rows:
        raise CommandFailed(f"waybill stored {stored:,} of {rows:,} rows")
