import secrets
from collections.abc import Callable, Iterator

import pytest

from tests.e2e.capture.follower import BACKENDS, Follower
from tests.e2e.support.capture import ChangeSource, change_source
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill


@pytest.fixture(scope="package")
def shared_source(mssql_server: SqlServer) -> Iterator[ChangeSource]:
    with change_source(mssql_server) as database:
        yield database


@pytest.fixture
def own_source(mssql_server: SqlServer) -> Iterator[ChangeSource]:
    """A test that names it gets its `stream` there, and may change the whole database."""
    with change_source(mssql_server) as database:
        yield database


@pytest.fixture(params=BACKENDS)
def backend(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def stream(
    request: pytest.FixtureRequest,
    backend: str,
    clickhouse: ClickHouse,
    waybill: Waybill,
    new_proxy: Callable[..., FaultProxy],
) -> Follower:
    source = request.getfixturevalue(
        "own_source" if "own_source" in request.fixturenames else "shared_source"
    )
    return Follower(source, f"t_{secrets.token_hex(4)}", backend, clickhouse, waybill, new_proxy)
