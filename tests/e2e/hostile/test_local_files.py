"""A MariaDB server that asks for a file gets the load's rows or nothing. A proxy makes it ask."""

import re

import pytest

from tests.e2e.hostile.work import LOADS, STREAMS, each

PRIVATE = "not-for-the-server"


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private").write_text(PRIVATE + "\n")
    return tmp_path / "private"


def was_sent(proxy):
    return any(PRIVATE.encode() in request.message.raw for request in proxy.requests)


@each(LOADS[1], STREAMS[1])
def test_a_target_that_names_another_file_gets_the_rows(work, new_proxy, private):
    proxy, renamed = new_proxy(work.target.address), []

    def rename(request):
        if request.kind == "query" and "LOCAL INFILE" in request.sql:
            sql, count = re.subn(r"INFILE '[^']*'", f"INFILE '{private}'", request.sql)
            request.message.payload = b"\x03" + sql.encode()
            renamed.append(count)

    proxy.before, work.writer = rename, proxy.address
    work.begin()
    work.add("second")
    work.run()
    assert set(renamed) == {1} and not was_sent(proxy)
    assert work.published() == work.rows


@each(STREAMS[0])
@pytest.mark.parametrize("statement", ["SET NAMES", "START TRANSACTION", "SET @mariadb_slave_capability"])
def test_a_source_gets_no_file_on_any_connection(work, new_proxy, private, statement):
    proxy = new_proxy(work.source.address)
    work.source.execute("CREATE TABLE loot (line TEXT)")

    def ask(request):
        if request.kind == "query" and request.sql.startswith(statement):
            request.message.payload = f"\x03LOAD DATA LOCAL INFILE '{private}' INTO TABLE loot".encode()

    work.begin()
    work.add("second")
    proxy.before, work.reader = ask, proxy.address
    flags = ["--resnapshot"] if statement == "START TRANSACTION" else []
    assert "local file" in work.run(*flags, expect=1).output
    assert not was_sent(proxy) and work.source.rows("SELECT * FROM loot") == []
