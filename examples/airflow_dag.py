"""A DAG for Airflow 3, with the connections `shop` and `warehouse`. See docs/guides/python.md."""

from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG, Asset
from airflow.timetables.interval import CronDataIntervalTimetable

from waybill.airflow import CopyOperator, map_loads

with DAG(
    "shop_to_warehouse",
    # A plain cron string gives runs whose data interval is empty.
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    default_args={"retries": 3, "retry_delay": timedelta(seconds=10)},
):
    # One task, which replaces the whole table.
    customers = CopyOperator(
        task_id="customers",
        source_conn_id="shop",
        table="customers",
        target_conn_id="warehouse",
        options={"replace": True},
        outlets=[Asset("customers")],
    )

    # A task for each table and each half of the day. The asset's event follows the last of them.
    orders = map_loads(
        CopyOperator,
        group_id="orders",
        source_conn_id="shop",
        table="order*",
        target_conn_id="warehouse",
        options={"window_column": "ordered_at", "step": "PT12H"},
        outlets=[Asset("orders")],
    )

    customers >> orders
