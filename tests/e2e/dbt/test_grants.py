"""The documented grants are enough."""

from pathlib import Path

from tests.e2e.dbt.shop import DAY_1, ORDERS, SALES, Shop
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.sql_server import Flavour, SqlServer
from tests.e2e.support.waybill import Waybill


def test_a_login_with_the_documented_grants_in_a_database_with_snapshots(
    waybill: Waybill, mssql_source: SqlServer, clickhouse: ClickHouse, new_proxy, tmp_path: Path
) -> None:
    mssql_source.needs("these grants", missing_on=Flavour.BABELFISH)
    with mssql_source.new_login() as (name, session):
        shop = Shop(
            waybill,
            mssql_source,
            clickhouse,
            new_proxy(session.address),
            new_proxy(clickhouse.address),
            tmp_path,
        )
        mssql_source.execute(
            f"GRANT CREATE TABLE, CREATE SCHEMA, VIEW DEFINITION TO {name}",
            f"GRANT ALTER, SELECT, INSERT, UPDATE, DELETE ON SCHEMA::dbo TO {name}",
        )
        shop.write([ORDERS], retention={"images": "0s"})
        shop.begin()
        mssql_source.execute("UPDATE sales SET amount = 11 WHERE id = 1")
        shop.refresh(DAY_1)
        shop.assert_holds([(DAY_1, 1, "one", 11), SALES[1]])
        assert shop.images() == []
        assert any("LEVEL SNAPSHOT" in sql and "dbo.sales" in sql for sql in shop.source.statements())
        shop.heal()
