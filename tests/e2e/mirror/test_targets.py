"""A mirror among the user's other tables and commands."""

import time

import pytest

from tests.e2e.mirror.streams import LITTLE_MEMORY, LOG_COLUMNS, LOG_KEY
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.private_clickhouse import PrivateClickHouse


def test_a_mirror_is_a_table_to_copy_and_compare(stream, waybill, mariadb_target):
    stream.create()
    stream.run()
    stream.source.execute("DELETE FROM t WHERE id = 1", "UPDATE t SET note = 'second' WHERE id = 2")
    stream.run()

    waybill.run("compare", stream.source.url, "t", stream.target.url, "t")
    waybill.run("copy", stream.target.url, "*", mariadb_target.url)
    assert mariadb_target.tables() == ["t"]
    assert sorted(mariadb_target.rows("SELECT * FROM t")) == sorted(stream.source_rows())
    assert "PRIMARY KEY (`id`)" in mariadb_target.rows("SHOW CREATE TABLE t")[0][1]

    refused = waybill.run("copy", stream.source.url, "t", stream.target.url, "t", expect=2)
    assert "is a mirror" in refused.stderr


def test_a_dropped_mirror_loses_its_checkpoint_and_a_renamed_one_keeps_its_rows(stream):
    stream.create()
    stream.run()
    stream.target.execute("DROP VIEW t")
    assert stream.offset() is None
    stream.run()
    assert len(stream.hidden("rows")) == 1

    stream.target.execute("RENAME TABLE t TO kept")
    stream.source.execute("DELETE FROM t WHERE id > 0")
    stream.run()
    assert stream.target.rows("SELECT (SELECT count() FROM t), (SELECT count() FROM kept)") == [(1, 6)]
    assert "made under another name" in stream.run("kept", expect=2).output


@pytest.mark.parametrize(("kind", "message"), [("mirror", "not a mirror"), ("log", "not a change log")])
def test_another_table_of_that_name_is_left_alone(stream, kind, message):
    stream.create(kind)
    stream.target.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY id AS SELECT 1 AS id")
    assert message in stream.run("--resnapshot", expect=2).output
    assert stream.target.rows("SHOW TABLES") == [("t",)]
    assert stream.target.rows("SELECT * FROM t") == [(1,)]


def test_a_log_is_created_as_dpone_would_and_shared_by_streams(stream, waybill):
    stream.create("log")
    stream.source.execute("CREATE TABLE u LIKE t", "INSERT INTO u VALUES (50, 0, 'other')")
    stream.target.execute(f"CREATE TABLE model ({LOG_COLUMNS}) ENGINE = MergeTree ORDER BY ({LOG_KEY})")
    for _ in range(2):
        other = waybill.start("replicate", stream.source.url, "u", stream.target.url, "t", "--mode", "log")
        stream.run()
        other.wait()
        assert sorted(stream.rows().elements()) == stream.source.rows(
            "SELECT * FROM t UNION ALL SELECT * FROM u ORDER BY id"
        )
        stream.source.execute("UPDATE t SET part = part + 1", "UPDATE u SET part = part + 1")
    assert stream.target.rows("DESCRIBE t") == stream.target.rows("DESCRIBE model")
    designs = "SELECT DISTINCT engine, sorting_key FROM system.tables WHERE database = currentDatabase()"
    assert stream.target.rows(f"{designs} AND name IN ('t', 'model')") == [("MergeTree", LOG_KEY)]


def test_a_materialized_view_that_would_miss_events_is_refused_by_name(stream):
    stream.create("log")
    running = stream.start("--follow", "--poll-interval", "20ms")
    while running.is_running and not (stream.target.scalar("EXISTS t") and stream.rows()):
        time.sleep(0.02)
    stream.target.execute("CREATE MATERIALIZED VIEW fed ENGINE = Memory AS SELECT dpone_cdc_position FROM t")
    stream.source.execute("DELETE FROM t")
    assert f"materialized view {stream.target.schema}.fed" in running.wait(expect=2).output
    assert len(stream.rows()) == 6

    stream.target.execute("DROP VIEW fed")
    stream.run()
    assert not stream.rows()


@pytest.mark.parametrize("kind", ["partitioned mirror", "keyless mirror", "partitioned log"])
def test_the_documented_grants_suffice(stream, kind):
    url = Address.parse(stream.target.url_as("replicator")).with_database(stream.target.schema).url
    stream.create(kind)
    stream.run(url=url)
    stream.source.execute(*(f"UPDATE t SET part = {part}" for part in range(5)))
    stream.run("--batch-rows", "1", url=url)
    stream.source.execute("INSERT INTO t SELECT seq, 1, REPEAT('x', 20000) FROM seq_6_to_505")
    stream.run(*LITTLE_MEMORY, url=url)
    assert stream.rows() == stream.source_rows()


def test_the_documented_grants_suffice_to_create_the_journal(waybill, mariadb, tmp_path):
    mariadb.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (7)")
    server = PrivateClickHouse(tmp_path / "clickhouse")
    try:
        with ClickHouse(server.address).new_database() as target:
            url = Address.parse(target.url_as("replicator")).with_database(target.schema).url
            waybill.run("replicate", mariadb.url, "t", url)
            assert target.rows("SELECT id FROM t") == [(7,)]
            assert target.scalar("SELECT engine FROM system.databases WHERE name = 'waybill'") == "Atomic"
    finally:
        server.kill()


def test_missing_grants_are_printed(stream):
    stream.create()
    refused = stream.start(url=stream.target.url_as("least_privileged"), command="plan").wait(expect=2)
    assert "SYSTEM TTL MERGES ON `admission`.* TO `least_privileged`" in refused.output


@pytest.mark.parametrize(("kind", "requests"), [("mirror", 2), ("log", 3)])
def test_a_small_batch_costs_few_requests_and_reads_no_rows(stream, kind, requests):
    stream.create(kind)
    stream.run()
    stream.source.execute(*(f"UPDATE t SET part = {part} WHERE id = 0" for part in range(1, 6)))
    assert stream.run("--batch-rows", "1", url=stream.proxy.url).json["tables"][0]["batches"] == 5

    statements = [sql for sql in stream.proxy.statements() if "sleep" not in sql]
    inserts = [number for number, sql in enumerate(statements) if sql.startswith("INSERT INTO `")]
    assert inserts[-1] - inserts[0] == 4 * requests
    assert all(sql.startswith("INSERT") for sql in statements[inserts[0] : inserts[-1]])
