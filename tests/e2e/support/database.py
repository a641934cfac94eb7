"""What tests may do with a database of any kind."""

import abc
import contextlib
from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar, NamedTuple

from tests.e2e.support.address import Address

KINDS = ("clickhouse", "mssql", "mariadb")


class Route(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-to-{self.target}"


ROUTES = [Route(*pair) for pair in product(KINDS, KINDS)]


class Database(abc.ABC):
    """One database, seen through a client that we did not write. Plain table names mean tables in it."""

    kind: ClassVar[str]  # One of KINDS.
    address: Address

    @property
    def url(self) -> str:
        return self.address.url

    @property
    def database(self) -> str:
        return self.address.database

    @property
    def schema(self) -> str:
        """What waybill takes for the first part of `schema.table`."""
        return self.database

    @staticmethod
    @abc.abstractmethod
    def quote(name: str) -> str: ...

    @abc.abstractmethod
    def execute(self, *statements: str) -> None: ...

    @abc.abstractmethod
    def rows(self, query: str) -> list[tuple[Any, ...]]: ...

    def column(self, query: str) -> list[Any]:
        return [value for (value,) in self.rows(query)]

    def scalar(self, query: str) -> Any:
        (value,) = self.column(query)
        return value

    @abc.abstractmethod
    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None: ...

    @abc.abstractmethod
    def tables(self, schema: str = "") -> list[str]:
        """Those of `schema`, or else of our own; sorted, without views."""

    def leftovers(self) -> list[str]:
        """The tables that waybill has made for loads into this database, other than its journal."""
        names = self.tables("waybill")
        if "runs" not in names:
            return []
        # Other tests load into the same server.
        keys = self.column(f"SELECT DISTINCT run_key FROM waybill.runs WHERE target_schema = '{self.schema}'")
        return [f"waybill.{name}" for name in names if any(key in name for key in keys)]

    @abc.abstractmethod
    def new_database(self) -> contextlib.AbstractContextManager["Database"]:
        """An empty database on this server, dropped afterwards."""
