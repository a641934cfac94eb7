"""Each table of a manifest is read under its own options."""

from pathlib import Path

from tests.e2e.support.capture import change_source
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill

TRACKED = """
kind: dpone.batch.v1
naming: {sink_dataset: DATABASE, sink_table: '{{ src_table }}'}
defaults:
  source: {url: '${MSSQL_URL}'}
  sink:
    url: '${CLICKHOUSE_URL}'
    strategy: {mode: cdc_apply, cdc: {backend: change-tracking}}
schemas:
  dbo:
    tables:
      - {table: orders, overrides: {sink: {strategy: {unique_key: [id]}}}}
      - {table: places, overrides: {sink: {strategy: {unique_key: [code]}}}}
"""


def test_tracked_tables_may_name_their_keys(
    waybill: Waybill, mssql_server: SqlServer, clickhouse: ClickHouse, tmp_path: Path
) -> None:
    job = tmp_path / "job.yaml"
    job.write_text(TRACKED.replace("DATABASE", clickhouse.database))
    with change_source(mssql_server) as erp:
        erp.execute(
            "CREATE TABLE orders (id int PRIMARY KEY)", "CREATE TABLE places (code varchar(9) PRIMARY KEY)"
        )
        erp.enable_tracking("orders")
        erp.enable_tracking("places")
        waybill.env = {"MSSQL_URL": erp.url, "CLICKHOUSE_URL": clickhouse.url}
        waybill.run("plan", job)
        waybill.run("run", job)
        erp.execute("INSERT INTO orders VALUES (1)", "INSERT INTO places VALUES ('a')")
        waybill.run("run", job)
    assert (clickhouse.rows("SELECT * FROM orders"), clickhouse.rows("SELECT * FROM places")) == (
        [(1,)],
        [("a",)],
    )
