"""Streams a ClickHouse table into a SQL Server table. Run with both names, and with SOURCE and TARGET set.

Follows Microsoft's "Choose a data loading and movement pattern with mssql-python": Arrow batches, which
make no Python object per value, a table lock, and one connection for each core, as a heap allows.
"""

import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import clickhouse_connect
import mssql_python
import pyarrow


def main() -> None:
    table, stage = sys.argv[1:]
    source = clickhouse_connect.get_client(dsn=os.environ["SOURCE"], compress=False)
    turn = threading.Lock()
    with source.query_arrow_stream(f"SELECT * FROM {table}") as batches:

        def take() -> pyarrow.RecordBatch | None:
            with turn:
                return next(batches, None)

        def share(batch: pyarrow.RecordBatch | None) -> Iterator[pyarrow.RecordBatch]:
            while batch is not None:
                # It refuses to put a time with a zone into datetime2.
                fields = [
                    field.with_type(pyarrow.timestamp(field.type.unit))
                    if pyarrow.types.is_timestamp(field.type)
                    else field
                    for field in batch.schema
                ]
                yield pyarrow.RecordBatch.from_arrays(
                    [column.view(field.type) for column, field in zip(batch.columns, fields, strict=True)],
                    schema=pyarrow.schema(fields),
                )
                batch = take()

        def write(_: int) -> None:
            if (first := take()) is not None:
                cursor = mssql_python.connect(os.environ["TARGET"], autocommit=True).cursor()
                cursor.bulkcopy_arrow(
                    stage,
                    share(first),
                    column_mappings=first.schema.names,
                    timeout=0,
                    table_lock=True,
                    keep_nulls=True,
                )

        with ThreadPoolExecutor() as pool:
            list(pool.map(write, range(os.cpu_count() or 1)))


if __name__ == "__main__":
    main()
