"""The tables named `t` that the tests of MariaDB as a target share."""

from typing import Any

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.journal import Journal
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import Request

COLUMNS = "n int NOT NULL, s varchar(20)"
OLD = [(-2, "old"), (-1, "old")]
NEW = [(1, "new"), (2, "new"), (3, "new")]
PERMISSIVE = "SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'"


def create(database: MariaDb, rows: list[Any], columns: str = COLUMNS, options: str = "") -> None:
    database.execute("DROP TABLE IF EXISTS t", f"CREATE TABLE t ({columns}) {options}")
    database.insert("t", rows)


def select_into_t(clickhouse: ClickHouse, expressions: str, order_by: str = "()") -> None:
    clickhouse.execute(
        f"CREATE OR REPLACE TABLE t ENGINE = MergeTree ORDER BY {order_by} AS SELECT {expressions}"
    )


def rows_of(database: MariaDb) -> list[tuple[Any, ...]]:
    return sorted(database.rows("SELECT * FROM t"))


def outcome(target: MariaDb) -> tuple[list[tuple[Any, ...]] | None, int]:
    """The rows of `t`, or None if it is missing, and the number of receipts."""
    return rows_of(target) if "t" in target.tables() else None, len(Journal(target).receipts())


def types_of(database: MariaDb) -> dict[str, str]:
    return {name: declared for name, declared, *_ in database.rows("SHOW COLUMNS FROM t")}


def indexes_of(database: MariaDb) -> list[str]:
    """Such as `PRIMARY a,b`, or `KEY s(191)`."""
    query = """SELECT CONCAT(IF(index_name = 'PRIMARY', 'PRIMARY ', 'KEY '), GROUP_CONCAT(
        column_name, IFNULL(CONCAT('(', sub_part, ')'), '') ORDER BY seq_in_index))
        FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 't'
        GROUP BY index_name"""
    return sorted(database.column(query))


def starts_publication(request: Request) -> bool:
    return "waybill:publish:" in request.sql


def copies_stage(request: Request) -> bool:
    return "FOR INSERT INTO" in request.sql


def confirms_receipt(request: Request) -> bool:
    return request.sql.startswith("BEGIN NOT ATOMIC COMMIT")
