"""Typed views of the binary's JSON. Each `report` is that JSON, with the fields that have no attribute."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, Self

Json = dict[str, Any]


def _tables_of(report: Json) -> list[Json]:
    """The report on one table is also its only entry."""
    tables: list[Json] = report.get("tables", [report])
    return tables


@dataclass(frozen=True)
class Window:
    """The rows with `start <= column < end`."""

    column: str
    start: datetime
    end: datetime
    timezone: str

    @classmethod
    def read(cls, report: Json | None) -> Self | None:
        if report is None:
            return None
        start, end = (datetime.fromisoformat(report[bound]) for bound in ("start", "end"))
        return cls(report["column"], start, end, report["timezone"])


@dataclass(frozen=True)
class Receipt:
    """One publication, as the target has recorded it."""

    run_id: str
    run_key: str
    source: str
    window: Window | None
    rows: int
    digest: str | None
    snapshot_at: datetime
    published_at: datetime

    @classmethod
    def read(cls, report: Json) -> Self:
        return cls(
            run_id=report["run_id"],
            run_key=report["run_key"],
            source=report["source"],
            window=Window.read(report["window"]),
            rows=report["rows"],
            digest=report["digest"],
            snapshot_at=datetime.fromisoformat(report["snapshot_at"]),
            published_at=datetime.fromisoformat(report["published_at"]),
        )


@dataclass(frozen=True)
class Stream:
    """The counts are of what this call has committed."""

    source: str
    target: str
    state: str
    offset: str | None
    snapshot_rows: int
    inserts: int
    updates: int
    deletes: int
    lag_seconds: float | None
    failure: str | None
    report: Json = field(repr=False)

    @classmethod
    def read(cls, table: Json) -> Self:
        return cls(**{name: table[name] for name in cls.__annotations__ if name != "report"}, report=table)


@dataclass(frozen=True)
class StreamResult:
    tables: tuple[Stream, ...]
    report: Json = field(repr=False)

    @classmethod
    def read(cls, report: Json) -> Self:
        return cls(tuple(map(Stream.read, report["tables"])), report)


@dataclass(frozen=True)
class TableLoad:
    target: str
    status: Literal["published", "skipped", "failed", "not_started"]
    """`skipped`: an earlier process had published it."""
    receipts: tuple[Receipt, ...]
    """One for each window that is done."""
    error: str | None
    report: Json = field(repr=False)

    @classmethod
    def read_member(cls, table: Json) -> Self:
        receipts = tuple(Receipt.read(load["receipt"]) for load in table["loads"])
        error = table["failure"] and table["failure"]["error"]
        return cls(table["target"], table["status"], receipts, error, table)

    @classmethod
    def read_single(cls, report: Json) -> Self:
        own = report["waybill"]
        receipts = (Receipt.read(own["receipt"]),) if own["receipt"] else ()
        error = next(iter(report["result"]["errors"]), None)
        return cls(own["target"], own["status"], receipts, error, own)


@dataclass(frozen=True)
class LoadResult:
    run_id: str | None
    rows: int
    """In all the tables and windows that were replaced, by their receipts."""
    inserted_rows: int
    """Those of them that this call published."""
    seconds: float
    tables: tuple[TableLoad, ...]
    report: Json = field(repr=False)
    streams: tuple[Stream, ...] = ()
    """Of a manifest of streams. It has no loads, so the fields above are then empty or zero."""

    @property
    def receipts(self) -> tuple[Receipt, ...]:
        return tuple(receipt for table in self.tables for receipt in table.receipts)

    @classmethod
    def read(cls, report: Json) -> Self:
        if "result" not in report:
            return cls(None, 0, 0, 0, (), report, StreamResult.read(report).tables)
        totals, own = report["result"], report["waybill"]
        tables = (
            map(TableLoad.read_member, own["tables"]) if "tables" in own else [TableLoad.read_single(report)]
        )
        return cls(
            run_id=report["run_id"],
            rows=totals["final_rows"],
            inserted_rows=totals["inserted_rows"],
            seconds=totals["duration_seconds"],
            tables=tuple(tables),
            report=report,
        )


@dataclass(frozen=True)
class ListedLoad:
    selector: str
    target: str
    window: Window | None
    arguments: Json
    """In place of the listed call's own, these make it perform this load alone."""

    @classmethod
    def read(cls, load: Json) -> Self:
        return cls(load["selector"], load["target"], Window.read(load["window"]), load["arguments"])


@dataclass(frozen=True)
class TablePlan:
    source: str
    target: str
    problems: tuple[str, ...]
    notes: tuple[str, ...]
    columns: tuple[dict[str, str], ...]
    """Each has `source`, `source_type`, `target` and `target_type`."""
    ddl: str | None
    """None if the target exists."""
    report: Json = field(repr=False)

    @classmethod
    def read(cls, table: Json) -> Self:
        return cls(
            source=table["source"],
            target=table["target"],
            problems=tuple(table["problems"]),
            notes=tuple(table["notes"]),
            columns=tuple(table["columns"]),
            ddl=table.get("ddl", table.get("create_statement")),
            report=table,
        )


@dataclass(frozen=True)
class Plan:
    admitted: bool
    problems: tuple[str, ...]
    tables: tuple[TablePlan, ...]
    report: Json = field(repr=False)

    @classmethod
    def read(cls, report: Json) -> Self:
        tables = tuple(map(TablePlan.read, _tables_of(report)))
        return cls(report["admitted"], tuple(report["problems"]), tables, report)


@dataclass(frozen=True)
class TableComparison:
    source: str
    target: str
    status: Literal["equal", "different", "error"]
    source_rows: int | None
    target_rows: int | None
    differing_columns: tuple[str, ...]
    samples: tuple[Json, ...] = field(repr=False)
    error: str | None
    report: Json = field(repr=False)

    @classmethod
    def read(cls, table: Json) -> Self:
        return cls(
            source=table["source"]["table"],
            target=table["target"]["table"],
            status=table["status"],
            source_rows=table["source"].get("rows"),
            target_rows=table["target"].get("rows"),
            differing_columns=tuple(table.get("differing_columns", ())),
            samples=tuple(table.get("samples", ())),
            error=table["error"],
            report=table,
        )


@dataclass(frozen=True)
class Comparison:
    equal: bool
    tables: tuple[TableComparison, ...]
    report: Json = field(repr=False)

    def __bool__(self) -> bool:
        """So that `assert compare(...)` cannot pass for tables that differ."""
        return self.equal

    @classmethod
    def read(cls, report: Json) -> Self:
        return cls(report["equal"] is True, tuple(map(TableComparison.read, _tables_of(report))), report)


@dataclass(frozen=True)
class ModelRefresh:
    """One day of one model. What it has not come to is None."""

    model: str
    target: str
    day: date
    state: str | None
    revision: int | None
    publication: str | None
    rows: int
    error: str | None
    report: Json = field(repr=False)

    @classmethod
    def read(cls, model: Json) -> Self:
        fields = {name: model[name] for name in cls.__annotations__ if name not in ("day", "report")}
        return cls(**fields, day=date.fromisoformat(model["day"]), report=model)


@dataclass(frozen=True)
class RefreshResult:
    workflow: str
    run_id: str | None
    complete: bool
    """Whether the workflow's stored summary is COMPLETE for every day."""
    models: tuple[ModelRefresh, ...]
    report: Json = field(repr=False)

    @classmethod
    def read(cls, report: Json) -> Self:
        models = tuple(ModelRefresh.read(model) for day in report["summaries"] for model in day["models"])
        return cls(report["workflow"], report["run_id"], report["state"] == "COMPLETE", models, report)


Result = LoadResult | Plan | Comparison | StreamResult | RefreshResult
