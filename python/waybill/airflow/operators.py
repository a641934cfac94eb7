"""One operator for each command that publishes."""

import abc
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from airflow.sdk import Context

import waybill
from waybill.airflow.base import WaybillOperator, data_interval, required_interval, variables_of
from waybill.airflow.run_id import run_id_of
from waybill.options import Day, FilePath
from waybill.results import Json, ListedLoad, LoadResult, Stream


def _named_variables(conn_ids: Sequence[str]) -> dict[str, str]:
    return variables_of({name: name for name in ([conn_ids] if isinstance(conn_ids, str) else conn_ids)})


def _summary_of_streams(streams: Sequence[Stream]) -> Json:
    return {
        "rows": sum(each.snapshot_rows + each.inserts + each.updates + each.deletes for each in streams),
        "targets": [each.target for each in streams],
    }


def _label_of(load: ListedLoad) -> str:
    return load.selector if load.window is None else f"{load.selector} {load.window.start.isoformat()}"


class LoadOperator(WaybillOperator):
    """`list_only` and `part` are for `map_loads`: the one lists the loads, and the other performs one."""

    def __init__(self, *, list_only: bool = False, part: Json | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.list_only = list_only
        self.part = part

    @abc.abstractmethod
    def call(self, context: Context) -> dict[str, Any]:
        """The arguments of `load` and `list_loads`."""

    @abc.abstractmethod
    def load(self, **arguments: Any) -> LoadResult: ...

    @abc.abstractmethod
    def list_loads(self, **arguments: Any) -> Sequence[ListedLoad]: ...

    def execute(self, context: Context) -> Any:
        if not self.list_only:
            return super().execute(context)
        loads = self.list_loads(**self.call(context))
        return [{"label": _label_of(load), "arguments": load.arguments} for load in loads]

    def perform(self, context: Context) -> Json:
        result = self.load(**self.call(context) | (self.part["arguments"] if self.part else {}))
        if result.streams:
            return _summary_of_streams(result.streams)
        return {"run_id": result.run_id, "rows": result.rows, "targets": [t.target for t in result.tables]}


class RouteOperator(WaybillOperator):
    """For the commands that take two connections and tables."""

    template_fields = ("source_conn_id", "table", "target_conn_id", "target_table", "options")

    def __init__(
        self,
        *,
        source_conn_id: str,
        table: str,
        target_conn_id: str,
        target_table: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.source_conn_id = source_conn_id
        self.table = table
        self.target_conn_id = target_conn_id
        self.target_table = target_table

    def route(self, **derived: object) -> dict[str, Any]:
        source, target = "waybill_task_source", "waybill_task_target"
        variables = variables_of({source: self.source_conn_id, target: self.target_conn_id})
        return self.arguments(
            variables,
            source=source,
            table=self.table,
            target=target,
            target_table=self.target_table,
            **derived,
        )


class CopyOperator(RouteOperator, LoadOperator):
    """`waybill.copy`. With the option `window_column`, it replaces the data interval."""

    def call(self, context: Context) -> dict[str, Any]:
        window = {}
        if self.options.get("window_column") and not {"interval_start", "interval_end"} <= set(self.options):
            start, end = required_interval(context, "the options interval_start and interval_end")
            window = {"interval_start": start, "interval_end": end}
        return self.route(run_id=run_id_of(context), **window)

    def load(self, **arguments: Any) -> LoadResult:
        return waybill.copy(**arguments)

    def list_loads(self, **arguments: Any) -> Sequence[ListedLoad]:
        return waybill.list_copy(**arguments)


class RunOperator(LoadOperator):
    """`waybill.run`. `conn_ids` are the manifest's connection ids, and `stream` says that it has streams."""

    template_fields = ("manifest", "conn_ids", "options")

    def __init__(
        self,
        *,
        manifest: FilePath,
        conn_ids: Sequence[str] = (),
        stream: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.manifest = manifest
        self.conn_ids = conn_ids
        self.stream = stream

    def call(self, context: Context) -> dict[str, Any]:
        variables = {**_named_variables(self.conn_ids), "DPONE_DAG_RUN_ID": context["ti"].run_id}
        if self.stream:
            return self.arguments(variables)
        start, end = data_interval(context) or (None, None)
        return self.arguments(
            variables,
            interval_start=start,
            interval_end=end,
            # In a backfill each window has its own.
            execution_date=None if self.options.get("step") else context.get("logical_date"),
            run_id=run_id_of(context),
        )

    def load(self, **arguments: Any) -> LoadResult:
        return waybill.run(self.beside_dag(self.manifest), **arguments)

    def list_loads(self, **arguments: Any) -> Sequence[ListedLoad]:
        return waybill.list_run(self.beside_dag(self.manifest), **arguments)


class ReplicateOperator(RouteOperator):
    """`waybill.replicate`. Every try goes on from the checkpoint, and ends once it has caught up."""

    def perform(self, context: Context) -> Json:
        return _summary_of_streams(waybill.replicate(**self.route()).tables)


class RefreshOperator(WaybillOperator):
    """`waybill.refresh`, for `day` or else for each UTC day that the data interval touches."""

    template_fields = ("project", "conn_ids", "day", "options")

    def __init__(
        self,
        *,
        project: FilePath,
        conn_ids: Sequence[str] = (),
        day: Day | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project = project
        self.conn_ids = conn_ids
        self.day = day

    def perform(self, context: Context) -> Json:
        first = last = self.day
        if first is None:
            start, end = required_interval(context, "day")
            first, last = start.date(), (end - timedelta.resolution).date()
        arguments = self.arguments(_named_variables(self.conn_ids), run_id=run_id_of(context))
        result = waybill.refresh(self.beside_dag(self.project), first, last, **arguments)
        return {
            "run_id": result.run_id,
            "rows": sum(model.rows for model in result.models),
            "targets": list(dict.fromkeys(model.target for model in result.models)),
        }
