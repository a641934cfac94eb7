"""The tests of `./dev test --airflow`. They share one Airflow, whose logs stay in pytest's folder."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.airflow.cluster import Airflow, running_airflow
from tests.e2e.conftest import (  # noqa: F401
    clickhouse,
    clickhouse_proxy,
    clickhouse_server,
    empty_mssql_database,
    mariadb,
    mssql,
    mssql_proxy,
    mssql_server,
    waybill,
)
from tests.e2e.support.address import Address
from tests.servers.local import DEFAULT_SERVERS


@pytest.fixture(scope="session")
def shared_airflow(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Airflow]:
    # Under root, PostgreSQL runs as a user who cannot reach pytest's folder.
    with tempfile.TemporaryDirectory(prefix="waybill-airflow-") as database_folder:
        Path(database_folder).chmod(0o711)
        with running_airflow(tmp_path_factory.mktemp("airflow"), Path(database_folder)) as running:
            yield running


@pytest.fixture
def airflow(shared_airflow: Airflow) -> Iterator[Airflow]:
    """With both its workers. No task may leave a process behind, or a password in its log."""
    shared_airflow.start_workers()
    yield shared_airflow
    assert not shared_airflow.loaders()
    logs = shared_airflow.task_logs()
    for server in DEFAULT_SERVERS:
        assert Address.parse(server.required_url()).password not in logs
