"""Compares a loaded table with its source, through clients that neither contestant uses."""

import itertools
from collections.abc import Iterable, Sequence

from bench.contest import EXACT
from bench.datasets import Dataset
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.sql_server import SqlServer


class Fingerprint:
    """Sums of Python's hashes, by row and by column. Blind to order, and comparable within one process."""

    def __init__(self, width: int, blocks: Iterable[Sequence[Sequence[object]]]) -> None:
        self.count = 0
        self.rows = 0
        self.columns = [0] * width
        for block in blocks:
            self.count += len(block)
            self.rows += sum(map(hash, map(tuple, block)))
            for index, values in enumerate(zip(*block, strict=True)):
                self.columns[index] += sum(map(hash, zip(values)))


def source_fingerprint(clickhouse: ClickHouse, dataset: Dataset) -> Fingerprint:
    with clickhouse.client.query_row_block_stream(f"SELECT * FROM {dataset.name}") as blocks:
        return Fingerprint(len(dataset.columns), blocks)


def judge_stored(mssql: SqlServer, dataset: Dataset, source: Fingerprint) -> str:
    """EXACT, or what is wrong."""
    session = mssql.connect()
    try:
        cursor = session.connection.cursor()
        cursor.execute(f"SELECT * FROM {dataset.name}")
        stored = Fingerprint(len(dataset.columns), iter(lambda: list(itertools.islice(cursor, 10_000)), []))
    except Exception as error:  # A garbled value can fail in the server or anywhere in the driver.
        return f"WRONG: cannot be read back ({error})"
    finally:
        session.close()
    if stored.count != source.count:
        return f"WRONG: {stored.count:,} of {source.count:,} rows"
    sums = zip(dataset.columns, stored.columns, source.columns, strict=True)
    if differing := [column.name for column, ours, theirs in sums if ours != theirs]:
        return f"WRONG: values differ in {', '.join(differing)}"
    return EXACT if stored.rows == source.rows else "WRONG: cells are in other rows"
