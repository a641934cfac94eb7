"""ClickHouse -> SQL Server, beside a TSV spool loaded by freebcp."""

from bench.contents import judge_stored, source_fingerprint
from bench.contest import OURS, Contestant, report, report_growth
from bench.datasets import Dataset
from bench.freebcp import spool_and_load
from bench.measure import Cost
from bench.setting import GROWTH, Setting, check_count


def load(setting: Setting, dataset: Dataset) -> Cost:
    return setting.waybill("copy", setting.clickhouse, dataset.name, setting.mssql, "--replace")


def contest(setting: Setting, dataset: Dataset) -> list[Contestant]:
    clickhouse, mssql = setting.clickhouse, setting.mssql
    mssql.execute(dataset.ddl_for("mssql"))
    with setting.origin(dataset):
        source = source_fingerprint(clickhouse, dataset)

        def judge() -> str:
            return judge_stored(mssql, dataset, source)

        contestants = [
            Contestant(OURS, lambda: load(setting, dataset), judge),
            Contestant(
                "spool and freebcp",
                lambda: spool_and_load(clickhouse.address, dataset.name, mssql.address),
                judge,
            ),
        ]
        setting.method.hold(
            dataset.name, contestants, lambda: mssql.execute(f"TRUNCATE TABLE {dataset.name}")
        )
    mssql.execute(f"DROP TABLE {dataset.name}")
    return contestants


def run(setting: Setting) -> bool:
    exact = report({dataset.name: contest(setting, dataset) for dataset in setting.datasets})
    if setting.grown:
        larger = setting.grown.scaled(GROWTH)
        setting.mssql.execute(larger.ddl_for("mssql"))
        with setting.origin(larger):
            cost = load(setting, larger)
        check_count(setting.mssql, larger.name, larger.rows)
        setting.mssql.execute(f"DROP TABLE {larger.name}")
        report_growth(larger.name, larger.rows, cost)
    return exact
