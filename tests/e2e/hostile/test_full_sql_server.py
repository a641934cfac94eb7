"""The disk under a stand-in of the test's own fills up, unseen by waybill's checks of the data files."""

import contextlib
import os
import re
import secrets
from dataclasses import replace

import pytest

from tests.e2e.hostile.small_disk import small_disk
from tests.e2e.hostile.work import LOADS, REFRESH, each
from tests.e2e.support.address import Address
from tests.e2e.support.sql_server import SqlServer
from tests.servers.local import MSSQL, state_lock

pytestmark = pytest.mark.soak


@pytest.fixture(scope="module")
def small_server():
    server = replace(MSSQL, variable="", suffix=f"-small-{os.getpid()}")
    with contextlib.ExitStack() as cleanup:
        with state_lock():
            disk = cleanup.enter_context(small_disk(server.data, megabytes=300))
            cleanup.callback(server.stop)
            server.start()
        yield cleanup.enter_context(contextlib.closing(SqlServer(Address.parse(server.required_url())))), disk


@pytest.fixture
def mssql(small_server):
    server, disk = small_server
    with server.new_database() as database:
        yield database
        disk.make_room()


@pytest.fixture
def mssql_source(mssql):
    return mssql


@each(LOADS[0], REFRESH)
@pytest.mark.parametrize("table", ["stage_", "[orders]"])
def test_rows_that_do_not_fit_change_nothing(work, mssql, small_server, new_proxy, table):
    proxy, disk = new_proxy(mssql.address), small_server[1]
    setattr(work, "reader" if work.job == REFRESH else "writer", proxy.address)
    work.begin()
    work.add(*(secrets.token_hex(1000) for _ in range(300)))
    writes = re.compile(rf"INSERT (INTO|BULK) \S*{re.escape(table)}")
    proxy.before = lambda request: disk.fill() if writes.search(request.sql) else None
    assert "No space left" in work.run(expect=1).stderr
    proxy.reset()
    disk.make_room()
    assert work.published() == work.rows[:1] and mssql.scalar("SELECT COUNT(*) FROM orders") == 1
    work.run()
    assert work.published() == work.rows
