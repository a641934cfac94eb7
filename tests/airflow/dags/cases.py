"""The DAGs of the tests, besides the one in examples/."""

from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, Asset, Context

from waybill.airflow import CopyOperator, RefreshOperator, ReplicateOperator, RunOperator, map_loads

ROUTE: dict[str, Any] = {"source_conn_id": "shop", "table": "t", "target_conn_id": "warehouse"}


def fail_the_second_try(context: Context, _result: object) -> None:
    if context["ti"].try_number == 2:
        raise RuntimeError("the load has published, and the task fails all the same")


with DAG("retried", default_args={"retries": 3, "retry_delay": timedelta(seconds=1)}):
    CopyOperator(
        task_id="copy",
        **ROUTE,
        options={"replace": True},
        post_execute=fail_the_second_try,
        outlets=[Asset("retried")],
    )

with DAG("killed"):
    CopyOperator(task_id="copy", **ROUTE, options={"replace": True}, outlets=[Asset("killed")])

with DAG("timeout"):
    CopyOperator(task_id="copy", **ROUTE, options={"replace": True}, execution_timeout=timedelta(seconds=20))

with DAG("batch"):
    map_loads(
        RunOperator,
        group_id="batch",
        manifest="batch.yaml",
        conn_ids=["shop", "warehouse"],
        options={"step": "PT12H"},
    )

with DAG("stream"):
    ReplicateOperator(task_id="replicate", **ROUTE, outlets=[Asset("mirror")])

with DAG("dbt"):
    RefreshOperator(
        task_id="refresh", project="project", conn_ids=["shop", "warehouse"], outlets=[Asset("mart")]
    )
