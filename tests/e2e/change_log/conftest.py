from collections.abc import Iterator

import pytest

from tests.e2e.support.capture import ChangeSource, change_source
from tests.e2e.support.sql_server import SqlServer


@pytest.fixture
def erp(mssql_server: SqlServer) -> Iterator[ChangeSource]:
    with change_source(mssql_server) as source:
        yield source
