"""Writes a dbt project's manifest.json, shaped as dbt compiles it, and waybill's profile file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.e2e.support.address import Address

PROJECT = "shop"
PROFILE = "mart"
WORKFLOW = "daily"


@dataclass(frozen=True)
class Model:
    name: str
    sql: str  # Compiled.
    columns: Mapping[str, str]  # T-SQL types, which may end in " not null".
    key: Sequence[str]
    schema: str = "dbo"
    parents: Sequence[str] = ()  # The names of other models.
    publish: Mapping[str, object] | None = field(default_factory=dict)  # Changes. None: it does not opt in.
    config: Mapping[str, object] = field(default_factory=dict)
    fields: Mapping[str, object] = field(default_factory=dict)  # Changes to its entry in the manifest.

    @property
    def id(self) -> str:
        return f"model.{PROJECT}.{self.name}"

    def entry(self, database: str) -> dict[str, Any]:
        publish = {"enabled": True, "profile": PROFILE, "workflow": WORKFLOW, **(self.publish or {})}
        meta = {} if self.publish is None else {"dpone": {"publish": publish}}
        columns = {
            name: {
                "name": name,
                "data_type": declared.removesuffix(" not null"),
                "constraints": [{"type": "not_null"}] if declared.endswith(" not null") else [],
            }
            for name, declared in self.columns.items()
        }
        return {
            "database": database,
            "schema": self.schema,
            "name": self.name,
            "resource_type": "model",
            "package_name": PROJECT,
            "original_file_path": f"models/{self.name}.sql",
            "unique_id": self.id,
            "alias": self.name,
            "config": {
                "enabled": True,
                "meta": meta,
                "materialized": "incremental",
                "unique_key": list(self.key),
                "pre-hook": [],
                "post-hook": [],
                "contract": {"enforced": True, "alias_types": True},
                **self.config,
            },
            "columns": columns,
            "meta": meta,
            "raw_code": self.sql,
            "language": "sql",
            "depends_on": {"macros": [], "nodes": [f"model.{PROJECT}.{name}" for name in self.parents]},
            "compiled_code": self.sql,
            "version": None,
            **self.fields,
        }


def manifest_of(models: Sequence[Model], database: str) -> dict[str, Any]:
    return {
        "metadata": {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "dbt_version": "1.11.0",
            "project_name": PROJECT,
            "adapter_type": "sqlserver",
        },
        "nodes": {model.id: model.entry(database) for model in models},
        "macros": {},
        "disabled": {},
    }


def write_manifest(folder: Path, manifest: Mapping[str, object]) -> Path:
    path = folder / "target/manifest.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(manifest), encoding="utf-8")
    return path


def write_profile(folder: Path, source_url: str, target_url: str, **settings: object) -> Path:
    """`settings` are more keys of the profile, such as `budgets`. Those under `sink` are added to its URL."""
    sink = settings.pop("sink", {})
    assert isinstance(sink, dict)
    profile = {"event_times": "UTC", "source": {"url": source_url}, "sink": {"url": target_url, **sink}}
    path = folder / "waybill-profiles.yml"
    path.write_text(json.dumps({"profiles": {PROFILE: profile | settings}}, indent=2), encoding="utf-8")
    return path


def write_project(
    folder: Path, models: Sequence[Model], source_url: str, target_url: str, **settings: object
) -> Path:
    """Each model goes from the database of `source_url` to a table of its name in that of `target_url`."""
    write_manifest(folder, manifest_of(models, Address.parse(source_url).database))
    write_profile(folder, source_url, target_url, **settings)
    return folder
