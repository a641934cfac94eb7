"""A small dbt project over the table `sales`, run through two proxies."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from tests.e2e.recovery.targets import carries
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.dbt import Model, write_project
from tests.e2e.support.proxy import FaultProxy, Request
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Argument, Running, Waybill

Row = tuple[Any, ...]
Matcher = Callable[[Request], bool]

DAY_1, DAY_2, DAY_3 = (date(2026, 3, day) for day in (1, 2, 3))
SALES: list[Row] = [
    (DAY_1, 1, "one", 10),
    (DAY_1, 2, "two", 20),
    (DAY_2, 3, "three", 30),
    (DAY_2, 4, None, 40),
]

ORDERS = Model(
    "orders",
    "with paid as (\n  select * from dbo.sales where amount >= 0\n)\n"
    "select day, id, note, amount from paid -- all days",
    {"day": "date", "id": "int", "note": "nvarchar(20)", "amount": "int not null"},
    ["id", "day"],
)
# Its name sorts before its parent's.
DAILY = Model(
    "daily",
    "select day, sum(amount) as total from dbo.orders group by day",
    {"day": "date", "total": "bigint"},
    ["day"],
    parents=["orders"],
)


def stores(text: str) -> Matcher:
    """Matches a request that writes an attempt with that state or outcome."""
    return lambda request: "INSERT INTO waybill.dbt_attempts" in request.sql and carries(request, text)


def is_exchange(request: Request) -> bool:
    return "EXCHANGE TABLES" in request.sql


class Shop:
    """`source` and `target` are the proxies in front of the two databases."""

    def __init__(
        self,
        waybill: Waybill,
        mssql: SqlServer,
        clickhouse: ClickHouse,
        source: FaultProxy,
        target: FaultProxy,
        folder: Path,
    ) -> None:
        self.waybill = waybill
        self.mssql = mssql
        self.clickhouse = clickhouse
        self.source = source
        self.target = target
        self.folder = folder / "project"
        mssql.execute(
            "CREATE TABLE sales (day date NULL, id int NULL, note nvarchar(40) NULL, amount int NULL)"
        )
        mssql.insert("sales", SALES)
        self.write([ORDERS])

    def write(self, models: Sequence[Model], timeout: str | None = None, **settings: object) -> None:
        """`timeout` is for both servers; `settings` are keys of the profile."""
        options = {"timeout": timeout, "connect_timeout": timeout} if timeout else {}
        urls = [proxy.address.with_options(**options).url for proxy in (self.source, self.target)]
        write_project(self.folder, models, urls[0], urls[1], **settings)

    def start(self, command: str, *arguments: Argument) -> Running:
        return self.waybill.start("dbt", command, self.folder, *arguments, "--format", "json")

    def run(self, command: str, *arguments: Argument, expect: int = 0) -> Any:
        __tracebackhide__ = True
        return self.start(command, *arguments).wait(expect).json

    def refresh(self, day: date, *arguments: Argument, expect: int = 0) -> Any:
        """The day's attempt at the first model, with the command's first error as `code` and `message`."""
        __tracebackhide__ = True
        report = self.run("refresh", "--day", str(day), *arguments, expect=expect)
        assert report["state"] == ("INCOMPLETE" if expect else "COMPLETE")
        attempts = [summary["models"][0] for summary in report["summaries"]]
        return (attempts[0] if attempts else {}) | (report["errors"][0] if expect else {})

    def begin(self) -> None:
        """Adopts the project, and refreshes DAY_1."""
        self.run("adopt")
        self.refresh(DAY_1)

    def kill_after(self, proxy: FaultProxy, matches: Matcher, *arguments: Argument) -> None:
        """Kills a refresh once the server has done what `matches`."""
        pause = proxy.pause_after(matches)
        running = self.start("refresh", *arguments)
        pause.wait_until_reached()
        running.kill()
        self.heal()

    def heal(self) -> None:
        self.source.reset()
        self.target.reset()

    def merged(self, table: str = "orders") -> list[Row]:
        return sorted(self.mssql.rows(f"SELECT * FROM {table}"), key=lambda row: row[:2])

    def published(self, table: str = "orders") -> list[Row]:
        return sorted(self.clickhouse.rows(f"SELECT * FROM {table}"), key=lambda row: row[:2])

    def assert_holds(self, rows: list[Row], table: str = "orders") -> None:
        assert self.merged(table) == rows
        assert self.published(table) == rows

    def generation(self, table: str = "orders") -> str:
        return str(
            self.clickhouse.scalar(
                f"SELECT uuid FROM system.tables WHERE database = currentDatabase() AND name = '{table}'"
            )
        )

    def table_of(self, generation: str) -> str | None:
        names = self.clickhouse.column(
            f"SELECT database || '.' || name FROM system.tables WHERE uuid = '{generation}'"
        )
        return str(names[0]) if names else None

    def attempts(self, columns: str = "state, outcome") -> list[Row]:
        return self.mssql.rows(f"SELECT {columns} FROM waybill.dbt_attempts ORDER BY created_at")

    def images(self) -> list[str]:
        return [name for name in self.mssql.tables("waybill") if name.startswith(("before_", "after_"))]

    def stages(self) -> list[str]:
        return [
            name for name in self.mssql.tables("waybill") if name.startswith("stage_")
        ] + self.clickhouse.leftovers()
