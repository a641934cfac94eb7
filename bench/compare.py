"""`waybill compare` of a table in ClickHouse with its copies, beside a plain read of the copy alone."""

import contextlib
from collections.abc import Iterator

from bench.contest import EXACT, OURS, Contestant, report, report_growth
from bench.datasets import Dataset
from bench.plain_read import plain_read
from bench.setting import GROWTH, Setting
from tests.e2e.support.database import Database


@contextlib.contextmanager
def copy_in(setting: Setting, database: Database, dataset: Dataset) -> Iterator[None]:
    with contextlib.nullcontext() if database is setting.clickhouse else setting.filled(database, dataset):
        yield


def contest(setting: Setting, other: Database, dataset: Dataset) -> list[Contestant]:
    # It fails unless it finds the tables equal.
    ours = Contestant(
        OURS, lambda: setting.waybill("compare", setting.clickhouse, dataset.name, other), lambda: EXACT
    )
    contestants = [ours, plain_read(other, dataset.name)]
    with copy_in(setting, other, dataset):
        setting.method.hold(f"{dataset.name} with {other.kind}", contestants)
    return contestants


def run(setting: Setting) -> bool:
    results = {}
    for dataset in map(Dataset.keyed, setting.datasets):
        with setting.origin(dataset):
            for other in (setting.clickhouse, setting.mssql, setting.mariadb):
                results[f"{dataset.name} with {other.kind}"] = contest(setting, other, dataset)
    exact = report(results)
    if setting.grown:
        larger = setting.grown.keyed().scaled(GROWTH)
        with setting.origin(larger):
            cost = setting.waybill("compare", setting.clickhouse, larger.name, setting.clickhouse)
        report_growth(f"{larger.name} with clickhouse", larger.rows, cost)
    return exact
