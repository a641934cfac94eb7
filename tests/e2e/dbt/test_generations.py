"""What ClickHouse's side of a refresh checks before it exchanges, and before it drops a generation."""

import re

from tests.e2e.dbt.shop import DAY_1, DAY_2, ORDERS, SALES, Shop
from tests.e2e.support.proxy import Request

FOREIGN = "INSERT INTO orders VALUES ('2025-01-01', 9, 'other day', 9)"


def reads_shadow_back(request: Request) -> bool:
    return bool(re.search(r"FROM \S*shadow_.* FORMAT Native", request.sql))


def test_a_merge_is_no_divergence_but_a_write_during_the_publication_is(shop: Shop) -> None:
    shop.begin()
    shop.clickhouse.execute("OPTIMIZE TABLE orders FINAL", "DETACH TABLE orders SYNC", "ATTACH TABLE orders")
    head = shop.generation()
    shop.target.before = lambda request: (
        shop.clickhouse.execute(FOREIGN) if reads_shadow_back(request) else None
    )
    attempt = shop.refresh(DAY_2, expect=4)
    assert (attempt["code"], attempt["sql_server_outcome"]) == ("TARGET_DIVERGED", "COMMITTED_WITH_IMAGES")
    assert (shop.generation(), shop.published()[1:], shop.clickhouse.leftovers()) == (head, SALES[:2], [])


def test_a_shadow_with_other_values_is_not_published(shop: Shop) -> None:
    def spoil(request: Request) -> None:
        if reads_shadow_back(request):
            shadow = re.findall(r"FROM (\S+)", request.sql)[0]
            shop.clickhouse.execute(
                f"ALTER TABLE {shadow} UPDATE note = 'ONE' WHERE id = 1 SETTINGS mutations_sync = 1"
            )

    shop.run("adopt")
    shop.target.before = spoil
    assert "does not hold the values" in shop.refresh(DAY_1, expect=1)["message"]
    assert shop.published() == []


def test_the_budget_counts_rewritten_parts_and_not_linked_ones(shop: Shop) -> None:
    shop.run("adopt")
    # About 16 kB that do not compress, in the month of the other days.
    shop.mssql.insert(
        "sales", [(DAY_2, 100 + n, f"{n * 0x9E3779B97F4A7C15 % 2**64:x}", n) for n in range(1000)]
    )
    shop.refresh(DAY_2)
    shop.write([ORDERS], budgets={"shadow_bytes": "4KiB"})
    shop.refresh(DAY_1)
    shop.clickhouse.execute("OPTIMIZE TABLE orders FINAL")
    shop.mssql.execute("UPDATE sales SET note = 'changed' WHERE id = 1")
    assert "shadow budget" in shop.refresh(DAY_1, expect=4)["message"]


def test_a_generation_that_was_written_to_is_kept(shop: Shop) -> None:
    shop.run("adopt")
    old = shop.refresh(DAY_1)["old_generation"]
    table = shop.table_of(old)
    shop.clickhouse.execute(FOREIGN.replace("orders", str(table)))
    shop.write([ORDERS], retention={"generations": "0s"})
    (reason,) = (item["reason"] for item in shop.run("gc")["gc"] if item["id"] == old)
    assert "inserted or changed rows" in reason
    assert shop.table_of(old) == table
