"""The tables of one command share connections, and what is known about the database."""

from collections.abc import Callable

from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill

TABLES = [f"t{number:02}" for number in range(16)]


def test_a_schema_is_copied_over_few_connections(
    waybill: Waybill, mssql_source: SqlServer, mssql: SqlServer, new_proxy: Callable[..., FaultProxy]
) -> None:
    for name in TABLES:
        mssql_source.execute(f"CREATE TABLE {name} (s varchar(3))", f"INSERT INTO {name} VALUES ('{name}')")
    mssql_source.execute(
        "CREATE VIEW v AS SELECT s FROM t00", "CREATE SCHEMA other", "CREATE TABLE other.t (n int)"
    )
    source, target = new_proxy(mssql_source.address), new_proxy(mssql.address)
    waybill.run("copy", source.url, "dbo.*", target.url)

    assert (mssql.tables(), mssql.tables("other"), mssql.leftovers()) == (TABLES, [], [])
    assert [mssql.scalar(f"SELECT s FROM {name}") for name in TABLES] == TABLES
    for proxy in (source, target):
        assert proxy.connections < len(TABLES)
        assert sum("@@VERSION" in sql for sql in proxy.statements()) <= proxy.connections
