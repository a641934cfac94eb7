"""Readers see whole batches and whole generations, and need no more than the mirror's name."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.mirror.streams import LITTLE_MEMORY, attaches_stage
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse


@pytest.mark.parametrize("kind", ["partitioned mirror", "keyless mirror", "log"])
def test_a_transaction_larger_than_memory_appears_in_one_step(stream, kind):
    stream.create(kind)
    stream.run()
    before = stream.rows()
    stream.source.execute(
        "BEGIN",
        "UPDATE t SET part = part + 1",
        "INSERT INTO t SELECT seq, seq % 3, REPEAT('x', 20000) FROM seq_6_to_1005",
        "DELETE FROM t WHERE id IN (0, 6)",
        "COMMIT",
    )
    pause = stream.proxy.pause_before(attaches_stage)
    running = stream.start(*LITTLE_MEMORY, url=stream.proxy.url)
    pause.wait_until_reached()
    assert sum(request.kind == "bulk" for request in stream.proxy.requests) > 1
    assert stream.rows() == before

    pause.release()
    running.wait()
    assert stream.rows() == stream.source_rows()


def test_readers_neither_fail_nor_miss_rows_while_generations_change(stream):
    stream.create()
    stream.run()
    counts = set()
    for _ in range(2):
        running = stream.start("--resnapshot")
        while running.is_running:
            counts.add(stream.target.scalar("SELECT count() FROM t"))
        running.wait()
    assert counts == {6}


def test_an_old_generation_waits_for_a_query_that_began_before_the_switch(stream):
    stream.create()
    stream.run()
    (old,) = stream.hidden("rows")
    mark = secrets.token_hex(8)
    endless = f"SELECT sleep(0.1) FROM system.numbers, t WHERE '{mark}' != '' SETTINGS max_block_size = 1"
    of_reader = f"query LIKE '%{mark}%' AND query NOT LIKE '%LIKE%'"

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(stream.target.execute, endless)
        try:
            while not (
                reader.done() or stream.target.rows(f"SELECT 1 FROM system.processes WHERE {of_reader}")
            ):
                pass
            stream.run("--resnapshot")
            assert old in stream.hidden("rows")
        finally:
            stream.target.execute(f"KILL QUERY WHERE {of_reader} SYNC")

    stream.target.execute("DROP VIEW t")
    stream.run()
    assert old not in stream.hidden("rows")


def test_a_read_only_user_needs_only_the_mirrors_name(stream):
    login = Address.parse(stream.target.url_as("mirror_reader"))
    name = f"shared_{secrets.token_hex(4)}"
    stream.create()
    stream.target.execute("CREATE DATABASE IF NOT EXISTS mirrors")
    stream.options.append(f"mirrors.{name}")
    reader = ClickHouse(login.with_database("mirrors"))
    for _ in range(2):
        stream.run("--resnapshot")
        assert reader.scalar(f"SELECT count() FROM {name}") == 6
    assert all(table.startswith("shared_") for table in reader.column("SHOW TABLES"))

    stream.source.execute("DROP TABLE t")
    stream.run()
    assert name not in reader.column("SHOW TABLES")
