"""FreeTDS's bulk copy program, with its fastest settings."""

import os
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from bench.measure import Cost, measure
from tests.e2e.support.address import Address

FREETDS_SETTINGS = """\
[server]
host = {host}
port = {port}
tds version = 7.4
client charset = UTF-8
"""


def freebcp(server: Address, *arguments: str) -> Cost:
    with tempfile.NamedTemporaryFile("w") as settings:
        settings.write(FREETDS_SETTINGS.format(host=server.host, port=server.port))
        settings.flush()
        login = ["-S", "server", "-D", server.database, "-U", server.user, "-P", server.password]
        return measure(["freebcp", *arguments, *login, "-A", "16384"], {"FREETDSCONF": settings.name})


def read_and_discard(server: Address, table: str) -> Cost:
    return freebcp(server, table, "out", os.devnull, "-c")


def spool_and_load(source: Address, table: str, target: Address) -> Cost:
    """Spools TSV from ClickHouse to a file with curl, then loads it into an existing, empty table."""
    with tempfile.TemporaryDirectory() as folder:
        spool = str(Path(folder, "spool.tsv"))
        # freebcp knows no escapes, and reads an empty field as NULL.
        settings = urlencode({"database": source.database, "format_tsv_null_representation": ""})
        command = ["curl", "--silent", "--show-error", "--fail", "--output", spool]
        command += ["--user", f"{source.user}:{source.password}"]
        command += ["--data-binary", f"SELECT * FROM {table} FORMAT TabSeparatedRaw"]
        exported = measure([*command, f"http://{source.host}:{source.port}/?{settings}"])
        # Its defaults are a commit every 1,000 rows and row locks.
        # One batch also lets it send every row to Babelfish, which can fail it at the end of a batch.
        return exported.then(freebcp(target, table, "in", spool, "-c", "-b", str(2**31 - 1), "-h", "TABLOCK"))
