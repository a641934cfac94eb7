"""Starts and stops the test servers. A server that the environment names is used and left alone."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence

from tests.servers.local import DEFAULT_SERVERS, SERVERS, LocalServer, state_lock


def start_missing(wanted: Sequence[LocalServer], started: list[LocalServer]) -> dict[str, str]:
    """Returns each wanted server's variable and URL. `started` stays accurate if a start fails."""
    with state_lock():
        for server in wanted:
            if not server.url():
                started.append(server)
                server.start()
        return {server.variable: server.required_url() for server in wanted}


def stop(servers: list[LocalServer]) -> None:
    with state_lock():
        for server in servers:
            server.stop()


def run_with_servers(wanted: Sequence[LocalServer], command: list[str]) -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _frame: sys.exit(128 + number))
    started: list[LocalServer] = []
    try:
        return subprocess.call(command, env=os.environ | start_missing(wanted, started))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        stop(started)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.servers", description=__doc__)
    parser.add_argument("--columnstore", action="store_true", help="also start ColumnStore")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("up", help="start what is not running and print export lines")
    actions.add_parser("down", help="stop this checkout's servers and delete their data")
    run = actions.add_parser("run", help="run a command with the servers up, then stop those started for it")
    run.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    wanted = SERVERS if options.columnstore else DEFAULT_SERVERS
    if options.action == "up":
        for variable, url in start_missing(wanted, []).items():
            print(f"export {variable}={shlex.quote(url)}")
    elif options.action == "down":
        stop(list(SERVERS))
    else:
        sys.exit(run_with_servers(wanted, options.command))


if __name__ == "__main__":
    main()
