import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill


@pytest.fixture
def reads(waybill: Waybill, manifest: ManifestWriter, mariadb: MariaDb, clickhouse: ClickHouse) -> Jobs:
    """Loads from `mariadb` into `clickhouse`."""
    return Jobs(waybill, manifest, mariadb.url, clickhouse.url)
