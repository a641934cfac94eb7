"""`ops cdc-runtime-run` on the table dbo.orders, and what dpone would have left of that stream."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from tests.e2e.change_log.events import COLUMNS, SORTING_KEY, canonical, sha256
from tests.e2e.support.capture import ChangeSource
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.waybill import Result, Waybill

CDC, TRACKING = "mssql_cdc", "mssql_change_tracking"
ROUTE = "mssql_to_clickhouse__cdc"


@dataclass
class Pipeline:
    waybill: Waybill
    source: ChangeSource
    target: ClickHouse
    backend: str = CDC
    dataset: str = "log"

    @property
    def stream_id(self) -> str:
        return f"{ROUTE}__dbo_orders__{self.dataset.replace('.', '_')}"

    def create(self, columns: str = "id int PRIMARY KEY, note varchar(20)") -> None:
        self.source.execute(f"CREATE TABLE orders ({columns})")
        (self.source.enable_cdc if self.backend == CDC else self.source.enable_tracking)("orders")

    def change(self, *statements: str) -> None:
        self.source.execute(*statements)
        if self.backend == CDC:
            self.source.catch_up()

    def run(self, *more: str, expect: int = 0, target_url: str = "") -> Result:
        flags = (
            f"--mode live --source mssql --sink clickhouse --backend {self.backend} "
            "--pipeline-name orders-cdc --output-dir out/tick "
            f"--source-schema dbo --source-table orders --target-dataset {self.dataset} --unique-key id "
            "--source-connection-id erp --sink-connection-id dwh --credentials-source airflow"
        )
        env = {"AIRFLOW_CONN_ERP": self.source.url, "AIRFLOW_CONN_DWH": target_url or self.target.url}
        return self.waybill.run("ops", "cdc-runtime-run", *flags.split(), *more, env=env, expect=expect)

    def tick(self, *more: str, expect: int = 0, target_url: str = "") -> Any:
        printed = self.run(*more, "--format", "json", expect=expect, target_url=target_url).stdout
        assert printed == (self.waybill.folder / "out/tick/cdc_runtime_run.json").read_text()
        assert printed == json.dumps(json.loads(printed), ensure_ascii=False, indent=2, sort_keys=True) + "\n"
        return json.loads(printed)

    def offset(self) -> str:
        return str(self.source.scalar("SELECT token FROM etl_state.etl_cdc_offset"))

    def position(self) -> str:
        """Of the last change."""
        if self.backend == TRACKING:
            return str(self.source.tracking_version())
        return "0x" + bytes(self.source.scalar("SELECT MAX([__$start_lsn]) FROM cdc.dbo_orders_CT")).hex()

    def leave_offset(self, token: str) -> None:
        self.source.execute(
            "CREATE SCHEMA etl_state",
            "CREATE TABLE etl_state.etl_cdc_offset (pipeline_name nvarchar(512) NOT NULL, source_schema "
            "nvarchar(256) NOT NULL, source_table nvarchar(256) NOT NULL, backend nvarchar(64) NOT NULL, "
            "token nvarchar(256) NOT NULL, snapshot_complete bit NOT NULL, __dpone__loaded_at datetime2 "
            "NOT NULL DEFAULT SYSUTCDATETIME(), __dpone__updated_at datetime2 NOT NULL DEFAULT "
            "SYSUTCDATETIME(), PRIMARY KEY (pipeline_name, source_schema, source_table, backend))",
            "INSERT INTO etl_state.etl_cdc_offset VALUES ('orders-cdc', 'dbo', 'orders', "
            f"'{self.backend}', '{token}', 1, SYSUTCDATETIME(), SYSUTCDATETIME())",
        )

    def leave_event(self, operation: str, position: str, data: dict[str, object]) -> None:
        columns = ", ".join(f"dpone_cdc_{name} {declared}" for name, declared in COLUMNS.items())
        self.target.execute(
            f"CREATE TABLE IF NOT EXISTS log ({columns}) ENGINE = MergeTree ORDER BY ({SORTING_KEY})"
        )
        key = {"id": data["id"]}
        hashed = {
            "operation": operation, "position": position, "source_schema": "dbo", "source_table": "orders",
            "transaction_id": None, "sequence": None, "unique_key": key, "data": data, "before": {},
            "metadata": {"backend": self.backend},
        }  # fmt: skip
        row = (
            self.stream_id, ROUTE, "orders-cdc", "dbo", "orders", operation, position, "",
            sha256(canonical(hashed)), sha256(canonical(key)), canonical(key), canonical(data), "{}",
            int(operation == "delete"), datetime.now(UTC),
        )  # fmt: skip
        self.target.insert("log", [row])
