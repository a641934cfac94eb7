from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.e2e.hostile.small_disk import SmallDisk, small_disk
from tests.e2e.support.capture import ChangeSource, change_source
from tests.e2e.support.database import Database
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill

pytest.register_assert_rewrite("tests.e2e.hostile.work")

from tests.e2e.hostile.work import Job, Work  # noqa: E402


@pytest.fixture
def tracked(mssql_server: SqlServer) -> Iterator[ChangeSource]:
    with change_source(mssql_server) as database:
        yield database


@pytest.fixture
def work(job: Job, waybill: Waybill, request: pytest.FixtureRequest) -> Work:
    """For a test that is parametrised with `each`."""
    sources = {"mssql": "tracked" if job.is_stream else "mssql_source"}
    targets = {"clickhouse": "clickhouse_target", "mariadb": "mariadb_target"}
    source: Database = request.getfixturevalue(sources.get(job.source, job.source))
    target: Database = request.getfixturevalue(targets.get(job.target, job.target))
    return Work(job, waybill, source, target)


@pytest.fixture
def disk(tmp_path: Path) -> Iterator[SmallDisk]:
    with small_disk(tmp_path / "disk", megabytes=1) as mounted:
        yield mounted
