"""The target's disk fills up during the work. Its server is one of the test's own, on a small tmpfs."""

import contextlib
import itertools
import re
import secrets
import tempfile
from datetime import date
from pathlib import Path

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.hostile.small_disk import small_disk
from tests.e2e.hostile.work import LOADS, LOG, REFRESH, STREAMS, Job, Work, each
from tests.e2e.recovery.targets import is_insert_from_stages, may_write
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.journal import Journal
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.private_clickhouse import PrivateClickHouse
from tests.e2e.support.proxy import is_bulk
from tests.servers.local import wait_until

JOBS = [
    LOADS[2],
    STREAMS[0],
    LOG,
    REFRESH,
    Job("copy", "clickhouse", "mariadb"),
    Job("mirror", "mariadb", "mariadb"),
]
WINDOW = ["--window-column", "day", "--interval-start", "2026-03-01", "--interval-end", "2026-03-02"]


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
    server.restart("--skip-log-bin")
    with contextlib.closing(MariaDb(server.address)) as session:
        yield session
    server.kill()


@pytest.fixture
def logging_mariadb():
    """Only its binlog is on the small disk."""
    with tempfile.TemporaryDirectory() as folder, small_disk(Path(folder, "logs"), megabytes=20) as logs:
        server = SourceServer(Path(folder, "mariadb"))
        try:
            server.restart(f"--log-bin={logs.folder}/binlog")
            with server.session() as session:
                yield session, logs
        finally:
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


def add_bulky_rows(work):
    work.add(*(secrets.token_hex(1000) for _ in range(100)))


def run_until_full(work, proxy, disk, is_due, *flags):
    """The disk is full from the first request that is due until waybill ends. None if none was due."""
    proxy.reset()
    filled = []

    def fill(request):
        if filled or is_due(request):
            filled.append(request)
            disk.fill()

    proxy.before = fill
    result = work.run(*flags, expect=None)
    proxy.before = None
    disk.make_room()
    advises = re.search(r"^error: .*make room", result.stderr, re.MULTILINE)
    assert result.code == 0 or (result.code == 1 and advises), str(result)
    return result if filled else None


def is_write_after_rows(proxy, number):
    """Counts from 0."""

    def is_due(request):
        later = itertools.dropwhile(lambda each: not is_bulk(each), proxy.requests[: request.number])
        return sum(may_write(each.sql) and not is_bulk(each) for each in later) > number

    return is_due


@each(STREAMS[0], soak=[job for job in JOBS if job != STREAMS[0]])
def test_rows_that_do_not_fit_change_nothing(work, new_proxy, disk):
    proxy = new_proxy(work.target.address)
    work.writer = proxy.address
    work.begin()
    add_bulky_rows(work)
    assert run_until_full(work, proxy, disk, is_bulk).code == 1
    assert work.published() == work.rows[:1]
    work.run()
    assert work.published() == work.rows
    assert work.target.leftovers() == [] or work.job == REFRESH


@each(soak=[LOADS[2], Job("copy", "clickhouse", "mariadb")])
@pytest.mark.parametrize("load", ["whole table", "window", "new table"])
def test_the_disk_fills_at_each_write_of_a_publication(work, new_proxy, disk, load):
    proxy, failures = new_proxy(work.target.address), 0
    # A mutation that finds no room is given up after the timeout.
    work.writer = proxy.address.with_options(timeout="10s") if load == "window" else proxy.address
    for step in itertools.count():
        work.table, work.rows = f"t{step}", []
        work.create()
        if load != "new table":
            work.run()
        old, kept = list(work.rows), []
        if load == "window":
            # In ClickHouse it shares a partition with the window, which then takes a mutation.
            kept = [(date(2026, 3, 2), 10**6, "kept")]
            work.target.insert(work.table, kept)
        add_bulky_rows(work)
        flags = ["--run-id", "full", *(WINDOW if load == "window" else [])]
        result = run_until_full(work, proxy, disk, is_write_after_rows(proxy, step), *flags)
        if result is None:
            break
        failures += result.code
        found = work.published() if work.table in work.target.tables() else None
        before, after = None if load == "new table" else old + kept, work.rows + kept
        if "The outcome is unknown" in result.stderr:
            assert found in (before, after)
        else:
            assert found == (before if "The target is unchanged" in result.stderr else after)

        work.run(*flags)
        assert work.published() == after
        receipts = Journal(work.target).receipts("target_table, run_id, row_count")
        assert [rows for *of, rows in receipts if of == [work.table, "full"]] == [len(work.rows)]
        assert work.target.leftovers() == []
    assert failures > 0
    print(f"{step} writes, {failures} failures")


@each(soak=[LOADS[2], STREAMS[0], LOG])
def test_no_table_is_kept_that_was_created_on_a_full_disk(work, new_proxy, disk):
    """ClickHouse gives no error, but stores no definition. Here the disk is full for one CREATE alone."""
    proxy, failures = new_proxy(work.target.address), 0
    work.writer = proxy.address
    undefined = "SELECT name FROM system.tables WHERE create_table_query = '' AND database LIKE 'waybill%'"
    for step in itertools.count():
        work.target.execute("DROP DATABASE IF EXISTS waybill SYNC")
        work.table, work.rows = f"t{step}", []
        work.create()
        creations = []

        def fill(request, step=step, creations=creations):
            if re.match("CREATE (TABLE|VIEW)", request.sql):
                creations.append(request)
                if len(creations) == step + 1:
                    disk.fill()

        proxy.before = fill
        proxy.after = lambda request: disk.make_room() if request.sql.startswith("CREATE") else None
        failures += work.run(expect=None).code != 0
        proxy.reset()
        if len(creations) <= step:
            break
        work.run()
        assert work.published() == work.rows
        assert work.target.column(undefined) == [], creations[step].sql
    assert failures >= 4


@pytest.mark.soak
@pytest.mark.parametrize(
    ("job", "moment"),
    [
        (Job("copy", "clickhouse", "mariadb"), is_bulk),
        (Job("copy", "clickhouse", "mariadb"), is_insert_from_stages),
        (Job("mirror", "mariadb", "mariadb"), is_bulk),
    ],
    ids=["staging", "publication", "stream"],
)
def test_a_mariadb_that_waits_for_room_for_its_binlog_is_given_up(
    waybill, request, logging_mariadb, new_proxy, job, moment
):
    """Such a server gives no error."""
    target, logs = logging_mariadb
    work = Work(job, waybill, request.getfixturevalue(job.source), target)
    proxy = new_proxy(target.address)
    work.writer = proxy.address.with_options(timeout="2s")
    work.begin()
    add_bulky_rows(work)
    result = run_until_full(work, proxy, logs, moment, "--lock-timeout", "2s")
    assert result.code == 1 and "waits for free space" in result.stderr
    assert work.published() in (work.rows[:1], work.rows)
    # The server tries again once a minute.
    assert wait_until(lambda: "free space" not in str(target.rows("SHOW PROCESSLIST")), 70)
    work.writer = target.address
    work.run()
    assert work.published() == work.rows and target.leftovers() == []
    # This fails on an event that was written in part.
    assert target.rows("SHOW BINLOG EVENTS")


@each(soak=[LOADS[2]])
def test_a_window_that_needs_a_copy_of_a_part_which_does_not_fit(work, disk):
    """ClickHouse gives no error, but puts the mutation off."""
    work.begin()
    work.target.execute(
        "INSERT INTO orders SELECT '2026-03-02', 1000 + number, hex(randomString(1000)) FROM numbers(20000)",
        "OPTIMIZE TABLE orders FINAL",
    )
    others = "SELECT count(), sum(cityHash64(id, note)) FROM orders WHERE day > '2026-03-01'"
    window, kept = "SELECT * FROM orders WHERE day = '2026-03-01' ORDER BY id", work.target.rows(others)
    work.add("second")
    work.writer = work.target.address.with_options(timeout="5s")
    disk.fill(but=12 << 20)
    assert_says(work.run(*WINDOW, expect=1).stderr, "make room", "largest part", "The target is unchanged")
    assert work.target.rows(window) == work.rows[:1]
    disk.make_room()
    work.writer = work.target.address
    work.run(*WINDOW)
    assert (work.target.rows(window), work.target.rows(others)) == (work.rows, kept)
    assert work.target.leftovers() == []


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
