"""waybill on ten times the rows, and on ten times the columns, of `narrow`."""

from collections.abc import Iterator
from dataclasses import replace

from bench.contents import Contents
from bench.contest import Contestant
from bench.datasets import NARROW, Dataset, six_kinds
from bench.results import OURS, Role, Task
from bench.setting import Setting
from bench.targets import Target, at_most
from tests.e2e.support.database import Database

GROWTH = 10
A_TENTH = "waybill, a tenth"
FLAT = 1.25


def contest(setting: Setting, grown: str, larger: Dataset, smaller: Dataset, target: Database) -> None:
    def contestant(name: str, dataset: Dataset, role: Role) -> Contestant:
        contents = Contents(setting.clickhouse, dataset)
        return Contestant(
            name,
            lambda: setting.replace(setting.clickhouse, dataset, target),
            lambda: contents.judge(target),
            role,
        )

    def reset() -> None:
        setting.reset(target, larger)
        setting.create(target, smaller)

    smaller = replace(smaller, name="tenth")
    with setting.origin(larger), setting.origin(smaller):
        contestants = [contestant(OURS, larger, Role.OURS), contestant(A_TENTH, smaller, Role.REFERENCE)]
        setting.hold(f"{grown} into {target.kind}", contestants, reset, rows=larger.rows)


def run(setting: Setting) -> None:
    # Memory can be flat only once the buffers are full, which even the tenth must be large enough for.
    for target, factor in ((setting.mssql, 2.5), (setting.clickhouse_target, 4)):
        larger = NARROW.keyed().scaled(setting.scale * factor)
        contest(setting, "rows", larger, larger.scaled(1 / GROWTH), target)
    short = NARROW.scaled(setting.scale / 2 / GROWTH)
    broad = replace(short, columns=[column for n in range(GROWTH) for column in six_kinds(6 * n, f"_{n}")])
    contest(setting, "columns", broad, short, setting.mssql)


def linear(task: Task) -> Target:
    return at_most("The time over that of a tenth", task.ours.wall / task.entry(A_TENTH).wall, GROWTH)


def targets(task: Task) -> Iterator[Target]:
    yield linear(task)
    if task.name.startswith("rows"):
        yield at_most(
            "Peak memory over that of a tenth", task.ours.peak_mib / task.entry(A_TENTH).peak_mib, FLAT
        )
