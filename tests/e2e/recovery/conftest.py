from collections.abc import Callable, Iterator

import pytest

from tests.e2e.recovery.scene import RING, Scene
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.database import Database, Route
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.waybill import Waybill
from tests.servers.local import CLICKHOUSE, MARIADB_TARGET


@pytest.fixture(params=RING.values(), ids=str)
def route(request: pytest.FixtureRequest) -> Route:
    chosen: Route = request.param
    return chosen


@pytest.fixture
def new_scene(
    waybill: Waybill, manifest: ManifestWriter, source: Database, new_proxy: Callable[..., FaultProxy]
) -> Callable[[Database], Scene]:
    return lambda target: Scene(
        waybill, manifest, source, target, new_proxy(source.address), new_proxy(target.address)
    )


@pytest.fixture
def scene(new_scene: Callable[[Database], Scene], target: Database) -> Scene:
    """The source holds NEW and the target OLD, and no load has run."""
    return new_scene(target)


@pytest.fixture
def untouched_target(route: Route, request: pytest.FixtureRequest) -> Iterator[Database]:
    """A target whose journal no other test shares. For ClickHouse and MariaDB that takes a server."""
    if route.target == "mssql":
        yield request.getfixturevalue("mssql")
        return
    shared = CLICKHOUSE if route.target == "clickhouse" else MARIADB_TARGET
    if shared.outside_url():
        pytest.skip(f"the journal of the server in {shared.variable} is not ours to drop")
    with shared.another() as url:
        address = Address.parse(url)
        yield ClickHouse(address) if route.target == "clickhouse" else MariaDb(address)
