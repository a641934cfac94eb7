"""The space that tables other than the target take in its server."""

import contextlib
from collections.abc import Callable, Iterator

import pytds

from bench.measure import MIB
from tests.e2e.support.database import Database
from tests.e2e.support.sql_server import Flavour, Session, SqlServer

JOURNAL = "'runs', 'receipts'"


def sql_server_query(target: SqlServer, table: str) -> str:
    if target.flavour is Flavour.BABELFISH:
        return (
            "SELECT SUM(pg_catalog.pg_table_size(CAST(c.oid AS regclass))) FROM pg_catalog.pg_class c "
            "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
            f"WHERE CAST(n.nspname AS varchar(200)) LIKE '{target.database}%' "
            "AND CAST(c.relkind AS char(1)) = 'r' "
            f"AND CAST(c.relname AS varchar(200)) NOT IN ('{table}', {JOURNAL})"
        )
    return (
        "SELECT SUM(p.reserved_page_count) * 8192 FROM sys.dm_db_partition_stats p "
        f"JOIN sys.tables t WITH (NOLOCK) ON t.object_id = p.object_id "
        f"WHERE t.name NOT IN ('{table}', {JOURNAL})"
    )


@contextlib.contextmanager
def staging_gauge(target: Database, table: str) -> Iterator[Callable[[], float] | None]:
    """A function for another thread, which tells the MiB. None where they cannot be read."""
    if target.kind == "clickhouse":
        # Tools stage in databases of their own, so this counts whatever is newer than the gauge.
        now = target.scalar("SELECT toUnixTimestamp(now())")
        query = (
            "SELECT sum(total_bytes) FROM system.tables WHERE database != 'system' "
            f"AND engine LIKE '%MergeTree' AND name != '{table}' AND metadata_modification_time >= {now}"
        )
        yield lambda: (target.scalar(query) or 0) / MIB
    elif isinstance(target, SqlServer) and target.flavour is not Flavour.STAND_IN:
        query = sql_server_query(target, table)
        with contextlib.closing(Session(target.address)) as session:

            def read() -> float:
                with contextlib.suppress(pytds.DatabaseError):  # A table was dropped meanwhile.
                    return float(session.scalar(query) or 0) / MIB
                return 0

            read()  # Babelfish is slow to parse a session's first query.
            yield read
    else:
        yield None
