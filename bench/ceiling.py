"""The same loads into a sink that counts bulk rows and discards them.

waybill runs with `--verify count`. All other statements reach the server, whose cost the ten rows show.
Each data set is also loaded at 15 times its size, where that cost counts for less.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from bench.contest import WRONG, Contestant
from bench.datasets import Dataset
from bench.floors import plain_read
from bench.peers.freebcp import PADDING_ROWS
from bench.relay import discarding
from bench.results import DISCARDED, OURS, Role, Task
from bench.setting import Setting
from bench.targets import Target, against_peers, at_most
from tests.e2e.support.address import Address

DOWNLOAD = "plain download"
FIXED_COST = "waybill, ten rows"
ENLARGED = 15


def contest(
    setting: Setting, name: str, dataset: Dataset, sink: Address, discarded: Callable[[], int]
) -> None:
    source, ten = setting.clickhouse, replace(dataset, name="ten", rows=10)

    def reset() -> None:
        setting.reset(setting.mssql, dataset)
        setting.create(setting.mssql, ten)
        discarded()

    def judge(sent: Dataset = dataset) -> str:
        rows = discarded()
        return (
            DISCARDED
            if rows - sent.rows in (0, PADDING_ROWS)
            else f"{WRONG}: the sink got {rows:,} of {sent.rows:,} rows"
        )

    def ours(name: str, sent: Dataset, role: Role) -> Contestant:
        return Contestant(
            name, lambda: setting.replace(source, sent, sink, "--verify", "count"), lambda: judge(sent), role
        )

    in_bulk = replace(setting, peers=[peer for peer in setting.peers if peer.loads_in_bulk])
    contestants = [
        ours(OURS, dataset, Role.OURS),
        ours(FIXED_COST, ten, Role.REFERENCE),
        Contestant(DOWNLOAD, lambda: plain_read(source, dataset), lambda: DISCARDED, Role.REFERENCE),
        *in_bulk.rivals(source.address, dataset, sink, judge),
    ]
    with setting.origin(dataset), setting.origin(ten):
        setting.hold(name, contestants, reset, rows=dataset.rows)


def run(setting: Setting) -> None:
    with discarding(setting.mssql.address) as (sink, discarded):
        for dataset in setting.datasets:
            contest(setting, dataset.name, dataset, sink, discarded)
        for dataset in setting.datasets:
            contest(setting, f"{dataset.name} x {ENLARGED}", dataset.scaled(ENLARGED), sink, discarded)


def targets(task: Task) -> Iterator[Target]:
    yield from against_peers(task, "The fastest peer's time over waybill's", "wall", 5)
    yield at_most("waybill's time over the plain download's", task.ours.wall / task.entry(DOWNLOAD).wall, 2)
