"""The target's disk fills up during the work. Its server is one of the test's own, on a small tmpfs."""

import contextlib
import secrets
import tempfile
from pathlib import Path

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.hostile.small_disk import small_disk
from tests.e2e.hostile.work import LOADS, LOG, REFRESH, STREAMS, Job, Work, each
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.private_clickhouse import PrivateClickHouse
from tests.e2e.support.proxy import is_bulk

JOBS = [
    LOADS[2],
    STREAMS[0],
    LOG,
    REFRESH,
    Job("copy", "clickhouse", "mariadb"),
    Job("mirror", "mariadb", "mariadb"),
]


@pytest.fixture(scope="module")
def disk():
    with tempfile.TemporaryDirectory() as folder, small_disk(Path(folder), megabytes=400) as mounted:
        yield mounted


@pytest.fixture(scope="module")
def small_clickhouse(disk):
    server = PrivateClickHouse(disk.folder / "clickhouse")
    yield ClickHouse(server.address)
    server.kill()


@pytest.fixture(scope="module")
def small_mariadb(disk):
    server = SourceServer(disk.folder / "mariadb")
    # A server that cannot write its binlog gives no error, but waits for room.
    server.restart("--skip-log-bin")
    with contextlib.closing(MariaDb(server.address)) as session:
        yield session
    server.kill()


@pytest.fixture
def clickhouse_target(small_clickhouse, disk):
    with small_clickhouse.new_database() as database:
        yield database
        disk.make_room()


@pytest.fixture
def mariadb_target(small_mariadb, disk):
    with small_mariadb.new_database() as database:
        yield database
        disk.make_room()


def fill_at(work, proxy, disk, is_due):
    """Gives the result of the run that met the full disk, and has it finished."""
    old = list(work.rows)
    work.add(*(secrets.token_hex(1000) for _ in range(100)))
    proxy.reset()
    filled = []

    def fill(request):
        if filled or is_due(request):
            filled.append(request)
            disk.fill()

    proxy.before = fill
    result = work.run(expect=None)
    proxy.before = None
    disk.make_room()
    if result.code != 0:
        assert result.code in (1, 2) and "make room" in result.output, result
    assert work.published() in ([work.rows] if result.code == 0 else [old, work.rows])
    work.run()
    assert work.published() == work.rows
    return result


@each(STREAMS[0], soak=[job for job in JOBS if job != STREAMS[0]])
def test_rows_that_do_not_fit_change_nothing(work, new_proxy, disk):
    proxy = new_proxy(work.target.address)
    work.writer = proxy.address
    work.begin()
    assert fill_at(work, proxy, disk, is_bulk).code == 1
    assert work.target.leftovers() == [] or work.job == REFRESH


def test_a_limit_on_free_space_is_met_like_a_full_disk(waybill, mariadb, clickhouse):
    """This needs no right to mount."""
    work = Work(LOADS[2], waybill, mariadb, clickhouse)
    work.begin()
    work.add("second")
    work.writer = clickhouse.address.with_options(
        **{"setting.min_free_disk_bytes_to_perform_insert": str(10**18)}
    )
    assert "make room" in work.run(expect=1).stderr
    assert work.published() == work.rows[:1]
    work.writer = clickhouse.address
    work.run()
    assert work.published() == work.rows


@each(LOADS[2])
@pytest.mark.parametrize("kept", [0, -2], ids=["empty", "inside a row"])
def test_an_answer_that_is_cut_short_is_not_taken_for_no_rows(work, new_proxy, kept):
    """ClickHouse answers so, with status 200, if it cannot write the file that holds an answer back."""
    proxy = new_proxy(work.target.address)

    def shorten(request):
        if "FROM system.tables" in request.sql and b"TabSeparatedWithNames" in request.response.raw:
            request.response.payload = request.response.payload[:kept]

    work.begin()
    work.add("second")
    proxy.after, work.writer = shorten, proxy.address
    assert "cut short" in work.run(expect=1).stderr
    assert work.published() == work.rows[:1]
