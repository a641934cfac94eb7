"""SQL Server and MariaDB -> ClickHouse, beside connectorx and a plain read of the source."""

import sys

from bench.contest import EXACT, OURS, Contestant, report, report_growth
from bench.datasets import Dataset
from bench.measure import Cost, measure
from bench.plain_read import plain_read
from bench.setting import GROWTH, Setting
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.database import Database


def judge(origin: ClickHouse, target: ClickHouse, table: str) -> str:
    """By ClickHouse's own hash of each row's text."""
    query = f"SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM {table}"
    (sent,), (stored,) = origin.rows(query), target.rows(query)
    return EXACT if stored == sent else f"WRONG: {stored[0]:,} of {sent[0]:,} rows, with another hash"


def extract(setting: Setting, source: Database, table: str, target: ClickHouse) -> Cost:
    return setting.waybill("copy", source, table, target)


def reset(setting: Setting, dataset: Dataset, target: ClickHouse) -> None:
    """Every tool gets the same table, which syncs its writes as those that waybill creates do."""
    target.execute(
        f"DROP TABLE IF EXISTS {dataset.name} SYNC",
        f"CREATE TABLE {dataset.name} AS {setting.clickhouse.database}.{dataset.name} ENGINE = MergeTree "
        f"ORDER BY {dataset.columns[0].name} SETTINGS fsync_after_insert = 1, fsync_part_directory = 1",
    )


def contest(setting: Setting, source: Database, dataset: Dataset, target: ClickHouse) -> list[Contestant]:
    def judged() -> str:
        return judge(setting.clickhouse, target, dataset.name)

    peer = [sys.executable, "-m", "bench.arrow_peer", dataset.name]
    contestants = [
        Contestant(OURS, lambda: extract(setting, source, dataset.name, target), judged),
        Contestant("connectorx", lambda: measure(peer, {"SOURCE": source.url, "TARGET": target.url}), judged),
        plain_read(source, dataset.name),
    ]
    with setting.filled(source, dataset):
        setting.method.hold(
            f"{dataset.name} from {source.kind}", contestants, lambda: reset(setting, dataset, target)
        )
    return contestants


def run(setting: Setting) -> bool:
    sources = (setting.mssql, setting.mariadb)
    results = {}
    with setting.clickhouse.new_database() as target:
        for dataset in map(Dataset.keyed, setting.datasets):
            with setting.origin(dataset):
                for source in sources:
                    results[f"{dataset.name} from {source.kind}"] = contest(setting, source, dataset, target)
        exact = report(results)
        if not setting.grown:
            return exact
        larger = setting.grown.keyed().scaled(GROWTH)
        with setting.origin(larger):
            for source in sources:
                reset(setting, larger, target)
                with setting.filled(source, larger):
                    cost = extract(setting, source, larger.name, target)
                exact = exact and judge(setting.clickhouse, target, larger.name) == EXACT
                report_growth(f"{larger.name} from {source.kind}", larger.rows, cost)
    return exact
