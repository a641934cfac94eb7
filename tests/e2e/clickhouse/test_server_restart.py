"""A published table and the journal are whole after the server has been killed."""

import secrets
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.e2e.clickhouse.days import expected, is_exchange
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.servers.local import CHECKOUT, CLICKHOUSE, START_SECONDS, free_port, is_listening, wait_until


class PrivateServer:
    def __init__(self, data):
        self.port = free_port(0)
        password = secrets.token_hex(8)
        self.url = CLICKHOUSE.url_template.format(password=password, port=self.port)
        options = ["--data", str(data), "--port", str(self.port), "--password", password]
        self.command = [sys.executable, "-m", "tests.servers.clickhouse", *options]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=CHECKOUT, stdout=subprocess.DEVNULL)
        assert wait_until(lambda: is_listening(self.port), START_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(tmp_path):
    server = PrivateServer(tmp_path / "server")
    yield server
    server.kill()


def test_the_target_is_whole_after_each_kill(days, server):
    days = replace(days, target=ClickHouse(Address.parse(server.url)))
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
