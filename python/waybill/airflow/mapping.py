"""Spreads the tables and windows of one job over Airflow's workers."""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import BaseOperator, Context, TaskGroup

from waybill.airflow.base import describe_events
from waybill.airflow.operators import LoadOperator
from waybill.results import Json


class PublishedOperator(BaseOperator):
    """Adds up the summaries of mapped loads. It runs only once all of them have succeeded."""

    template_fields = ("summaries",)

    def __init__(self, *, summaries: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.summaries = summaries

    def execute(self, context: Context) -> Json:
        summaries = list(self.summaries)
        total = {
            "rows": sum(summary["rows"] for summary in summaries),
            "targets": list(dict.fromkeys(target for summary in summaries for target in summary["targets"])),
        }
        describe_events(context, self.outlets, total)
        return total


def map_loads(
    operator: type[LoadOperator], *, group_id: str, outlets: Sequence[Any] = (), **arguments: Any
) -> TaskGroup:
    """A group of three: `list`, a mapped `load` for each table and window, and `published` with the outlets.

    `operator` is CopyOperator or RunOperator, and `arguments` are its own. No server is asked while the DAG
    is parsed.
    """
    # Whatever the DAG's default, nothing may follow a task that failed.
    strict = {"trigger_rule": "all_success"}
    with TaskGroup(group_id=group_id) as group:
        parts = operator(task_id="list", list_only=True, **arguments)
        loads = operator.partial(
            task_id="load", map_index_template="{{ task.part.label }}", **arguments | strict
        ).expand(part=parts.output)
        PublishedOperator(task_id="published", summaries=loads.output, outlets=list(outlets), **strict)
    return group
