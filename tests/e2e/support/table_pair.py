"""A source table and a target table, both named `t`, and the manifest that loads one into the other."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import chunking, stages
from tests.e2e.support.journal import Journal
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.proxy import Request
from tests.e2e.support.sql_server import SqlServer

OLD_ROWS = [(-2, "old"), (-1, "old")]
STAGE_NAME = re.compile(r"\[waybill\]\.\[stage_\w+\]")


def new_rows(count: int) -> list[tuple[int, str]]:
    return [(n, f"new {n}") for n in range(count)]


def is_publication_start(request: Request) -> bool:
    """The request for the table's application lock: the stages are verified, and the target not locked."""
    return "waybill:publish:".encode("utf-16-le") in request.message.payload


def is_publication_insert(request: Request) -> bool:
    return request.sql.startswith("INSERT INTO [dbo].[t]")


class TablePair:
    def __init__(self, clickhouse: ClickHouse, mssql: SqlServer, manifest: ManifestWriter) -> None:
        self._clickhouse = clickhouse
        self._mssql = mssql
        self._manifest = manifest

    def create_source(self, select: str) -> None:
        self._clickhouse.execute(f"CREATE OR REPLACE TABLE t ENGINE = MergeTree ORDER BY () AS {select}")

    def create(self, rows: int, target_columns: str = "n int NOT NULL, s nvarchar(20) NOT NULL") -> None:
        """The source holds `new_rows(rows)`, and the target `OLD_ROWS`."""
        self.create_source(f"SELECT toInt32(number) AS n, concat('new ', n) AS s FROM numbers({rows})")
        self._mssql.execute(
            f"CREATE TABLE t ({target_columns})", "INSERT INTO t (n, s) VALUES (-2, 'old'), (-1, 'old')"
        )

    def job(
        self,
        target_url: str | None = None,
        *,
        window: Mapping[str, str] | None = None,
        parallelism: int | None = None,
        limits: Mapping[str, object] | None = None,
        **top_level: object,
    ) -> Path:
        source = {"url": self._clickhouse.url, "table": "t", **chunking(parallelism, limits)}
        sink: dict[str, object] = {"url": target_url or self._mssql.url}
        if window:
            sink["strategy"] = {"mode": "partition_replace", "window": window}
        return self._manifest({"name": "t", "source": source, "sink": sink, **top_level})

    def target_rows(self) -> list[tuple[Any, ...]]:
        return sorted(self._mssql.rows("SELECT n, s FROM t"))

    def stages(self) -> list[str]:
        return stages(self._mssql)

    def receipt_count(self) -> int:
        return len(Journal(self._mssql).receipts())

    def assert_nothing_published(self) -> None:
        """The target is as `create` left it, and there is no receipt and no stage."""
        assert (self.target_rows(), self.receipt_count(), self.stages()) == (OLD_ROWS, 0, [])
