"""Manifests and profile files that are missing, damaged, stale or of another kind."""

import json
import os

import pytest

from tests.e2e.dbt.offline import ORDERS, by_name, codes, complaints, variant, write_offline
from tests.e2e.support.dbt import manifest_of

GOOD = json.dumps(manifest_of([ORDERS], "erp"), indent=1).encode()
MANIFESTS = {
    "empty": (b"", "cut short"),
    "half": (GOOD[: len(GOOD) // 2], "cut short"),
    "yaml": (b"name: shop", "not valid JSON"),
    "latin-1": (GOOD.replace(b"dbo.raw", b"\xe9"), "not valid JSON in UTF-8"),
    "utf-16": (GOOD.decode().encode("utf-16"), "UTF-16"),
    "list": (b'[{"nodes": 1}]', "not a dbt manifest"),
    "results": (GOOD.replace(b"/manifest/", b"/run-results/"), "not a dbt manifest"),
    "deep": (b'{"nodes": {"model.a.b": {"meta": ' + b"[" * 100_000, "nested more than 200"),
    "old": (GOOD.replace(b"v12.json", b"v7.json"), "dbt 1.5 or later"),
    "adapter": (GOOD.replace(b'"sqlserver"', b'"snowflake"'), "snowflake"),
}

CONNECTIONS = "source: {connection_id: erp}, sink: {connection_id: dwh}"
PROFILES = {
    "no UTC": (CONNECTIONS, "event_times is required"),
    "local": (f"event_times: Europe/Berlin, {CONNECTIONS}", "event_times must be utc"),
    "no sink": ("event_times: UTC, source: {connection_id: erp}", "sink needs url or connection_id"),
    "misspelt": (f"event_times: UTC, {CONNECTIONS}, budget: {{rows: 1}}", "did you mean 'budgets'"),
    "no unit": (f"event_times: UTC, {CONNECTIONS}, retention: {{images: 7}}", "needs a unit"),
    "wrong way": (
        "event_times: UTC, source: {url: 'clickhouse://u:hunter22@127.0.0.1/erp'}, sink: {connection_id: a}",
        "source must be SQL Server",
    ),
}


@pytest.mark.parametrize(("content", "cause"), MANIFESTS.values(), ids=MANIFESTS)
def test_a_bad_manifest_is_refused_with_its_cause(waybill, tmp_path, content, cause):
    write_offline(tmp_path, []).write_bytes(content)
    report = waybill.json("dbt", "check", expect=1)
    assert len(report["problems"]) == 1 and cause in complaints(report)


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(waybill, tmp_path):
    for path in (write_offline(tmp_path, [ORDERS]), tmp_path / "waybill-profiles.yml"):
        text = json.dumps(json.loads(path.read_text()), indent=1)
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert list(by_name(waybill.json("dbt", "check"))) == ["orders"]


def test_a_manifest_above_the_limit_is_not_read(waybill, tmp_path):
    os.truncate(write_offline(tmp_path, [ORDERS]), 3 << 30)
    assert "the limit is 2" in complaints(waybill.json("dbt", "check", expect=1))


def test_entries_of_the_wrong_shape_are_problems(waybill, tmp_path):
    entry = ORDERS.entry("erp")
    nodes = {
        f"model.shop.{field}{number}": entry | {field: value}
        for field in entry
        for number, value in enumerate([None, 1.5, [], [[{}]], {"a": None}])
    }
    write_offline(tmp_path, [], nodes=nodes | {"model.a.b": 7}, macros={"m": []}, disabled={"model.c.d": [1]})
    assert len(waybill.json("dbt", "check", expect=1)["models"]) == len(nodes)


def test_missing_files_are_named_and_the_rest_is_still_checked(waybill, tmp_path):
    report = waybill.json("dbt", "check", expect=1)
    assert codes(report) == ["manifest", "profile_file"] and "dbt compile" in complaints(report)

    write_offline(tmp_path, [variant("a", key=["id"]), variant("b", publish={"target": {"table": "a"}})])
    (tmp_path / "waybill-profiles.yml").rename(tmp_path / "moved.yml")
    report = waybill.json("dbt", "check", expect=1)
    assert codes(report) == ["profile_file"]
    assert [codes(model) for model in report["models"]] == [["event_time", "target"], ["target"]]
    assert codes(waybill.json("dbt", "check", "--profiles", "moved.yml", expect=1)) == []
    assert "not a folder" in waybill.run("dbt", "check", "nowhere", expect=2).stderr


@pytest.mark.parametrize(("profile", "cause"), PROFILES.values(), ids=PROFILES)
def test_a_bad_profile_is_refused_with_its_line(waybill, tmp_path, profile, cause):
    write_offline(tmp_path, [ORDERS])
    (tmp_path / "waybill-profiles.yml").write_text(f"profiles:\n  mart: {{{profile}}}\n")
    waybill.secrets.add("hunter22")
    report = waybill.json("dbt", "check", expect=1)
    assert codes(report) == ["profile_file"]
    assert "waybill-profiles.yml:2:" in complaints(report) and cause in complaints(report)


def test_profiles_are_compared_by_where_they_lead(waybill, tmp_path):
    write_offline(
        tmp_path, [ORDERS, variant("twin", publish={"profile": "b", "target": {"table": "orders"}})]
    )
    (tmp_path / "waybill-profiles.yml").write_text("""
profiles:
  mart:
    event_times: UTC
    source: {url: "mssql://u:p@127.0.0.1/erp"}
    sink: {url: "clickhouse://u@127.0.0.1/dwh"}
  b:
    event_times: UTC
    source: {url: "mssql://u:p@127.0.0.1/erp_test"}
    sink: {url: "clickhouse://v@localhost:8123/other", table: {schema: dwh}}
""")
    report = waybill.json("dbt", "check", expect=1)
    assert [codes(model) for model in report["models"]] == [["target"], ["database", "target"]]


def test_a_stale_manifest_is_refused(waybill, tmp_path):
    (tmp_path / "models").mkdir()
    code, schema = tmp_path / "models/orders.sql", tmp_path / "models/schema.yml"
    code.write_bytes(ORDERS.sql.encode() + b"\r\n")
    schema.write_text("version: 2")
    manifest = write_offline(tmp_path, [ORDERS])
    waybill.run("dbt", "check")

    os.utime(schema, (manifest.stat().st_mtime + 60,) * 2)
    assert "stale: models/schema.yml is newer" in waybill.run("dbt", "check", expect=1).stdout
    waybill.run("dbt", "check", "--manifest", manifest)

    code.write_text("select 1")
    assert "orders.sql has changed" in waybill.run("dbt", "check", "--manifest", manifest, expect=1).stdout
