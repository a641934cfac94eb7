"""A MariaDB whose binary log a test may purge, reset or damage, and which it may restart."""

import contextlib
import subprocess
import sys
from pathlib import Path

from tests.e2e.support.address import Address
from tests.e2e.support.mariadb import MariaDb
from tests.servers.local import CHECKOUT, PASSWORD, START_SECONDS, free_port, is_listening, wait_until

# The server's own default, under which the log does not describe columns.
OPTIONS = ["--binlog-row-metadata=NO_LOG", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=2"]


class SourceServer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = Address("mariadb", "tester", PASSWORD, "127.0.0.1", free_port(0), "scratch", {})
        self.start()

    def start(self, *options: str) -> None:
        arguments = ["--data", str(self.folder), "--port", str(self.address.port), "--password", PASSWORD]
        command = [sys.executable, "-m", "tests.servers.mariadb", *arguments, "--binlog", "--", *OPTIONS]
        self._process = subprocess.Popen([*command, *options], cwd=CHECKOUT)
        assert wait_until(lambda: is_listening(self.address.port), START_SECONDS)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def restart(self, *options: str) -> None:
        """As after a crash. Sessions must `connection.connect()`."""
        self.kill()
        self.start(*options)

    def session(self) -> contextlib.closing[MariaDb]:
        return contextlib.closing(MariaDb(self.address))

    def log_file(self, name: str) -> Path:
        return self.folder / "databases" / name
