"""Serves ClickHouse over HTTP on loopback until the process is ended."""

import argparse
import ctypes
import os
import signal
import sys
from pathlib import Path

from tests.servers.clickhouse.library import fetch_library
from tests.servers.local import free_port

HERE = Path(__file__).resolve().parent

# The engine runs as clickhouse-local, which listens only for as long as a query is running.
SERVE_FOREVER = """
SYSTEM START LISTEN HTTP;
SELECT sleep(3) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null
"""


def run_clickhouse_local(library: Path, arguments: list[str]) -> str:
    """Blocks until the engine stops, and returns its error message."""
    engine = ctypes.CDLL(str(library))
    engine.chdb_query_cmdline.restype = ctypes.c_void_p
    engine.chdb_result_error.argtypes = [ctypes.c_void_p]
    engine.chdb_result_error.restype = ctypes.c_char_p
    argv = [argument.encode() for argument in ["clickhouse", *arguments]]
    result = engine.chdb_query_cmdline(len(argv), (ctypes.c_char_p * len(argv))(*argv))
    message: bytes = engine.chdb_result_error(result) or b"the query that keeps it listening ended"
    return message.decode(errors="replace")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.servers.clickhouse", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder for the databases")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--password", required=True, help="of the users in users.xml")
    options = parser.parse_args()

    library = fetch_library()
    options.data.mkdir(parents=True, exist_ok=True)
    # The engine resolves some paths against the working directory.
    os.chdir(options.data)
    os.environ["CLICKHOUSE_HTTP_PORT"] = str(options.port)
    os.environ["CLICKHOUSE_TCP_PORT"] = str(free_port(0))
    os.environ["CLICKHOUSE_TEST_PASSWORD"] = options.password
    # Python would handle Ctrl-C only once the engine returns, which it never does.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    queries = (HERE / "setup.sql").read_text() + SERVE_FOREVER
    arguments = [f"--path={Path.cwd()}", f"--config-file={HERE / 'config.xml'}", f"--query={queries}"]
    sys.exit(f"ClickHouse stopped: {run_clickhouse_local(library, arguments)}")


if __name__ == "__main__":
    main()
