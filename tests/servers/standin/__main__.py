"""Starts PostgreSQL, then serves TDS on loopback until SIGTERM or SIGINT."""

import argparse
import signal
import socket
import sys
import threading
from pathlib import Path

from .certificate import tls_contexts
from .cluster import running_cluster
from .connection import Connection
from .engine.capture_jobs import run_agent


def main() -> None:
    parser = argparse.ArgumentParser(prog="standin", description="A strict stand-in for SQL Server.")
    parser.add_argument("--data", type=Path, required=True, help="holds the databases and ca.pem")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--password", required=True, help="of the login sa")
    parser.add_argument("--trace", action="store_true", help="print statements and errors to stderr")
    options = parser.parse_args()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))

    directory = options.data.resolve()
    directory.mkdir(parents=True, exist_ok=True)
    with (
        running_cluster(directory, options.password) as cluster,
        socket.create_server(("127.0.0.1", options.port), backlog=256) as listener,
    ):
        tls = tls_contexts(directory)
        threading.Thread(target=run_agent, args=[cluster], daemon=True).start()
        print("ready", flush=True)
        while True:
            client, _ = listener.accept()
            connection = Connection(client, tls, cluster, options.trace)
            threading.Thread(target=connection.serve, daemon=True).start()


if __name__ == "__main__":
    main()
