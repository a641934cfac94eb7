from collections.abc import Iterator

import pytest

from tests.e2e.apply.mirrors import ENGINES, Mirrors
from tests.e2e.conftest import new_mariadb_database
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill
from tests.servers.local import COLUMNSTORE, MARIADB_TARGET

collect_ignore_glob = [] if COLUMNSTORE.url() else ["test_columnstore*.py"]


@pytest.fixture(params=ENGINES)
def engine(request: pytest.FixtureRequest) -> str:
    chosen: str = request.param
    return chosen


@pytest.fixture
def mirrored(engine: str) -> Iterator[MariaDb]:
    """An empty database on a server whose default for a mirror is that engine."""
    yield from new_mariadb_database(COLUMNSTORE if engine == "ColumnStore" else MARIADB_TARGET)


@pytest.fixture
def mirrors(waybill: Waybill, mariadb: MariaDb, mirrored: MariaDb) -> Mirrors:
    return Mirrors(waybill, mariadb, mirrored)


@pytest.fixture
def started(mirrors: Mirrors) -> Mirrors:
    """After the snapshot of a table `t (id, v)` with the rows 1 to 3."""
    mirrors.start("id INT PRIMARY KEY, v VARCHAR(20)", "(1, 'a'), (2, 'b'), (3, 'c')")
    return mirrors
