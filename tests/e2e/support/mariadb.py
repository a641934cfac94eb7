"""A MariaDB database, seen through PyMySQL."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence
from typing import Any

import pymysql

from tests.e2e.support.address import Address
from tests.e2e.support.database import Database

QUERY_SECONDS = 120


class MariaDb(Database):
    """One connection in autocommit mode and UTC, for one thread at a time. Parameters are written `%s`.

    A server's refusal is raised as pymysql.Error, whose first argument is the server's error number.
    """

    kind = "mariadb"

    def __init__(self, address: Address, timeout: float = QUERY_SECONDS) -> None:
        self.address = address
        self.connection = pymysql.connect(
            host=address.host,
            port=address.port,
            user=address.user,
            password=address.password,
            database=address.database or None,
            charset="utf8mb4",
            autocommit=True,
            read_timeout=timeout,
            local_infile=True,
            ssl_disabled=address.options.get("tls") == "off",
            init_command="SET time_zone = '+00:00'",
        )
        self._extra_sessions: list[MariaDb] = []

    @staticmethod
    def quote(name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def connect(self, timeout: float = QUERY_SECONDS) -> "MariaDb":
        """Another connection to this database, closed with this one at the latest."""
        self._extra_sessions.append(MariaDb(self.address, timeout))
        return self._extra_sessions[-1]

    def close(self) -> None:
        for session in self._extra_sessions:
            session.close()
        if self.connection.open:
            self.connection.close()

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.rows(statement)

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            cursor.execute(query, parameters or None)
            return list(cursor.fetchall())

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self.connection.cursor() as cursor:
                cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(rows[0]))})", rows)

    def tables(self, schema: str = "") -> list[str]:
        query = "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = %s"
        return sorted(name for name, kind in self.rows(query, schema or self.schema) if kind != "VIEW")

    @contextlib.contextmanager
    def new_database(self) -> Iterator["MariaDb"]:
        name = f"waybill_{secrets.token_hex(5)}"
        self.execute(f"CREATE DATABASE {name}")
        try:
            with contextlib.closing(MariaDb(self.address.with_database(name))) as database:
                yield database
        finally:
            self.execute(f"DROP DATABASE IF EXISTS {name}")

    @contextlib.contextmanager
    def new_login(self) -> Iterator[Address]:
        """This database as a user who has been granted nothing, dropped afterwards."""
        name, password = f"waybill_{secrets.token_hex(5)}", f"Pw-{secrets.token_hex(8)}"
        self.execute(f"CREATE USER {name} IDENTIFIED BY '{password}'")
        try:
            yield self.address.with_login(name, password)
        finally:
            self.execute(f"DROP USER {name}")
