"""The private PostgreSQL server: created on first use, reached only through a socket in its directory."""

import ctypes
import fcntl
import hashlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psycopg

from .collations import COLLATION_NAMES, DEFAULT_COLLATION, collation
from .names import note, physical
from .sqltypes import TYPES

TEMPLATE = "model"
_SCRIPTS = [
    Path(__file__).parent / "sql" / f"{name}.sql"
    for name in ("values", "security", "catalog", "changes", "capture", "definitions")
]
_SETTINGS = (
    "listen_addresses= fsync=off full_page_writes=off wal_level=minimal "
    "max_wal_senders=0 autovacuum=off jit=off max_parallel_workers_per_gather=0 max_connections=300 "
    "max_locks_per_transaction=256 deadlock_timeout=200ms work_mem=64MB synchronize_seqscans=off "
    "log_min_messages=fatal client_min_messages=error timezone=UTC"
)
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Cluster:
    directory: Path
    sa_password: str

    def connect(self, database: str) -> psycopg.Connection[Any]:
        """`database` is PostgreSQL's name for it."""
        return psycopg.connect(
            host=str(self.directory),
            port=5432,
            user="standin",
            dbname=database,
            client_encoding="UTF8",
            autocommit=True,
            prepare_threshold=None,
        )


@contextmanager
def running_cluster(directory: Path, sa_password: str) -> Iterator[Cluster]:
    """A cluster that was made from other scripts, or only half made, is replaced by an empty one."""
    cluster = Cluster(directory / "postgres", sa_password)
    stamp = directory / "scripts.sha256"
    digest = hashlib.sha256(b"".join(script.read_bytes() for script in _SCRIPTS)).hexdigest()
    with (directory / "lock").open("w") as lock, (directory / "postgres.log").open("a") as log:
        # PostgreSQL's processes inherit the lock, so whoever gets it knows that their pid files are stale.
        _retry(lambda: fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB), f"{directory} is in use")
        fresh = not (stamp.exists() and stamp.read_text() == digest and cluster.directory.exists())
        if fresh:
            stamp.unlink(missing_ok=True)
            _initialise(cluster.directory, log, lock)
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (cluster.directory / stale).unlink(missing_ok=True)
        settings = [f"--{setting}" for setting in _SETTINGS.split()]
        server = _spawn("postgres", cluster.directory, ["-k", str(cluster.directory), *settings], log, lock)
        try:
            _retry(lambda: cluster.connect("postgres").close(), f"PostgreSQL did not start; see {log.name}")
            if fresh:
                _install(cluster)
                stamp.write_text(digest)
            yield cluster
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


def _retry(attempt: Callable[[], None], complaint: str) -> None:
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            return attempt()
        except (BlockingIOError, psycopg.OperationalError):
            time.sleep(0.05)
    sys.exit(complaint)


def _account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    entry = pwd.getpwnam("postgres")
    return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}


def _spawn(
    program: str, data: Path, arguments: list[str], log: IO[str], lock: IO[str]
) -> subprocess.Popen[bytes]:
    """The program is told to quit when this process dies, however that happens."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [installed[-1] if installed else program, "-D", data, *arguments],
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env={"PATH": os.environ["PATH"]},
        pass_fds=[lock.fileno()],
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGQUIT),
        **_account(),
    )


def _initialise(data: Path, log: IO[str], lock: IO[str]) -> None:
    shutil.rmtree(data, ignore_errors=True)
    data.mkdir(mode=0o700)
    if account := _account():
        os.chown(data, account["user"], account["group"])
    arguments = ["--username=standin", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
    if _spawn("initdb", data, arguments, log, lock).wait() != 0:
        sys.exit(f"initdb failed; see {log.name}. Under root, the user postgres must be able to reach {data}")


def _install(cluster: Cluster) -> None:
    with cluster.connect("postgres") as admin:
        admin.execute(f"CREATE DATABASE {TEMPLATE}".encode())
        with cluster.connect(TEMPLATE) as template:
            for script in _SCRIPTS:
                template.execute(script.read_bytes())
            for name, facts in TYPES.items():
                row = (name, facts.id, facts.id, facts.size, facts.precision, facts.scale)
                template.execute("INSERT INTO sys.types VALUES (%s, %s, %s, %s, %s, %s)", row)
            pages = [(name, collation(name).code_page) for name in COLLATION_NAMES]
            template.cursor().executemany("INSERT INTO sys.code_pages VALUES (%s, %s)", pages)
            template.execute("VACUUM ANALYZE")
        admin.execute(f"CREATE DATABASE {physical('master')} TEMPLATE {TEMPLATE}".encode())
        options = note(name="master", collation=DEFAULT_COLLATION, allow_snapshot_isolation="on")
        admin.execute(f"COMMENT ON DATABASE {physical('master')} IS {options}".encode())
