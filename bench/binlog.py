"""Catching up with an even mix of changes to six-column rows, three to a transaction, in row format.

The InnoDB target has no binlog and does not flush at each commit, which favours the replica.
ColumnStore takes part if it is up. The lag under `--follow` is set by `--poll-interval`.
"""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

from bench.backlog import Backlog, same_rows
from bench.cache import cached
from bench.contest import Contestant
from bench.measure import CommandFailed, Cost, measure
from bench.results import DISCARDED, OURS, Entry, Role, Task
from bench.setting import Setting
from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.binlog.streams import rotate
from tests.e2e.support.address import Address
from tests.e2e.support.database import Database
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import waybill_binary
from tests.servers.local import COLUMNSTORE, wait_until

CHANGES = 600_000
LAG_SAMPLES = 40
ROW_BY_ROW_TRANSACTIONS = 10
WAIT_SECONDS = 600
COLUMNS = (
    "id int NOT NULL, quantity int, score double, price decimal(18,4), label varchar(40), seen datetime(6)"
)


def row(number: str) -> str:
    return (
        f"{number}, {number} * 7919 % 100003, {number} / 1024e0, {number} / 100, CONCAT('item-', {number}), "
        f"'2026-09-10' + INTERVAL {number} * 1000003 MICROSECOND"
    )


def transaction(number: str, each: int) -> list[str]:
    return [
        f"INSERT INTO t VALUES ({row(f'({number} + {2 * each})')})",
        f"UPDATE t SET quantity = quantity + 1 WHERE id = {number}",
        f"DELETE FROM t WHERE id = {number} + {each}",
    ]


def fill(database: MariaDb, each: int, ending: str) -> None:
    database.execute(
        f"CREATE TABLE t ({COLUMNS}{ending}", f"INSERT INTO t SELECT {row('seq')} FROM seq_1_to_{2 * each}"
    )


def own_replica(
    server: MariaDb, source: MariaDb, start: str, end: str, each: int, threads: int
) -> Contestant:
    """The target server itself, with the table as it was at `start`."""
    address = source.address

    def catch_up() -> Cost:
        server.execute(f"CREATE OR REPLACE DATABASE {source.database}")
        with contextlib.closing(MariaDb(server.address.with_database(source.database))) as copy:
            fill(copy, each, ", PRIMARY KEY (id))")
        server.execute(
            f"SET GLOBAL gtid_slave_pos = '{start}'", f"SET GLOBAL slave_parallel_threads = {threads}"
        )
        server.rows(
            "CHANGE MASTER TO MASTER_HOST = %s, MASTER_PORT = %s, MASTER_USER = %s, MASTER_PASSWORD = %s, "
            "MASTER_USE_GTID = slave_pos",
            *(address.host, address.port, address.user, address.password),
        )
        started = time.monotonic()
        server.execute("START SLAVE")
        reached = server.scalar(f"SELECT MASTER_GTID_WAIT('{end}', {WAIT_SECONDS})") == 0
        seconds = time.monotonic() - started
        server.execute("STOP SLAVE", "RESET SLAVE ALL")
        if not reached:
            raise CommandFailed("the replica did not catch up")
        return Cost(seconds)

    def judge() -> str:
        with contextlib.closing(MariaDb(server.address.with_database(source.database))) as copy:
            return same_rows(source, copy, "t")

    return Contestant(f"MariaDB's replica, {threads} parallel threads", catch_up, judge)


def go_mysql(source: Address, log: str, changes: int) -> Contestant:
    def decode() -> Cost:
        """Fails unless it has decoded that many rows by the end of the log."""
        sources = sorted(Path(__file__).with_name("peers").glob("go_mysql/*"))
        folder = cached("go-mysql", sources, lambda folder: [["go", "build", "-o", folder / "decode", "."]])
        command = [str(folder / "decode"), source.host, str(source.port), source.user, log, str(changes)]
        return measure(command, {"PASSWORD": source.password}, cap_seconds=WAIT_SECONDS)

    return Contestant("go-mysql, decoding only", decode, lambda: DISCARDED)


def row_by_row(columnstore: MariaDb, each: int) -> Contestant:
    """Runs a few transactions' statements, and scales their time to all."""
    fill(columnstore, each, ") ENGINE = ColumnStore")
    numbers = iter(range(1, each + 1))

    def run_some() -> Cost:
        started = time.monotonic()
        for _ in range(ROW_BY_ROW_TRANSACTIONS):
            columnstore.execute(*transaction(str(next(numbers, 1)), each))
        return Cost((time.monotonic() - started) * each / ROW_BY_ROW_TRANSACTIONS)

    return Contestant("row-by-row SQL, extrapolated", run_some, lambda: "a sample", Role.REFERENCE)


def lags_of_commits(source: MariaDb, target: Database) -> list[float]:
    source.execute("CREATE TABLE ticks (id int PRIMARY KEY)")
    command = [str(waybill_binary()), "replicate", "SOURCE", "ticks", "TARGET", "--follow"]
    environment = {**os.environ, "SOURCE": source.url, "TARGET": target.url}
    lags = []
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as follower:
        try:
            wait_until(lambda: target.scalar("EXISTS TABLE ticks"), WAIT_SECONDS)
            for number in range(LAG_SAMPLES):
                # Spread over the interval at which waybill polls.
                time.sleep(number * 0.137 % 0.5)
                source.execute(f"INSERT INTO ticks VALUES ({number})")
                committed = time.monotonic()
                while target.scalar("SELECT count() FROM ticks") <= number:
                    if follower.poll() is not None:
                        raise CommandFailed("waybill stopped following")
                    time.sleep(0.01)
                lags.append(time.monotonic() - committed)
        finally:
            follower.terminate()
    return lags


def private_server(cleanup: contextlib.ExitStack, *options: str) -> MariaDb:
    server = SourceServer(Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
    cleanup.callback(server.kill)
    server.restart(*options)
    return cleanup.enter_context(contextlib.closing(MariaDb(server.address, WAIT_SECONDS)))


def run(setting: Setting) -> None:
    each = max(1, round(CHANGES * setting.scale / 3))
    with contextlib.ExitStack() as cleanup:
        source = private_server(cleanup, "--server-id=1")
        source.execute("CREATE DATABASE shop")
        source = cleanup.enter_context(
            contextlib.closing(MariaDb(source.address.with_database("shop"), WAIT_SECONDS))
        )
        # Neither tool waits for a flush at each commit, which favours the replica.
        innodb = private_server(cleanup, "--server-id=2", "--skip-log-bin", "--innodb-log-file-size=256M")
        fill(source, each, ", PRIMARY KEY (id))")
        servers = {"ClickHouse": setting.clickhouse, "InnoDB": innodb}
        if url := COLUMNSTORE.url():
            columnstore = cleanup.enter_context(MariaDb(Address.parse(url), WAIT_SECONDS).new_database())
            servers["ColumnStore"] = columnstore
        backlogs = {name: Backlog(setting, cleanup, source, "t", server) for name, server in servers.items()}

        log = rotate(source)
        start = source.scalar("SELECT @@gtid_binlog_pos")
        statements = "; ".join(transaction("i", each))
        source.execute(
            f"BEGIN NOT ATOMIC FOR i IN 1 .. {each} DO START TRANSACTION; {statements}; COMMIT; END FOR; END"
        )
        end = source.scalar("SELECT @@gtid_binlog_pos")

        baselines = {
            "ClickHouse": [go_mysql(source.address, log, 3 * each)],
            "InnoDB": [own_replica(innodb, source, start, end, each, threads) for threads in (0, 4)],
        }
        if url:
            baselines["ColumnStore"] = [row_by_row(columnstore, each)]
        for name, backlog in backlogs.items():
            ours = backlog.contestant(OURS, lambda target: same_rows(source, target, "t"))
            setting.hold(f"changes into {name}", [ours, *baselines[name]], rows=3 * each)
        lags = lags_of_commits(source, cleanup.enter_context(setting.clickhouse.new_database()))
        following = Entry("waybill --follow", Role.OURS, f"{len(lags)} commits", list(map(Cost, lags)))
        setting.keep(Task(setting.benchmark, "lag into ClickHouse", len(lags), [following]))
