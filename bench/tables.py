"""200 tables of ten rows in one command, beside the bare statements that would create and fill them."""

import contextlib
import time

from bench.contest import EXACT, OURS, Contestant, report
from bench.measure import Cost
from bench.setting import Setting
from tests.e2e.support.database import Database

NAMES = [f"small_{number}" for number in range(200)]
ROWS = [(number, f"row {number}") for number in range(10)]


def create_and_fill(database: Database) -> Cost:
    """On one open connection, with no stage, verification or receipt."""
    started, used = time.monotonic(), time.process_time()
    definition = "(id int NOT NULL PRIMARY KEY, label varchar(20) NOT NULL)"
    if database.kind == "clickhouse":
        definition = (
            "(id Int32, label String) ORDER BY id SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"
        )
    values = ", ".join(map(repr, ROWS))
    for name in NAMES:
        database.execute(f"CREATE TABLE {name} {definition}", f"INSERT INTO {name} VALUES {values}")
    return Cost(time.monotonic() - started, time.process_time() - used, 0)


def contest(setting: Setting, source: Database, server: Database) -> list[Contestant]:
    with contextlib.ExitStack() as databases:
        target = databases.enter_context(server.new_database())

        def reset() -> None:
            target.execute(*(f"DROP TABLE {name}" for name in target.tables()))

        def judge() -> str:
            whole = all(target.rows(f"SELECT * FROM {name} ORDER BY id") == ROWS for name in NAMES)
            return EXACT if whole else "WRONG"

        contestants = [
            Contestant(OURS, lambda: setting.waybill("copy", source, "*", target), judge),
            Contestant("bare statements", lambda: create_and_fill(target), judge),
        ]
        setting.method.hold(f"into {server.kind}", contestants, reset)
    return contestants


def run(setting: Setting) -> bool:
    with setting.mariadb.new_database() as source:
        create_and_fill(source)
        servers = (setting.clickhouse, setting.mssql, setting.mariadb)
        results = {f"into {server.kind}": contest(setting, source, server) for server in servers}
    exact = report(results)
    for task, (ours, bare) in results.items():
        if ours.costs:
            cost, each = ours.median(), 1000 / len(NAMES)
            extra = cost.wall_seconds - bare.median().wall_seconds
            print(
                f"- Per table {task}: {cost.cpu_seconds * each:.1f} ms of client CPU, "
                f"{cost.wall_seconds * each:.0f} ms in all, {extra * each:.0f} ms above the bare statements"
            )
    return exact
