"""Runs ColumnStore's daemons and a mariadbd with its plugin, on loopback, until the process is ended."""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.servers.columnstore.engine import build_engine
from tests.servers.columnstore.instance import lay_out, setup_sql, sole_instance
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

    def watch(self) -> None:
        """Exits as soon as one of them ends: without it the others would hang their clients."""
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        self._require_all()

    def close(self) -> None:
        """Kills them with their children. The databases are not kept, so nothing needs a clean end."""
        for ending in ENDINGS:
            signal.signal(ending, signal.SIG_IGN)
        for child in reversed(self._running.values()):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()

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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.servers.columnstore", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a new folder, for databases and logs")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--password", required=True, help="of the user tester")
    options = parser.parse_args()

    folder = options.data.resolve()
    if any(folder.glob("*")):
        sys.exit(f"{folder} is not empty, and this server cannot reopen databases. Name a new folder.")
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
        for port, command in DAEMONS.items():
            programs.serve(command[0], command, port)
        programs.run("dbbuilder", ["dbbuilder", "7"])

        (folder / "setup.sql").write_text(setup_sql(engine, options.password))
        mariadbd = [
            *(sys.executable, "-m", "tests.servers.mariadb", f"--data={folder / 'mariadb'}"),
            *(f"--port={options.port}", f"--password={options.password}", "--"),
            f"--plugin-dir={engine.plugin.parent}",
            f"--plugin-load-add={engine.plugin.name}",
            # Without this, a plugin that fails to start leaves a plain MariaDB running.
            "--columnstore=FORCE",
            f"--init-file={folder / 'setup.sql'}",
        ]
        programs.serve("mariadbd", mariadbd, options.port)
        programs.watch()


if __name__ == "__main__":
    main()
