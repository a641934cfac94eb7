"""One function for each command of the binary.

A `source` or `target` is a URL, the name of a variable that holds one, or a connection id. A `table` is
written as on the command line, so it may be a list or a wildcard; see `quote`.
"""

from typing import Unpack

from waybill.invocation import Invocation
from waybill.options import (
    CompareOptions,
    CopyOptions,
    Day,
    FilePath,
    PlanOptions,
    RefreshOptions,
    ReplicateOptions,
    RunOptions,
)
from waybill.process import execute
from waybill.results import Comparison, ListedLoad, LoadResult, Plan, RefreshResult, StreamResult


def quote(*parts: str) -> str:
    """`quote(name)` or `quote(schema, name)` is exactly that table, whatever characters it has."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def copy(
    source: str, table: str, target: str, target_table: str | None = None, **options: Unpack[CopyOptions]
) -> LoadResult:
    """Loads tables without a manifest, and creates those that are missing."""
    invocation = Invocation("copy", options).add_route(source, table, target, target_table)
    return execute(invocation).result(LoadResult.read)


def run(manifest: FilePath, **options: Unpack[RunOptions]) -> LoadResult:
    """Runs what a manifest describes, or finishes its last run."""
    return execute(Invocation("run", options).add("manifest", manifest)).result(LoadResult.read)


def list_copy(
    source: str, table: str, target: str, target_table: str | None = None, **options: Unpack[CopyOptions]
) -> tuple[ListedLoad, ...]:
    """The tables and windows that `copy` would load. Writes nothing."""
    return _listed(Invocation("copy --list", options).add_route(source, table, target, target_table))


def list_run(manifest: FilePath, **options: Unpack[RunOptions]) -> tuple[ListedLoad, ...]:
    """The tables and windows that `run` would load. Writes nothing."""
    return _listed(Invocation("run --list", options).add("manifest", manifest))


def _listed(invocation: Invocation) -> tuple[ListedLoad, ...]:
    outcome = execute(invocation)
    if outcome.exit_code != 0 or outcome.report is None:
        raise outcome.error()
    return tuple(map(ListedLoad.read, outcome.report["loads"]))


def plan(
    manifest_or_source: FilePath,
    table: str | None = None,
    target: str | None = None,
    target_table: str | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """What `run` or `replicate` would do. A refusal is an answer too, with `admitted` false."""
    return _planned(Invocation("plan", options).add_job(manifest_or_source, table, target, target_table))


def plan_copy(
    source: str, table: str, target: str, target_table: str | None = None, **options: Unpack[CopyOptions]
) -> Plan:
    """As `plan`, for what `copy` would do."""
    return _planned(Invocation("copy --plan", options).add_route(source, table, target, target_table))


def _planned(invocation: Invocation) -> Plan:
    outcome = execute(invocation)
    return outcome.result(Plan.read, is_answer=outcome.exit_code in (1, 2))


def compare(
    manifest_or_source: FilePath,
    table: str | None = None,
    target: str | None = None,
    target_table: str | None = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Compares tables by content. A difference is an answer; a table that cannot be read is an error."""
    outcome = execute(Invocation("compare", options).add_job(manifest_or_source, table, target, target_table))
    return outcome.result(Comparison.read, is_answer=outcome.exit_code == 1 and not outcome.error_records)


def replicate(
    source: str,
    table: str,
    target: str,
    target_table: str | None = None,
    **options: Unpack[ReplicateOptions],
) -> StreamResult:
    """Copies tables and then their changes, until it has caught up or, with `follow`, until `stop` is set."""
    invocation = Invocation("replicate", options).add_route(source, table, target, target_table)
    return execute(invocation).result(StreamResult.read)


def refresh(
    project: FilePath, day: Day, last_day: Day | None = None, **options: Unpack[RefreshOptions]
) -> RefreshResult:
    """Refreshes a dbt workflow for a UTC day, or from it up to and including `last_day`.

    It returns only once the workflow's summary is COMPLETE.
    """
    days = {"day": day} if last_day is None else {"from": day, "to": last_day}
    outcome = execute(Invocation("dbt refresh", {**options, **days}).add("project", project))
    return outcome.result(RefreshResult.read)
