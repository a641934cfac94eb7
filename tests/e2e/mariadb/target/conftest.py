import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill
from tests.servers.local import COLUMNSTORE

collect_ignore_glob = [] if COLUMNSTORE.url() else ["test_columnstore*.py"]


@pytest.fixture
def loads(waybill: Waybill, manifest: ManifestWriter, mariadb: MariaDb, mariadb_target: MariaDb) -> Jobs:
    """Loads from `mariadb` into `mariadb_target`."""
    return Jobs(waybill, manifest, mariadb.url, mariadb_target.url)


@pytest.fixture
def imports(
    waybill: Waybill, manifest: ManifestWriter, clickhouse: ClickHouse, mariadb_target: MariaDb
) -> Jobs:
    """Loads from `clickhouse` into `mariadb_target`."""
    return Jobs(waybill, manifest, clickhouse.url, mariadb_target.url)
