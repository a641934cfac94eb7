"""A table of ten rows, as one whole command.

The floor connects to the target, and there stages, reads back and publishes the rows in bare statements.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from bench.contents import Contents
from bench.contest import Contestant
from bench.datasets import TEN_ROWS
from bench.floors import RawTds, publication
from bench.measure import timed
from bench.results import OURS, Role, Task
from bench.setting import Setting
from bench.targets import Target, at_most, faster_or_at_the_floor
from tests.e2e.support.database import Database
from tests.e2e.support.mariadb import MariaDb

FLOOR = "servers' floor"


def bare_statements(target: Database, values: str) -> None:
    table = TEN_ROWS.name
    staging = [f"INSERT INTO stage VALUES {values}", "SELECT * FROM stage"]
    if target.kind == "clickhouse":
        target.execute(f"CREATE TABLE stage AS {table}", *staging, f"EXCHANGE TABLES stage AND {table}")
        target.execute("DROP TABLE stage")
        return
    staging.insert(0, replace(TEN_ROWS, name="stage").ddl_for(target.kind))
    if target.kind == "mariadb":
        with contextlib.closing(MariaDb(target.address.with_options(tls="off"))) as session:
            session.execute(
                *staging, f"RENAME TABLE {table} TO replaced, stage TO {table}", "DROP TABLE replaced"
            )
        return
    with contextlib.closing(RawTds(target.address)) as link:
        for statement in [*staging, publication(TEN_ROWS, ["SELECT * FROM stage"]), "DROP TABLE stage"]:
            link.execute(statement)


def contest(setting: Setting, source: Database, target: Database) -> None:
    contents = Contents(setting.clickhouse, TEN_ROWS)
    values = setting.clickhouse.client.raw_query(f"SELECT * FROM {TEN_ROWS.name}", fmt="Values").decode()

    def judge() -> str:
        return contents.judge(target)

    contestants = [
        Contestant(OURS, lambda: setting.replace(source, TEN_ROWS, target), judge, Role.OURS),
        Contestant(FLOOR, lambda: timed(lambda: bare_statements(target, values)), judge, Role.REFERENCE),
        *setting.rivals(source.address, TEN_ROWS, target.address, judge),
    ]
    name = f"{source.kind} to {target.kind}"
    with setting.filled(source, TEN_ROWS):
        setting.hold(name, contestants, lambda: setting.reset(target, TEN_ROWS), rows=TEN_ROWS.rows)


def run(setting: Setting) -> None:
    with setting.origin(TEN_ROWS):
        contest(setting, setting.clickhouse, setting.mssql)
        contest(setting, setting.clickhouse, setting.mariadb)
        contest(setting, setting.mariadb, setting.clickhouse_target)


def targets(task: Task) -> Iterator[Target]:
    yield at_most("waybill's seconds", task.ours.wall, 0.15)
    yield faster_or_at_the_floor(task, 10, FLOOR)
