"""What the operators share: connections, the data interval, stopping, and asset events."""

import abc
import json
import re
import select
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airflow.sdk import Asset, BaseOperator, Connection, Context

from waybill.errors import InterruptError, UsageError
from waybill.options import FilePath
from waybill.results import Json

_CONNECTION_FIELDS = ("conn_type", "host", "port", "schema", "login", "password", "extra")
_STDERR = 2


def variables_of(conn_ids: Mapping[str, str]) -> dict[str, str]:
    """Gives the binary each Airflow connection under an id: `{id in waybill: id in Airflow}`."""
    variables = {}
    for name, conn_id in conn_ids.items():
        stem = re.sub(r"[^A-Z0-9]", "_", name.upper())
        connection = Connection.get(conn_id)
        fields = {field: value for field in _CONNECTION_FIELDS if (value := getattr(connection, field))}
        variables[f"AIRFLOW_CONN_{stem}"] = json.dumps(fields)
        # Otherwise a variable such as WAREHOUSE_HOST on the worker would outrank the connection.
        variables["_".join(["DPONE_CONN", *filter(None, stem.split("_")), "HOST"])] = ""
    return variables


def data_interval(context: Context) -> tuple[datetime, datetime] | None:
    start, end = context.get("data_interval_start"), context.get("data_interval_end")
    return None if start is None or end is None else (start, end)


def required_interval(context: Context, instead: str) -> tuple[datetime, datetime]:
    """In UTC."""
    interval = data_interval(context)
    if interval is None or interval[0] == interval[1]:
        raise UsageError(
            "this DAG run has no data interval, or an empty one. Schedule the DAG with "
            f"CronDataIntervalTimetable, and give a manual run a logical date; or set {instead}"
        )
    return interval[0].astimezone(UTC), interval[1].astimezone(UTC)


def describe_events(context: Context, outlets: Iterable[object], summary: Json) -> None:
    """Airflow emits the events, and only if the task succeeds."""
    for outlet in outlets:
        if isinstance(outlet, Asset):
            context["outlet_events"][outlet].extra.update(summary)


class _TaskStop:
    """Set when Airflow kills the task, and when the task has outlived its worker.

    A worker that gets SIGKILL leaves its tasks running, while Airflow retries them elsewhere. Its supervisor
    held the other end of the task's standard error.
    """

    def __init__(self, task: "WaybillOperator") -> None:
        self._task = task

    def is_set(self) -> bool:
        hang_ups = select.poll()
        hang_ups.register(_STDERR, select.POLLHUP)
        return self._task.killed or bool(hang_ups.poll(0))


class WaybillOperator(BaseOperator):
    """`options` are the keyword arguments of the Python function, and outrank what the operator derives."""

    ui_color = "#d8ecf3"

    def __init__(self, *, options: Mapping[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options = options or {}
        self.killed = False

    @abc.abstractmethod
    def perform(self, context: Context) -> Json:
        """Returns only once everything is published, with a summary for XCom and for asset events."""

    def execute(self, context: Context) -> Any:
        summary = self.perform(context)
        # A followed stream takes being stopped for success.
        if _TaskStop(self).is_set():
            raise InterruptError("the task was stopped")
        describe_events(context, self.outlets, summary)
        return summary

    def on_kill(self) -> None:
        self.killed = True

    def arguments(self, variables: Mapping[str, str], **derived: object) -> dict[str, Any]:
        environment = {**variables, **self.options.get("env", {})}
        return {**derived, **self.options, "env": environment, "stop": _TaskStop(self)}

    def beside_dag(self, path: FilePath) -> Path:
        """A worker's current folder means nothing, so a relative path starts at the DAG's file."""
        return Path(self.dag.fileloc).parent / path
