"""`waybill schema` in a real validator, beside the parser's verdict on the same manifests."""

from pathlib import Path
from typing import Any

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill
from tests.servers.local import CHECKOUT

# A line for a sound manifest, with dots between nested keys.
ACCEPTED = """
verify: COUNT
source.final: 'Yes'
source.lock: 0
memory_limit: 1.5 GiB
memory_limit: 1048576
lock_timeout: PT1M30S
lock_timeout: 5 Minutes
lease: 0.1
sink.string_length: '1_000'
sink.order_by: a, b
source.options.exclude_columns: [a, 1]
columns.a: {zero_dates: null, length: 5}
columns: null
x-anchors: {anything: [1]}
sink.options.lineage: off
sink.options.schema_evolution: {enabled: false, mode: widening}
transforms: []
quality.gates: [{type: min_rows, threshold: 1}]
"""
REFUSED = """
nmae: x
source.tabel: t
name: ''
name: [a]
verify: sometimes
source.final: maybe
source.type: postgres
memory_limit: 512M
memory_limit: 1000
lock_timeout: 1M
lock_timeout: P1Y
lease: 0.01
sink.string_length: 0
sink.string_length: 1.5
sink.order_by: [a, null]
sink.table: {database: d, name: t}
sink.strategy: {mode: scd2}
sink.strategy: {mode: partition_replace, window: {anchor: data_interval_end, lookback: P1D}}
columns.a: {lenght: 5}
columns: [a]
sink.options.lineage: true
sink.options.schema_evolution: {enabled: true}
transforms: [{sql: x}]
quality.gates: {type: min_rows}
quality.gates: [{threshold: 1}]
"""
BATCH_ACCEPTED = """
defaults.verify: '{{ check }}'
defaults.columns: '{{ shaped }}'
schemas.s.tables: [a, {table: b, overrides: {verify: count}}]
"""
BATCH_REFUSED = """
kind: dpone.flow.v1
name: x
defaults.verify: sometimes
schemas.s.tables: [{id: b}]
schemas.s.tables: [{table: b, overrides: {sink: {tabel: c}}}]
"""


def single() -> dict[str, Any]:
    return {"name": "job", "source": {"url": "${SOURCE}", "table": "t"}, "sink": {"url": "${TARGET}"}}


def batch() -> dict[str, Any]:
    return {
        "kind": "dpone.batch.v1",
        "vars": {"check": "count", "shaped": {"a": {"exclude": True}}},
        "defaults": {"source": {"url": "${SOURCE}"}, "sink": {"url": "${TARGET}"}},
        "schemas": {"s": {"tables": ["t"]}},
    }


def changed(document: dict[str, Any], line: str) -> dict[str, Any]:
    path, _, value = line.partition(": ")
    *outer, last = path.split(".")
    section = document
    for name in outer:
        section = section.setdefault(name, {})
    section[last] = yaml.safe_load(value)
    return document


@pytest.fixture
def validator(waybill: Waybill) -> Draft7Validator:
    schema = waybill.run("schema").json
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


@pytest.mark.parametrize(
    "example", sorted((CHECKOUT / "examples").glob("*.yaml")), ids=lambda path: path.name
)
def test_the_examples_are_valid(validator: Draft7Validator, example: Path) -> None:
    validator.validate(yaml.safe_load(example.read_text()))


def test_the_schema_and_the_parser_agree(
    validator: Draft7Validator,
    waybill: Waybill,
    manifest: ManifestWriter,
    clickhouse: ClickHouse,
    mssql: SqlServer,
) -> None:
    waybill.env |= {"SOURCE": clickhouse.url, "TARGET": mssql.url}
    cases = [
        (line, changed(sound(), line), accepted)
        for sound, lines, accepted in [
            (single, ACCEPTED, True),
            (single, REFUSED, False),
            (batch, BATCH_ACCEPTED, True),
            (batch, BATCH_REFUSED, False),
        ]
        for line in lines.strip().splitlines()
    ]
    for sound, required in [(single(), ["name", "source", "sink"]), (batch(), ["kind", "schemas"])]:
        cases += [(f"no {key}", {k: v for k, v in sound.items() if k != key}, False) for key in required]
    for case, document, accepted in cases:
        # A backfill without a window is refused right after the manifest has passed, before any connection.
        backfill = ["--interval-start", "2026-01-01", "--interval-end", "2026-01-02", "--step", "P1D"]
        verdict = waybill.run("plan", manifest(document), *backfill, expect=2).stderr
        assert ("--step needs a window" in verdict) == accepted, f"{case}: {verdict}"
        assert validator.is_valid(document) == accepted, case
