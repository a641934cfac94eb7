"""One table, and any of the commands that move it, so that a condition can be tried on them all."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.capture import ChangeSource
from tests.e2e.support.database import Database
from tests.e2e.support.dbt import Model, write_project
from tests.e2e.support.waybill import Argument, Result, Waybill

DAY = date(2026, 3, 1)
Row = tuple[Any, ...]


class Job(NamedTuple):
    command: str  # copy, run, mirror, log or refresh.
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.command}-{self.source}-to-{self.target}"

    @property
    def is_stream(self) -> bool:
        return self.command in ("mirror", "log")


# Each database is once a source and once a target.
LOADS = [
    Job("copy", "clickhouse", "mssql"),
    Job("run", "mssql", "mariadb"),
    Job("copy", "mariadb", "clickhouse"),
]
STREAMS = [Job("mirror", "mariadb", "clickhouse"), Job("mirror", "mssql", "mariadb")]
LOG = Job("log", "mariadb", "clickhouse")
REFRESH = Job("refresh", "mssql", "clickhouse")


def each(*jobs: Job, soak: Sequence[Job] = ()) -> pytest.MarkDecorator:
    """Those of `soak` run only with --soak."""
    rest = [pytest.param(job, marks=pytest.mark.soak) for job in soak]
    return pytest.mark.parametrize("job", [*jobs, *rest], ids=str)


def quoted(name: str) -> str:
    """For waybill's arguments, and for T-SQL that Babelfish takes too."""
    return '"' + name.replace('"', '""') + '"'


@dataclass
class Work:
    """The table has a day, a number and a note. `reader` and `writer` are the addresses that waybill gets."""

    job: Job
    waybill: Waybill
    source: Database
    target: Database
    table: str = "orders"
    columns: tuple[str, str, str] = ("day", "id", "note")
    backend: str = "change-tracking"  # For a stream from SQL Server.
    reader: Address = field(init=False)
    writer: Address = field(init=False)
    rows: list[Row] = field(default_factory=list)  # What the source has.

    def __post_init__(self) -> None:
        self.reader, self.writer = self.source.address, self.target.address

    @property
    def source_table(self) -> str:
        """A model has the table's own name, so it reads another."""
        return "raw_" + self.table if self.job == REFRESH else self.table

    def create(self) -> None:
        day, number, note = (name_in(self.source, column) for column in self.columns)
        definition = f"({day} date NOT NULL, {number} int NOT NULL PRIMARY KEY, {note} varchar(2000))"
        if self.source.kind == "clickhouse":
            definition = f"({day} Date, {number} Int32, {note} String) ENGINE = MergeTree ORDER BY {number}"
        self.source.execute(f"CREATE TABLE {name_in(self.source, self.source_table)} {definition}")
        if isinstance(self.source, ChangeSource):
            (self.source.enable_cdc if self.backend == "cdc" else self.source.enable_tracking)(self.table)
        self.add("first")

    def add(self, *notes: str) -> None:
        rows = [(DAY, len(self.rows) + number, note) for number, note in enumerate(notes)]
        values = ", ".join(f"('{day}', {number}, '{note}')" for day, number, note in rows)
        self.source.execute(f"INSERT INTO {name_in(self.source, self.source_table)} VALUES {values}")
        self.rows += rows
        if isinstance(self.source, ChangeSource) and self.backend == "cdc":
            self.source.catch_up()

    def begin(self) -> None:
        """Creates the table, and brings its first row into the target."""
        self.create()
        if self.job == REFRESH:
            self.waybill.run(*self.dbt("adopt"))
        self.run()

    def arguments(self) -> list[Argument]:
        if self.job == REFRESH:
            return [*self.dbt("refresh"), "--day", str(DAY)]
        if self.job.is_stream:
            return ["replicate", *self.stream()]
        return ["copy", *self.pair(), "--replace"] if self.job.command == "copy" else ["run", self.manifest()]

    def inspections(self) -> list[list[Argument]]:
        """The commands about this job that write nothing."""
        if self.job == REFRESH:
            return [self.dbt("status"), [*self.dbt("gc"), "--dry-run"], ["compare", *self.pair()]]
        subject = self.stream() if self.job.is_stream else [self.manifest()]
        compare: list[list[Argument]] = [] if self.job.command == "log" else [["compare", *self.pair()]]
        return [["plan", *subject], ["status", *subject], *compare]

    def run(self, *more: Argument, expect: int | None = 0) -> Result:
        __tracebackhide__ = True
        return self.waybill.run(*self.arguments(), *more, expect=expect)

    def published(self) -> list[Row]:
        if self.job.command == "log":
            events = self.target.column(
                f"SELECT dpone_cdc_payload_json FROM {name_in(self.target, self.table)}"
            )
            return sorted((DAY, *(json.loads(row)[name] for name in self.columns[1:])) for row in events)
        columns = ", ".join(name_in(self.target, column) for column in self.columns)
        return sorted(self.target.rows(f"SELECT {columns} FROM {name_in(self.target, self.table)}"))

    def pair(self) -> list[Argument]:
        return [self.reader.url, quoted(self.table), self.writer.url]

    def stream(self) -> list[Argument]:
        backend = ["--backend", self.backend] if self.source.kind == "mssql" else []
        return [*self.pair(), "--mode", self.job.command, *backend]

    def manifest(self) -> Argument:
        source, sink = ({"url": side.url, "table": quoted(self.table)} for side in (self.reader, self.writer))
        path = self.waybill.folder / "job.yaml"
        path.write_text(json.dumps({"name": "job", "source": source, "sink": sink}))
        return path

    def dbt(self, command: str, **settings: object) -> list[Argument]:
        query = f"select {', '.join(map(quoted, self.columns))} from dbo.{quoted(self.source_table)}"
        contract = dict(zip(self.columns, ("date", "int", "varchar(2000)"), strict=True))
        model = Model("orders", query, contract, self.columns[:2], fields={"alias": self.table})
        folder = write_project(
            self.waybill.folder / "project", [model], self.reader.url, self.writer.url, **settings
        )
        return ["dbt", command, folder]


def name_in(database: Database, name: str) -> str:
    return quoted(name) if database.kind == "mssql" else database.quote(name)
