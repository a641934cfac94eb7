"""A load stops before it uses up the space that the server reports."""

from collections.abc import Iterator

import pytest

from tests.e2e.support.proxy import FaultProxy, is_bulk
from tests.e2e.support.sql_server import Flavour, Session, SqlServer
from tests.e2e.support.table_pair import TablePair
from tests.e2e.support.waybill import Waybill

KIB = 1024
MIB = 1024 * KIB
PAGE = 8 * KIB
DATA, LOG = 0, 1


@pytest.fixture
def mssql(mssql_server: SqlServer) -> Iterator[SqlServer]:
    mssql_server.needs("database files", missing_on=Flavour.BABELFISH)
    with mssql_server.new_database() as database:
        yield database


def create_source(pair: TablePair, megabytes: int) -> None:
    """A row takes about 1 KB on the wire, and cannot be compressed."""
    pair.create_source(
        f"SELECT toInt32(number) AS n, randomPrintableASCII(500) AS s FROM numbers({1000 * megabytes})"
    )


def size_and_used(mssql: Session, file: int) -> tuple[int, int]:
    query = f"SELECT size, FILEPROPERTY(name, 'SpaceUsed') FROM sys.database_files WHERE type = {file}"
    ((size, used),) = mssql.rows(query)
    return size * PAGE, used * PAGE


def set_max_size(mssql: SqlServer, file: int, size: int | None) -> None:
    name = mssql.scalar(f"SELECT name FROM sys.database_files WHERE type = {file}")
    most = f"{size // KIB}KB" if size else "UNLIMITED"
    mssql.execute(f"ALTER DATABASE {mssql.database} MODIFY FILE (NAME = {name}, MAXSIZE = {most})")


def leave_free(mssql: SqlServer, free: int) -> None:
    """Fills the data file where it has more unused space than that, and limits its growth."""
    mssql.execute("CREATE TABLE ballast (b char(8000) NOT NULL)")
    size, used = size_and_used(mssql, DATA)
    while size - used > free:
        mssql.execute("INSERT INTO ballast VALUES " + ", ".join(["('')"] * 8))
        size, used = size_and_used(mssql, DATA)
    set_max_size(mssql, DATA, used + free)


def test_a_full_database_is_refused_before_the_source_is_read(
    waybill: Waybill, mssql: SqlServer, pair: TablePair
) -> None:
    pair.create(5)
    leave_free(mssql, 256 * KIB)
    for command in ("plan", "run"):
        assert "no space left" in waybill.run(command, pair.job(), expect=None).output
    pair.assert_nothing_published()
    assert mssql.tables("waybill") == []


@pytest.mark.parametrize(
    ("limit", "fits"), [("MAXSIZE = 1 GB", True), ("EDITION = 'Hyperscale'", True), ("MAXSIZE = 1 MB", False)]
)
def test_on_azure_the_quota_counts_and_not_the_files(
    waybill: Waybill, mssql: SqlServer, pair: TablePair, limit: str, fits: bool
) -> None:
    mssql.needs("Azure's MAXSIZE", missing_on=Flavour.SQL_SERVER)
    pair.create(5)
    before = mssql.scalar("SELECT COUNT(*) FROM t")
    if fits:
        leave_free(mssql, 256 * KIB)
    mssql.execute(f"ALTER DATABASE {mssql.database} MODIFY ({limit})")
    assert ("no space left" not in waybill.run("run", pair.job(), expect=None).output) == fits
    assert mssql.scalar("SELECT COUNT(*) FROM t") == (5 if fits else before)


@pytest.mark.parametrize(
    ("select", "max_rows"),
    [
        ("SELECT randomPrintableASCII(500) AS s FROM numbers(8000)", 200),
        ("SELECT toUInt8(number % 256) AS n FROM numbers(600000)", 15000),
    ],
    ids=["long rows", "rows that grow manifold when stored"],
)
def test_staging_stops_before_the_data_files_are_full(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair, select: str, max_rows: int
) -> None:
    pair.create_source(select)
    leave_free(mssql, 3 * MIB)
    limit = size_and_used(mssql, DATA)[1] + 3 * MIB
    watcher, used = mssql.connect(), []
    mssql_proxy.after = lambda r: used.append(size_and_used(watcher, DATA)[1]) if is_bulk(r) else None
    job = pair.job(mssql_proxy.url, parallelism=1, limits={"max_rows": max_rows})
    message = waybill.run("run", job, expect=1).stderr
    assert "data files" in message and "staging" in message
    assert limit - MIB < max(used) <= limit
    assert (mssql.tables(), pair.stages()) == (["ballast"], [])


def test_a_load_that_fits_is_not_refused_for_workers_that_it_does_not_need(
    waybill: Waybill, mssql: SqlServer, pair: TablePair
) -> None:
    create_source(pair, megabytes=1)
    leave_free(mssql, 6 * MIB)
    waybill.run("run", pair.job(parallelism=16))
    assert mssql.scalar("SELECT COUNT(*) FROM t") == 1000


def test_a_chunk_is_not_sent_unless_the_log_can_take_it(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    size, _ = size_and_used(mssql, LOG)
    set_max_size(mssql, LOG, size)
    create_source(pair, megabytes=size // MIB + 1)
    assert "its log" in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    assert not any(map(is_bulk, mssql_proxy.requests))


def test_without_room_to_publish_the_stages_are_kept_for_the_rerun(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    create_source(pair, megabytes=2)
    mssql_proxy.after = lambda r: leave_free(mssql, MIB) if r.sql.startswith("SELECT [n]") else None
    job = pair.job(mssql_proxy.url)
    message = waybill.run("run", job, expect=1).stderr
    assert "to publish" in message and "stages are kept" in message
    assert (mssql.tables(), len(pair.stages())) == (["ballast"], 1)

    mssql_proxy.reset()
    set_max_size(mssql, DATA, None)
    assert waybill.json("run", job)["waybill"]["recovery"] == "resumed"
    assert mssql.scalar("SELECT COUNT(*) FROM t") == 2000
