"""A read sees one state of the table, all of it, whatever happens meanwhile."""

import contextlib
import threading
from dataclasses import replace

import pymysql
import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says, chunking
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import Cut, FaultProxy, Request

ROWS = 250_000


def is_read(request: Request) -> bool:
    return request.kind == "execute" and request.sql.startswith("SELECT `id`")


def fill(mariadb: MariaDb, rows: int) -> None:
    mariadb.execute(
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, v INT NOT NULL)",
        f"INSERT INTO t SELECT 18446744073709551615 - seq * 3, 0 FROM seq_1_to_{rows}",
        "ANALYZE TABLE t",
    )


@pytest.fixture
def proxied(reads: Jobs, mariadb_proxy: FaultProxy) -> Jobs:
    return replace(reads, source_url=mariadb_proxy.url)


def test_writers_do_not_show(
    proxied: Jobs, mariadb: MariaDb, mariadb_proxy: FaultProxy, clickhouse: ClickHouse
) -> None:
    """Before each of waybill's requests, an unlogged write moves 1 between the table's ends, if it can."""
    fill(mariadb, ROWS)
    first, last = mariadb.rows("SELECT MIN(id), MAX(id) FROM t")[0]
    writer = mariadb.connect()
    writer.execute("SET sql_log_bin = 0, lock_wait_timeout = 0, innodb_lock_wait_timeout = 0")
    one_at_a_time = threading.Lock()

    def transfer(_: Request) -> None:
        with one_at_a_time, contextlib.suppress(pymysql.OperationalError):
            writer.execute(f"UPDATE t SET v = v + IF(id = {first}, -1, 1) WHERE id IN ({first}, {last})")

    mariadb_proxy.before = transfer
    for source, readers in [({}, 1), ({"lock": True}, 2)]:
        mariadb_proxy.requests.clear()
        proxied.run(source=source | chunking(parallelism=2))
        assert clickhouse.rows("SELECT count(), uniqExact(id), sum(v), max(v) > 0 FROM t") == [
            (ROWS, ROWS, 0, 1)
        ]
        assert sum(map(is_read, mariadb_proxy.requests)) == readers
    with one_at_a_time:
        mariadb_proxy.before = None


def test_key_ranges(
    proxied: Jobs, mariadb: MariaDb, mariadb_proxy: FaultProxy, clickhouse: ClickHouse
) -> None:
    """A quiet table is split. One that cannot be locked at once is read whole."""
    fill(mariadb, ROWS)
    writer = mariadb.connect()
    writer.execute("BEGIN", "UPDATE t SET v = 1 ORDER BY id LIMIT 1")
    for source, readers in [({"quiet": True}, 2), ({"lock": True}, 1)]:
        mariadb_proxy.requests.clear()
        proxied.run(source=source | chunking(parallelism=2))
        assert clickhouse.rows("SELECT count(), uniqExact(id), sum(v) FROM t") == [(ROWS, ROWS, 0)]
        assert sum(map(is_read, mariadb_proxy.requests)) == readers
    writer.execute("ROLLBACK")


def test_a_table_renamed_into_place_is_read_whole(
    proxied: Jobs, mariadb: MariaDb, mariadb_proxy: FaultProxy, clickhouse: ClickHouse
) -> None:
    fill(mariadb, 3)
    mariadb.execute("CREATE TABLE next LIKE t")
    pause = mariadb_proxy.pause_after(lambda request: request.sql.startswith("START TRANSACTION"))
    running = proxied.waybill.start("run", proxied.write())
    pause.wait_until_reached()
    mariadb.execute("INSERT INTO next VALUES (1, 9)", "RENAME TABLE t TO old, next TO t")
    pause.release()
    running.wait()
    assert clickhouse.rows("SELECT * FROM t") == [(1, 9)]


@pytest.mark.parametrize(
    ("change", "source"),
    [
        ("ADD extra INT", {}),
        ("MODIFY v DECIMAL(9,2) NOT NULL", {}),
        ("MODIFY v BIGINT", {"query": "SELECT * FROM t"}),
    ],
)
def test_a_change_after_admission_is_noticed(
    proxied: Jobs,
    mariadb: MariaDb,
    mariadb_proxy: FaultProxy,
    clickhouse: ClickHouse,
    change: str,
    source: dict,
) -> None:
    fill(mariadb, 3)
    pause = mariadb_proxy.pause_before(lambda request: request.sql.startswith("START TRANSACTION"))
    running = proxied.waybill.start("run", proxied.write(source=source))
    pause.wait_until_reached()
    mariadb.execute(f"ALTER TABLE t {change}")
    pause.release()
    assert_says(running.wait(expect=1).stderr, "was altered")
    assert clickhouse.tables() == []


@pytest.mark.parametrize(
    "missing", [1, 9, 9 + 18, 9 + 18 * 50 + 5], ids=["in the end mark", "before it", "a row", "in a row"]
)
def test_a_cut_result_is_not_published(
    proxied: Jobs, mariadb: MariaDb, mariadb_proxy: FaultProxy, clickhouse: ClickHouse, missing: int
) -> None:
    fill(mariadb, 100)
    mariadb_proxy.after = lambda request: (
        Cut(len(request.response.raw) - missing) if is_read(request) else None
    )
    assert_says(proxied.run(expect=1).stderr, "Lost connection")
    assert clickhouse.tables() == []


def test_an_error_after_many_rows_is_not_an_end(reads: Jobs, clickhouse: ClickHouse) -> None:
    query = "SELECT seq, IF(seq < 90000, 0, seq + 18446744073709551615) AS n FROM seq_1_to_100000"
    assert_says(reads.run(source={"query": query}, expect=1).stderr, "out of range")
    assert clickhouse.tables() == []
