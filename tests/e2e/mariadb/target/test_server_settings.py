"""Settings that only a server of the test's own can have, and a replica of that server."""

import contextlib

import pytest

from tests.e2e.mariadb.target.tables import NEW, OLD, copies_stage, create, outcome, rows_of, select_into_t
from tests.e2e.support.address import Address
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.mariadb import MariaDb
from tests.servers.local import MARIADB, MARIADB_TARGET, wait_until


@pytest.fixture(scope="module")
def own_server():
    with MARIADB.another() as url, contextlib.closing(MariaDb(Address.parse(url))) as server:
        yield server


@pytest.fixture
def mariadb_target(own_server):
    with own_server.new_database() as database:
        yield database


@pytest.fixture
def set_global(own_server):
    with contextlib.ExitStack() as undo:

        def change(**settings):
            for name, value in settings.items():
                undo.callback(
                    own_server.rows, f"SET GLOBAL {name} = %s", own_server.scalar(f"SELECT @@GLOBAL.{name}")
                )
                own_server.rows(f"SET GLOBAL {name} = %s", value)

        yield change


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"local_infile": 0}, "SET GLOBAL local_infile = ON"),
        ({"read_only": 1}, "read_only"),
        ({"innodb_force_primary_key": 1}, "innodb_force_primary_key"),
    ],
)
def test_plan_refuses(loads, mariadb, mariadb_target, set_global, settings, phrase):
    create(mariadb, NEW)
    set_global(**settings)
    assert_says("\n".join(loads.problems()), phrase)


def test_defaults_change_no_result(loads, mariadb, mariadb_target, set_global):
    columns = "n int PRIMARY KEY, s varchar(9), day date, at timestamp NOT NULL DEFAULT '2000-01-01'"
    create(mariadb, [(0, "", "0000-00-00", "2026-09-01 12:00:00"), (1, "\\\t", None, "2026-09-01")], columns)
    set_global(
        sql_mode="ORACLE,TRADITIONAL,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL,PAD_CHAR_TO_FULL_LENGTH",
        time_zone="+05:30",
        autocommit=0,
        tx_isolation="READ-UNCOMMITTED",
        default_storage_engine="MyISAM",
        explicit_defaults_for_timestamp=0,
        innodb_force_primary_key=1,
        innodb_default_row_format="compact",
        unique_checks=0,
        foreign_key_checks=0,
        sql_safe_updates=1,
        sql_select_limit=1,
        innodb_flush_log_at_trx_commit=2,
    )
    assert_says(loads.plan().stdout, "innodb_flush_log_at_trx_commit")
    for _ in range(2):
        loads.run()
        assert rows_of(mariadb_target) == rows_of(mariadb)
    assert "ON UPDATE" not in mariadb_target.rows("SHOW CREATE TABLE t")[0][1]


def test_heartbeats_do_not_upset_snapshot_isolation(
    waybill, loads, mariadb, mariadb_target, set_global, mariadb_target_proxy
):
    create(mariadb, NEW)
    create(mariadb_target, OLD)
    set_global(innodb_snapshot_isolation=1)
    gate = {"type": "custom_sql", "sql": "SELECT COUNT(*) FROM t WHERE n < 0"}
    pause = mariadb_target_proxy.pause_after(lambda request: "AS gate" in request.sql)
    running = waybill.start(
        "run", loads.write(sink={"url": mariadb_target_proxy.url}, quality={"gates": [gate]})
    )
    pause.wait_until_reached()
    mariadb_target.execute("UPDATE waybill.runs SET heartbeat_at = UTC_TIMESTAMP(6)")
    pause.release()
    running.wait()
    assert outcome(mariadb_target) == (NEW, 1)
    assert sum(map(copies_stage, mariadb_target_proxy.requests)) == 1


def test_a_row_may_be_larger_than_max_allowed_packet(imports, clickhouse, mariadb_target, set_global):
    select_into_t(clickhouse, "repeat('é\\t\\\\', 500000) AS s, s AS b, s AS l")
    create(mariadb_target, [], "s longtext, b longblob, l longtext CHARACTER SET latin1")
    set_global(max_allowed_packet=1 << 20)
    imports.run()
    text = "é\t\\" * 500_000
    assert rows_of(mariadb_target) == [(text, text.encode(), text)]


def test_a_replica_follows_under_every_binlog_format(loads, mariadb, mariadb_target, own_server, set_global):
    columns = "n int PRIMARY KEY, f float, s varchar(9) CHARACTER SET latin1, boss int"
    with MARIADB_TARGET.another() as url, contextlib.closing(MariaDb(Address.parse(url))) as replica:
        primary = own_server.address
        replica.execute(
            "SET GLOBAL server_id = 2",
            f"CHANGE MASTER TO master_host = '{primary.host}', master_port = {primary.port}, "
            f"master_user = '{primary.user}', master_password = '{primary.password}'",
            "START SLAVE",
        )
        for binlog_format in ("STATEMENT", "MIXED", "ROW"):
            set_global(binlog_format=binlog_format)
            create(mariadb, [(1, 0.1, "é\t", None)], columns)
            loads.run(sink={"table": binlog_format})
            mariadb_target.execute(
                f"ALTER TABLE `{binlog_format}` ADD FOREIGN KEY (boss) REFERENCES `{binlog_format}` (n)"
            )
            create(mariadb, [(2, 0.2, "\\", 3), (3, None, "", None)], columns)
            loads.run(sink={"table": binlog_format})
        position = own_server.scalar("SELECT @@gtid_binlog_pos")
        assert wait_until(lambda: replica.scalar("SELECT @@gtid_slave_pos") == position, 30), replica.rows(
            "SHOW SLAVE STATUS"
        )
        for table in mariadb_target.tables():
            assert replica.rows(f"SELECT * FROM {mariadb_target.database}.`{table}`") == rows_of(mariadb)
        receipts = "SELECT * FROM waybill.receipts ORDER BY run_key"
        assert replica.rows(receipts) == own_server.rows(receipts)
