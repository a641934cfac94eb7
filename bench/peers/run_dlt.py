"""Replaces a table with dlt. Run with its name, and with the URLs in SOURCE and TARGET.

As the page "Optimizing dlt" advises, rows travel as Arrow, which skips normalising, and in several files,
which load in parallel. connectorx, its fastest backend, is called directly: its `sql_table` cannot read
Babelfish's catalog. Into SQL Server dlt sends INSERT statements, unless an ADBC driver is installed.
"""

import os
import sys
from urllib.parse import unquote, urlsplit

import dlt

BATCH_ROWS = 262_144


def load(table: str, source: str, target: str) -> None:
    import clickhouse_connect

    client = clickhouse_connect.get_client(dsn=source, compress=False)
    with client.query_arrow_stream(f"SELECT * FROM {table}") as batches:
        pipeline = dlt.pipeline("bench", destination=dlt.destinations.mssql(target), dataset_name="dbo")
        pipeline.run(dlt.resource(iter(batches), name=table), write_disposition="replace")


def extract(table: str, source: str, target: str) -> None:
    import connectorx

    url = urlsplit(target)
    login = {"username": unquote(url.username or ""), "password": unquote(url.password or "")}
    server = {"host": url.hostname, "port": url.port, "http_port": int(os.environ["HTTP_PORT"]), "secure": 0}
    pipeline = dlt.pipeline(
        "bench", destination=dlt.destinations.clickhouse({**login, **server, "database": url.path[1:]})
    )
    batches = connectorx.read_sql(
        source, f"SELECT * FROM {table}", return_type="arrow_stream", batch_size=BATCH_ROWS
    )
    pipeline.run(
        dlt.resource(iter(batches), name=table), write_disposition="replace", loader_file_format="parquet"
    )


def main() -> None:
    (table,) = sys.argv[1:]
    source, target = os.environ["SOURCE"].replace("mariadb://", "mysql://"), os.environ["TARGET"]
    os.environ["DATA_WRITER__FILE_MAX_ITEMS"] = str(BATCH_ROWS)
    (load if source.startswith("clickhouse") else extract)(table, source, target)


if __name__ == "__main__":
    main()
