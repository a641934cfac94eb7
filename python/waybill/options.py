"""The keyword arguments of each command. `lock_timeout=x` is the flag `--lock-timeout x`.

None leaves a flag out, and a list repeats it.
"""

import os
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Literal, Protocol, TypedDict

FilePath = str | os.PathLike[str]
Time = str | date
"""ISO 8601, a date or a datetime. One without a zone is in UTC."""
Day = str | date
Duration = str | timedelta
Names = str | list[str] | tuple[str, ...]


class Stop(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


class Control(TypedDict, total=False):
    """These two are not flags."""

    env: Mapping[str, str] | None
    """Variables for this call, on top of those of the process."""
    stop: Stop | None
    """Once it is set, the command stops as it does on SIGTERM."""


class _Interval(TypedDict, total=False):
    interval_start: Time | None
    interval_end: Time | None


class _Selection(_Interval, total=False):
    selector: str | None
    execution_date: Time | None


class _Reading(TypedDict, total=False):
    lock_source: bool
    quiet_source: bool
    timezone: str | None
    exclude: Names | None
    as_text: Names | None
    as_json: Names | None
    rounding: Literal["nearest", "truncate"] | None
    offsets: Literal["drop", "text"] | None
    zero_dates: Literal["null", "text"] | None
    empty_strings: Literal["null"] | None
    parallelism: int | None
    memory_limit: str | int | None


class _Writing(_Reading, total=False):
    order_by: Names | None
    partition_by: str | None
    engine: str | None
    string_length: int | None
    lock_timeout: Duration | None


class _Reporting(TypedDict, total=False):
    output_dir: FilePath | None
    quiet: bool


class _Stream(_Writing, total=False):
    mode: Literal["mirror", "log"] | None
    backend: Literal["cdc", "change-tracking", "binlog"] | None
    capture_instance: str | None
    key: str | None
    pipeline: str | None
    batch_rows: int | None
    poll_interval: Duration | None


class _Following(TypedDict, total=False):
    follow: bool
    resnapshot: bool
    metrics_address: str | None
    metrics_file: FilePath | None


class CopyOptions(Control, _Interval, _Writing, _Reporting, total=False):
    replace: bool
    window_column: str | None
    step: str | None
    final: bool
    exclusive_writer: bool
    verify: Literal["content", "count"] | None
    resume_max_age: Duration | None
    run_id: str | None


class RunOptions(Control, _Selection, _Following, _Reporting, total=False):
    step: str | None
    run_id: str | None


class PlanOptions(Control, _Selection, _Stream, total=False):
    step: str | None
    run_id: str | None
    resnapshot: bool


class CompareOptions(Control, _Selection, _Reading, total=False):
    window_column: str | None
    final: bool
    key: str | None
    samples: int | None


class ReplicateOptions(Control, _Stream, _Following, _Reporting, total=False):
    pass


class RefreshOptions(Control, _Reporting, total=False):
    workflow: str | None
    manifest: FilePath | None
    profiles: FilePath | None
    run_id: str | None
    no_gc: bool
