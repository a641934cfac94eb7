"""Loads from the table `t` of one ClickHouse database into the table `t` of another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs
from tests.e2e.support.manifests import ManifestWriter
from tests.e2e.support.waybill import Waybill

UNSORTED = "ENGINE = MergeTree ORDER BY tuple()"


@dataclass(frozen=True)
class Copies:
    source: ClickHouse
    target: ClickHouse
    jobs: Jobs

    def select(self, query: str, design: str = UNSORTED) -> None:
        """Makes the source."""
        self.source.execute(f"CREATE TABLE t {design} AS {query}")

    def fill(self, columns: Sequence[tuple[str, Sequence[str]]]) -> None:
        """Makes the source from types and their SQL literals: `id`, then `c0`, `c1` and so on."""
        definitions = ", ".join(f"c{i} {declared}" for i, (declared, _) in enumerate(columns))
        rows = (
            ", ".join([str(row), *(values[row % len(values)] for _, values in columns)])
            for row in range(max(len(values) for _, values in columns))
        )
        self.source.execute(
            f"CREATE TABLE t (id UInt8, {definitions}) {UNSORTED} SETTINGS flatten_nested = 0",
            "INSERT INTO t VALUES " + ", ".join(f"({row})" for row in rows),
        )

    def created(self, *fields: str) -> tuple[Any, ...]:
        """What system.tables says of the target."""
        where = "database = currentDatabase() AND name = 't'"
        return self.target.rows(f"SELECT {', '.join(fields)} FROM system.tables WHERE {where}")[0]


def types_of(database: ClickHouse) -> dict[str, str]:
    where = "database = currentDatabase() AND table = 't'"
    return dict(database.rows(f"SELECT name, type FROM system.columns WHERE {where}"))


def bytes_of(database: ClickHouse) -> Mapping[str, list[str]]:
    """Each column's values in the order of `id`, as the server serialises them."""
    names = list(types_of(database))
    cells = ", ".join(f"hex(formatRowNoNewline('RowBinary', {database.quote(name)}))" for name in names)
    rows = database.rows(f"SELECT {cells} FROM t ORDER BY id")
    return {name: [row[i] for row in rows] for i, name in enumerate(names)}


@pytest.fixture
def copies(
    waybill: Waybill, manifest: ManifestWriter, clickhouse: ClickHouse, clickhouse_target: ClickHouse
) -> Copies:
    return Copies(
        clickhouse, clickhouse_target, Jobs(waybill, manifest, clickhouse.url, clickhouse_target.url)
    )
