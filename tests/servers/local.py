"""This checkout's own servers: where they keep their state, and how they are started and stopped."""

import contextlib
import fcntl
import hashlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from tests.servers.clickhouse.library import fetch_library
from tests.servers.columnstore.engine import build_engine

CHECKOUT = Path(__file__).resolve().parents[2]
CHECKOUT_KEY = hashlib.sha256(f"{os.getuid()}:{CHECKOUT}".encode()).hexdigest()[:12]
# Not in the checkout: under root PostgreSQL runs as another user, who must be able to reach its files.
STATE = Path(tempfile.gettempdir()) / f"waybill-servers-{CHECKOUT_KEY}"
# Differs by checkout, and so marks a URL as one of ours.
PASSWORD = "Pw-" + hashlib.sha256(CHECKOUT_KEY.encode()).hexdigest()[:12]

START_SECONDS = 120
STOP_SECONDS = 20


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def free_port(preferred: int) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def birth_of(pid: int) -> str | None:
    """Tells a live process from every other that had or will have its id. None if there is none."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None if state == "Z" else f"{boot}/{fields[18]}"


@dataclass(frozen=True)
class Process:
    pid: int
    birth: str | None

    def is_alive(self) -> bool:
        return self.birth is not None and birth_of(self.pid) == self.birth

    def end(self) -> None:
        for how in (signal.SIGTERM, signal.SIGKILL):
            if self.is_alive():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self.pid, how)
                wait_until(lambda: not self.is_alive(), STOP_SECONDS)


def delete_in_background(folder: Path) -> None:
    """Its name is free at once. The files that a whole test run leaves can take minutes to delete."""
    if folder.exists():
        doomed = Path(tempfile.mkdtemp(prefix="deleted-", dir=folder.parent))
        folder.rename(doomed / folder.name)
        subprocess.run(["sh", "-c", 'rm -rf "$0" >/dev/null 2>&1 &', doomed], check=True)


@contextlib.contextmanager
def state_lock() -> Iterator[None]:
    """Held while starting or stopping, so that two commands in one checkout take turns."""
    STATE.mkdir(exist_ok=True)
    if STATE.lstat().st_uid != os.getuid():
        sys.exit(f"{STATE} belongs to another user. Remove it, or set TMPDIR.")
    STATE.chmod(0o711)
    with (STATE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@dataclass(frozen=True)
class LocalServer:
    """A server run by `python -m tests.servers.<module> --data DIR --port N --password P`."""

    title: str
    module: str
    variable: str
    url_template: str
    prepare: Callable[[], object] = lambda: None
    options: tuple[str, ...] = ()
    suffix: str = ""

    @property
    def name(self) -> str:
        return self.module + "".join(self.options) + self.suffix

    @property
    def data(self) -> Path:
        return STATE / self.name

    @property
    def log(self) -> Path:
        return STATE / f"{self.name}.log"

    @property
    def record(self) -> Path:
        return STATE / f"{self.name}.json"

    def outside_url(self) -> str | None:
        """The variable's value, unless it is left over from our own `./dev up`."""
        url = os.environ.get(self.variable)
        return url if url and urlsplit(url).password != PASSWORD else None

    def url(self) -> str | None:
        """The server to use: the one that the user named, or else ours if it is up."""
        if outside := self.outside_url():
            return outside
        process, port = self._recorded()
        if process.is_alive() and is_listening(port):
            return self.url_template.format(password=PASSWORD, port=port)
        return None

    def required_url(self) -> str:
        if url := self.url():
            return url
        raise LookupError(f"No server: run ./dev up, or set {self.variable}.")

    def start(self) -> None:
        """Starts with empty databases, on the port that the variable names if that is free."""
        self.stop()
        self.prepare()
        print(f"Starting {self.title}", file=sys.stderr)
        port = free_port(urlsplit(os.environ.get(self.variable, "")).port or 0)
        options = ["--data", str(self.data), "--port", str(port), "--password", PASSWORD, *self.options]
        with self.log.open("w") as log:
            child = subprocess.Popen(
                [sys.executable, "-m", f"tests.servers.{self.module}", *options],
                cwd=CHECKOUT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        process = Process(child.pid, birth_of(child.pid))
        self.record.write_text(json.dumps({"process": asdict(process), "port": port}))
        wait_until(lambda: child.poll() is not None or is_listening(port), START_SECONDS)
        if not self.url():
            self.stop()
            sys.exit(f"{self.title} did not start. {self.log} says:\n{self.log.read_text()[-4000:]}")

    def stop(self) -> None:
        """Ends our server, if there is one, and deletes its databases. The log stays."""
        self._recorded()[0].end()
        delete_in_background(self.data)
        self.record.unlink(missing_ok=True)

    @contextlib.contextmanager
    def another(self) -> Iterator[str]:
        """The URL of a server like this one, for one test alone."""
        server = replace(self, variable="", suffix=f"-{os.getpid()}")
        try:
            with state_lock():
                server.start()
            yield server.required_url()
        finally:
            server.stop()
            server.log.unlink(missing_ok=True)

    def _recorded(self) -> tuple[Process, int]:
        try:
            record = json.loads(self.record.read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            return Process(0, None), 0
        return Process(**record["process"]), record["port"]


CLICKHOUSE = LocalServer(
    title="ClickHouse",
    module="clickhouse",
    variable="WAYBILL_TEST_CLICKHOUSE",
    url_template="clickhouse://tester:{password}@127.0.0.1:{port}/scratch",
    prepare=fetch_library,
)
MSSQL = LocalServer(
    title="the SQL Server stand-in",
    module="standin",
    variable="WAYBILL_TEST_MSSQL",
    url_template="mssql://sa:{password}@127.0.0.1:{port}/master",
)
MARIADB = LocalServer(
    title="MariaDB with its binlog on",
    module="mariadb",
    variable="WAYBILL_TEST_MARIADB",
    url_template="mariadb://tester:{password}@127.0.0.1:{port}/scratch",
    options=("--binlog",),
)
MARIADB_TARGET = LocalServer(
    title="MariaDB as a target",
    module="mariadb",
    variable="WAYBILL_TEST_MARIADB_TARGET",
    url_template=MARIADB.url_template,
)
COLUMNSTORE = LocalServer(
    title="MariaDB with ColumnStore",
    module="columnstore",
    variable="WAYBILL_TEST_COLUMNSTORE",
    url_template=MARIADB.url_template,
    prepare=build_engine,
)
DEFAULT_SERVERS = (CLICKHOUSE, MSSQL, MARIADB, MARIADB_TARGET)
SERVERS = (*DEFAULT_SERVERS, COLUMNSTORE)
