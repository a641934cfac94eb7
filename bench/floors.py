"""The least that the servers need, with a client that encodes and decodes nothing."""

import contextlib
import os
import re
import socket
import statistics
import struct
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pymysql
import pytds

from bench.datasets import Dataset
from bench.measure import CommandFailed, Cost, measure, timed
from tests.e2e.support.address import Address
from tests.e2e.support.database import Database

HEADER = struct.Struct(">BBH4x")
BATCH, BULK, TLS_RECORD = 1, 7, 0x17
END_OF_MESSAGE = 1
# ALL_HEADERS, with the descriptor of no transaction.
NO_TRANSACTION = struct.pack("<IIHQI", 22, 18, 2, 0, 1)
PACKET_BYTES = 16384
BUFFER_BYTES = 120 << 10  # Below the size for which malloc maps new pages.


class RawTds:
    """python-tds logs in and runs statements. Rows bypass it."""

    def __init__(self, server: Address, packet_bytes: int = PACKET_BYTES) -> None:
        self._connection = pytds.connect(
            *(server.host, server.database, server.user, server.password),
            port=server.port,
            autocommit=True,
            blocksize=packet_bytes,
            login_timeout=60,
        )
        self._socket: socket.socket = self._connection._tds_socket.sock

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str) -> None:
        with self._connection.cursor() as cursor:
            cursor.execute(statement)
            while cursor.nextset():
                pass

    def exchange(self, packets: bytes | memoryview) -> int:
        """Sends a message, and returns the size of the reply."""
        self._socket.sendall(packets)
        received, next_header, last = 0, 0, False
        window = b""  # The latest bytes.
        while not last or received < next_header:
            if not (more := self._socket.recv(BUFFER_BYTES)):
                raise CommandFailed("the server closed the connection")
            window, received = window[-HEADER.size :] + more, received + len(more)
            while not last and next_header + HEADER.size <= received:
                _, status, length = HEADER.unpack_from(window, len(window) - (received - next_header))
                last, next_header = bool(status & END_OF_MESSAGE), next_header + length
        return received

    def discard(self, table: str) -> int:
        payload = NO_TRANSACTION + f"SELECT * FROM {table}".encode("utf-16-le")
        return self.exchange(HEADER.pack(BATCH, END_OF_MESSAGE, HEADER.size + len(payload)) + payload)


@dataclass(frozen=True)
class Bulk:
    statement: str
    packets: memoryview


def bulks_in(sent: bytes) -> list[Bulk]:
    """The bulk loads among what one connection sent."""
    bulks, batch, at, start = [], b"", 0, 0
    while at < len(sent):
        if sent[at] == TLS_RECORD:  # Of an encrypted login.
            start = at = at + 5 + int.from_bytes(sent[at + 3 : at + 5])
            continue
        kind, status, length = HEADER.unpack_from(sent, at)
        if length < HEADER.size:
            raise CommandFailed("the recording is not TDS")
        if kind == BATCH:
            batch = (batch if at > start else b"") + sent[at + HEADER.size : at + length]
        at += length
        if status & END_OF_MESSAGE:
            if kind == BULK:
                bulks.append(
                    Bulk(batch[len(NO_TRANSACTION) :].decode("utf-16-le"), memoryview(sent)[start:at])
                )
            start = at
    return bulks


def publication(dataset: Dataset, selects: list[str]) -> str:
    return (
        f"BEGIN TRANSACTION; TRUNCATE TABLE {dataset.name}; INSERT INTO {dataset.name} WITH (TABLOCK) "
        f"{' UNION ALL '.join(selects)}; COMMIT TRANSACTION"
    )


def replay(recording: Path, server: Address, dataset: Dataset) -> Cost:
    """Sends the recorded bulk loads on as many connections as they took, reads back and publishes."""
    by_connection = [bulks for file in recording.iterdir() if (bulks := bulks_in(file.read_bytes()))]
    if not by_connection:
        raise CommandFailed("no bulk load was recorded: the connection must not be encrypted")
    waiting = deque(bulk for bulks in by_connection for bulk in bulks)
    packet_bytes = max(PACKET_BYTES, HEADER.unpack_from(waiting[0].packets)[2])
    stages = [f"floor_{number}" for number in range(len(by_connection))]
    columns = [replace(column, nullable=True) for column in dataset.columns]

    def stage(name: str) -> tuple[RawTds, float, float]:
        link = RawTds(server, packet_bytes)
        link.execute(replace(dataset, name=name, columns=columns).ddl_for("mssql"))
        with contextlib.suppress(IndexError):
            while bulk := waiting.popleft():
                link.execute(re.sub(r"INSERT BULK \S+", f"INSERT BULK {name}", bulk.statement))
                link.exchange(bulk.packets)
        return link, time.monotonic() - started, timed(lambda: link.discard(name)).wall_seconds

    started = time.monotonic()
    with ThreadPoolExecutor(len(stages)) as pool:
        links, ingests, reads = zip(*pool.map(stage, stages), strict=True)
    statement = publication(dataset, [f"SELECT * FROM {name}" for name in stages])
    publish = timed(lambda: links[0].execute(statement)).wall_seconds
    seconds = time.monotonic() - started
    for link in links:
        link.close()
    phases = {"ingest": statistics.mean(ingests), "read back": statistics.mean(reads), "publish": publish}
    return Cost(seconds, phases=phases)


def read_sql_server(server: Address, table: str) -> int:
    with contextlib.closing(RawTds(server)) as link:
        return link.discard(table)


def read_mariadb(server: Address, table: str) -> int:
    def packet(payload: bytes) -> bytes:
        return struct.pack("<I", len(payload)) + payload

    with socket.create_connection((server.host, server.port)) as link:
        session = pymysql.connect(
            user=server.user,
            password=server.password,
            database=server.database,
            ssl_disabled=True,
            defer_connect=True,
        )
        session.connect(link.dup())
        # A prepared statement's rows are binary, which the server sends faster than text. The rows end
        # where the connection does.
        prepare = packet(b"\x16SELECT * FROM " + table.encode())
        execute_the_last, leave = packet(struct.pack("<BiBI", 0x17, -1, 0, 1)), packet(b"\x01")
        link.sendall(prepare + execute_the_last + leave)
        buffer = bytearray(BUFFER_BYTES)
        return sum(iter(lambda: link.recv_into(buffer), 0))


def download(server: Address, query: str, output: str = os.devnull, settings: str = "") -> Cost:
    command = ["curl", "--silent", "--show-error", "--fail", "--output", output]
    command += ["--user", f"{server.user}:{server.password}", "--data-binary", query]
    return measure([*command, f"http://{server.host}:{server.port}/?database={server.database}{settings}"])


def plain_read(source: Database, dataset: Dataset) -> Cost:
    """The whole table on one new connection, as bytes that are thrown away."""
    if source.kind == "clickhouse":
        return download(source.address, f"SELECT * FROM {dataset.name} FORMAT Native")
    started = time.monotonic()
    size = (read_mariadb if source.kind == "mariadb" else read_sql_server)(source.address, dataset.name)
    if size < dataset.rows * len(dataset.columns):
        raise CommandFailed(f"the server sent only {size} bytes")
    return Cost(time.monotonic() - started)
