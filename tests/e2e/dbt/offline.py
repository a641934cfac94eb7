"""Projects for the commands that ask no server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tests.e2e.support.dbt import Model, manifest_of, write_manifest, write_profile

COLUMNS = {"id": "bigint not null", "day": "date not null", "note": "nvarchar(20)"}
ORDERS = Model("orders", "select id, day, note from dbo.raw", COLUMNS, ["id", "day"])


def variant(name: str, **changes: Any) -> Model:
    return replace(ORDERS, name=name, **changes)


def write_offline(folder: Path, models: Sequence[Model], **sections: object) -> Path:
    """`sections` replace those of the manifest, whose path it gives. No variable of the profile is set."""
    write_profile(folder, "${MSSQL}", "${CLICKHOUSE}")
    return write_manifest(folder, manifest_of(models, "erp") | sections)


def codes(subject: Mapping[str, Any]) -> list[str]:
    """Of a report, or of one of its models."""
    return sorted(problem["code"] for problem in subject["problems"])


def complaints(subject: Mapping[str, Any]) -> str:
    return "\n".join(f"{problem['message']}; {problem['fix']}" for problem in subject["problems"])


def by_name(report: Mapping[str, Any]) -> dict[str, Any]:
    return {model["model"].removeprefix("model.shop."): model for model in report["models"]}
