"""A SQL Server database, seen through python-tds."""

import contextlib
import enum
import secrets
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pytds
import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.database import Database

QUERY_SECONDS = 120
LOCK_TIMEOUT_ERROR = 1222


class Flavour(enum.Enum):
    STAND_IN = "the SQL Server stand-in"
    BABELFISH = "Babelfish"
    SQL_SERVER = "Microsoft SQL Server"


def bracket(name: str) -> str:
    return "[" + name.replace("]", "]]") + "]"


class Session:
    """One connection in autocommit mode, for one thread at a time. Parameters are written `%s`.

    A server's refusal is raised as pytds.Error, whose `number` is the server's error number.
    """

    def __init__(self, address: Address, timeout: float = QUERY_SECONDS) -> None:
        self.address = address
        self.connection = pytds.connect(
            address.host,
            port=address.port,
            user=address.user,
            password=address.password,
            database=address.database,
            autocommit=True,
            timeout=timeout,
            login_timeout=60,
            # Otherwise a lost session is replaced silently, without its transaction and locks.
            disable_connect_retry=True,
        )

    def close(self) -> None:
        self.connection.close()

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.rows(statement)

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        """The rows of the batch's last result set."""
        rows: list[tuple[Any, ...]] = []
        with self.connection.cursor() as cursor:
            cursor.execute(query, parameters or None)
            while True:
                if cursor.description:
                    rows = [tuple(row) for row in cursor.fetchall()]
                if not cursor.nextset():
                    return rows

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self.rows(query, *parameters)]

    def scalar(self, query: str, *parameters: object) -> Any:
        (value,) = self.column(query, *parameters)
        return value

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        for row in rows:
            self.rows(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", *row)


class SqlServer(Session, Database):
    """A session together with the database that it is in."""

    kind = "mssql"

    def __init__(self, address: Address, timeout: float = QUERY_SECONDS) -> None:
        super().__init__(address, timeout)
        self._extra_sessions: list[Session] = []

    @property
    def schema(self) -> str:
        return "dbo"

    @staticmethod
    def quote(name: str) -> str:
        return bracket(name)

    @cached_property
    def version(self) -> str:
        return str(self.scalar("SELECT @@VERSION"))

    @property
    def flavour(self) -> Flavour:
        if "stand-in" in self.version:
            return Flavour.STAND_IN
        return Flavour.BABELFISH if "Babelfish" in self.version else Flavour.SQL_SERVER

    def needs(self, feature: str, *, missing_on: Flavour | Sequence[Flavour]) -> None:
        """Skips the test on a server that lacks the feature."""
        if self.flavour in ([missing_on] if isinstance(missing_on, Flavour) else missing_on):
            pytest.skip(f"{self.flavour.value} lacks {feature}")

    def connect(self, timeout: float = QUERY_SECONDS) -> Session:
        """Another connection to this database, closed with this one at the latest."""
        self._extra_sessions.append(Session(self.address, timeout))
        return self._extra_sessions[-1]

    def close(self) -> None:
        for session in self._extra_sessions:
            session.close()
        super().close()

    def tables(self, schema: str = "dbo") -> list[str]:
        return sorted(name for owner, name in self._objects("tables") if owner == schema)

    def leftovers(self) -> list[str]:
        return [f"waybill.{name}" for name in self.tables("waybill") if name not in ("runs", "receipts")]

    def allow_snapshots(self) -> None:
        """Lets waybill read this database as a source."""
        if not self.scalar("SELECT snapshot_isolation_state FROM sys.databases WHERE name = DB_NAME()"):
            self.execute(f"ALTER DATABASE {bracket(self.database)} SET ALLOW_SNAPSHOT_ISOLATION ON")

    def empty(self) -> bool:
        """Drops every view, table and user schema. False if something else in the database is in the way."""
        pending = [
            f"DROP {kind} {bracket(schema)}.{bracket(name)}"
            for kind, catalog in (("VIEW", "views"), ("TABLE", "tables"))
            for schema, name in self._objects(catalog)
        ]
        for schema in self.column("SELECT name FROM sys.schemas"):
            if schema.lower() not in ("dbo", "guest", "sys", "information_schema") and schema[:3] != "db_":
                pending.append(f"DROP SCHEMA {bracket(schema)}")
        # What a foreign key holds back in one pass can be dropped in a later one.
        while pending:
            refused = [statement for statement in pending if not self._succeeds(statement)]
            if refused == pending:
                return False
            pending = refused
        return True

    @contextlib.contextmanager
    def new_database(self) -> Iterator["SqlServer"]:
        """An empty database on this server, dropped afterwards."""
        name = f"waybill_{secrets.token_hex(5)}"
        self._insist(f"CREATE DATABASE {name}")
        try:
            with contextlib.closing(SqlServer(self.address.with_database(name))) as database:
                yield database
        finally:
            self._insist(f"DROP DATABASE {name}")

    @contextlib.contextmanager
    def new_login(self) -> Iterator[tuple[str, Session]]:
        """The name and a session of a user who has been granted nothing, dropped afterwards."""
        name, password = f"waybill_{secrets.token_hex(5)}", f"Pw-{secrets.token_hex(8)}"
        self.execute(
            f"CREATE LOGIN {name} WITH PASSWORD = '{password}'", f"CREATE USER {name} FOR LOGIN {name}"
        )
        try:
            with contextlib.closing(Session(self.address.with_login(name, password))) as session:
                yield name, session
        finally:
            self.empty()  # Babelfish does not drop a user who has grants.
            self._insist(f"DROP USER {name}")
            self._insist(f"DROP LOGIN {name}")

    def _objects(self, catalog: str) -> list[tuple[Any, ...]]:
        return self.rows(
            f"SELECT s.name, o.name FROM sys.{catalog} o JOIN sys.schemas s ON s.schema_id = o.schema_id "
            "WHERE s.name NOT IN ('sys', 'INFORMATION_SCHEMA')"
        )

    def _succeeds(self, statement: str) -> bool:
        try:
            self.execute(statement)
        except pytds.DatabaseError:
            return False
        return True

    def _insist(self, statement: str) -> None:
        """Creating a database fails while another is created, and dropping until its sessions have ended."""
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            if self._succeeds(statement):
                return
            time.sleep(0.2)
        self.execute(statement)
