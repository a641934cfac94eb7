"""Random work on the source while waybill and the servers are killed, into each of the three targets."""

import contextlib
import random
import subprocess

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.binlog.streams import Streams
from tests.e2e.binlog.workload import TABLES, Workload
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.private_clickhouse import PrivateClickHouse
from tests.servers.local import COLUMNSTORE

TARGETS = ["clickhouse", "innodb", *["columnstore"] * bool(COLUMNSTORE.url())]
# Only InnoDB can replay statements.
ROUTES = [(target, "ROW") for target in TARGETS] + [("innodb", "MIXED")]
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(2, 8))]


@contextlib.contextmanager
def open_target(kind, folder):
    """A database, and what crashes and restarts its server."""
    if kind == "columnstore":
        with MariaDb(Address.parse(COLUMNSTORE.url())).new_database() as database:
            yield database, lambda: None
        return
    server = PrivateClickHouse(folder) if kind == "clickhouse" else SourceServer(folder)
    try:
        database = ClickHouse(server.address) if kind == "clickhouse" else MariaDb(server.address)

        def crash():
            server.restart()
            if kind == "innodb":
                database.connection.connect()

        yield database, crash
    finally:
        server.kill()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("kind", "log_format"), ROUTES)
def test_a_random_workload_with_kills(
    waybill, logged, source_server, set_global, tmp_path, kind, log_format, seed
):
    chance, workload = random.Random(seed), Workload(logged, seed)
    with open_target(kind, tmp_path / "target") as (target, crash_target):
        streams = Streams(waybill, logged, target)
        streams.run(tables="keyed,keyless")
        for mishap in ("waybill", "source", "waybill", "target", "waybill"):
            set_global("log_bin_compress", chance.randrange(2))
            logged.execute(f"SET binlog_format = {log_format}")
            running = streams.follow("--batch-rows", "7", tables="keyed,keyless")
            for _ in range(30):
                workload.step()
                assert not running.ends_within(chance.random() * 0.06), running.stderr_so_far
            if mishap == "source":
                source_server.restart()
                logged.connection.connect()
            elif mishap == "target":
                crash_target()
            running.kill()
        streams.run(tables="keyed,keyless")
        for table in TABLES:
            streams.assert_equal(table)
        assert len(streams.mirrored("keyed")) > 5


@pytest.mark.parametrize(("kind", "log_format"), ROUTES)
def test_sysbench(waybill, logged, set_global, tmp_path, soak, kind, log_format):
    set_global("binlog_format", log_format)
    address = logged.address
    command = ["sysbench", "oltp_write_only", "--tables=2", "--table-size=1000", "--rand-seed=1"]
    command += [
        f"--mysql-host={address.host}",
        f"--mysql-port={address.port}",
        f"--mysql-user={address.user}",
    ]
    command += [f"--mysql-password={address.password}", f"--mysql-db={logged.database}"]
    subprocess.run([*command, "prepare"], check=True)
    with open_target(kind, tmp_path / "target") as (target, _):
        streams = Streams(waybill, logged, target)
        streams.run(tables="sbtest*")
        running = streams.follow(tables="sbtest*")
        subprocess.run(
            [*command, "--threads=3", f"--events={20_000 if soak else 600}", "--time=0", "run"], check=True
        )
        assert running.is_running, running.stderr_so_far
        running.kill()
        reports = streams.run(tables="sbtest*")
        for table in ("sbtest1", "sbtest2"):
            assert reports[table]["snapshots"] == 0
            streams.assert_equal(table)
