"""Fixtures for black-box tests of the waybill binary. docs/development.md shows them in use."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.e2e.recovery.fault_tally import pytest_terminal_summary  # noqa: F401
from tests.e2e.support.address import Address
from tests.e2e.support.certificate import Certificate
from tests.e2e.support.clickhouse import AWKWARD_PASSWORD, ClickHouse
from tests.e2e.support.columnstore import using_columnstore
from tests.e2e.support.database import ROUTES, Database, Route
from tests.e2e.support.jobs import Jobs
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.table_pair import TablePair
from tests.e2e.support.waybill import Waybill, waybill_binary
from tests.servers.local import CLICKHOUSE, COLUMNSTORE, MARIADB, MARIADB_TARGET, MSSQL, SERVERS, LocalServer


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--soak", action="store_true", help="inject every fault, not a quick share")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not config.getoption("--soak"):
        items[:] = [item for item in items if not item.get_closest_marker("soak")]


@pytest.fixture(scope="session")
def soak(pytestconfig: pytest.Config) -> bool:
    """Whether --soak was given. A test marked `soak` runs only then."""
    return bool(pytestconfig.getoption("--soak"))


@pytest.fixture(scope="session")
def clickhouse_server() -> ClickHouse:
    return ClickHouse(Address.parse(CLICKHOUSE.required_url()))


@pytest.fixture
def clickhouse(clickhouse_server: ClickHouse) -> Iterator[ClickHouse]:
    """An empty ClickHouse database."""
    with clickhouse_server.new_database() as database:
        yield database


@pytest.fixture
def clickhouse_target(clickhouse_server: ClickHouse) -> Iterator[ClickHouse]:
    """Another empty database on the same server."""
    with clickhouse_server.new_database() as database:
        yield database


@pytest.fixture(scope="session")
def mssql_server() -> Iterator[SqlServer]:
    with contextlib.closing(SqlServer(Address.parse(MSSQL.required_url()))) as server:
        yield server


def reused_database(server: SqlServer) -> Iterator[Callable[[], Address]]:
    """Creating a database is slow on some servers, so a worker keeps one for as long as it can be emptied."""
    with contextlib.ExitStack() as databases:
        current = databases.enter_context(server.new_database())

        def empty() -> Address:
            nonlocal current
            if not current.empty():
                current = databases.enter_context(server.new_database())
            return current.address

        yield empty


@pytest.fixture(scope="session")
def empty_mssql_database(mssql_server: SqlServer) -> Iterator[Callable[[], Address]]:
    yield from reused_database(mssql_server)


@pytest.fixture(scope="session")
def empty_mssql_source(mssql_server: SqlServer) -> Iterator[Callable[[], Address]]:
    yield from reused_database(mssql_server)


@pytest.fixture
def mssql(empty_mssql_database: Callable[[], Address]) -> Iterator[SqlServer]:
    """A SQL Server database without tables, views or user schemas. Undo any other change to it."""
    with contextlib.closing(SqlServer(empty_mssql_database())) as database:
        yield database


@pytest.fixture
def mssql_source(empty_mssql_source: Callable[[], Address]) -> Iterator[SqlServer]:
    """Like `mssql`, but another database, which allows snapshot isolation."""
    with contextlib.closing(SqlServer(empty_mssql_source())) as database:
        database.allow_snapshots()
        yield database


def new_mariadb_database(server: LocalServer) -> Iterator[MariaDb]:
    with (
        using_columnstore() if server is COLUMNSTORE else contextlib.nullcontext(),
        contextlib.closing(MariaDb(Address.parse(server.required_url()))) as session,
        session.new_database() as database,
    ):
        yield database


@pytest.fixture
def mariadb() -> Iterator[MariaDb]:
    """An empty database on the MariaDB that has its binlog on."""
    yield from new_mariadb_database(MARIADB)


@pytest.fixture
def mariadb_target() -> Iterator[MariaDb]:
    """An empty database on the other MariaDB."""
    yield from new_mariadb_database(MARIADB_TARGET)


@pytest.fixture(params=ROUTES, ids=str)
def route(request: pytest.FixtureRequest) -> Route:
    """All nine. For fewer: `@pytest.mark.parametrize("route", [Route(...)], ids=str)`."""
    chosen: Route = request.param
    return chosen


@pytest.fixture
def source(route: Route, request: pytest.FixtureRequest) -> Database:
    """An empty database of the route's source kind, which is never the `target`."""
    fixtures = {"clickhouse": "clickhouse", "mssql": "mssql_source", "mariadb": "mariadb"}
    database: Database = request.getfixturevalue(fixtures[route.source])
    return database


@pytest.fixture
def target(route: Route, request: pytest.FixtureRequest) -> Database:
    """An empty database of the route's target kind."""
    fixtures = {"clickhouse": "clickhouse_target", "mssql": "mssql", "mariadb": "mariadb_target"}
    database: Database = request.getfixturevalue(fixtures[route.target])
    return database


@pytest.fixture
def mariadb_ca() -> Path:
    """The certificate of this checkout's `mariadb`, valid for 127.0.0.1. Skips on any other server."""
    if MARIADB.outside_url():
        pytest.skip("the certificate of the server in WAYBILL_TEST_MARIADB is not known")
    return MARIADB.data / "127.0.0.1.pem"


@pytest.fixture
def stand_in_ca() -> Path:
    """The certificate of this checkout's stand-in, for `?ca=`. Skips on any other server."""
    if MSSQL.outside_url():
        pytest.skip("the certificate of the server in WAYBILL_TEST_MSSQL is not known")
    return MSSQL.data / "ca.pem"


@pytest.fixture
def waybill(tmp_path: Path) -> Iterator[Waybill]:
    if not waybill_binary().exists():
        pytest.fail(f"No {waybill_binary()}: run ./dev build, or set WAYBILL_BINARY.", pytrace=False)
    passwords = [Address.parse(url).password for server in SERVERS if (url := server.url())]
    with contextlib.closing(Waybill(tmp_path, [*passwords, AWKWARD_PASSWORD])) as runner:
        yield runner


@pytest.fixture
def manifest(tmp_path: Path) -> ManifestWriter:
    return ManifestWriter(tmp_path)


@pytest.fixture
def pair(clickhouse: ClickHouse, mssql: SqlServer, manifest: ManifestWriter) -> TablePair:
    return TablePair(clickhouse, mssql, manifest)


@pytest.fixture
def jobs(waybill: Waybill, manifest: ManifestWriter, clickhouse: ClickHouse, mssql: SqlServer) -> Jobs:
    return Jobs(waybill, manifest, clickhouse.url, mssql.url)


@pytest.fixture
def new_proxy() -> Iterator[Callable[..., FaultProxy]]:
    """Takes the arguments of FaultProxy, and closes the proxy after the test."""
    with contextlib.ExitStack() as proxies:
        yield lambda *arguments, **named: proxies.enter_context(
            contextlib.closing(FaultProxy(*arguments, **named))
        )


@pytest.fixture
def clickhouse_proxy(clickhouse: ClickHouse) -> Iterator[FaultProxy]:
    with contextlib.closing(FaultProxy(clickhouse.address)) as proxy:
        yield proxy


@pytest.fixture
def clickhouse_https(clickhouse: ClickHouse, tmp_path: Path) -> Iterator[FaultProxy]:
    """The `clickhouse` database behind HTTPS. Its URL trusts the certificate through `?ca=`."""
    with contextlib.closing(FaultProxy(clickhouse.address, Certificate(tmp_path))) as proxy:
        yield proxy


@pytest.fixture
def mariadb_proxy(mariadb: MariaDb) -> Iterator[FaultProxy]:
    with contextlib.closing(FaultProxy(mariadb.address)) as proxy:
        yield proxy


@pytest.fixture
def mariadb_target_proxy(mariadb_target: MariaDb) -> Iterator[FaultProxy]:
    with contextlib.closing(FaultProxy(mariadb_target.address)) as proxy:
        yield proxy


@pytest.fixture
def mssql_proxy(mssql: SqlServer) -> Iterator[FaultProxy]:
    with contextlib.closing(FaultProxy(mssql.address)) as proxy:
        yield proxy
