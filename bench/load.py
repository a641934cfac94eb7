"""End to end: every tool replaces the rows of a table."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.contents import Contents
from bench.contest import Contestant
from bench.datasets import Dataset
from bench.floors import replay
from bench.measure import Cost
from bench.relay import recorded
from bench.results import OURS, Role, Task
from bench.setting import Setting
from bench.staging import staging_gauge
from bench.targets import NEAR_THE_FLOOR, Target, against_peers, at_most, leanest

FLOOR = "server's floor"


def contest(setting: Setting, dataset: Dataset, recording: Path) -> None:
    source, target = setting.clickhouse, setting.mssql
    contents = Contents(source, dataset)

    def judge() -> str:
        return contents.judge(target)

    def record() -> Cost:
        with recorded(target.address, recording) as address:
            return setting.replace(source, dataset, address)

    contestants = [
        Contestant(OURS, lambda: setting.replace(source, dataset, target), judge, Role.OURS, record),
        Contestant(FLOOR, lambda: replay(recording, target.address, dataset), judge, Role.REFERENCE),
        *setting.rivals(source.address, dataset, target.address, judge),
    ]
    with staging_gauge(target, dataset.name) as gauge:
        setting.hold(
            dataset.name,
            contestants,
            lambda: setting.reset(target, dataset),
            rows=dataset.rows,
            staged_mib=gauge,
        )


def run(setting: Setting) -> None:
    for dataset in setting.datasets:
        with setting.origin(dataset), tempfile.TemporaryDirectory() as recording:
            contest(setting, dataset, Path(recording))


def targets(task: Task) -> Iterator[Target]:
    ours, floor = task.ours.wall, task.entry(FLOOR).wall
    yield at_most("waybill's time over the floor", ours / floor, NEAR_THE_FLOOR)
    yield from against_peers(task, "The fastest peer's time over waybill's", "wall", 1)
    if with_room := [peer for peer in task.peers if peer.wall >= 2 * floor]:
        roomy = Task(task.benchmark, task.name, task.rows, [task.ours, *with_room])
        yield from against_peers(roomy, "The same, among peers that take twice the floor", "wall", 2)
    yield from leanest(task)
