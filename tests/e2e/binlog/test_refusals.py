"""What would leave changes out is refused, with the fix."""

import re
import struct
import zlib
from collections.abc import Callable

import pytest

from tests.e2e.binlog.source_server import SourceServer
from tests.e2e.binlog.streams import Streams, rotate
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.mariadb import MariaDb

CHILD = "(id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES t (id) {})"


def test_the_printed_grants_are_enough(streams: Streams, logged: MariaDb) -> None:
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY, e ENUM('😀', '?'))")
    logged.execute("CREATE TABLE child " + CHILD.format("ON DELETE CASCADE"))
    with logged.new_login() as login:
        logged.execute(f"GRANT SELECT ON {logged.database}.* TO {login.user}")
        arguments = [login.url, "t", streams.target.url]
        output = streams.waybill.run("plan", *arguments, expect=2).output
        (grant,) = set(re.findall(r"GRANT REPLICATION SLAVE, BINLOG MONITOR ON \*\.\* TO \S+`", output))
        logged.execute(grant)
        streams.waybill.run("replicate", *arguments)
        logged.execute("INSERT INTO t VALUES (1, '😀'), (2, '?')")
        streams.waybill.run("replicate", *arguments)
        assert (
            "CASCADE" in streams.waybill.run("plan", login.url, "child", streams.target.url, expect=2).output
        )
    streams.assert_equal()


def test_tables_whose_changes_are_not_all_in_the_log(streams: Streams, logged: MariaDb) -> None:
    refused = {
        CHILD.format("ON DELETE CASCADE"): "ON DELETE CASCADE",
        CHILD.format("ON UPDATE SET NULL"): "ON UPDATE SET NULL",
        "(n INT) ENGINE = Aria": "ENGINE = InnoDB",
        "(n INT) WITH SYSTEM VERSIONING": "system-versioned",
    }
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY COMMENT 'it''s \\\\ ON DELETE CASCADE')")
    logged.execute("CREATE TABLE u " + CHILD.format("ON DELETE RESTRICT"))
    logged.execute(*(f"CREATE TABLE r{index} {columns}" for index, columns in enumerate(refused)))
    tables = streams.waybill.json("plan", *streams.arguments("*"), expect=2)["tables"]
    assert [len(table["problems"]) for table in tables] == [1] * len(refused) + [0, 0]
    for table, phrase in zip(tables, refused.values(), strict=False):
        assert phrase in table["problems"][0]


def test_a_server_that_logs_statements(streams: Streams, set_global: Callable[[str, object], None]) -> None:
    streams.source.execute("CREATE TABLE t (n INT PRIMARY KEY)")
    set_global("binlog_format", "MIXED")
    for mode, code in [("mirror", 0), ("log", 2)]:
        result = streams.waybill.run("plan", *streams.arguments("t"), "--mode", mode, expect=code)
        assert "binlog_format = ROW" in result.output


def test_a_server_without_a_log(streams: Streams, mariadb_target: MariaDb) -> None:
    mariadb_target.execute("CREATE TABLE t (n INT)")
    assert (
        "log_bin" in streams.waybill.run("plan", mariadb_target.url, "t", streams.target.url, expect=2).output
    )


def test_settings_that_leave_changes_out(
    started: Streams, logged: MariaDb, source_server: SourceServer
) -> None:
    source_server.restart("--binlog-ignore-db=mysql", "--binlog-row-image=MINIMAL")
    try:
        logged.connection.connect()
        logged.execute("SET GLOBAL gtid_slave_pos = '55-2-9'")
        started.assert_stops("binlog_ignore_db", "binlog_row_image = FULL", "log_slave_updates", expect=2)
    finally:
        logged.execute("SET GLOBAL gtid_slave_pos = ''")
        source_server.restart()


@pytest.mark.parametrize(
    ("statements", "phrase"),
    [
        (["SET binlog_row_image = MINIMAL", "UPDATE t SET v = 'x'"], "binlog_row_image"),
        (
            ["SET STATEMENT sql_log_bin = 0 FOR ALTER TABLE t ADD n INT", "DELETE FROM t"],
            "3 columns instead of 2",
        ),
        (
            ["SET STATEMENT sql_log_bin = 0 FOR ALTER TABLE t MODIFY v VARCHAR(2000)", "DELETE FROM t"],
            "latin1",
        ),
    ],
)
def test_rows_that_cannot_be_decoded(started: Streams, statements: list[str], phrase: str) -> None:
    before = started.mirrored()
    started.source.execute(*statements)
    started.assert_stops(phrase, "--resnapshot")
    assert started.mirrored() == before


def test_an_incident(started: Streams, logged: MariaDb, set_global: Callable[[str, object], None]) -> None:
    set_global("max_binlog_stmt_cache_size", 4096)
    set_global("binlog_stmt_cache_size", 4096)
    logged.execute("CREATE TABLE plain (v TEXT) ENGINE = MyISAM")
    with pytest.raises(Exception, match="max_binlog_stmt_cache_size"):
        logged.connect().execute("INSERT INTO plain SELECT REPEAT('x', 999) FROM seq_1_to_99")
    started.assert_stops("incident", "--resnapshot")
    started.run("--resnapshot")
    logged.execute("DELETE FROM t WHERE id = 1")
    started.assert_catches_up()


@pytest.mark.parametrize("phrase", ["checksum", "type 200"])
def test_a_damaged_or_unknown_event(
    started: Streams, logged: MariaDb, source_server: SourceServer, phrase: str
) -> None:
    name = rotate(logged)
    logged.execute("DELETE FROM t")
    rotate(logged)
    ((start, end),) = [
        (r[1], r[4]) for r in logged.rows(f"SHOW BINLOG EVENTS IN '{name}'") if "Delete" in r[2]
    ]
    content = bytearray(source_server.log_file(name).read_bytes())
    content[start + 4] = 200
    if phrase != "checksum":
        content[end - 4 : end] = struct.pack("<I", zlib.crc32(content[start : end - 4]))
    source_server.log_file(name).write_bytes(content)
    output = started.waybill.run("replicate", *started.arguments("t"), expect=1).stderr
    assert_says(output, phrase, name)
    assert len(started.mirrored()) == 3
