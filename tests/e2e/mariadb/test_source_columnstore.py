"""ColumnStore as a source. Needs `./dev up --columnstore`."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.mariadb import MariaDb
from tests.servers.local import COLUMNSTORE


@pytest.fixture
def mariadb() -> Iterator[MariaDb]:
    if not (url := COLUMNSTORE.url()):
        pytest.skip("no ColumnStore server")
    with contextlib.closing(MariaDb(Address.parse(url))) as session, session.new_database() as database:
        yield database


def test_values_arrive_exactly(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute(
        "CREATE TABLE t (u BIGINT UNSIGNED, d DECIMAL(38,10), f FLOAT, g DOUBLE, s VARCHAR(9), "
        "l VARCHAR(9) CHARACTER SET latin1, stamp DATETIME(6)) ENGINE = ColumnStore"
    )
    row = (
        2**64 - 3,
        Decimal("-0.0000000001"),
        16777215,
        0.1 + 0.2,
        "😀 ",
        "é€",
        datetime(2026, 1, 1, 0, 0, 0, 50),
    )
    mariadb.execute("BEGIN")
    mariadb.insert("t", [row])
    mariadb.execute("COMMIT")
    reads.run()
    assert clickhouse.rows("SELECT * REPLACE toString(stamp) AS stamp FROM t") == [
        (*row[:-1], "2026-01-01 00:00:00.000050")
    ]


def test_fractions_that_it_would_misreport_are_refused(
    reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    for table, engine in {"t": "ColumnStore", "other": "InnoDB"}.items():
        mariadb.execute(
            f"CREATE TABLE {table} (stamp DATETIME(3)) ENGINE = {engine}",
            f"INSERT INTO {table} VALUES ('2026-01-01 00:00:00.050')",
        )
    mariadb.execute("CREATE VIEW v AS SELECT * FROM t")
    for source in ({}, {"table": "v"}, {"query": "SELECT * FROM t"}):
        assert_says(reads.run(source=source, expect=2).stderr, "column stamp", "DATE_FORMAT")

    reads.run(source={"query": "SELECT DATE_FORMAT(stamp, '%Y-%m-%d %H:%i:%s.%f') AS stamp FROM t"})
    assert clickhouse.scalar("SELECT stamp FROM t") == "2026-01-01 00:00:00.050000"
    reads.run(source={"query": "SELECT * FROM other"}, sink={"table": "other"})
    assert clickhouse.scalar("SELECT toString(stamp) FROM other") == "2026-01-01 00:00:00.050"
