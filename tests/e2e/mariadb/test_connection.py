"""Logging in to MariaDB, and giving up on it."""

import signal
import socket
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest

from tests.e2e.support.certificate import Certificate
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.waybill import Waybill
from tests.servers.local import wait_until


def test_certificates_are_checked(
    waybill: Waybill, mariadb: MariaDb, mariadb_ca: Path, tmp_path: Path
) -> None:
    trusting = mariadb.address.with_options(tls="verify", ca=str(mariadb_ca))
    assert "TLS verified" in waybill.run("ping", trusting.url).stdout
    assert "TLS unverified" in waybill.run("ping", mariadb.address.with_options(tls="no-verify").url).stdout
    for address in [
        mariadb.address.with_options(tls="verify"),
        trusting.with_options(ca=str(Certificate(tmp_path).file)),
        replace(trusting, host="localhost"),
    ]:
        assert_says(waybill.run("ping", address.url, expect=1).stderr, "certificate", "?ca=")


def test_an_account_that_requires_tls(waybill: Waybill, mariadb: MariaDb) -> None:
    with mariadb.new_login() as login:
        mariadb.execute(f"ALTER USER {login.user} REQUIRE SSL")
        login = login.with_database("")
        assert "TLS unverified" in waybill.run("ping", login.url).stdout
        assert "Access denied" in waybill.run("ping", login.with_options(tls="off").url, expect=1).stderr


@pytest.mark.parametrize("password", ["p@:/?#%41 w'\"\\;é😀", ""])
def test_passwords(waybill: Waybill, mariadb: MariaDb, password: str) -> None:
    with mariadb.new_login() as login:
        mariadb.rows(f"ALTER USER {login.user} IDENTIFIED BY %s", password)
        login = login.with_database("")
        waybill.run("ping", login.with_login(login.user, password).url, env={"MYSQL_PWD": "from-elsewhere"})
        assert "Access denied" in waybill.run("ping", login.url, expect=1).stderr


def test_localhost_is_tcp_and_option_files_are_not_read(
    waybill: Waybill, mariadb_proxy: FaultProxy, tmp_path: Path
) -> None:
    (tmp_path / ".my.cnf").write_text("[client]\ninit-command=nonsense\n")
    env = {"HOME": str(tmp_path), "MYSQL_UNIX_PORT": str(tmp_path / "socket")}
    waybill.run("ping", replace(mariadb_proxy.address, host="localhost").url, env=env)
    assert mariadb_proxy.connections == 1


def test_a_server_that_never_greets(waybill: Waybill, mariadb: MariaDb) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        silent = replace(mariadb.address, host="127.0.0.1", port=listener.getsockname()[1])
        running = waybill.start("ping", silent.with_options(connect_timeout="10m").url)
        with listener.accept()[0]:
            running.send(signal.SIGINT)
            running.wait(expect=130)
        result = waybill.run("ping", silent.with_options(connect_timeout="200ms").url, expect=1)
        assert_says(result.stderr, "silent", "connect_timeout")


@pytest.mark.parametrize("tls", ["off", "no-verify"])
@pytest.mark.parametrize("cause", ["signal", "time-out"])
def test_an_abandoned_query_is_stopped(reads: Jobs, mariadb: MariaDb, tls: str, cause: str) -> None:
    def is_working() -> bool:
        query = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND command = 'Execute'"
        return bool(mariadb.rows(query))

    address = mariadb.address.with_options(tls=tls, timeout="1s" if cause == "time-out" else "10m")
    source = {"url": address.url, "query": "SELECT BENCHMARK(1e12, MD5(seq)) AS n FROM seq_1_to_2"}
    running = reads.waybill.start("run", reads.write(source=source))
    if cause == "signal":
        assert wait_until(is_working, 60)
        running.send(signal.SIGINT)
        running.wait(expect=130)
    else:
        assert_says(running.wait(expect=1).stderr, "silent for 1 s", "?timeout")
    assert wait_until(lambda: not is_working(), 10)


def test_no_local_file_is_sent(
    waybill: Waybill, mariadb: MariaDb, new_proxy: Callable[..., FaultProxy], tmp_path: Path
) -> None:
    """The proxy turns a statement into a LOAD DATA, so that the server asks for a file."""
    (tmp_path / "private").write_text("private\n")
    mariadb.execute("CREATE TABLE t (s TEXT)")
    proxy = new_proxy(mariadb.address)

    def ask_for_file(request) -> None:
        if request.sql == "SELECT 1":
            request.message.payload = f"\x03LOAD DATA LOCAL INFILE '{tmp_path}/private' INTO TABLE t".encode()

    proxy.before = ask_for_file
    assert "local file" in waybill.run("ping", proxy.url, expect=1).stderr
    assert mariadb.rows("SELECT * FROM t") == []
