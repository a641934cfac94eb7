"""A dbt workflow's asset waits for its last model."""

import json
import shutil
from datetime import date

from tests.airflow.cluster import WORKERS
from tests.airflow.dag_run import DagRun
from tests.e2e.support.dbt import Model, write_project

DAY, NEXT_DAY = date(2026, 3, 1), date(2026, 3, 2)
MODELS = [
    Model(name, f"select day, id from dbo.raw_{name}", {"day": "date", "id": "int"}, ["id", "day"])
    for name in ("orders", "refunds")
]
PROFILE = {
    "event_times": "UTC",
    "source": {"connection_id": "shop"},
    "sink": {"connection_id": "warehouse"},
}


def test_the_asset_is_emitted_once_the_summary_is_complete(airflow, waybill, mssql, clickhouse, tmp_path):
    mssql.execute(*(f"CREATE TABLE raw_{model.name} (day date, id int)" for model in MODELS))
    mssql.insert("raw_orders", [(DAY, 1), (NEXT_DAY, 2)])
    mssql.insert("raw_refunds", [(DAY, 3), (DAY, 3)])
    project = write_project(tmp_path / "project", MODELS, mssql.url, clickhouse.url)
    waybill.run("dbt", "adopt", project)
    (project / "waybill-profiles.yml").write_text(json.dumps({"profiles": {"mart": PROFILE}}))
    for worker in WORKERS:
        shutil.copytree(project, airflow.folder / worker / "dags/project")
    airflow.connect("shop", mssql.address)
    airflow.connect("warehouse", clickhouse.address)

    # The first model is published, and the second has a key twice.
    run = DagRun(airflow, "dbt")
    assert run.finish() == "failed"
    assert clickhouse.column("SELECT id FROM orders") == [1]
    assert run.events() == {}

    mssql.execute("DELETE FROM raw_refunds")
    mssql.insert("raw_refunds", [(DAY, 3)])
    run.clear("refresh")
    assert run.finish() == "success"
    assert [clickhouse.column(f"SELECT id FROM {model.name}") for model in MODELS] == [[1], [3]]
    (event,) = run.events()["mart"]
    assert (event["rows"], event["targets"]) == (2, [f"{clickhouse.schema}.{model.name}" for model in MODELS])
