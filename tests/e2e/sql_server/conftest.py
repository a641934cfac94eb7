"""Fixtures for loads from SQL Server."""

from collections.abc import Iterator

import pytest

from tests.e2e.support.jobs import Jobs
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill


@pytest.fixture
def jobs(waybill: Waybill, manifest: ManifestWriter, mssql_source: SqlServer, mssql: SqlServer) -> Jobs:
    """From `t` in `mssql_source` to `t` in `mssql`."""
    return Jobs(waybill, manifest, mssql_source.url, mssql.url)


@pytest.fixture
def own_source(mssql_server: SqlServer) -> Iterator[SqlServer]:
    """A new database with the server's default options, which the test may change at will."""
    with mssql_server.new_database() as database:
        yield database
