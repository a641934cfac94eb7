"""Runs ColumnStore's daemons and a mariadbd with its plugin, on loopback, until the process is ended.

A file named `restart` in its folder makes it kill them all and start them again on their data, with the words
of that file as further options for mariadbd. It removes the file once they serve.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.servers.columnstore.engine import Engine, build_engine
from tests.servers.columnstore.instance import (
    clear_shared_memory,
    lay_out,
    saved_extents,
    setup_sql,
    sole_instance,
)
from tests.servers.local import CHECKOUT, free_port, is_listening, wait_until

# In the order of starting: each one's port, and its command for the foreground. The ports are those of the
# vendor's Columnstore.xml, since the plugin has 8601 compiled in.
DAEMONS = {
    8700: ["workernode", "DBRM_Worker1", "fg"],
    8616: ["controllernode", "fg"],
    8620: ["PrimProc", "-f"],
    8630: ["WriteEngineServer", "-f"],
    8601: ["ExeMgr", "-f"],
    8614: ["DMLProc", "-f"],
    8612: ["DDLProc", "-f"],
}
# For each step of the start, since a broken one hangs.
STEP_SECONDS = 90
WATCH_SECONDS = 0.02
ENDINGS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Programs:
    """Child processes, each with a log of its own. None outlives this process, even if that is killed."""

    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def serve(self, name: str, command: list[str], port: int) -> None:
        child = self._start(name, command)
        in_time = wait_until(lambda: child.poll() is not None or is_listening(port), STEP_SECONDS)
        self._require_all()
        if not in_time:
            self._fail(name, f"did not listen within {STEP_SECONDS} s")

    def run(self, name: str, command: list[str]) -> None:
        child = self._start(name, command)
        if not wait_until(lambda: child.poll() is not None, STEP_SECONDS) or child.returncode:
            self._fail(name, "did not succeed")
        del self._running[name]

    def watch_until(self, request: Path) -> None:
        """Exits as soon as one of them ends: without it the others would hang their clients."""
        while not request.exists():
            self._require_all()
            time.sleep(WATCH_SECONDS)

    def kill(self) -> None:
        """With their children. The engine recovers as it would from a crash."""
        for child in self._running.values():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        while self._running:
            self._running.popitem()[1].wait()

    def close(self) -> None:
        for ending in ENDINGS:
            signal.signal(ending, signal.SIG_IGN)
        self.kill()

    def _start(self, name: str, command: list[str]) -> subprocess.Popen[bytes]:
        with (self._logs / f"{name}.log").open("w") as log:
            self._running[name] = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *command],
                cwd=CHECKOUT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        return self._running[name]

    def _require_all(self) -> None:
        for name, child in self._running.items():
            if child.poll() is not None:
                self._fail(name, f"ended with status {child.returncode}")

    def _fail(self, name: str, what: str) -> None:
        log = (self._logs / f"{name}.log").read_text(errors="replace")
        sys.exit(f"{name} {what}. Its log ends:\n{log[-3000:]}")


def start(programs: Programs, engine: Engine, port: int, password: str, server_options: list[str]) -> None:
    folder = engine.instance.resolve()
    clear_shared_memory(engine)
    if saved := saved_extents(engine):
        programs.run("load_brm", ["load_brm", str(saved)])
    for daemon_port, command in DAEMONS.items():
        programs.serve(command[0], command, daemon_port)
    if not saved:
        programs.run("dbbuilder", ["dbbuilder", "7"])
        (folder / "setup.sql").write_text(setup_sql(engine, password))
        server_options = [*server_options, f"--init-file={folder / 'setup.sql'}"]
    mariadbd = [
        *(sys.executable, "-m", "tests.servers.mariadb", f"--data={folder / 'mariadb'}"),
        *(f"--port={port}", f"--password={password}", "--"),
        f"--plugin-dir={engine.plugin.parent}",
        f"--plugin-load-add={engine.plugin.name}",
        # Without this, a plugin that fails to start leaves a plain MariaDB running.
        "--columnstore=FORCE",
        *server_options,
    ]
    programs.serve("mariadbd", mariadbd, port)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.servers.columnstore", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="for databases and logs")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--password", required=True, help="of the user tester")
    options = parser.parse_args()

    folder = options.data.resolve()
    engine = build_engine()
    folder.mkdir(parents=True, exist_ok=True)
    # mariadbd and WriteEngineServer look for cpimport there too.
    os.environ["PATH"] = f"{engine.programs}:{os.environ['PATH']}"
    for ending in ENDINGS:
        signal.signal(ending, lambda _number, _frame: sys.exit())

    with sole_instance(engine, folder), contextlib.closing(Programs(folder / "log")) as programs:
        for port in (*DAEMONS, options.port):
            if free_port(port) != port:
                sys.exit(f"ColumnStore needs port {port}, which is taken. Stop what listens there.")
        lay_out(engine, options.port, options.password)
        start(programs, engine, options.port, options.password, [])
        request = folder / "restart"
        while True:
            request.unlink(missing_ok=True)
            programs.watch_until(request)
            programs.kill()
            start(programs, engine, options.port, options.password, request.read_text().split())


if __name__ == "__main__":
    main()
