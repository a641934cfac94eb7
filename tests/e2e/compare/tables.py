"""One small table in any database, made without waybill."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from tests.e2e.support.database import Database

DEFINITIONS = {
    "clickhouse": "(id UInt16, name Nullable(String), amount Decimal64(4), day Date) ORDER BY id",
    "mssql": "(amount money NOT NULL, ID int PRIMARY KEY, name nvarchar(20) NULL, day date NOT NULL)",
    "mariadb": "(id BIGINT PRIMARY KEY, day DATETIME NOT NULL, Name VARCHAR(20), amount DECIMAL(9,2))",
}
ORDERS = {"clickhouse": (0, 1, 2, 3), "mssql": (2, 0, 1, 3), "mariadb": (0, 3, 1, 2)}

ROWS: list[tuple[Any, ...]] = [
    (1, "anna", Decimal("1.50"), date(2026, 9, 1)),
    (2, "", Decimal("2.00"), date(2026, 9, 2)),
    (3, None, Decimal("-3.25"), date(2026, 9, 3)),
]


def make(database: Database, table: str, rows: Sequence[Sequence[Any]] = ROWS) -> None:
    """The widths, order and letter case of the columns differ from one kind of database to the next."""
    database.execute(f"CREATE TABLE {table} {DEFINITIONS[database.kind]}")
    database.insert(table, [[row[position] for position in ORDERS[database.kind]] for row in rows])


def changed(row: int, column: int, value: object) -> list[tuple[Any, ...]]:
    rows = list(ROWS)
    rows[row] = (*rows[row][:column], value, *rows[row][column + 1 :])
    return rows
