"""Compares a loaded table with its origin, by ClickHouse's own hash of each row's text."""

import contextlib
from collections.abc import Iterator

import mssql_python
import pyarrow

from bench.contest import WRONG
from bench.datasets import Dataset
from bench.peers.odbc import connection_string
from bench.results import EXACT
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.database import Database

READ_BACK = "read_back"
BATCH_ROWS = 131_072

# A pooled connection would keep its database from being dropped.
mssql_python.pooling(enabled=False)


class Contents:
    """Values are compared in the origin's types, so a tool may choose wider ones, and add columns."""

    def __init__(self, origin: ClickHouse, dataset: Dataset) -> None:
        self._origin, self._dataset = origin, dataset
        self._types = {
            name: kind
            if "Nullable" in kind
            else f"Nullable({kind.replace('LowCardinality(String)', 'String')})"
            for name, kind, *_ in origin.rows(f"DESCRIBE {dataset.name}")
        }
        self._expected = self._summary(origin, dataset.name)

    def judge(self, target: Database) -> str:
        """EXACT, or what is wrong."""
        try:
            with self._in_clickhouse(target) as (clickhouse, table):
                rows, digest = self._summary(clickhouse, table)
                if rows != self._expected[0]:
                    return f"{WRONG}: {rows:,} of {self._expected[0]:,} rows"
                if digest == self._expected[1]:
                    return EXACT
                differing = [
                    name
                    for name in self._types
                    if self._summary(clickhouse, table, name)
                    != self._summary(self._origin, self._dataset.name, name)
                ]
                return f"{WRONG}: values differ in {', '.join(differing[:3]) or 'their rows'}"
        except Exception as error:  # A garbled value can fail in either server or anywhere in a driver.
            return f"{WRONG}: cannot be read back ({' '.join(str(error).split())[:200]})"

    def _summary(self, clickhouse: ClickHouse, table: str, *only: str) -> tuple[int, int]:
        cells = ", ".join(f"CAST({name} AS {self._types[name]})" for name in only or self._types)
        ((rows, digest),) = clickhouse.rows(
            f"SELECT count(), sum(cityHash64(toString(tuple({cells})))) FROM {table}"
        )
        return rows, digest

    @contextlib.contextmanager
    def _in_clickhouse(self, target: Database) -> Iterator[tuple[ClickHouse, str]]:
        if isinstance(target, ClickHouse):
            yield target, self._dataset.name
            return
        columns = ", ".join(f"{name} {kind}" for name, kind in self._types.items())
        self._origin.execute(f"CREATE OR REPLACE TABLE {READ_BACK} ({columns}) ENGINE = Memory")
        try:
            for batch in self._read(target):
                self._origin.client.insert_arrow(READ_BACK, batch)
            yield self._origin, READ_BACK
        finally:
            self._origin.execute(f"DROP TABLE {READ_BACK} SYNC")

    def _read(self, target: Database) -> Iterator[pyarrow.Table]:
        """From SQL Server by Microsoft's ODBC driver, and from MariaDB by PyMySQL."""
        query = f"SELECT {self._dataset.names} FROM {self._dataset.name}"
        if target.kind == "mariadb":
            yield pyarrow.Table.from_pylist(
                [dict(zip(self._types, row, strict=True)) for row in target.rows(query)]
            )
            return
        with contextlib.closing(
            mssql_python.connect(connection_string(target.address), autocommit=True)
        ) as link:
            cursor = link.cursor()
            cursor.execute(query)
            while (batch := cursor.arrow_batch(BATCH_ROWS)).num_rows:
                yield pyarrow.Table.from_batches([batch])
