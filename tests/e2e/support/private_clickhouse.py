"""A ClickHouse server that a test may kill and start again on its data."""

import secrets
import subprocess
import sys
from pathlib import Path

from tests.e2e.support.address import Address
from tests.servers.local import CHECKOUT, CLICKHOUSE, START_SECONDS, free_port, is_listening, wait_until


class PrivateClickHouse:
    def __init__(self, data: Path) -> None:
        port, password = free_port(0), secrets.token_hex(8)
        self.address = Address.parse(CLICKHOUSE.url_template.format(password=password, port=port))
        options = ["--data", str(data), "--port", str(port), "--password", password]
        self._command = [sys.executable, "-m", "tests.servers.clickhouse", *options]
        self.start()

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, cwd=CHECKOUT, stdout=subprocess.DEVNULL)
        assert wait_until(lambda: is_listening(self.address.port), START_SECONDS)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def restart(self) -> None:
        self.kill()
        self.start()
