"""waybill with 20 ms added to every round trip to either server, beside its time without."""

from collections.abc import Iterator

from bench.contents import Contents
from bench.contest import Contestant
from bench.datasets import Dataset
from bench.relay import delayed
from bench.results import Role, Task
from bench.setting import Setting
from bench.targets import Target, at_most
from tests.e2e.support.database import Database

MILLISECONDS = 20
UNDELAYED = "waybill, undelayed"


def contest(setting: Setting, source: Database, dataset: Dataset, target: Database) -> None:
    contents = Contents(setting.clickhouse, dataset)

    def judge() -> str:
        return contents.judge(target)

    with (
        setting.filled(source, dataset),
        delayed(source.address, MILLISECONDS) as far_source,
        delayed(target.address, MILLISECONDS) as far_target,
    ):
        contestants = [
            Contestant(
                "waybill, delayed", lambda: setting.replace(far_source, dataset, far_target), judge, Role.OURS
            ),
            Contestant(UNDELAYED, lambda: setting.replace(source, dataset, target), judge, Role.REFERENCE),
        ]
        name = f"{dataset.name}, {source.kind} to {target.kind}"
        setting.hold(name, contestants, lambda: setting.reset(target, dataset), rows=dataset.rows)


def run(setting: Setting) -> None:
    for dataset in map(Dataset.keyed, setting.datasets):
        with setting.origin(dataset):
            contest(setting, setting.clickhouse, dataset, setting.mssql)
            contest(setting, setting.mariadb, dataset, setting.clickhouse_target)


def targets(task: Task) -> Iterator[Target]:
    yield at_most("The delayed time over the undelayed", task.ours.wall / task.entry(UNDELAYED).wall, 1.2)
