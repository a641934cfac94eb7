"""Triggers and database options that SQL Server has, and that must not change what a refresh does."""

from itertools import pairwise

import pytest

from tests.e2e.dbt.shop import DAY_1, DAY_2, SALES, Shop
from tests.e2e.support.sql_server import Flavour

BLOCKED = 4


@pytest.mark.parametrize("event", ["INSERT", "UPDATE"])
def test_a_trigger_that_is_made_after_adoption_does_not_fire(shop: Shop, event: str) -> None:
    shop.begin()
    shop.mssql.execute(
        "UPDATE sales SET amount = 11 WHERE id = 1",
        f"CREATE TRIGGER tidy ON orders AFTER {event} AS DELETE FROM sales",
    )
    assert "has the trigger tidy" in shop.refresh(DAY_1, expect=BLOCKED)["message"]
    shop.assert_holds(SALES[:2])
    assert shop.mssql.scalar("SELECT COUNT(*) FROM sales") == len(SALES)

    shop.mssql.execute("ALTER TABLE orders DISABLE TRIGGER tidy")
    shop.refresh(DAY_1)
    shop.assert_holds([(DAY_1, 1, "one", 11), SALES[1]])


def test_delayed_commits_are_flushed_before_the_refresh_goes_on(shop: Shop) -> None:
    shop.mssql.needs("delayed durability", missing_on=Flavour.BABELFISH)
    shop.run("adopt")
    shop.mssql.execute(f"ALTER DATABASE {shop.mssql.database} SET DELAYED_DURABILITY = FORCED")
    shop.heal()
    try:
        shop.refresh(DAY_2)
    finally:
        shop.mssql.execute(f"ALTER DATABASE {shop.mssql.database} SET DELAYED_DURABILITY = DISABLED")
    requests = [request for request in shop.source.requests if "FROM sys.databases" not in request.sql]
    requests.sort(key=lambda request: (request.connection, request.number))
    followers = {
        following.sql
        for request, following in pairwise(requests)
        if request.sql.endswith("COMMIT TRANSACTION")
    }
    assert followers == {"EXEC sp_flush_log"}
    assert any(request.sql == "COMMIT TRANSACTION" for request in requests)
