"""Small tables that are the same in every database."""

from collections.abc import Iterable
from typing import Any

from tests.e2e.support.database import Database, Route

# What a set leaves in the journal depends on the target alone, so three routes cover it.
EACH_TARGET = [Route("mariadb", "clickhouse"), Route("clickhouse", "mssql"), Route("clickhouse", "mariadb")]
QUICKEST = [Route("mariadb", "mariadb")]

TYPES = {
    "clickhouse": {
        "int": "Int32",
        "small": "Int16",
        "time": "DateTime64(6, 'UTC')",
        "money": "Decimal(9, 2)",
    },
    "mssql": {"int": "int", "small": "smallint", "time": "datetime2(6)", "money": "decimal(9, 2)"},
    "mariadb": {"int": "int", "small": "smallint", "time": "datetime(6)", "money": "decimal(9, 2)"},
}
# Too much for a "small" column.
LARGE = 100_000


def create(database: Database, table: str, rows: Iterable[tuple[Any, ...]] = (), **columns: str) -> None:
    """Without `columns`, the table has only `id`. Their types are keys of TYPES."""
    types = TYPES[database.kind]
    definitions = ", ".join(
        f"{name} {types[kind]} NOT NULL" for name, kind in (columns or {"id": "int"}).items()
    )
    engine = " ENGINE = MergeTree ORDER BY tuple()" if database.kind == "clickhouse" else ""
    database.execute(f"CREATE TABLE {database.quote(table)} ({definitions}){engine}")
    add(database, table, *rows)


def add(database: Database, table: str, *rows: tuple[Any, ...]) -> None:
    if rows:
        values = ", ".join(f"({', '.join(map(repr, row))})" for row in rows)
        database.execute(f"INSERT INTO {database.quote(table)} VALUES {values}")


def ids(database: Database, table: str) -> list[int]:
    return database.column(f"SELECT id FROM {database.quote(table)} ORDER BY id")


def contents(database: Database) -> dict[str, list[int]]:
    return {table: ids(database, table) for table in database.tables()}


def statuses(report: Any) -> dict[str, str]:
    """By the target's name without its schema."""
    return {table["target"].split(".")[-1]: table["status"] for table in report["waybill"]["tables"]}
