"""Makes an empty MariaDB data folder, then becomes the server, which listens on loopback."""

import argparse
import getpass
import os
import subprocess
from pathlib import Path

from tests.e2e.support.certificate import Certificate

SETUP = """
CREATE DATABASE IF NOT EXISTS scratch;
CREATE OR REPLACE USER tester IDENTIFIED BY '{password}';
GRANT ALL ON *.* TO tester WITH GRANT OPTION;
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.servers.mariadb", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds the databases and the certificate")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--password", required=True, help="of the user tester")
    parser.add_argument("--binlog", action="store_true", help="log changes as rows")
    parser.add_argument("server_options", nargs="*", help="more options for mariadbd, after --")
    options = parser.parse_args()

    folder = options.data.resolve()
    (folder / "tmp").mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] += ":/usr/sbin"
    common = [
        "--no-defaults",
        f"--datadir={folder / 'databases'}",
        f"--tmpdir={folder / 'tmp'}",
        f"--user={getpass.getuser()}",
        "--skip-name-resolve",
    ]
    subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True)

    certificate = Certificate(folder)
    (folder / "setup.sql").write_text(SETUP.format(password=options.password))
    server = [
        "--bind-address=127.0.0.1",
        f"--port={options.port}",
        f"--socket={folder / 'socket'}",
        f"--init-file={folder / 'setup.sql'}",
        f"--ssl-cert={certificate.file}",
        f"--ssl-key={certificate.key_file}",
        "--character-set-server=utf8mb4",
        "--default-time-zone=+00:00",
        "--max-connections=500",
    ]
    if options.binlog:
        server += ["--log-bin=binlog", "--binlog-format=ROW", "--binlog-row-metadata=FULL"]
    os.execvp("mariadbd", ["mariadbd", *common, *server, *options.server_options])


if __name__ == "__main__":
    main()
