"""Streams in manifests."""

import signal
from pathlib import Path

import pytest

from tests.e2e.replicate.shop import create, rows, wait_for_rows
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill
from tests.servers.local import CHECKOUT

SINGLE = """
name: orders
source: {url: '${MARIADB_URL}', table: orders}
sink: {url: '${CLICKHOUSE_URL}', strategy: STRATEGY}
"""


@pytest.fixture(autouse=True)
def urls(waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    waybill.env = {"MARIADB_URL": mariadb.url, "CLICKHOUSE_URL": clickhouse.url}
    create(mariadb, "orders")


def write(folder: Path, text: str) -> Path:
    (folder / "job.yaml").write_text(text)
    return folder / "job.yaml"


def test_run_plan_status_and_compare(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, tmp_path: Path
) -> None:
    text = SINGLE.replace("STRATEGY", "{mode: cdc_apply, unique_key: [ID], cdc: {delete_policy: apply}}")
    job = write(tmp_path, text + "columns: {note: {rename: remark}}")
    assert "remark" in waybill.run("plan", job).stdout
    waybill.run("run", job)
    waybill.run("compare", job)
    mariadb.execute("DELETE FROM orders WHERE id = 1")
    waybill.run("compare", job, expect=1)
    (table,) = waybill.json("run", job)["tables"]
    assert clickhouse.rows("SELECT id, remark FROM orders") == [(2, "two")]
    assert waybill.json("status", job)["tables"][0]["offset"] == table["offset"]


def test_the_example_follows_a_batch(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, tmp_path: Path
) -> None:
    mariadb.execute("CREATE TABLE customers (id int PRIMARY KEY, password_hash text)")
    mariadb.execute("INSERT INTO customers VALUES (1, 'x')")
    example = (CHECKOUT / "examples/stream.yaml").read_text()
    job = write(
        tmp_path,
        example.replace("  shop:", f"  {mariadb.database}:").replace("analytics", clickhouse.database),
    )
    running = waybill.start("run", job, "--follow")
    wait_for_rows(running, mariadb, clickhouse, "orders")
    mariadb.execute("UPDATE orders SET note = 'new'")
    wait_for_rows(running, mariadb, clickhouse, "orders")
    running.send(signal.SIGTERM)
    running.wait()
    assert rows(clickhouse, "customers") == [(1,)]
    assert len(waybill.json("status", job, "--selector", "*.orders")["tables"]) == 1


def test_a_log_takes_its_key_and_pipeline_from_the_manifest(
    waybill: Waybill, clickhouse: ClickHouse, tmp_path: Path
) -> None:
    job = write(tmp_path, SINGLE.replace("STRATEGY", "{mode: cdc_log, unique_key: note}"))
    waybill.run("run", job)
    assert clickhouse.rows(
        "SELECT dpone_cdc_pipeline_name, dpone_cdc_unique_key_json FROM orders ORDER BY 2"
    ) == [
        ("orders", '{"note":"one"}'),
        ("orders", '{"note":"two"}'),
    ]
    assert "holds events" in waybill.run("compare", job, expect=2).stderr


@pytest.mark.parametrize(
    ("strategy", "command", "complaint"),
    [
        ("{mode: cdc_apply, unique_key: note}", "run", "unique_key is not the key of"),
        ("{mode: cdc_apply, cdc: {delete_policy: soft_delete}}", "run", "soft_delete"),
        ("{mode: cdc_apply, cdc: {state_table: t}}", "run", "needs mode: cdc_log"),
        ("{mode: cdc_apply, window: {column: id}}", "run", "needs mode: partition_replace"),
        ("{mode: cdc_apply}", "run --run-id x", "--run-id does not go with a stream"),
        ("{mode: cdc_apply}", "plan --mode log", "--mode requires TARGET_URL"),
        ("{mode: cdc_apply}", "abort", "no runs to abort"),
        ("{cdc: {batch_rows: 5}}", "run", "needs mode: cdc_apply or cdc_log"),
        ("{mode: full_refresh}", "run --follow", "need a stream"),
    ],
)
def test_refusals(
    waybill: Waybill, clickhouse: ClickHouse, tmp_path: Path, strategy: str, command: str, complaint: str
) -> None:
    job = write(tmp_path, SINGLE.replace("STRATEGY", strategy))
    assert complaint in waybill.run(*command.split(), job, expect=2).stderr
    assert clickhouse.column("SHOW TABLES") == []
