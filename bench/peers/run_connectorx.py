"""Copies a table into ClickHouse as Arrow batches: the fastest way that Python offers.

Run with the table's name, and with the URLs in SOURCE and TARGET.
"""

import os
import sys

import clickhouse_connect
import connectorx
import pyarrow

BATCH_ROWS = 262_144


def main() -> None:
    (table,) = sys.argv[1:]
    source = os.environ["SOURCE"].replace("mariadb://", "mysql://")
    target = clickhouse_connect.get_client(dsn=os.environ["TARGET"], compress=False)
    for batch in connectorx.read_sql(
        source, f"SELECT * FROM {table}", return_type="arrow_stream", batch_size=BATCH_ROWS
    ):
        target.insert_arrow(table, pyarrow.Table.from_batches([batch]))


if __name__ == "__main__":
    main()
