"""Replaces a table with dlt. Run with its name, and with the URLs in SOURCE and TARGET.

As dlt's "Optimizing dlt" and "SQL database" pages advise, rows travel as Arrow, which skips normalising, and
connectorx reads them where it can. Into SQL Server dlt sends INSERT statements, unless an ADBC driver is
installed, which is not on PyPI.
"""

import os
import sys

import dlt

BATCH_ROWS = 262_144


def main() -> None:
    (table,) = sys.argv[1:]
    source, target = os.environ["SOURCE"], os.environ["TARGET"]
    os.environ["DATA_WRITER__FILE_MAX_ITEMS"] = str(BATCH_ROWS)  # Files load in parallel.
    if source.startswith("clickhouse"):
        import clickhouse_connect

        client = clickhouse_connect.get_client(dsn=source, compress=False)
        with client.query_arrow_stream(f"SELECT * FROM {table}") as batches:
            pipeline = dlt.pipeline("bench", destination=dlt.destinations.mssql(target), dataset_name="dbo")
            pipeline.run(dlt.resource(iter(batches), name=table), write_disposition="replace")
        return
    from dlt.sources.sql_database import sql_table

    options = {"conn": os.environ["CONNECTORX"], "return_type": "arrow_stream"}
    rows = sql_table(source, table, backend="connectorx", backend_kwargs=options, chunk_size=BATCH_ROWS)
    pipeline = dlt.pipeline("bench", destination=dlt.destinations.clickhouse(target))
    pipeline.run(rows, write_disposition="replace", loader_file_format="parquet")


if __name__ == "__main__":
    main()
