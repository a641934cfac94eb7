"""An even mix of inserts, updates and deletes of six-column rows, into ClickHouse.

Babelfish has no CDC, so the source is then our stand-in, which sets the wall time: go by the CPU.
dpone's applier gets the same events already in memory, and is spared its search for duplicates.
"""

import contextlib

from bench.backlog import Backlog, same_rows
from bench.contest import WRONG, Contestant
from bench.datasets import NARROW
from bench.peers import dpone_applier
from bench.results import EXACT
from bench.setting import Setting
from tests.e2e.support.address import Address
from tests.e2e.support.capture import change_source
from tests.e2e.support.database import Database
from tests.e2e.support.sql_server import Flavour, SqlServer
from tests.servers.local import MSSQL

CHANGES = 1_500_000
TRANSACTIONS_PER_KIND = 10


def contest(setting: Setting, server: SqlServer) -> None:
    dataset = NARROW.keyed()
    table, columns = dataset.name, [column.name for column in dataset.columns]
    step = max(1, round(CHANGES * setting.scale / 3 / TRANSACTIONS_PER_KIND))
    each = step * TRANSACTIONS_PER_KIND
    dataset = dataset.scaled(2 * each / dataset.rows)

    with contextlib.ExitStack() as cleanup:
        source = cleanup.enter_context(change_source(server))
        with setting.origin(dataset):
            source.execute(dataset.ddl_for("mssql", keyed=True))
            setting.waybill("copy", setting.clickhouse, table, source, "--verify", "count")
        source.enable_cdc(table)
        mirrors = Backlog(setting, cleanup, source, table, setting.clickhouse)
        logs = Backlog(setting, cleanup, source, table, setting.clickhouse, "--mode", "log")
        start, others = source.max_lsn(), ", ".join(columns[1:])
        for first in range(0, each, step):
            some = f"id >= {first} AND id < {first + step}"
            source.execute(
                f"INSERT INTO {table} SELECT id + {2 * each}, {others} FROM {table} WHERE {some}",
                f"UPDATE {table} SET score = score + 1 WHERE {some}",
                f"DELETE FROM {table} WHERE id >= {each + first} AND id < {each + first + step}",
            )
        source.catch_up()
        events = dpone_applier.read_events(source, table, columns, start)
        peer = cleanup.enter_context(setting.clickhouse.new_database())

        def judge_log(target: Database) -> str:
            counts = "count(), uniqExact(dpone_cdc_event_hash)"
            logged = target.rows(f"SELECT {counts} FROM {table} WHERE dpone_cdc_sequence != 'snapshot'")
            return EXACT if logged == [(3 * each, 3 * each)] else f"{WRONG}: {logged[0][0]:,} events"

        contestants = [
            mirrors.contestant("waybill, mirror", lambda target: same_rows(source, target, table)),
            logs.contestant("waybill, log", judge_log),
            Contestant(
                "dpone's applier",
                lambda: dpone_applier.apply(events, "id", peer, table),
                lambda: judge_log(peer),
            ),
        ]
        setting.hold(
            "changes", contestants, lambda: peer.execute(f"DROP TABLE IF EXISTS {table} SYNC"), rows=3 * each
        )


def run(setting: Setting) -> None:
    if setting.mssql.flavour is not Flavour.BABELFISH:
        contest(setting, setting.mssql)
        return
    with MSSQL.another() as url, contextlib.closing(SqlServer(Address.parse(url))) as stand_in:
        contest(setting, stand_in)
