"""A published table and the journal are whole after the server has been killed."""

from dataclasses import replace

import pytest

from tests.e2e.clickhouse.days import expected, is_exchange
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.private_clickhouse import PrivateClickHouse


@pytest.fixture
def server(tmp_path):
    server = PrivateClickHouse(tmp_path / "server")
    yield server
    server.kill()


def test_the_target_is_whole_after_each_kill(days, server):
    days = replace(days, target=ClickHouse(server.address))
    days.create()
    days.start(4, "--run-id", "done").wait()
    running, _ = days.held(is_exchange, 5, "--run-id", "cut", after=True)
    server.kill()
    running.kill()
    server.start()
    assert days.contents() == expected(4, 5)

    for day, run_id in ((5, "cut"), (4, "done"), (6, "next")):
        days.start(day, "--run-id", run_id).wait()
    server.kill()
    server.start()
    assert (days.contents(), days.receipts(), days.target.leftovers()) == (expected(4, 5, 6), 3, [])
