"""Replicates the table `t` of a MariaDB database into `t` in ClickHouse."""

import http.client
import json
import socket
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy, Request
from tests.e2e.support.waybill import Result, Running, Waybill

# Of which a batch may take a sixth.
LITTLE_MEMORY = ("--memory-limit", "48MiB")

LOG_COLUMNS = """
    dpone_cdc_stream_id String, dpone_cdc_route_id String, dpone_cdc_pipeline_name String,
    dpone_cdc_source_schema String, dpone_cdc_source_table String, dpone_cdc_operation LowCardinality(String),
    dpone_cdc_position String, dpone_cdc_sequence String, dpone_cdc_event_hash String,
    dpone_cdc_unique_key_hash String, dpone_cdc_unique_key_json String, dpone_cdc_payload_json String,
    dpone_cdc_before_json String, dpone_cdc_deleted UInt8, dpone_cdc_ingested_at DateTime64(3, 'UTC')"""
LOG_KEY = "dpone_cdc_stream_id, dpone_cdc_unique_key_hash, dpone_cdc_position, dpone_cdc_event_hash"

KINDS = ["mirror", "partitioned mirror", "keyless mirror", "log", "partitioned log"]


def shows_rows(request: Request) -> bool:
    """Whether it is the statement after which readers see a batch."""
    return " FROM input(" in request.sql if request.kind == "bulk" else attaches_stage(request)


def attaches_stage(request: Request) -> bool:
    return "ATTACH PARTITION ALL FROM `waybill_" in request.sql


@dataclass
class Stream:
    waybill: Waybill
    source: MariaDb
    target: ClickHouse
    proxy: FaultProxy
    options: list[str] = field(default_factory=list)

    def create(self, kind: str = "mirror") -> None:
        """Makes a source of six rows, and what else one of KINDS needs."""
        key = "" if kind == "keyless mirror" else "PRIMARY KEY"
        self.source.execute(
            f"CREATE TABLE t (id INT NOT NULL {key}, part INT NOT NULL, note TEXT)",
            "INSERT INTO t SELECT seq, seq % 3, 'first' FROM seq_0_to_5",
        )
        if kind == "partitioned mirror":
            self.options += ["--partition-by", "part"]
        if kind.endswith("log"):
            self.options += ["--mode", "log"]
        if kind == "partitioned log":
            self.target.execute(
                f"CREATE TABLE t ({LOG_COLUMNS}) ENGINE = MergeTree "
                f"PARTITION BY JSONExtractInt(dpone_cdc_unique_key_json, 'id') % 2 ORDER BY ({LOG_KEY})"
            )

    def start(self, *options: str, url: str = "", command: str = "replicate") -> Running:
        arguments = [self.source.url, "t", url or self.target.url, *self.options, *options]
        return self.waybill.start(command, *arguments, "--format", "json")

    def run(self, *options: str, url: str = "", expect: int = 0) -> Result:
        __tracebackhide__ = True
        return self.start(*options, url=url).wait(expect)

    def offset(self) -> Any:
        return self.start(command="status").wait().json["tables"][0]["offset"]

    def source_rows(self) -> Counter[tuple[Any, ...]]:
        return Counter(self.source.rows("SELECT * FROM t"))

    def rows(self) -> Counter[tuple[Any, ...]]:
        """A mirror's, or those that a log's events add up to, in which an event too many shows."""
        if "log" not in self.options:
            return Counter(self.target.rows("SELECT * FROM t"))
        rows: Counter[tuple[Any, ...]] = Counter()
        for operation, payload, before in self.target.rows(
            "SELECT dpone_cdc_operation, dpone_cdc_payload_json, dpone_cdc_before_json FROM t"
        ):
            rows[row_of(payload)] += -1 if operation == "delete" else 1
            if operation == "update":
                rows[row_of(before)] -= 1
        return Counter({row: count for row, count in rows.items() if count})

    def deliver(self, request: Request) -> str:
        """Hands the server a request that the proxy had kept from it, and gives the answer."""
        with socket.create_connection((self.target.address.host, self.target.address.port)) as connection:
            connection.sendall(request.message.raw)
            response = http.client.HTTPResponse(connection)
            response.begin()
            return response.read().decode()

    def hidden(self, role: str) -> list[str]:
        """The quoted names of the hidden tables with that role."""
        names = self.target.column("SELECT name FROM system.tables WHERE database = currentDatabase()")
        return [self.target.quote(name) for name in names if f"_{role}_" in name]


def row_of(image: str) -> tuple[Any, ...]:
    values = json.loads(image)
    return values["id"], values["part"], values["note"]


@pytest.fixture
def stream(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, clickhouse_proxy: FaultProxy
) -> Stream:
    return Stream(waybill, mariadb, clickhouse, clickhouse_proxy)
