"""The databases that a benchmark works in, and what the user asked of it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from bench.contest import Contestant, Method
from bench.datasets import Dataset
from bench.measure import Cost, measure
from bench.peers.job import Job, Peer
from bench.results import Task
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.database import Database, Route
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.sql_server import Flavour, SqlServer
from tests.e2e.support.waybill import waybill_binary

End = Database | Address


@dataclass(frozen=True)
class Servers:
    clickhouse: ClickHouse  # Holds the origins.
    clickhouse_target: ClickHouse
    mssql: SqlServer
    mariadb: MariaDb
    native_port: int | None  # ClickHouse's.


@dataclass(frozen=True)
class Setting(Servers):
    benchmark: str
    method: Method
    scale: float
    datasets: list[Dataset]  # Scaled.
    peers: list[Peer]
    parallelism: int | None
    keep: Callable[[Task], None]

    def hold(
        self,
        name: str,
        contestants: Sequence[Contestant],
        reset: Callable[[], None] = lambda: None,
        *,
        rows: int,
        staged_mib: Callable[[], float] | None = None,
    ) -> None:
        """Measures one task, and saves the result. The first contestant is waybill."""
        self.keep(Task(self.benchmark, name, rows, self.method.hold(name, contestants, reset, staged_mib)))

    def waybill(self, verb: str, source: End, table: str, target: End, *rest: str) -> Cost:
        """At its default limits, with verification by content."""
        command = [str(waybill_binary()), verb, "SOURCE", table, "TARGET", *rest]
        if self.parallelism:
            command += ["--parallelism", str(self.parallelism)]
        return measure(command, {"SOURCE": source.url, "TARGET": target.url})

    def replace(self, source: End, dataset: Dataset, target: End, *rest: str) -> Cost:
        return self.waybill("copy", source, dataset.name, target, "--replace", *rest)

    def rivals(
        self, source: Address, dataset: Dataset, target: Address, judge: Callable[[], str]
    ) -> list[Contestant]:
        """The chosen peers that serve this route."""
        babelfish = target == self.mssql.address and self.mssql.flavour is Flavour.BABELFISH
        job = Job(source, target, dataset, self.native_port, self.method.cap_seconds, babelfish)
        route = Route(source.scheme, target.scheme)
        return [
            Contestant(peer.name, partial(peer.attempt, job), judge)
            for peer in self.peers
            if route in peer.routes
        ]

    @contextlib.contextmanager
    def origin(self, dataset: Dataset) -> Iterator[None]:
        """The data set as a table in ClickHouse."""
        dataset.create_in(self.clickhouse)
        # Merging now keeps background merges out of the trials.
        self.clickhouse.execute(f"OPTIMIZE TABLE {dataset.name} FINAL")
        yield
        self.clickhouse.execute(f"DROP TABLE {dataset.name} SYNC")

    @contextlib.contextmanager
    def filled(self, database: Database, dataset: Dataset) -> Iterator[None]:
        """The origin of a keyed data set, or its copy in a table with a primary key."""
        if database is not self.clickhouse:
            drop_tables(database)
            database.execute(dataset.ddl_for(database.kind, keyed=True))
            self.waybill("copy", self.clickhouse, dataset.name, database, "--verify", "count")
        yield
        if database is not self.clickhouse:
            drop_tables(database)

    def reset(self, target: Database, dataset: Dataset) -> None:
        """Leaves one empty table."""
        drop_tables(target)
        self.create(target, dataset)

    def create(self, target: Database, dataset: Dataset) -> None:
        """In ClickHouse the table syncs its writes, as those that waybill creates do."""
        if target.kind != "clickhouse":
            target.execute(dataset.ddl_for(target.kind))
            return
        target.execute(
            f"CREATE TABLE {dataset.name} AS {self.clickhouse.database}.{dataset.name} ENGINE = MergeTree "
            f"ORDER BY {dataset.columns[0].name} SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"
        )


def drop_tables(database: Database) -> None:
    ending = " SYNC" if database.kind == "clickhouse" else ""
    database.execute(*(f"DROP TABLE {database.quote(name)}{ending}" for name in database.tables()))
