"""Which of a load's SQL Server sessions sends what, and what they do not wait for."""

import re
import threading

from tests.e2e.recovery.targets import names_state
from tests.e2e.support.proxy import WAIT_SECONDS, Cut, FaultProxy, Request, is_bulk
from tests.e2e.support.table_pair import TablePair, is_publication_start, new_rows
from tests.e2e.support.waybill import Waybill

OF_ANY_SESSION = re.compile(r"SET XACT_ABORT|INSERT BULK|SELECT \[n\]|.*sp_getapplock")


def connections_with_other_statements(proxy: FaultProxy) -> set[int]:
    return {each.connection for each in proxy.requests if each.sql and not OF_ANY_SESSION.match(each.sql)}


def test_one_chunk_takes_one_session_besides_the_one_that_shows_presence(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(10)
    waybill.run("run", pair.job())
    waybill.run("run", pair.job(mssql_proxy.url))
    assert pair.target_rows() == new_rows(10)
    assert mssql_proxy.connections == 2
    assert connections_with_other_statements(mssql_proxy) == {1}
    assert [each.connection for each in mssql_proxy.requests if is_bulk(each)] == [1]
    assert len(mssql_proxy.requests) <= 45


def test_the_sessions_of_workers_only_load_and_read_back(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(20)
    waybill.run("run", pair.job(mssql_proxy.url, parallelism=2, limits={"max_rows": 1}))
    assert pair.target_rows() == new_rows(20)
    # A writer looks at the free space itself.
    mssql_proxy.requests = [each for each in mssql_proxy.requests if "sys.database_files" not in each.sql]
    assert connections_with_other_statements(mssql_proxy) == {1}
    assert 1 not in {each.connection for each in mssql_proxy.requests if is_bulk(each)}


def test_writers_log_in_and_the_source_is_admitted_while_the_target_is_inspected(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    """Only the source's catalog tells that there will be work for three."""
    pair.create(9)
    logins = threading.Semaphore(0)
    inspected = threading.Event()

    def hold_the_inspection(request: Request) -> None:
        if request.kind == "login":
            logins.release()
        elif "sys.columns" in request.sql and not inspected.is_set():
            inspected.set()
            # The main session, the journal's, and the writers'.
            assert all(logins.acquire(timeout=WAIT_SECONDS) for _ in range(1 + 1 + 3))

    mssql_proxy.before = hold_the_inspection
    waybill.run("run", pair.job(mssql_proxy.url, limits={"max_rows": 3}))
    assert inspected.is_set() and pair.target_rows() == new_rows(9)


def test_a_connection_that_could_not_be_opened_ahead_is_opened_when_needed(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(3)
    mssql_proxy.before = lambda request: Cut() if request.connection == 2 else None
    report = waybill.json("run", pair.job(mssql_proxy.url))
    assert (mssql_proxy.connections, report["waybill"]["warnings"]) == (3, [])
    assert pair.target_rows() == new_rows(3)


def test_a_run_shows_its_presence_again_once_the_journal_finds_all_connections_lost(
    waybill: Waybill, mssql_proxy: FaultProxy, pair: TablePair
) -> None:
    pair.create(3)
    verified = mssql_proxy.pause_before(names_state("verified"))
    publishing = mssql_proxy.pause_after(is_publication_start)
    running = waybill.start("run", pair.job(mssql_proxy.url))
    verified.wait_until_reached()
    mssql_proxy.cut_all()
    verified.release(Cut())
    publishing.wait_until_reached()
    assert "is loading" in waybill.run("run", pair.job(), expect=1).stderr
    publishing.release()
    running.wait()
    assert pair.target_rows() == new_rows(3)
