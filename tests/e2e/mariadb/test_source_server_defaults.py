"""A server of its own, whose defaults would change or cut a careless read, and which has no TLS."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says, chunking, window
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy, is_bulk
from tests.e2e.support.waybill import Waybill
from tests.servers.local import CHECKOUT, PASSWORD, START_SECONDS, free_port, is_listening, wait_until

OPTIONS = [
    "--skip-ssl",
    "--skip-character-set-client-handshake",
    "--character-set-server=latin1",
    "--plugin-load-add=ha_blackhole",
]
DEFAULTS = {
    "sql_mode": "'ORACLE,PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL,NO_ZERO_DATE'",
    "time_zone": "'-09:30'",
    "tx_isolation": "'READ-UNCOMMITTED'",
    "autocommit": 0,
    "completion_type": "'RELEASE'",
    "sql_select_limit": 1,
    "max_join_size": 2,
    "max_error_count": 0,
    "group_concat_max_len": 4,
    "max_statement_time": 0.5,
    "net_write_timeout": 1,
    "wait_timeout": 1,
    "idle_readonly_transaction_timeout": 1,
    "system_versioning_asof": "'2001-01-01'",
}


@pytest.fixture(scope="module")
def server() -> Iterator[MariaDb]:
    """A session from before the defaults were changed."""
    port = free_port(0)
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["--data", folder, "--port", str(port), "--password", PASSWORD, "--", *OPTIONS]
        command = [sys.executable, "-m", "tests.servers.mariadb", *arguments]
        with subprocess.Popen(command, cwd=CHECKOUT) as process:
            try:
                assert wait_until(lambda: is_listening(port), START_SECONDS)
                address = Address("mariadb", "tester", PASSWORD, "127.0.0.1", port, "scratch", {"tls": "off"})
                with contextlib.closing(MariaDb(address)) as session:
                    session.execute(*(f"SET GLOBAL {name} = {value}" for name, value in DEFAULTS.items()))
                    yield session
            finally:
                process.kill()


@pytest.fixture
def mariadb(server: MariaDb) -> MariaDb:
    server.execute("DROP TABLE IF EXISTS t")
    return server


def test_values_do_not_depend_on_defaults(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute(
        "CREATE TABLE t (id INT, c CHAR(4) CHARACTER SET utf8mb4, `é` TIMESTAMP) WITH SYSTEM VERSIONING"
    )
    mariadb.insert(
        "t", [(1, "😀", "2026-09-10 00:00"), (2, "", "2026-09-10 23:00"), (3, "c", "2026-09-11 00:00")]
    )
    mariadb.execute("BEGIN", "UPDATE t SET c = 'dirt'")
    reads.run(sink=window("é", "2026-09-10", "2026-09-11"))
    reads.run(
        source={"query": "SELECT GROUP_CONCAT(id ORDER BY id) AS s, '' AS e FROM t"}, sink={"table": "q"}
    )
    mariadb.execute("ROLLBACK")
    assert clickhouse.rows("SELECT id, c, toHour(`é`, 'UTC') FROM t ORDER BY id") == [
        (1, "😀", 0),
        (2, "", 23),
    ]
    assert clickhouse.rows("SELECT * FROM q") == [("1,2,3", "")]


@pytest.mark.usefixtures("mariadb")
def test_a_slow_target_does_not_end_the_read(
    reads: Jobs, clickhouse: ClickHouse, clickhouse_proxy: FaultProxy
) -> None:
    query = "SELECT REPEAT('x', 10000) AS s FROM seq_1_to_6000"
    source = {"query": query, **chunking(1, {"max_bytes": "1MiB"})}
    pause = clickhouse_proxy.pause_before(is_bulk)
    running = reads.waybill.start("run", reads.write(source=source, sink={"url": clickhouse_proxy.url}))
    pause.wait_until_reached()
    time.sleep(2.5)
    pause.release()
    running.wait()
    assert clickhouse.scalar("SELECT sum(length(s)) FROM t") == 60_000_000


def test_an_engine_without_a_known_guarantee_must_be_quiet(
    reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    mariadb.execute("CREATE TABLE t (n INT) ENGINE = BLACKHOLE")
    assert_says(reads.run(expect=2).stderr, "BLACKHOLE", "--quiet-source")
    reads.run(source={"quiet": True})
    assert clickhouse.tables() == ["t"]


@pytest.mark.parametrize("tls", ["verify", "no-verify"])
def test_no_login_is_sent_unencrypted(waybill: Waybill, mariadb: MariaDb, tls: str) -> None:
    """A wrong password would be answered with a refusal, had it been sent."""
    address = mariadb.address.with_login("tester", "wrong-password").with_options(tls=tls)
    assert_says(waybill.run("ping", address.url, expect=1).stderr, "does not support", "?tls=off")
