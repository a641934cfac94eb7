"""The tables of a set share its workers and its memory, and follow their foreign keys."""

import threading
from collections.abc import Callable

import pytest

from tests.e2e.sets.tables import QUICKEST, contents, create, ids, statuses
from tests.e2e.support.database import Database, Route
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.proxy import WAIT_SECONDS, FaultProxy, Request, is_bulk
from tests.e2e.support.waybill import Waybill

one_route = pytest.mark.parametrize("route", QUICKEST, ids=str)
MIB = 1 << 20


@one_route
def test_200_small_tables_copy_in_flat_memory(waybill: Waybill, source: Database, target: Database) -> None:
    names = [f"t{number:03}" for number in range(200)]
    source.execute(*(f"CREATE TABLE {name} AS SELECT {number} AS id" for number, name in enumerate(names)))
    few = waybill.json("copy", source.url, "t00?", target.url, "--replace")
    report = waybill.json("copy", source.url, "*", target.url, "--replace")
    assert contents(target) == {name: [number] for number, name in enumerate(names)}
    assert report["waybill"]["counts"]["published"] == 200
    assert report["waybill"]["peak_memory_bytes"] < 1.5 * few["waybill"]["peak_memory_bytes"] + 16 * MIB


@one_route
def test_tables_run_side_by_side_within_the_workers(
    waybill: Waybill, source: Database, target: Database, new_proxy: Callable[..., FaultProxy]
) -> None:
    for number in range(6):
        create(source, f"t{number}", [(number,)])
    proxy, together = new_proxy(target.address), threading.Barrier(3, timeout=WAIT_SECONDS)

    def meet(request: Request) -> None:
        if is_bulk(request):
            together.wait()

    proxy.before = meet
    report = waybill.json("copy", source.url, "*", proxy.url, "--parallelism", 3)
    assert report["waybill"]["workers"] == {"configured": 3, "tables_at_once": 3}
    assert len(contents(target)) == 6


@one_route
def test_the_last_table_gets_the_workers_of_the_others(
    waybill: Waybill,
    manifest: ManifestWriter,
    source: Database,
    target: Database,
    new_proxy: Callable[..., FaultProxy],
) -> None:
    source.execute("CREATE TABLE large AS SELECT seq AS id FROM seq_1_to_400")
    create(source, "a", [(1,)])
    create(source, "b", [(2,)])
    execution = {"chunking": {"parallelism": 3}, "native_chunks": {"max_rows": 2}}
    proxy = new_proxy(target.address)
    defaults = {
        "source": {"url": source.url, "options": {"native_transfer": {"execution": execution}}},
        "sink": {"url": proxy.url},
    }
    schemas = {source.schema: {"tables": ["large", "a", "b"]}}
    waybill.run("run", manifest({"kind": "dpone.batch.v1", "defaults": defaults, "schemas": schemas}))
    assert ids(target, "large") == list(range(1, 401))
    last_writers = {request.connection for request in list(filter(is_bulk, proxy.requests))[-60:]}
    assert len(last_writers) == 3


@pytest.mark.parametrize("route", [Route("clickhouse", "clickhouse")], ids=str)
def test_a_table_that_needs_all_the_memory_gets_it(
    waybill: Waybill, source: Database, target: Database
) -> None:
    create(source, "small", [(1,)])
    source.execute(
        "CREATE TABLE wide ENGINE = MergeTree ORDER BY tuple() "
        "AS SELECT repeat(repeat('x', 1000), 20000) AS s"
    )
    result = waybill.run("copy", source.url, "*", target.url, "--memory-limit", "192MiB")
    assert "waits to run alone" in result.stderr and "error" not in result.stderr
    assert (target.scalar("SELECT length(s) FROM wide"), ids(target, "small")) == (20_000_000, [1])


@pytest.mark.parametrize("route", [Route("clickhouse", "mssql"), Route("clickhouse", "mariadb")], ids=str)
def test_parents_are_loaded_before_their_children(
    waybill: Waybill, source: Database, target: Database
) -> None:
    for name in "abc":
        create(source, name, [(1,)])
    target.execute(
        "CREATE TABLE c (id int NOT NULL PRIMARY KEY)",
        "CREATE TABLE b (id int NOT NULL PRIMARY KEY, CONSTRAINT b_c FOREIGN KEY (id) REFERENCES c (id))",
        "CREATE TABLE a (id int NOT NULL PRIMARY KEY, CONSTRAINT a_b FOREIGN KEY (id) REFERENCES b (id))",
    )
    assert set(statuses(waybill.json("copy", source.url, "*", target.url)).values()) == {"published"}
    assert contents(target) == {"a": [1], "b": [1], "c": [1]}
