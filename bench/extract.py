"""SQL Server and MariaDB to ClickHouse, from a table with a primary key."""

from collections.abc import Iterator

from bench.contents import Contents
from bench.contest import Contestant
from bench.datasets import Dataset
from bench.floors import plain_read
from bench.results import DISCARDED, OURS, Role, Task
from bench.setting import Setting
from bench.staging import staging_gauge
from bench.targets import Target, faster_or_at_the_floor, leanest
from tests.e2e.support.database import Database

FLOOR = "source's own read"


def contest(setting: Setting, source: Database, dataset: Dataset) -> None:
    target, contents = setting.clickhouse_target, Contents(setting.clickhouse, dataset)

    def judge() -> str:
        return contents.judge(target)

    contestants = [
        Contestant(OURS, lambda: setting.replace(source, dataset, target), judge, Role.OURS),
        Contestant(FLOOR, lambda: plain_read(source, dataset), lambda: DISCARDED, Role.REFERENCE),
        *setting.rivals(source.address, dataset, target.address, judge),
    ]
    name = f"{dataset.name} from {source.kind}"
    with setting.filled(source, dataset), staging_gauge(target, dataset.name) as gauge:
        setting.hold(
            name, contestants, lambda: setting.reset(target, dataset), rows=dataset.rows, staged_mib=gauge
        )


def run(setting: Setting) -> None:
    for dataset in map(Dataset.keyed, setting.datasets):
        with setting.origin(dataset):
            for source in (setting.mssql, setting.mariadb):
                contest(setting, source, dataset)


def targets(task: Task) -> Iterator[Target]:
    yield faster_or_at_the_floor(task, 2, FLOOR)
    yield from leanest(task)
