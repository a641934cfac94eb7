"""A ClickHouse database, seen through clickhouse-connect."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence
from typing import Any

import clickhouse_connect
import pytest
from clickhouse_connect.driver import Client

from tests.e2e.support.address import Address
from tests.e2e.support.database import Database

# Of the user `awkward` in tests/servers/clickhouse/users.xml.
AWKWARD_PASSWORD = "p@:/?#%41 w"


class ClickHouse(Database):
    """Safe to share between threads."""

    kind = "clickhouse"

    def __init__(self, address: Address) -> None:
        self.address = address
        self.client: Client = clickhouse_connect.get_client(
            host=address.host,
            port=address.port,
            username=address.user,
            password=address.password,
            database=address.database,
            secure=address.options.get("secure") in ("1", "true"),
            compress=False,
            autogenerate_session_id=False,
        )

    @staticmethod
    def quote(name: str) -> str:
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.client.raw_query(statement)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self.client.query(query).result_rows]

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        self.client.insert(table, rows)

    def tables(self, schema: str = "") -> list[str]:
        query = "SELECT name FROM system.tables WHERE database = %s AND engine NOT LIKE '%%View'"
        return sorted(name for (name,) in self.client.query(query, [schema or self.schema]).result_rows)

    def make_replicated(self, table: str) -> None:
        """Turns a filled MergeTree table into a ReplicatedMergeTree, which is then read-only."""
        self.execute(f"DETACH TABLE {table} SYNC", f"ATTACH TABLE {table} AS REPLICATED")

    def url_as(self, user: str) -> str:
        """Logs in to `admission` as a user of tests/servers/clickhouse/users.xml; skips on other servers."""
        if not self.scalar("EXISTS DATABASE admission"):
            pytest.skip("this ClickHouse lacks the users of tests/servers/clickhouse/users.xml")
        password = AWKWARD_PASSWORD if user == "awkward" else self.address.password
        return self.address.with_login(user, password).with_database("admission").url

    @contextlib.contextmanager
    def new_database(self) -> Iterator["ClickHouse"]:
        name = f"waybill_{secrets.token_hex(5)}"
        self.execute(f"CREATE DATABASE {name} ENGINE = Atomic")
        try:
            yield ClickHouse(self.address.with_database(name))
        finally:
            self.execute(f"DROP DATABASE IF EXISTS {name} SYNC")
