"""Change data capture and change tracking behave as Microsoft documents them."""

from collections.abc import Iterator
from typing import Any

import pytds
import pytest

from tests.e2e.support.capture import ChangeSource, change_source
from tests.e2e.support.sql_server import Session, SqlServer

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v int)"
EVERYTHING = "sys.fn_cdc_get_min_lsn('dbo_t'), sys.fn_cdc_get_max_lsn()"


@pytest.fixture
def db(mssql_server: SqlServer) -> Iterator[ChangeSource]:
    with change_source(mssql_server) as source:
        yield source


def refusal(session: Session, sql: str) -> int:
    with pytest.raises(pytds.DatabaseError) as caught:
        session.execute(sql)
    return int(caught.value.number)


def captured(db: ChangeSource, columns: str, instance: str = "dbo_t") -> list[tuple[Any, ...]]:
    order = "__$start_lsn, __$command_id, __$seqval, __$operation"
    return db.rows(f"SELECT __$operation, {columns} FROM cdc.{instance}_CT ORDER BY {order}")


def tracked(session: Session, since: int) -> list[tuple[Any, ...]]:
    return session.rows(
        "SELECT c.id, SYS_CHANGE_OPERATION, t.v FROM CHANGETABLE(CHANGES dbo.t, %s) AS c "
        "LEFT OUTER JOIN t ON t.id = c.id ORDER BY c.id",
        since,
    )


def test_capture_lags_and_follows_the_order_of_commits(db: ChangeSource) -> None:
    db.execute(TABLE)
    db.enable_cdc("t")
    assert refusal(db, "EXEC sys.sp_cdc_scan") == 22903
    db.stop_job()
    slow = db.connect()
    slow.execute("BEGIN TRANSACTION", "INSERT t VALUES (1, 0)")
    db.execute("INSERT t VALUES (2, 0)", "BEGIN TRANSACTION; INSERT t VALUES (3, 0); ROLLBACK")
    slow.execute("COMMIT")
    assert captured(db, "id") == []
    db.scan(transactions=1)
    assert captured(db, "id") == [(2, 2)]
    db.start_job()
    db.catch_up()
    assert captured(db, "id") == [(2, 2), (2, 1)]
    assert [(row[0], row[-2]) for row in db.rows("EXEC sys.sp_cdc_help_jobs")] == [
        ("capture", 0),
        ("cleanup", 4320),
    ]


def test_images_and_masks(db: ChangeSource) -> None:
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), big varchar(max), old text, twice AS id * 2)"
    )
    db.enable_cdc("t")
    db.execute(
        "INSERT t VALUES (1, 'a', 'b', 'o')",
        "UPDATE t SET v = 'A '",
        "UPDATE t SET big = 'c'",
        "UPDATE t SET id = 2",
    )
    db.catch_up()
    assert captured(db, "__$update_mask, id, v, big, CAST(old AS varchar(9)), twice") == [
        (2, b"\x1f", 1, "a", "b", "o", None),
        (3, b"\x02", 1, "a", None, None, None),
        (4, b"\x02", 1, "A ", "b", "o", None),
        (3, b"\x04", 1, "A ", "b", None, None),
        (4, b"\x04", 1, "A ", "c", "o", None),
        (1, b"\x1f", 1, "A ", "c", None, None),
        (2, b"\x1f", 2, "A ", "c", "o", None),
    ]
    assert db.column(
        "SELECT sys.fn_cdc_has_column_changed('dbo_t', 'big', __$update_mask) "
        f"FROM cdc.fn_cdc_get_all_changes_dbo_t({EVERYTHING}, N'all') WHERE __$operation = 4"
    ) == [False, True]


def test_net_changes_cleanup_and_invalid_ranges(db: ChangeSource) -> None:
    db.execute(TABLE, "INSERT t VALUES (1, 10), (2, 20)")
    db.enable_cdc("t")
    db.execute("UPDATE t SET id = id + 1", "INSERT t VALUES (9, 0)", "WAITFOR DELAY '00:00:00.01'")
    db.execute("DELETE t WHERE id = 9")
    db.catch_up()
    net = f"SELECT __$operation, id, v FROM cdc.fn_cdc_get_net_changes_dbo_t({EVERYTHING}, %s) ORDER BY id"
    assert db.rows(net, "all with mask") == [(1, 1, 10), (4, 2, 10), (2, 3, 20)]
    assert db.rows(net, "all with merge") == [(1, 1, 10), (5, 2, 10), (5, 3, 20)]
    first = db.min_lsn("dbo_t").hex()
    db.clean_up("dbo_t")
    assert captured(db, "id") == [(1, 9)]
    last = f"0x{db.max_lsn().hex()}"
    for bounds in (f"0x{first}, {last}", f"{last}, sys.fn_cdc_increment_lsn({last})", f"NULL, {last}"):
        assert refusal(db, f"SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_t({bounds}, 'all')") == 313
    assert db.min_lsn("unknown") == bytes(10)
    assert refusal(db, "TRUNCATE TABLE t") == 4711
    with db.new_login() as (name, user):
        assert user.scalar("SELECT sys.fn_cdc_get_min_lsn('dbo_t')") == bytes(10)
        db.execute(f"GRANT SELECT ON t TO {name}")
        assert len(user.rows(f"SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_t({EVERYTHING}, 'all')")) == 1
        assert refusal(user, "SELECT * FROM cdc.dbo_t_CT") == 229


def test_alterations_reach_an_instance_with_the_scan(db: ChangeSource) -> None:
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v int, day date)")
    db.enable_cdc("t")
    db.stop_job()
    alterations = [
        "ALTER TABLE t ALTER COLUMN day varchar(10)",
        "ALTER TABLE t DROP COLUMN v",
        "ALTER TABLE t ADD v int",
    ]
    db.execute("INSERT t VALUES (1, 1, '2020-01-02')", *alterations)
    db.enable_cdc("t", instance="second", columns="id, [v]")
    db.execute("INSERT t VALUES (2, 'soon', 2)")
    assert db.rows("SELECT * FROM cdc.ddl_history") == []
    db.catch_up()
    assert captured(db, "id, v, day") == [(2, 1, 1, "2020-01-02"), (2, 2, None, "soon")]
    assert captured(db, "id, v", "second") == [(2, 2, 2)]
    history = db.rows("SELECT ddl_command, required_column_update FROM cdc.ddl_history ORDER BY ddl_lsn")
    assert history == list(zip(alterations, [True, False, False], strict=True))
    assert len(db.rows("EXEC sys.sp_cdc_get_ddl_history 'dbo_t'")) == 3
    assert [row[3] for row in db.rows("EXEC sys.sp_cdc_get_captured_columns 'second'")] == ["id", "v"]
    assert refusal(db, "EXEC sys.sp_cdc_enable_table 'dbo', 't', 'third', @role_name = NULL") == 22962
    db.disable_cdc("t", instance="dbo_t")
    assert len(db.rows("EXEC sys.sp_cdc_help_change_data_capture 'dbo', 't'")) == 1
    db.execute("DROP TABLE t")
    assert db.rows("SELECT * FROM cdc.change_tables") == []


def test_tracking_gives_net_changes_as_of_a_snapshot(db: ChangeSource) -> None:
    db.execute(TABLE, "INSERT t VALUES (1, 0), (2, 0), (3, 0)")
    db.enable_tracking("t")
    db.execute(
        "INSERT t VALUES (4, 0)",
        "UPDATE t SET v = 1 WHERE id IN (1, 4)",
        "UPDATE t SET id = 5 WHERE id = 2",
        "BEGIN TRANSACTION; DELETE t WHERE id = 3; INSERT t VALUES (3, 3); COMMIT",
        "BEGIN TRANSACTION; DELETE t; ROLLBACK",
    )
    reader, version = db.connect(), db.tracking_version()
    reader.execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION", "SELECT * FROM t")
    db.execute("DELETE t WHERE id = 1")
    assert reader.scalar("SELECT CHANGE_TRACKING_CURRENT_VERSION()") == version == 4
    assert tracked(reader, 0) == [(1, "U", 1), (2, "D", None), (3, "U", 3), (4, "I", 1), (5, "I", 0)]
    assert (4, "U", 1) in tracked(reader, 1)
    reader.execute("COMMIT")
    assert db.rows(
        "SELECT t.id, SYS_CHANGE_VERSION FROM t CROSS APPLY CHANGETABLE(VERSION t, (id), (t.id)) c ORDER BY 1"
    ) == [(3, 4), (4, 2), (5, 3)]
    lowest = "SELECT CHANGE_TRACKING_MIN_VALID_VERSION(OBJECT_ID('t'))"
    db.execute("EXEC sys.sp_flush_CT_internal_table_on_demand 't'")
    assert db.scalar(lowest) == 0
    db.execute("TRUNCATE TABLE t")
    assert (db.scalar(lowest) > version, tracked(db, 0)) == (True, [])
    assert refusal(db, "ALTER DATABASE CURRENT SET CHANGE_TRACKING = OFF") == 22115
    db.disable_tracking("t")
    assert (db.scalar(lowest), refusal(db, "SELECT * FROM CHANGETABLE(CHANGES t, 0) c")) == (None, 22105)
    db.execute(
        "ALTER TABLE t ENABLE CHANGE_TRACKING WITH (TRACK_COLUMNS_UPDATED = ON)", "INSERT t VALUES (1, 0)"
    )
    version = db.tracking_version()
    db.execute("ALTER TABLE t ADD w int", "UPDATE t SET w = 1", "UPDATE t SET w = 2")
    column = "COLUMNPROPERTY(OBJECT_ID('t'), %s, 'ColumnId')"
    changed = f"CHANGE_TRACKING_IS_COLUMN_IN_MASK({column}, SYS_CHANGE_COLUMNS)"
    assert db.rows(f"SELECT {changed}, {changed} FROM CHANGETABLE(CHANGES t, %s) c", "v", "w", version) == [
        (0, 1)
    ]


def test_a_restore_reuses_versions_on_another_fork(db: ChangeSource) -> None:
    fork = "SELECT recovery_fork_guid FROM sys.database_recovery_status WHERE database_id = DB_ID()"
    db.execute(TABLE)
    db.enable_tracking("t")
    db.enable_cdc("t")
    db.back_up()
    db.execute("INSERT t VALUES (1, 0)")
    first_fork, version = db.scalar(fork), db.tracking_version()
    db.restore()
    db.execute("INSERT t VALUES (2, 0)")
    db.catch_up()
    assert (db.tracking_version(), tracked(db, 0), captured(db, "id")) == (version, [(2, "I", 0)], [(2, 2)])
    assert db.scalar(fork) != first_fork
