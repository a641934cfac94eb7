"""No command talks to a server whose certificate is not trusted, or is for another host."""

import contextlib
from dataclasses import replace

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.hostile.work import LOADS, REFRESH, STREAMS, Work, each
from tests.e2e.replicate.shop import wait_until
from tests.e2e.support.certificate import Certificate
from tests.e2e.support.mariadb import MariaDb


def over_tls(database, request, new_proxy, folder):
    """Each certificate is for 127.0.0.1 alone."""
    if database.kind == "clickhouse":
        return new_proxy(database.address, Certificate(folder)).address
    if database.kind == "mariadb":
        certificate = database.scalar("SELECT @@ssl_cert")
        request.getfixturevalue("mariadb_ca")
    else:
        certificate = request.getfixturevalue("stand_in_ca")
    return database.address.with_options(ca=str(certificate))


def for_another_host(address):
    if address.scheme == "mssql":
        return address.with_options(hostNameInCertificate="another.example")
    return replace(address, host="localhost")


@each(LOADS[0], STREAMS[0], soak=[*LOADS[1:], STREAMS[1], REFRESH])
def test_either_side_is_checked_by_every_command(work, waybill, request, new_proxy, tmp_path):
    (tmp_path / "other").mkdir()
    other = str(Certificate(tmp_path / "other").file)
    work.reader, work.writer = (
        over_tls(side, request, new_proxy, tmp_path) for side in (work.source, work.target)
    )
    work.begin()
    work.add("second")
    for side in ("reader", "writer"):
        trusted = getattr(work, side)
        for wrong in (trusted.with_options(ca=other), for_another_host(trusted)):
            setattr(work, side, wrong)
            # `status` and `gc --dry-run` may do without one of the servers.
            checked = [command for command in work.inspections() if command[0] in ("plan", "compare")]
            for command in (work.arguments(), *checked):
                result = waybill.run(*command, expect=None)
                assert result.code in (1, 2) and "certificate" in result.output, result
        setattr(work, side, trusted)
    assert work.published() == work.rows[:1]
    work.run()
    assert work.published() == work.rows


@pytest.mark.soak
def test_the_binlog_connection_checks_the_certificate_when_it_returns(waybill, clickhouse, tmp_path):
    server = SourceServer(tmp_path / "server")
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(server.kill)
        source = cleanup.enter_context(contextlib.closing(MariaDb(server.address)))
        trusted = tmp_path / "trusted.pem"
        trusted.write_bytes((server.folder / "127.0.0.1.pem").read_bytes())
        source.execute("ALTER USER tester REQUIRE SSL")
        work = Work(STREAMS[0], waybill, source, clickhouse)
        work.reader = server.address.with_options(ca=str(trusted))
        work.begin()
        running = waybill.start(*work.arguments(), "--follow")
        work.add("second")
        wait_until(lambda: work.published() == work.rows, running)

        Certificate(server.folder)
        source.execute("FLUSH SSL")
        for dump in source.column(
            "SELECT id FROM information_schema.processlist WHERE command = 'Binlog Dump'"
        ):
            source.execute(f"KILL {dump}")
        running.wait_for_stderr("certificate")
        work.add("third")
        running.wait(expect=1)
        assert work.published() == work.rows[:2]
