"""Operators for Airflow 3, and a helper that gives each table and window a task of its own."""

from waybill.airflow.mapping import map_loads
from waybill.airflow.operators import CopyOperator, RefreshOperator, ReplicateOperator, RunOperator

__all__ = ["CopyOperator", "RefreshOperator", "ReplicateOperator", "RunOperator", "map_loads"]
