"""Manifests for a load from the table `t` into the table `t`, and the checks that refusals share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Result, Waybill

Keys = dict[str, Any]


def window(column: str, start: str, end: str) -> Keys:
    """The keys of a sink that replaces one window."""
    bounds = {"column": column, "start": start, "end": end}
    return {"strategy": {"mode": "partition_replace", "window": bounds}}


def chunking(parallelism: int | None = None, limits: Mapping[str, object] | None = None) -> Keys:
    """The keys of a source that set the number of writers and the limits of a chunk."""
    execution: Keys = {"native_chunks": limits} if limits else {}
    if parallelism:
        execution["chunking"] = {"parallelism": parallelism}
    return {"options": {"native_transfer": {"execution": execution}}} if execution else {}


def stages(mssql: SqlServer) -> list[str]:
    return [f"waybill.{name}" for name in mssql.tables("waybill") if name.startswith("stage")]


def assert_says(text: str, *phrases: str) -> None:
    __tracebackhide__ = True
    missing = [phrase for phrase in phrases if phrase not in text]
    assert not missing, f"{missing} not in:\n{text}"


@dataclass(frozen=True)
class Jobs:
    """Each method takes a manifest's top-level keys. `source` and `sink` add to the usual ones."""

    waybill: Waybill
    manifest: ManifestWriter
    source_url: str
    target_url: str

    def write(self, source: Keys | None = None, sink: Keys | None = None, **keys: Any) -> Path:
        table = {} if source and "query" in source else {"table": "t"}
        source = {"url": self.source_url, **table, **(source or {})}
        sink = {"url": self.target_url, "table": "t", **(sink or {})}
        return self.manifest({"name": "job", "source": source, "sink": sink, **keys})

    def run(self, *arguments: str | Path, expect: int = 0, **keys: Any) -> Result:
        __tracebackhide__ = True
        return self.waybill.run("run", self.write(**keys), *arguments, expect=expect)

    def plan(self, *arguments: str, expect: int = 0, **keys: Any) -> Result:
        __tracebackhide__ = True
        return self.waybill.run("plan", self.write(**keys), *arguments, expect=expect)

    def problems(self, **keys: Any) -> list[str]:
        """Why `plan` refuses the job, which it must."""
        __tracebackhide__ = True
        return list(self.plan("--format", "json", expect=2, **keys).json["problems"])
