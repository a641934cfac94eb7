"""Each database's usual client, reading a table and discarding it."""

import os

from bench.contest import Contestant
from bench.freebcp import read_and_discard
from bench.measure import Cost, measure
from tests.e2e.support.address import Address
from tests.e2e.support.database import Database


def read_mariadb(server: Address, table: str) -> Cost:
    command = ["sh", "-c", f'exec "$@" >{os.devnull}', "sh", "mariadb", "--no-defaults", "--protocol=tcp"]
    command += [f"--host={server.host}", f"--port={server.port}", f"--user={server.user}", "--skip-ssl"]
    command += ["--default-character-set=utf8mb4", "--quick", "--batch", "--raw"]
    return measure(
        [*command, f"--execute=SELECT * FROM {table}", server.database], {"MYSQL_PWD": server.password}
    )


def read_clickhouse(server: Address, table: str) -> Cost:
    command = ["curl", "--silent", "--show-error", "--fail", "--output", os.devnull]
    command += [
        "--user",
        f"{server.user}:{server.password}",
        "--data-binary",
        f"SELECT * FROM {table} FORMAT Native",
    ]
    return measure([*command, f"http://{server.host}:{server.port}/?database={server.database}"])


def plain_read(database: Database, table: str) -> Contestant:
    client, read = {
        "clickhouse": ("curl", read_clickhouse),
        "mariadb": ("mariadb", read_mariadb),
        "mssql": ("freebcp", read_and_discard),
    }[database.kind]
    return Contestant(f"{client}, reading only", lambda: read(database.address, table), lambda: "discarded")
