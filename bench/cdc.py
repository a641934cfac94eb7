"""SQL Server CDC -> ClickHouse: an even mix of changes to six-column rows, beside dpone's applier alone."""

import contextlib

from bench import dpone_applier
from bench.backlog import Backlog, report_rate, same_rows
from bench.contest import EXACT, Contestant, report
from bench.datasets import NARROW
from bench.setting import Setting
from tests.e2e.support.capture import change_source
from tests.e2e.support.database import Database
from tests.e2e.support.sql_server import Flavour

CHANGES = 1_500_000
TRANSACTIONS_PER_KIND = 10


def run(setting: Setting) -> bool:
    if setting.mssql.flavour is Flavour.BABELFISH:
        print("Not run: Babelfish has no CDC.")
        return True
    dataset = NARROW.keyed()
    table, columns = dataset.name, [column.name for column in dataset.columns]
    step = max(1, round(CHANGES * setting.method.scale / 3 / TRANSACTIONS_PER_KIND))
    each = step * TRANSACTIONS_PER_KIND
    dataset = dataset.scaled(2 * each / dataset.rows)

    with contextlib.ExitStack() as cleanup:
        source = cleanup.enter_context(change_source(setting.mssql))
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
            return EXACT if logged == [(3 * each, 3 * each)] else f"WRONG: {logged[0][0]:,} events"

        contestants = [
            mirrors.contestant("waybill, mirror", lambda target: same_rows(source, target, table)),
            logs.contestant("waybill, log", judge_log),
            Contestant(
                "dpone's applier",
                lambda: dpone_applier.apply(events, "id", peer, table),
                lambda: judge_log(peer),
            ),
        ]
        setting.method.hold("cdc", contestants, lambda: peer.execute(f"DROP TABLE IF EXISTS {table} SYNC"))
    exact = report({f"{3 * each:,} changes": contestants})
    for contestant in contestants:
        report_rate(contestant, 3 * each)
    return exact and contestants[1].verdict == EXACT
