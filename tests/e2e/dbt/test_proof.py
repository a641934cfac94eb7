"""The proof, from a server's catalog, that a model does not read its own table."""

import pytest

from tests.e2e.support.dbt import Model, write_project
from tests.e2e.support.sql_server import Flavour

BLOCKED = 4


@pytest.fixture
def refresh(waybill, tmp_path, mssql_source, clickhouse):
    """Adopts `orders`, which reads the view `feed`. Then refreshes it, with that view's query replaced."""
    mssql_source.execute(
        "CREATE TABLE dbo.raw (id int NOT NULL, day date NOT NULL)",
        "INSERT INTO dbo.raw VALUES (1, '2026-09-10')",
        "CREATE VIEW dbo.feed AS SELECT id, day FROM dbo.raw",
    )
    sql = f'with orders as (select * from "{mssql_source.database}"."dbo"."feed") select id, day from orders'
    model = Model("orders", sql, {"id": "int not null", "day": "date not null"}, ["id", "day"])
    write_project(tmp_path, [model], mssql_source.url, clickhouse.url)
    waybill.run("dbt", "adopt")

    def run(query, expect):
        mssql_source.execute("DROP VIEW dbo.feed", f"CREATE VIEW dbo.feed AS {query}")
        return waybill.run("dbt", "refresh", "--day", "2026-09-10", expect=expect).output

    return run


def test_a_view_that_comes_to_read_the_target_stops_the_refresh(refresh, mssql_source, clickhouse):
    mssql_source.execute("CREATE VIEW dbo.seen AS SELECT id FROM orders")

    output = refresh("SELECT id, day FROM dbo.raw WHERE id NOT IN (SELECT id FROM dbo.seen)", BLOCKED)
    assert "reads its own table dbo.orders through dbo.feed > dbo.seen" in output
    assert mssql_source.rows("SELECT * FROM dbo.orders") == clickhouse.rows("SELECT * FROM orders") == []

    refresh("SELECT id, day FROM dbo.raw /* not dbo.orders */", 0)
    assert clickhouse.column("SELECT id FROM orders") == [1]


def test_functions_are_followed(refresh, mssql_source):
    mssql_source.needs("functions", missing_on=Flavour.STAND_IN)
    functions = {
        "dbo.last_id": "() RETURNS int AS BEGIN RETURN (SELECT MAX(id) FROM dbo.orders) END",
        "dbo.old_rows": "() RETURNS TABLE AS RETURN (SELECT id, day FROM dbo.orders)",
        "dbo.one": "() RETURNS int AS BEGIN RETURN 1 END",
    }
    mssql_source.execute(*(f"CREATE FUNCTION {name}{rest}" for name, rest in functions.items()))
    try:
        assert "dbo.feed > dbo.last_id" in refresh("SELECT dbo.last_id() AS id, day FROM dbo.raw", BLOCKED)
        assert "dbo.feed > dbo.old_rows" in refresh("SELECT id, day FROM dbo.old_rows()", BLOCKED)
        refresh("SELECT dbo.one() AS id, day FROM dbo.raw", 0)
    finally:
        mssql_source.empty()
        mssql_source.execute(*(f"DROP FUNCTION {name}" for name in functions))
