"""Signals, reconnection, logs and metrics of a running stream."""

import re
import signal
import socket
import urllib.request
from pathlib import Path

import pytest

from tests.e2e.replicate.shop import create, log_lines, rows, wait_for_rows, wait_until
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy, is_bulk
from tests.e2e.support.waybill import Waybill

FOLLOW = ("--follow", "--poll-interval", "20ms")


def sample(metrics: str, name: str, labels: str = "") -> float | None:
    found = re.search(rf"^{name}{{.*{labels}}} (\S+)$", metrics, re.MULTILINE)
    return float(found[1]) if found else None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_following_cleanly(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, number: signal.Signals
) -> None:
    create(mariadb, "orders")
    stream = (mariadb.url, "orders", clickhouse.url)
    running = waybill.start("replicate", *stream, *FOLLOW, "--format", "json")
    wait_for_rows(running, mariadb, clickhouse, "orders")
    mariadb.execute("INSERT INTO orders VALUES (3, 'three')")
    running.wait_for_stderr("1 inserted, 0 updated, 0 deleted")
    assert rows(clickhouse, "orders") == rows(mariadb, "orders")
    assert str(running.process.pid) in waybill.json("status", *stream)["tables"][0]["owner"]
    assert str(running.process.pid) in waybill.run("replicate", *stream, expect=1).stderr

    running.send(number)
    (table,) = running.wait().json["tables"]
    assert (table["inserts"], table["errors"], table["failure"]) == (1, 0, None)
    assert waybill.json("status", *stream)["tables"][0]["owner"] is None


def test_a_signal_interrupts_catching_up(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, clickhouse_proxy: FaultProxy
) -> None:
    create(mariadb, "orders")
    pause = clickhouse_proxy.pause_before(is_bulk)
    running = waybill.start("replicate", mariadb.url, "orders", clickhouse_proxy.url)
    pause.wait_until_reached()
    running.send(signal.SIGTERM)
    assert "interrupted" in running.wait(expect=130).stderr
    pause.release()
    waybill.run("replicate", mariadb.url, "orders", clickhouse.url)
    assert rows(clickhouse, "orders") == rows(mariadb, "orders")


@pytest.mark.parametrize("side", ["source", "target"])
def test_it_reconnects_and_logs_json(
    waybill: Waybill,
    mariadb: MariaDb,
    clickhouse: ClickHouse,
    mariadb_proxy: FaultProxy,
    clickhouse_proxy: FaultProxy,
    side: str,
) -> None:
    create(mariadb, "orders")
    running = waybill.start(
        "replicate", mariadb_proxy.url, "orders", clickhouse_proxy.url, *FOLLOW, "--log-format", "json"
    )
    wait_for_rows(running, mariadb, clickhouse, "orders")
    mariadb.execute("DELETE FROM orders WHERE id = 1")
    running.wait_for_stderr('"event":"batch"')

    proxy = mariadb_proxy if side == "source" else clickhouse_proxy
    proxy.refusing = True
    proxy.cut_all()
    mariadb.execute("INSERT INTO orders VALUES (3, 'three')")
    running.wait_for_stderr("trying again in 1 s")
    proxy.refusing = False
    wait_until(lambda: running.stderr_so_far.count('"event":"batch"') == 2, running)
    assert rows(clickhouse, "orders") == [(2, "two"), (3, "three")]
    running.send(signal.SIGTERM)

    lines = log_lines(running.wait().stderr)
    retries = [line for line in lines if line["event"] == "retry"]
    assert "trying again in 0.25 s" in retries[0]["message"]
    assert {(line["level"], line["state"]) for line in retries} == {("warning", "reconnecting")}
    last = [line for line in lines if line["event"] == "batch"][-1]
    assert (last["inserts"], last["deletes"], last["snapshots"], last["errors"]) == (1, 1, 1, len(retries))
    assert last["lag_seconds"] >= 0
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", last["time"])


def test_an_error_at_the_start_is_json_too(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    result = waybill.run("replicate", mariadb.url, "z*", clickhouse.url, "--log-format", "json", expect=2)
    (line,) = log_lines(result.stderr)
    assert (line["level"], line["event"]) == ("error", "failure")
    assert "matches no table" in line["message"]


def test_metrics_are_served_and_written(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, tmp_path: Path
) -> None:
    name = 'a"} 1\n\\b'
    create(mariadb, name)
    file = tmp_path / "waybill.prom"
    command = ("replicate", mariadb.url, "*", clickhouse.url, *FOLLOW, "--metrics-file", file)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "a free port" in waybill.run(*command, "--metrics-address", address, expect=2).stderr
    running = waybill.start(*command, "--metrics-address", address)
    wait_for_rows(running, mariadb, clickhouse, name)
    mariadb.execute(f"UPDATE {mariadb.quote(name)} SET note = 'new'")
    running.wait_for_stderr("2 updated")

    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{address}/metrics"
    ) as reply:
        served = reply.read().decode()
    wait_until(lambda: sample(file.read_text(), "waybill_batches_total") == 1, running)
    for metrics in (served, file.read_text()):
        assert rf'waybill_errors_total{{source="{mariadb.database}.a\"}} 1\n\\b",target=' in metrics
        assert sample(metrics, "waybill_changes_total", 'operation="update"') == 2
        assert sample(metrics, "waybill_changes_total", 'operation="insert"') == 0
        assert sample(metrics, "waybill_snapshot_rows_total") == 2
        assert sample(metrics, "waybill_state", 'state="failed"') == 0
        assert sample(metrics, "waybill_lag_seconds") is not None
    running.send(signal.SIGTERM)
    running.wait()
