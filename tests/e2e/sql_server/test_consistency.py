"""A read shows the source as of one moment, or is refused."""

from collections.abc import Callable

import pytds
import pytest

from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.proxy import FaultProxy, Request
from tests.e2e.support.sql_server import LOCK_TIMEOUT_ERROR, Flavour, SqlServer
from tests.e2e.support.waybill import Waybill

NewProxy = Callable[..., FaultProxy]
SMALL = ("CREATE TABLE t (id int NOT NULL PRIMARY KEY, note nvarchar(9))", "INSERT INTO t VALUES (1, N'a')")


def is_read(request: Request) -> bool:
    return "SELECT [id]" in request.sql


def ids_of(count: int, step: int = 1) -> str:
    """A derived table `n` whose column `id` has `count` values, a multiple of 100 up to 250,000."""

    def numbers(size: int) -> str:
        return "(" + " UNION ALL ".join(f"SELECT {n} AS n" for n in range(size)) + ")"

    id = f"((a.n * 50 + b.n) * 100 + c.n) * {step} - 1000"
    rows = f"{numbers(50)} a, {numbers(50)} b, {numbers(100)} c WHERE a.n * 50 + b.n < {count // 100}"
    return f"(SELECT {id} AS id FROM {rows}) n"


@pytest.fixture
def unversioned(own_source: SqlServer) -> SqlServer:
    own_source.needs("databases without snapshots", missing_on=Flavour.BABELFISH)
    own_source.execute(*SMALL, "CREATE VIEW v AS SELECT id FROM t")
    return own_source


def test_without_snapshots_every_way_in_is_named(
    jobs: Jobs, unversioned: SqlServer, mssql: SqlServer
) -> None:
    source = {"url": unversioned.url}
    (problem,) = jobs.problems(source=source)
    assert_says(problem, "--lock-source", "--quiet-source")
    for option in ("lock", "quiet"):
        jobs.run(source=source | {option: True})
        assert mssql.rows("SELECT * FROM t") == [(1, "a")]
        mssql.execute("DROP TABLE t")
    unversioned.execute(problem.splitlines()[-1])
    jobs.run(source=source)
    assert mssql.rows("SELECT * FROM t") == [(1, "a")]


@pytest.mark.parametrize("option", ["READ_COMMITTED_SNAPSHOT ON", "READ_ONLY"])
def test_other_options_vouch_for_a_table_but_not_a_view(
    jobs: Jobs, unversioned: SqlServer, mssql: SqlServer, option: str
) -> None:
    unversioned.execute(f"ALTER DATABASE {unversioned.database} SET {option}")
    assert_says(*jobs.problems(source={"url": unversioned.url, "table": "v"}), "--lock-source")
    jobs.run(source={"url": unversioned.url})
    assert mssql.rows("SELECT * FROM t") == [(1, "a")]


def test_a_snapshot_neither_waits_for_a_writer_nor_sees_it(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    mssql_source.execute(*SMALL)
    writer = mssql_source.connect()
    writer.execute("BEGIN TRANSACTION", "UPDATE t WITH (TABLOCKX) SET note = N'dirty'")
    jobs.run(source={"url": mssql_source.url + "?timeout=20"})
    writer.execute("ROLLBACK")
    assert mssql.rows("SELECT * FROM t") == [(1, "a")]


@pytest.mark.parametrize("table", ["t", "v"])
def test_a_locked_read_waits_for_a_writer(
    jobs: Jobs, unversioned: SqlServer, mssql: SqlServer, table: str
) -> None:
    writer = unversioned.connect()
    writer.execute("BEGIN TRANSACTION", "INSERT INTO t VALUES (2, N'b')")
    source = {"url": unversioned.url + "?timeout=2", "table": table, "lock": True}
    assert_says(jobs.run(source=source, expect=1).stderr, str(LOCK_TIMEOUT_ERROR))
    writer.execute("COMMIT")
    jobs.run(source=source)
    assert mssql.column("SELECT id FROM t ORDER BY id") == [1, 2]


def test_a_hint_that_overrules_the_snapshot_is_refused(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    mssql.needs("hints that have an effect", missing_on=Flavour.BABELFISH)
    mssql_source.execute(*SMALL, "CREATE VIEW v AS SELECT id FROM t WITH (NoLock)")
    for source in ({"table": "v"}, {"query": "SELECT id FROM t WITH (NOLOCK)"}):
        assert_says(*jobs.problems(source=source), "NOLOCK", "--quiet-source")
    jobs.run(source={"query": "SELECT id FROM t /* NOLOCK */ WHERE note <> 'nolock'"})
    assert mssql.rows("SELECT * FROM t") == [(1,)]


@pytest.mark.parametrize(
    "change",
    [
        ["ALTER TABLE t ADD more int"],
        ["DROP TABLE t", *SMALL],
        [
            "DROP TABLE t",
            "CREATE TABLE t (id bigint, note nvarchar(9))",
            "INSERT INTO t VALUES (4294967297, N'a')",
        ],
        ["DROP TABLE t", "CREATE TABLE t (id int, note nvarchar(9))", "INSERT INTO t VALUES (NULL, N'a')"],
    ],
    ids=["added", "replaced", "widened", "nullable"],
)
def test_a_change_after_admission_stops_the_load(
    jobs: Jobs,
    waybill: Waybill,
    mssql_source: SqlServer,
    mssql: SqlServer,
    new_proxy: NewProxy,
    change: list[str],
) -> None:
    mssql_source.execute(*SMALL)
    proxy = new_proxy(mssql_source.address)
    reading = proxy.pause_before(is_read)
    running = waybill.start("run", jobs.write(source={"url": proxy.url}))
    reading.wait_until_reached()
    mssql_source.execute(*change)
    reading.release()
    assert_says(running.wait(expect=1).stderr, "dbo.t was altered or replaced")
    assert mssql.tables() == []


@pytest.mark.parametrize("quiet", [False, True])
def test_only_a_quiet_table_is_read_in_ranges(
    jobs: Jobs,
    mssql_source: SqlServer,
    mssql: SqlServer,
    new_proxy: NewProxy,
    quiet: bool,
) -> None:
    count = 200_000
    mssql_source.execute(
        "CREATE TABLE t (id int NOT NULL PRIMARY KEY)", f"INSERT INTO t SELECT id FROM {ids_of(count, 3)}"
    )
    mssql.execute("CREATE TABLE t (id int)")
    proxy = new_proxy(mssql_source.address)
    jobs.run(source={"url": proxy.url, "quiet": quiet}, verify="count")
    assert mssql.rows("SELECT COUNT(*), COUNT(DISTINCT id), MIN(id), MAX(id) FROM t") == [
        (count, count, -1000, (count - 1) * 3 - 1000)
    ]
    assert (len([request for request in proxy.requests if is_read(request)]) > 1) == quiet


def test_limits_that_a_session_starts_with_are_lifted(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer, new_proxy: NewProxy
) -> None:
    def act_as_a_logon_trigger(request: Request) -> None:
        if request.kind == "batch" and request.sql.startswith("SET XACT_ABORT"):
            sql, payload = request.sql.encode("utf-16-le"), request.message.payload
            limits = "SET ROWCOUNT 1; SET TEXTSIZE 2; SET NUMERIC_ROUNDABORT ON; ".encode("utf-16-le")
            request.message.payload = payload.replace(sql, limits + sql)

    mssql_source.execute("CREATE TABLE t (s varchar(max))", "INSERT INTO t VALUES ('whole'), ('whole')")
    proxy = new_proxy(mssql_source.address)
    proxy.before = act_as_a_logon_trigger
    jobs.run(source={"url": proxy.url})
    assert mssql.column("SELECT s FROM t") == ["whole", "whole"]
    mssql.execute("DROP TABLE t")
    jobs.run(source={"url": proxy.url, "query": "SELECT @@OPTIONS / 8192 % 2 AS refuses_to_round"})
    assert mssql.column("SELECT refuses_to_round FROM t") == [0]


def test_a_row_beyond_the_memory_limit_is_refused(
    jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer
) -> None:
    mssql_source.execute("CREATE TABLE t (b varbinary(max))")
    mssql_source.insert("t", [[pytds.Binary(bytes(5 << 20))]])
    assert_says(jobs.run(memory_limit="48MiB", expect=1).stderr, "a row is larger than", "memory_limit")
    jobs.run()
    assert mssql.scalar("SELECT DATALENGTH(b) FROM t") == 5 << 20
