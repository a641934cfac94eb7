from collections.abc import Callable
from pathlib import Path

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill

pytest.register_assert_rewrite("tests.e2e.dbt.shop", "tests.e2e.dbt.sweep")

from tests.e2e.dbt.shop import Shop  # noqa: E402


@pytest.fixture
def shop(
    waybill: Waybill,
    mssql: SqlServer,
    clickhouse: ClickHouse,
    new_proxy: Callable[..., FaultProxy],
    tmp_path: Path,
) -> Shop:
    """Its project has the model `orders` alone, and nothing is adopted."""
    return Shop(waybill, mssql, clickhouse, new_proxy(mssql.address), new_proxy(clickhouse.address), tmp_path)
