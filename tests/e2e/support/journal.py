"""What waybill has recorded about the loads into one database, read with that database's client."""

from typing import Any

from tests.e2e.support.database import Database

# ClickHouse's journal has a row for every change.
CURRENT_RUNS = (
    "(SELECT * FROM waybill.runs ORDER BY fence DESC, owner DESC, sequence DESC LIMIT 1 BY run_key)"
)


class Journal:
    """On ClickHouse and MariaDB the tables also hold the runs of other tests."""

    def __init__(self, target: Database) -> None:
        self._target = target
        self._own = (
            "target_schema <> 'waybill'" if target.kind == "mssql" else f"target_schema = '{target.schema}'"
        )

    def exists(self) -> bool:
        return {"runs", "receipts"} <= set(self._target.tables("waybill"))

    def runs(self, columns: str = "state") -> list[tuple[Any, ...]]:
        """Oldest first."""
        if self._target.kind == "clickhouse":
            return self._select(columns, CURRENT_RUNS, "started_at")
        return self._select(columns, "waybill.runs", "started_at")

    def receipts(self, columns: str = "row_count") -> list[tuple[Any, ...]]:
        """Oldest first."""
        return self._select(columns, "waybill.receipts", "published_at")

    def set_in_runs(self, **expressions: str) -> None:
        changes = ", ".join(f"{column} = {expression}" for column, expression in expressions.items())
        statement = "UPDATE waybill.runs SET {} WHERE {}"
        if self._target.kind == "clickhouse":
            statement = "ALTER TABLE waybill.runs UPDATE {} WHERE {} SETTINGS mutations_sync = 1"
        self._target.execute(statement.format(changes, self._own))

    def set_evidence(self, text: str) -> None:
        assert "'" not in text and "\\" not in text
        self.set_in_runs(evidence=f"'{text}'")

    def age_runs(self, hours: int) -> None:
        earlier = f"started_at - INTERVAL {hours} HOUR"
        if self._target.kind == "mssql":
            earlier = f"DATEADD(hour, {-hours}, started_at)"
        # In this order because MariaDB evaluates each assignment after those before it.
        self.set_in_runs(heartbeat_at=earlier, started_at=earlier)

    def drop(self) -> None:
        if self._target.kind != "mssql":
            self._target.execute("DROP DATABASE IF EXISTS waybill")
        elif self.exists():
            self._target.execute(
                "DROP TABLE waybill.runs", "DROP TABLE waybill.receipts", "DROP SCHEMA waybill"
            )

    def _select(self, columns: str, table: str, order: str) -> list[tuple[Any, ...]]:
        if not self.exists():
            return []
        return self._target.rows(f"SELECT {columns} FROM {table} WHERE {self._own} ORDER BY {order}")
