"""dpone's applier, given events that are already in memory."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from dpone.readiness.cdc import CDCBackend
from dpone.runtime.cdc.base import CDCBatch, CDCChange, CDCOperation
from dpone.runtime.cdc.live_adapters import ClickHouseCdcSinkApplier
from dpone.runtime.cdc.runtime_models import CdcRuntimeStream

from bench.measure import CommandFailed, Cost
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.sql_server import SqlServer

CHANGES_PER_TICK = 10_000  # Its default.
OPERATIONS = {1: CDCOperation.DELETE, 2: CDCOperation.INSERT, 4: CDCOperation.UPDATE}


class Connector:
    """Over HTTP, and without the method by which the applier looks for duplicates, which spares it that."""

    def __init__(self, clickhouse: ClickHouse, table: str) -> None:
        self.database = clickhouse.database
        self.connection = self
        self.execute_query = clickhouse.execute
        self._insert = clickhouse.client.insert
        self._table = table

    def execute(self, _statement: str, rows: Sequence[Mapping[str, Any]]) -> None:
        self._insert(self._table, [list(row.values()) for row in rows], column_names=list(rows[0]))


def read_events(source: SqlServer, table: str, columns: Sequence[str], after: bytes) -> list[CDCChange]:
    rows = source.rows(
        f"SELECT __$start_lsn, __$operation, {', '.join(columns)} FROM cdc.dbo_{table}_CT "
        f"WHERE __$start_lsn > 0x{after.hex()} AND __$operation <> 3"
    )
    return [
        CDCChange(
            OPERATIONS[operation], dict(zip(columns, values, strict=True)), f"0x{lsn.hex()}", "dbo", table
        )
        for lsn, operation, *values in rows
    ]


def apply(events: Sequence[CDCChange], key: str, target: ClickHouse, table: str) -> Cost:
    dataset = f"{target.database}.{table}"
    stream = CdcRuntimeStream(
        "bench", "mssql", "clickhouse", CDCBackend.MSSQL_CDC, "dbo", table, dataset, (key,)
    )
    applier = ClickHouseCdcSinkApplier(Connector(target, table))
    started, used = time.monotonic(), time.process_time()
    for first in range(0, len(events), CHANGES_PER_TICK):
        receipt = applier.apply(
            stream=stream, batch=CDCBatch(tuple(events[first : first + CHANGES_PER_TICK]), None)
        )
        if not receipt.passed:
            raise CommandFailed(str(receipt.metrics))
    return Cost(time.monotonic() - started, time.process_time() - used)
