"""Tables that come and go next to a reconnection or a restart."""

import signal

from tests.e2e.binlog.streams import Streams, purge
from tests.e2e.change_log.events import read_log
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import Cut, FaultProxy
from tests.e2e.support.waybill import TIMEOUT_SECONDS, Running
from tests.servers.local import wait_until

LOG = ("--mode", "log")
CREATE_U = ("CREATE TABLE u (id INT PRIMARY KEY)", "INSERT INTO u VALUES (1)")


def follow_through(proxy: FaultProxy, streams: Streams) -> Running:
    return streams.waybill.start(
        "replicate", streams.source.url, "*", proxy.url, "--follow", "--poll-interval", "20ms"
    )


def await_mirror(streams: Streams, running: Running, table: str) -> None:
    assert wait_until(lambda: streams.target.scalar(f"EXISTS TABLE {table}"), TIMEOUT_SECONDS)
    streams.await_equal(running, table)


def operations(clickhouse: ClickHouse, table: str) -> list[str]:
    if table not in clickhouse.tables():
        return []
    return [event.brief[0] for event in read_log(clickhouse, "mariadb_binlog", table)]


def test_a_dropped_table_is_still_awaited_after_a_reconnection(
    started: Streams, logged: MariaDb, clickhouse: ClickHouse, clickhouse_proxy: FaultProxy
) -> None:
    logged.execute(*CREATE_U)
    running = follow_through(clickhouse_proxy, started)
    await_mirror(started, running, "u")
    logged.execute("DROP TABLE u")
    assert wait_until(lambda: not clickhouse.scalar("EXISTS TABLE u"), TIMEOUT_SECONDS)

    pause = clickhouse_proxy.pause_before(lambda request: "INSERT INTO waybill.checkpoints" in request.sql)
    logged.execute("DELETE FROM t WHERE id = 1")
    pause.wait_until_reached()
    pause.release(Cut())
    started.await_equal(running)
    logged.execute(*CREATE_U)
    await_mirror(started, running, "u")
    running.send(signal.SIGTERM)
    running.wait()


def test_a_new_name_is_followed_although_the_reply_to_dropping_the_old_is_lost(
    started: Streams, logged: MariaDb, clickhouse: ClickHouse, clickhouse_proxy: FaultProxy
) -> None:
    logged.execute(*CREATE_U)
    running = follow_through(clickhouse_proxy, started)
    await_mirror(started, running, "u")
    logged.execute("DELETE FROM t WHERE id = 1")
    started.await_equal(running)

    pause = clickhouse_proxy.pause_after(
        lambda request: request.sql.startswith("RENAME") and "`u`" in request.sql
    )
    logged.execute("BEGIN NOT ATOMIC DELETE FROM t WHERE id = 2; RENAME TABLE u TO w; END")
    pause.wait_until_reached()
    pause.release(Cut())
    await_mirror(started, running, "w")
    assert not clickhouse.scalar("EXISTS TABLE u")
    running.send(signal.SIGTERM)
    running.wait()


def test_a_table_whose_drop_was_purged_stops_no_other(started: Streams, logged: MariaDb) -> None:
    logged.execute(*CREATE_U)
    started.run(tables="*")
    logged.execute("DROP TABLE u")
    purge(logged)
    started.run("--resnapshot", tables="*")
    logged.execute("DELETE FROM t WHERE id = 1")
    assert "u is left as it was" in started.waybill.run("replicate", *started.arguments("*")).stderr
    started.assert_equal()
    assert started.mirrored("u") == {(1,): 1}


def test_a_log_gets_the_last_events_of_a_table_dropped_between_runs(
    streams: Streams, logged: MariaDb, clickhouse: ClickHouse
) -> None:
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY)", *CREATE_U)
    streams.run(*LOG, tables="*")
    logged.execute("UPDATE u SET id = 2", "DROP TABLE u")
    for _ in range(2):
        streams.run(*LOG, tables="*")
        assert operations(clickhouse, "u") == ["insert", "delete", "insert", "truncate"]


def test_a_short_lived_table_is_logged_once_despite_a_kill(
    streams: Streams, logged: MariaDb, clickhouse: ClickHouse
) -> None:
    """The idle table's stored position is still before the other's creation."""
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    streams.run(*LOG, tables="*")
    running = streams.follow(*LOG, tables="*")
    logged.execute("INSERT INTO t VALUES (1)")
    assert wait_until(lambda: operations(clickhouse, "t") == ["insert"], TIMEOUT_SECONDS)
    logged.execute(*CREATE_U, "DROP TABLE u")
    assert wait_until(lambda: operations(clickhouse, "u") == ["insert", "truncate"], TIMEOUT_SECONDS)
    running.kill()
    streams.run(*LOG, tables="*")
    assert operations(clickhouse, "u") == ["insert", "truncate"]


def test_a_new_table_does_not_take_the_mirror_of_its_namesake(started: Streams, logged: MariaDb) -> None:
    other = f"{logged.database}_other"
    logged.execute(f"CREATE DATABASE {other}", f"CREATE TABLE {other}.u (id INT PRIMARY KEY)")
    running = started.follow(tables=f"*,{other}.*")
    assert wait_until(lambda: started.target.scalar("EXISTS TABLE u"), TIMEOUT_SECONDS)
    logged.execute(f"CREATE TABLE {other}.t (id INT PRIMARY KEY)")
    running.wait_for_stderr("choose another target")
    logged.execute("DELETE FROM t WHERE id = 1")
    started.await_equal(running)
