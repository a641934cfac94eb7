"""dpone's batch manifest."""

from pathlib import Path

import pytest

from tests.e2e.sets.tables import QUICKEST, contents, create, ids, statuses
from tests.e2e.support.database import Database
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.waybill import Waybill

pytestmark = pytest.mark.parametrize("route", QUICKEST, ids=str)


def write(
    manifest: ManifestWriter, source: Database, target: Database, *tables: object, **defaults: object
) -> Path:
    return manifest(
        {
            "kind": "dpone.batch.v1",
            "naming": {"sink_table": "raw_{{ src_table | dpone_snake }}"},
            "defaults": {"source": {"url": source.url}, "sink": {"url": target.url}, **defaults},
            "schemas": {source.schema: {"tables": tables}},
        }
    )


def test_every_command_takes_it(
    waybill: Waybill, manifest: ManifestWriter, source: Database, target: Database
) -> None:
    create(source, "OrderLines", [(1,)])
    create(source, "b", [(2,)])
    renamed = {"table": "b", "id": "bee", "overrides": {"sink": {"table": {"name": "other"}}}}
    job = write(manifest, source, target, "OrderLines", renamed)
    assert [table["admitted"] for table in waybill.json("plan", job)["tables"]] == [True, True]
    assert "2 of 2 tables admitted" in waybill.run("plan", job).stdout and target.tables() == []

    one = waybill.json("run", job, "--selector", "bee")
    assert (one["selector"], one["waybill"]["receipt"]["rows"], contents(target)) == (
        "bee",
        1,
        {"other": [2]},
    )
    assert statuses(waybill.json("run", job)) == {"raw_order_lines": "published", "other": "published"}
    assert contents(target) == {"other": [2], "raw_order_lines": [1]}
    assert [len(table["runs"]) for table in waybill.json("status", job)["tables"]] == [1, 2]
    assert waybill.json("abort", job, "--selector", "bee")["runs"] == []
    assert waybill.json("compare", job)["equal"]
    assert "use " in waybill.run("run", job, "--selector", "wasp", expect=2).stderr


def test_mending_it_redoes_only_what_failed_or_changed(
    waybill: Waybill, manifest: ManifestWriter, source: Database, target: Database
) -> None:
    create(source, "a", [(1,)])
    create(source, "b", [(2.75,)], id="money")
    create(source, "c", [(3,)])
    create(source, "d", [(4,)])
    create(target, "raw_b")
    job = write(manifest, source, target, "a", "b", "c", "typo")
    assert waybill.json("plan", job, expect=2)["problems"][0].startswith(f"{source.schema}.typo: ")
    assert waybill.json("run", job, expect=1)["waybill"]["counts"]["failed"] == 2

    changed = {"table": "c", "overrides": {"source": {"query": "SELECT id + 30 AS id FROM c"}}}
    write(manifest, source, target, "a", "b", changed, "d", column_defaults={"rounding": "nearest"})
    assert list(statuses(waybill.json("run", job)).values()) == ["skipped", *["published"] * 3]
    assert contents(target) == {"raw_a": [1], "raw_b": [3], "raw_c": [33], "raw_d": [4]}


def test_a_set_over_two_servers_is_finished_only_as_a_whole(
    waybill: Waybill,
    manifest: ManifestWriter,
    source: Database,
    target: Database,
    mssql: Database,
    mssql_proxy: FaultProxy,
) -> None:
    create(source, "a", [(1,)])
    job = write(
        manifest, source, target, "a", {"table": "b", "overrides": {"sink": {"url": mssql_proxy.url}}}
    )
    create(source, "b", [(2,)])
    mssql_proxy.refusing = True
    assert statuses(waybill.json("run", job, expect=1)) == {"raw_a": "published", "raw_b": "failed"}
    mssql_proxy.refusing = False
    assert statuses(waybill.json("run", job)) == {"raw_a": "skipped", "raw_b": "published"}
    assert (ids(target, "raw_a"), ids(mssql, "raw_b")) == ([1], [2])
    assert set(statuses(waybill.json("run", job)).values()) == {"published"}
