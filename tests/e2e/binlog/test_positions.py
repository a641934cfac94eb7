"""A stream goes on where it was, or says why it cannot."""

import shutil
import threading
from collections.abc import Callable

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.binlog.streams import Streams, purge, rotate
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import TIMEOUT_SECONDS
from tests.servers.local import wait_until

CHANGE = "UPDATE t SET v = CONCAT(v, 'x')"


def dumps(source: MariaDb) -> list[int]:
    return source.column("SELECT id FROM information_schema.processlist WHERE command = 'Binlog Dump'")


def test_domains_rotation_and_a_crash(started: Streams, logged: MariaDb, source_server: SourceServer) -> None:
    logged.execute(CHANGE, "SET gtid_domain_id = 7", CHANGE, "FLUSH BINARY LOGS", CHANGE)
    started.assert_catches_up()
    # Without gtid_strict_mode, another server's numbers can go back.
    logged.execute("SET server_id = 99, gtid_seq_no = 1", CHANGE)
    started.assert_catches_up()
    logged.execute(CHANGE)
    source_server.restart()
    logged.connection.connect()
    logged.execute(CHANGE)
    report = started.run()["t"]
    assert (report["snapshots"], report["updates"]) == (0, 6)
    assert set(report["offset"].split(",")) == set(logged.scalar("SELECT @@gtid_binlog_pos").split(","))
    started.assert_equal()


def test_tables_at_different_positions(streams: Streams, logged: MariaDb) -> None:
    """They have no key, so a change that came twice would show."""
    names = ["a", "b", "c"]
    logged.execute(*(f"CREATE TABLE {name} (n INT)" for name in names))
    for round_number, name in enumerate(names):
        streams.run(tables=name)
        logged.execute(f"SET gtid_domain_id = {round_number}", "BEGIN")
        logged.execute(*(f"INSERT INTO {name} VALUES (1)" for name in names), "COMMIT", "FLUSH BINARY LOGS")
    reports = streams.run(tables="*")
    assert [reports[name]["inserts"] for name in names] == [3, 2, 1]
    for name in names:
        streams.assert_equal(name)


@pytest.mark.parametrize("xa", [False, True])
def test_snapshots_amid_writers(streams: Streams, logged: MariaDb, xa: bool) -> None:
    logged.execute("CREATE TABLE a (n INT)", "CREATE TABLE b (n INT)")
    writer, done = logged.connect(), threading.Event()
    begin, end = (
        (["XA START 'x'"], ["XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'"])
        if xa
        else (["BEGIN"], ["COMMIT"])
    )

    def write() -> None:
        while not done.wait(0.001):
            writer.execute(*begin, "INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1)", *end)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        first = streams.run(tables="*")
    finally:
        done.set()
        thread.join()
    assert first["a"]["snapshot_rows"] == first["b"]["snapshot_rows"]
    streams.run(tables="*")
    streams.assert_equal("a")
    streams.assert_equal("b")


def test_purged_changes(started: Streams, logged: MariaDb) -> None:
    purge(logged)
    logged.execute(CHANGE)
    started.assert_catches_up()

    logged.execute(CHANGE)
    purge(logged)
    started.assert_stops("purged", "--resnapshot")
    status = started.waybill.json("status", *started.arguments("t"), expect=1)
    assert_says(status["tables"][0]["problems"][0], "purged", "--resnapshot")
    started.run("--resnapshot")
    started.assert_equal()


@pytest.mark.parametrize("reset", ["RESET MASTER", "RESET MASTER TO 5000"])
def test_a_log_that_was_reset(started: Streams, logged: MariaDb, reset: str) -> None:
    gtids = logged.scalar("SELECT @@gtid_binlog_pos")
    assert wait_until(lambda: not dumps(logged), TIMEOUT_SECONDS)
    logged.execute(reset)
    started.assert_stops("--resnapshot")
    for gtid in gtids.split(","):
        domain, server, sequence = gtid.split("-")
        logged.execute(
            f"SET gtid_domain_id = {domain}, server_id = {server}, gtid_seq_no = {sequence}", CHANGE
        )
    assert logged.scalar("SELECT @@gtid_binlog_pos") == gtids
    started.assert_stops("--resnapshot")


def test_a_reset_under_a_follower(started: Streams, logged: MariaDb) -> None:
    rotate(logged)
    running = started.follow()
    logged.execute(CHANGE)
    started.await_equal(running)
    logged.execute("RESET MASTER", CHANGE)
    assert_says(running.wait(expect=1).stderr, "--resnapshot")


def test_a_restored_server(started: Streams, logged: MariaDb, source_server: SourceServer) -> None:
    """Its log ends earlier, and then gives the same GTIDs to other transactions."""
    file = source_server.log_file(rotate(logged))
    backup = shutil.copy(file, source_server.folder / "backup")
    logged.execute(*[CHANGE] * 9)
    started.assert_catches_up()
    source_server.kill()
    shutil.move(backup, file)
    source_server.start()
    logged.connection.connect()
    logged.execute(*[CHANGE] * 12)
    started.assert_stops("restored", "--resnapshot")


def test_another_server(started: Streams, logged: MariaDb, mariadb: MariaDb) -> None:
    mariadb.execute(f"CREATE DATABASE {logged.database}", f"CREATE TABLE {logged.database}.t (id INT)")
    try:
        url = mariadb.address.with_database(logged.database).url
        assert_says(
            started.waybill.run("replicate", url, "t", started.target.url, expect=1).stderr, "--resnapshot"
        )
    finally:
        mariadb.execute(f"DROP DATABASE {logged.database}")


def test_followers_keep_their_connections(
    started: Streams, logged: MariaDb, clickhouse_target: ClickHouse
) -> None:
    both = [started, Streams(started.waybill, logged, clickhouse_target)]
    both[1].run()
    followers = [(streams, streams.follow()) for streams in both]

    def change() -> None:
        logged.execute(CHANGE)
        for streams, running in followers:
            streams.await_equal(running)

    change()
    change()
    assert wait_until(lambda: len(dumps(logged)) == 2, TIMEOUT_SECONDS)
    connections = dumps(logged)
    rotate(logged)
    change()
    assert dumps(logged) == connections
    logged.execute(*(f"KILL {connection}" for connection in connections))
    change()


def test_status_tells_lag_and_retention(
    started: Streams, logged: MariaDb, set_global: Callable[[str, object], None]
) -> None:
    set_global("binlog_expire_logs_seconds", 10_000)
    assert started.waybill.json("status", *started.arguments("t"))["tables"][0]["lag_seconds"] == 0
    logged.execute("SET timestamp = UNIX_TIMESTAMP() - 3000", CHANGE)
    status = started.waybill.json("status", *started.arguments("t"))["tables"][0]
    assert 3000 <= status["lag_seconds"] < 3000 + TIMEOUT_SECONDS
    assert status["lag_seconds"] + status["retention_left_seconds"] == 10_000


def test_a_log_names_each_change_by_its_gtid(streams: Streams, logged: MariaDb) -> None:
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    streams.run("--mode", "log")
    expected = []
    for operation, statement in [
        ("insert", "INSERT INTO t VALUES (1, ''), (2, '')"),
        ("delete", "DELETE FROM t"),
    ]:
        logged.execute(statement)
        expected += [(logged.scalar("SELECT @@last_gtid"), operation)] * 2
    streams.run("--mode", "log")
    rows = streams.target.rows("SELECT dpone_cdc_position, dpone_cdc_operation, dpone_cdc_sequence FROM t")
    assert sorted(row[:2] for row in rows) == sorted(expected)
    assert len(set(rows)) == len(rows)


def test_a_table_created_just_before_the_snapshot_is_followed(waybill, logged, clickhouse, new_proxy):
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    proxy = new_proxy(clickhouse.address)
    registering = proxy.pause_before(lambda request: "INSERT INTO waybill.runs" in request.sql)
    running = waybill.start("replicate", logged.url, "t*", proxy.url, "--follow")
    registering.wait_until_reached()
    logged.execute("CREATE TABLE t2 (id INT PRIMARY KEY)", "INSERT INTO t2 VALUES (7)")
    registering.release()
    assert wait_until(lambda: clickhouse.scalar("EXISTS TABLE t2"), TIMEOUT_SECONDS), running.stderr_so_far
    assert clickhouse.rows("SELECT * FROM t2") == [(7,)]
