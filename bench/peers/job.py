"""What a peer is asked to do, and how it is installed and run."""

import contextlib
import socket
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.cache import cached
from bench.datasets import Dataset
from bench.measure import CommandFailed, Cost, measure
from tests.e2e.support.address import Address
from tests.e2e.support.database import Route

HERE = Path(__file__).resolve().parent
LOAD = Route("clickhouse", "mssql")
EXTRACTS = (Route("mssql", "clickhouse"), Route("mariadb", "clickhouse"))
EVERY_ROUTE = (LOAD, *EXTRACTS, Route("clickhouse", "mariadb"))


def environment(name: str) -> Path:
    """The `bin` of an environment with the pins in requirements/NAME.txt."""
    pins = HERE / "requirements" / f"{name}.txt"

    def commands(folder: Path) -> list[list[object]]:
        install = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps"]
        return [[sys.executable, "-m", "venv", "--without-pip", folder], [*install, "--requirement", pins]]

    return cached(name, [pins], commands) / "bin"


@contextlib.contextmanager
def offline() -> Iterator[dict[str, str]]:
    """Variables that lead HTTPS to a closed port of ours. Sling's update check has no switch."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {
            "HTTPS_PROXY": proxy,
            "https_proxy": proxy,
            "NO_PROXY": "",
            "no_proxy": "",
            "DO_NOT_TRACK": "1",
        }


@dataclass(frozen=True)
class Job:
    """Replace the rows of the target's table, which has the data set's name, with the source's."""

    source: Address
    target: Address
    dataset: Dataset
    native_port: int | None
    cap_seconds: float
    babelfish: bool  # Whether the target is that server itself.
    folder: Path = Path()  # Empty, and for this attempt alone.

    def table_in(self, server: Address) -> str:
        return f"{'dbo' if server.scheme == 'mssql' else server.database}.{self.dataset.name}"

    def native(self, clickhouse: Address) -> Address:
        if not self.native_port:
            raise CommandFailed("it needs ClickHouse's native protocol: give --native-port")
        return replace(clickhouse, port=self.native_port)

    def measure(self, command: Sequence[object], env: Mapping[str, str]) -> Cost:
        with offline() as variables:
            words = list(map(str, command))
            return measure(words, {**variables, **env}, cap_seconds=self.cap_seconds, folder=self.folder)


@dataclass(frozen=True)
class Peer:
    name: str
    routes: Collection[Route]
    run: Callable[[Job], Cost]
    loads_in_bulk: bool = True

    def attempt(self, job: Job) -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            return self.run(replace(job, folder=Path(folder)))
