"""Damage to staged rows stops the publication, however and whenever it happens."""

import struct
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from tests.e2e.support.proxy import FaultProxy, Request, is_bulk
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.table_pair import STAGE_NAME, TablePair, new_rows
from tests.e2e.support.waybill import Waybill

ROWS = 5
DONE_BYTES = 13


def wire_row(n: int, s: str) -> bytes:
    """A ROW token with a nullable int and an nvarchar."""
    return struct.pack("<BBiH", 0xD1, 4, n, 2 * len(s)) + s.encode("utf-16-le")


@dataclass(frozen=True)
class Damage:
    """What becomes of the rows (1, 'new 1') and (2, 'new 2')."""

    name: str
    rows: list[tuple[int, str]]

    def on_the_wire(self, request: Request) -> None:
        if is_bulk(request):
            sent = wire_row(1, "new 1") + wire_row(2, "new 2")
            assert request.message.payload.count(sent) == 1
            damaged = b"".join(wire_row(*row) for row in self.rows)
            request.message.payload = request.message.payload.replace(sent, damaged)

    def in_the_stage(self, mssql: SqlServer, stage: str) -> None:
        values = ", ".join(f"({n}, '{s}')" for n, s in self.rows)
        mssql.execute(f"DELETE FROM {stage} WHERE n IN (1, 2)", f"INSERT INTO {stage} VALUES {values}")

    def before_the_read_back(self, mssql: SqlServer) -> Callable[[Request], None]:
        def hook(request: Request) -> None:
            if request.sql.startswith(("SELECT [n]", "SELECT COUNT")) and STAGE_NAME.search(request.sql):
                self.in_the_stage(mssql, STAGE_NAME.findall(request.sql)[0])

        return hook


FLIPPED = Damage("a flipped byte", [(1, "new 1"), (2, "nEw 2")])
SWAPPED = Damage("swapped cells", [(1, "new 2"), (2, "new 1")])
DOUBLED = Damage("a doubled row", [(1, "new 1"), (1, "new 1"), (2, "new 2")])
LOST = Damage("a lost row", [(1, "new 1")])
DOUBLED_AND_LOST = Damage("one row in place of another", [(1, "new 1"), (1, "new 1")])


def each(*damages: Damage) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("damage", damages, ids=lambda damage: damage.name)


@pytest.fixture(autouse=True)
def tables(pair: TablePair) -> None:
    pair.create(ROWS)


@each(FLIPPED, SWAPPED, DOUBLED, DOUBLED_AND_LOST)
def test_damage_on_the_wire(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair, damage: Damage
) -> None:
    mssql_proxy.before = damage.on_the_wire
    assert "verification failed" in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    pair.assert_nothing_published()


@each(FLIPPED, SWAPPED, DOUBLED, LOST)
def test_damage_before_the_read_back(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair, damage: Damage
) -> None:
    mssql_proxy.before = damage.before_the_read_back(mssql)
    assert "verification failed" in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    pair.assert_nothing_published()


@each(FLIPPED, SWAPPED, DOUBLED)
def test_damage_while_the_publication_waits_for_a_lock(
    waybill: Waybill, mssql: SqlServer, pair: TablePair, damage: Damage
) -> None:
    writer = mssql.connect()
    writer.execute("BEGIN TRANSACTION", "UPDATE t SET s = 'busy'")
    running = waybill.start("run", pair.job())
    running.wait_for_stderr("waiting for a lock")
    damage.in_the_stage(mssql, *pair.stages())
    writer.execute("ROLLBACK TRANSACTION")
    assert "verification failed" in running.wait(expect=1).stderr
    pair.assert_nothing_published()


def test_a_row_added_at_the_last_moment_is_counted(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    def double(request: Request) -> None:
        if request.sql.startswith("INSERT INTO [dbo]"):
            DOUBLED.in_the_stage(mssql, STAGE_NAME.findall(request.sql)[0])

    mssql_proxy.before = double
    assert "verification failed" in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    pair.assert_nothing_published()


@pytest.mark.parametrize("count", [ROWS - 1, ROWS + 1])
def test_a_wrong_count_in_the_bulk_reply(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair, count: int
) -> None:
    def miscount(request: Request) -> None:
        if is_bulk(request) and request.response:
            reply = request.response.payload
            assert (reply[-DONE_BYTES], reply[-8:]) == (0xFD, struct.pack("<Q", ROWS))
            request.response.payload = reply[:-8] + struct.pack("<Q", count)

    mssql_proxy.after = miscount
    assert "bulk reply" in waybill.run("run", pair.job(mssql_proxy.url), expect=1).stderr
    pair.assert_nothing_published()


@each(DOUBLED, LOST)
def test_verify_count_catches_another_number_of_rows(
    waybill: Waybill, mssql: SqlServer, mssql_proxy: FaultProxy, pair: TablePair, damage: Damage
) -> None:
    mssql_proxy.before = damage.before_the_read_back(mssql)
    job = pair.job(mssql_proxy.url, verify="count")
    assert "verification failed" in waybill.run("run", job, expect=1).stderr
    pair.assert_nothing_published()


def test_verify_count_reads_no_values_back_and_claims_no_digest(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    mssql_proxy.before = SWAPPED.on_the_wire
    report = waybill.json("run", pair.job(mssql_proxy.url, verify="count"))
    assert pair.target_rows() == [(0, "new 0"), *SWAPPED.rows, *new_rows(ROWS)[3:]]
    assert report["waybill"]["receipt"]["digest"] is None
    assert not any(sql.startswith("SELECT [n]") for sql in mssql_proxy.statements())


def test_the_order_of_staged_rows_does_not_matter(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    mssql_proxy.before = Damage("another order", [(2, "new 2"), (1, "new 1")]).on_the_wire
    waybill.run("run", pair.job(mssql_proxy.url))
    assert pair.target_rows() == new_rows(ROWS)
