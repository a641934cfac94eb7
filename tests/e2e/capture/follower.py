"""One SQL Server table, and the commands that follow it into ClickHouse."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.capture import ChangeSource
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.proxy import FaultProxy, Request
from tests.e2e.support.waybill import Argument, Running, Waybill

BACKENDS = ["cdc", "change-tracking"]
LOG = ("--mode", "log")
only_cdc = pytest.mark.parametrize("backend", ["cdc"])
only_tracking = pytest.mark.parametrize("backend", ["change-tracking"])


class Event(NamedTuple):
    operation: str
    row: dict[str, Any]
    before: dict[str, Any]
    position: str
    sequence: str


def wait_until(holds: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, f"nothing came of waiting for {seconds} s"
        time.sleep(0.05)


def reads_changes(request: Request) -> bool:
    return ") AS captured" in request.sql or ") AS tracked" in request.sql


@dataclass
class Follower:
    source: ChangeSource
    table: str
    backend: str
    target: ClickHouse
    waybill: Waybill
    new_proxy: Callable[..., FaultProxy]
    address: Address = field(init=False)  # Of the source, for waybill.
    target_url: str = field(init=False)

    def __post_init__(self) -> None:
        self.address = self.source.address
        self.target_url = self.target.url

    @property
    def instance(self) -> str:
        return f"dbo_{self.table}"

    def sql(self, *statements: str) -> None:
        """Runs each on the source, with `{t}` standing for the table."""
        self.source.execute(*(statement.replace("{t}", self.table) for statement in statements))

    def transaction(self, *statements: str) -> None:
        self.sql("BEGIN TRANSACTION; " + "; ".join(statements) + "; COMMIT TRANSACTION")

    def create(self, columns: str = "id int PRIMARY KEY, v int", rows: str = "(1, 10), (2, 20)") -> None:
        """The rows are there before capture or tracking is enabled."""
        self.sql(f"CREATE TABLE {{t}} ({columns})", *([f"INSERT INTO {{t}} VALUES {rows}"] if rows else []))
        self.enable()

    def enable(self) -> None:
        (self.source.enable_cdc if self.backend == "cdc" else self.source.enable_tracking)(self.table)

    def disable(self) -> None:
        (self.source.disable_cdc if self.backend == "cdc" else self.source.disable_tracking)(self.table)

    def through_proxy(self) -> FaultProxy:
        proxy = self.new_proxy(self.address)
        self.address = proxy.address
        return proxy

    def _arguments(self, command: str, flags: tuple[Argument, ...]) -> list[Argument]:
        table = f"dbo.{self.table}"
        return [command, self.address.url, table, self.target_url, "--backend", self.backend, *flags]

    def start(self, *flags: Argument) -> Running:
        return self.waybill.start(*self._arguments("replicate", flags))

    def run(self, *flags: Argument) -> Any:
        """Catches up, and gives the table's report."""
        __tracebackhide__ = True
        (report,) = self.waybill.json(*self._arguments("replicate", flags))["tables"]
        return report

    def failure(self, *flags: Argument) -> str:
        __tracebackhide__ = True
        result = self.start(*flags).wait(expect=None)
        assert result.code in (1, 2), result
        return result.output

    def status(self, *flags: Argument, expect: int = 0) -> Any:
        (report,) = self.waybill.json(*self._arguments("status", flags), expect=expect)["tables"]
        return report

    def mirror(self, columns: str = "*") -> list[tuple[Any, ...]]:
        return sorted(self.target.rows(f"SELECT {columns} FROM {self.table}"), key=repr)

    def source_rows(self, columns: str = "*") -> list[tuple[Any, ...]]:
        return sorted(self.source.rows(f"SELECT {columns} FROM {self.table}"), key=repr)

    def has_mirror(self) -> bool:
        return bool(self.target.scalar(f"EXISTS TABLE {self.table}"))

    def events(self, *, snapshot: bool = False) -> list[Event]:
        """The log's changes in their order, or else its snapshot's rows."""
        rows = self.target.rows(
            "SELECT dpone_cdc_operation, dpone_cdc_payload_json, dpone_cdc_before_json, dpone_cdc_position, "
            f"dpone_cdc_sequence FROM {self.table} WHERE (dpone_cdc_sequence = 'snapshot') = {snapshot} "
            "ORDER BY length(dpone_cdc_position), dpone_cdc_position, dpone_cdc_sequence, "
            "dpone_cdc_payload_json"
        )
        return [
            Event(kind, json.loads(row), json.loads(before), *place) for kind, row, before, *place in rows
        ]
