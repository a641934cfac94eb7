"""Reads a change log, and checks its format with Python's own json and hashlib."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from tests.e2e.support.clickhouse import ClickHouse

COLUMNS = {
    **dict.fromkeys(["stream_id", "route_id", "pipeline_name", "source_schema", "source_table"], "String"),
    "operation": "LowCardinality(String)",
    **dict.fromkeys(["position", "sequence", "event_hash", "unique_key_hash"], "String"),
    **dict.fromkeys(["unique_key_json", "payload_json", "before_json"], "String"),
    "deleted": "UInt8",
    "ingested_at": "DateTime64(3, 'UTC')",
}
SORTING_KEY = "dpone_cdc_stream_id, dpone_cdc_unique_key_hash, dpone_cdc_position, dpone_cdc_event_hash"
NEWEST_LAST = "dpone_cdc_ingested_at, length(dpone_cdc_position), dpone_cdc_position, dpone_cdc_sequence"


def canonical(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass
class Event:
    cells: dict[str, Any]  # By the column's name without its prefix.

    @property
    def brief(self) -> tuple[str, Any, Any]:
        """The operation, the row, and the row before."""
        cells = self.cells
        return cells["operation"], json.loads(cells["payload_json"]), json.loads(cells["before_json"])

    def check(self, backend: str) -> None:
        cells = self.cells
        operation, data, before = self.brief
        key = {name: data[name] for name in json.loads(cells["unique_key_json"])}
        assert [cells[f"{name}_json"] for name in ("payload", "before", "unique_key")] == [
            canonical(value) for value in (data, before, key)
        ]
        assert cells["unique_key_hash"] == sha256(canonical(key))
        assert cells["deleted"] == (operation in ("delete", "truncate"))
        hashed = {name: cells[name] for name in ("operation", "position", "source_schema", "source_table")}
        hashed |= {"data": data, "before": before, "unique_key": key, "metadata": {"backend": backend}}
        hashed |= {"sequence": cells["sequence"] or None, "transaction_id": None}
        assert cells["event_hash"] == sha256(canonical(hashed))


def read_log(clickhouse: ClickHouse, backend: str, table: str = "log", where: str = "1") -> list[Event]:
    """In the order that the documentation gives."""
    rows = clickhouse.rows(
        f"SELECT * FROM {table} WHERE {where} ORDER BY {NEWEST_LAST}, dpone_cdc_payload_json"
    )
    events = [Event(dict(zip(COLUMNS, row, strict=True))) for row in rows]
    for event in events:
        event.check(backend)
    return events
