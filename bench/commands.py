"""`run` and `plan` of a manifest from ClickHouse to SQL Server, and `compare` with each kind of database."""

import tempfile
from pathlib import Path

from bench.contents import Contents
from bench.contest import Contestant
from bench.datasets import TEN_ROWS, Dataset
from bench.floors import plain_read
from bench.measure import Cost, measure
from bench.results import DISCARDED, EXACT, Role
from bench.setting import Setting
from tests.e2e.support.database import Database
from tests.e2e.support.waybill import waybill_binary

MANIFEST = """\
name: {table}
source: {{url: "${{SOURCE}}", table: {table}}}
sink: {{url: "${{TARGET}}", strategy: {{mode: full_refresh}}}}
"""


def run_and_plan(setting: Setting, dataset: Dataset, manifest: Path) -> None:
    source, target = setting.clickhouse, setting.mssql
    contents = Contents(source, dataset)
    manifest.write_text(MANIFEST.format(table=dataset.name))

    def call(verb: str) -> Cost:
        return measure(
            [str(waybill_binary()), verb, str(manifest)], {"SOURCE": source.url, "TARGET": target.url}
        )

    contestants = [
        Contestant("waybill run", lambda: call("run"), lambda: contents.judge(target), Role.OURS),
        Contestant("waybill plan", lambda: call("plan"), lambda: "admitted", Role.OURS),
    ]
    setting.hold(dataset.name, contestants, lambda: setting.reset(target, dataset), rows=dataset.rows)


def compare(setting: Setting, dataset: Dataset, other: Database) -> None:
    def compared() -> Cost:
        """Fails unless it finds the tables equal."""
        return setting.waybill("compare", setting.clickhouse, dataset.name, other)

    contestants = [
        Contestant("waybill compare", compared, lambda: EXACT, Role.OURS),
        Contestant(
            "plain read of one side", lambda: plain_read(other, dataset), lambda: DISCARDED, Role.REFERENCE
        ),
    ]
    with setting.filled(other, dataset):
        setting.hold(f"{dataset.name} with {other.kind}", contestants, rows=dataset.rows)


def run(setting: Setting) -> None:
    for dataset in map(Dataset.keyed, [TEN_ROWS, *setting.datasets]):
        with setting.origin(dataset), tempfile.TemporaryDirectory() as folder:
            run_and_plan(setting, dataset, Path(folder, "load.yaml"))
            for other in (setting.clickhouse, setting.mssql, setting.mariadb):
                compare(setting, dataset, other)
