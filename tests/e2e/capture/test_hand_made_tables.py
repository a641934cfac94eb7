"""A schema `cdc` that the test fills itself, so that the queries also run on a server without CDC."""

import threading

import pytest

from tests.e2e.capture.follower import LOG, Follower
from tests.e2e.support.sql_server import Flavour

SCHEMA = [
    "CREATE TABLE orders (id int PRIMARY KEY, v int, note nvarchar(max))",
    "INSERT INTO orders VALUES (1, 10, N'один'), (2, 20, NULL)",
    "CREATE SCHEMA cdc",
    "CREATE TABLE cdc.lsn_time_mapping (start_lsn binary(10) PRIMARY KEY, tran_end_time datetime)",
    "CREATE TABLE cdc.ddl_history (object_id int, ddl_lsn binary(10), ddl_command nvarchar(max), "
    "required_column_update bit)",
    "CREATE TABLE cdc.captured_columns (object_id int, column_name nvarchar(128), column_id int, "
    "column_ordinal int)",
    "INSERT INTO cdc.captured_columns VALUES (1, 'id', 1, 1), (1, 'v', 2, 2), (1, 'note', 3, 3)",
    "CREATE TABLE cdc.change_tables (object_id int, source_object_id int, "
    "capture_instance nvarchar(128), start_lsn binary(10), create_date datetime)",
    "INSERT INTO cdc.change_tables VALUES (1, OBJECT_ID('orders'), 'dbo_orders', "
    "0x00000000000000000001, GETDATE())",
    "CREATE TABLE cdc.dbo_orders_CT ([__$start_lsn] binary(10), [__$seqval] binary(10), "
    "[__$operation] int, [__$update_mask] varbinary(128), "
    "id int, v int, note nvarchar(max), [__$command_id] int)",
]


def lsn(number):
    return f"0x{number:020x}"


class Job:
    """Notes its place all the time, as the real one does every five minutes."""

    def __init__(self, session):
        self.session = session
        self.last = 0xFF00  # So that LSNs soon differ in more than their last byte.
        self.lock = threading.Lock()
        self.stopped = threading.Event()

    def commit(self, *changes):
        """Each is its command, its sequence value, its operation, its mask and its values."""
        with self.lock:
            self.last += 0x40
            for command, sequence, operation, mask, values in changes:
                self.session.execute(
                    f"INSERT INTO cdc.dbo_orders_CT VALUES ({lsn(self.last)}, {lsn(sequence)}, "
                    f"{operation}, 0x{mask:02x}, {values}, {command})"
                )
            self.session.execute(f"INSERT INTO cdc.lsn_time_mapping VALUES ({lsn(self.last)}, GETDATE())")

    def run(self):
        while not self.stopped.wait(0.1):
            self.commit()


@pytest.fixture
def job(mssql_source):
    mssql_source.execute(*SCHEMA)
    job = Job(mssql_source.connect())
    thread = threading.Thread(target=job.run)
    thread.start()
    yield job
    job.stopped.set()
    thread.join()


@pytest.fixture
def orders(mssql_source, clickhouse, waybill, new_proxy):
    return Follower(mssql_source, "orders", "cdc", clickhouse, waybill, new_proxy)


def commit_changes(job):
    """Stored in another order than that of their commands, and with sequence values that mislead."""
    job.commit((2, 5, 2, 7, "2, 21, NULL"), (1, 5, 1, 7, "2, 20, NULL"))
    job.commit((2, 6, 2, 7, "3, 31, NULL"), (3, 9, 1, 7, "3, 31, NULL"), (4, 7, 2, 7, "3, 32, N''"))
    job.commit((1, 9, 4, 2, "1, 11, N'один'"), (1, 9, 3, 2, "1, 10, NULL"))


def test_a_mirror_orders_changes_by_their_commands(orders, job):
    orders.run()
    commit_changes(job)
    assert orders.run("--batch-rows", 1)["batches"] == 3
    assert orders.mirror() == [(1, 11, "один"), (2, 21, None), (3, 32, "")]
    assert orders.status()["lag_seconds"] == 0


def test_a_log_keeps_its_offset_in_the_source(orders, job):
    orders.run(*LOG)
    commit_changes(job)
    offset = orders.run(*LOG)["offset"]
    events = orders.events()
    assert [event.operation for event in events] == [
        "delete",
        "insert",
        "insert",
        "delete",
        "insert",
        "update",
    ]
    assert events[-1].before == {"id": 1, "v": 10, "note": "один"}
    assert orders.source.rows("SELECT source_table, token FROM etl_state.etl_cdc_offset") == [
        ("orders", offset)
    ]


@pytest.mark.parametrize("minimum", [lsn(0), "NULL"])
def test_a_minimum_lsn_of_zeros_is_not_taken_for_a_complete_log(orders, job, minimum):
    orders.run()
    commit_changes(job)
    orders.sql(f"UPDATE cdc.change_tables SET start_lsn = {minimum}")
    assert "all zeros" in orders.failure()
    assert orders.mirror() == [(1, 10, "один"), (2, 20, None)]


@pytest.mark.parametrize("backend", ["cdc", "change-tracking"])
def test_a_server_without_capture_says_so(orders, backend):
    orders.sql("CREATE TABLE orders (id int PRIMARY KEY)")
    orders.backend = backend
    assert (
        "Babelfish has no" if orders.source.flavour is Flavour.BABELFISH else "is not enabled"
    ) in orders.failure()
