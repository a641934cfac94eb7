"""Old generations and images go only when nothing needs them, and leave receipts."""

from tests.e2e.dbt.shop import DAY_1, DAY_2, ORDERS, SALES, Shop, is_exchange

AT_ONCE = {"generations": "0s", "images": "0s"}


def collect(shop: Shop, *arguments: str) -> dict[str, str]:
    return {item["id"]: item["reason"] or item["action"] for item in shop.run("gc", *arguments)["gc"]}


def receipts(shop: Shop) -> set[tuple[str, str]]:
    return set(shop.mssql.rows("SELECT kind, id FROM waybill.dbt_deletions WHERE is_done = 1"))


def test_age_and_dependants_keep_a_generation(shop: Shop) -> None:
    assert collect(shop) == {}
    shop.run("adopt")
    attempt = shop.refresh(DAY_1)
    old, images = attempt["old_generation"], attempt["attempt"]
    assert ["it is kept for" in collect(shop)[id] for id in (old, images)] == [True, True]

    shop.write([ORDERS], retention=AT_ONCE)
    assert collect(shop, "--dry-run") == {old: "would_drop", images: "would_drop"}
    assert (len(shop.images()), receipts(shop)) == (2, set())
    shop.clickhouse.execute(f"CREATE VIEW history AS SELECT * FROM {shop.table_of(old)}")
    found = collect(shop)
    assert "history" in found[old] and found[images] == "dropped"
    shop.clickhouse.execute("DROP VIEW history")
    assert collect(shop) == {old: "dropped"}
    assert (shop.table_of(old), shop.images()) == (None, [])
    assert receipts(shop) == {("generation", old), ("images", images)}
    shop.assert_holds(SALES[:2])


def test_a_refresh_collects_unless_the_head_is_in_doubt(shop: Shop) -> None:
    shop.write([ORDERS], retention=AT_ONCE)
    shop.run("adopt")
    first = shop.refresh(DAY_1, "--no-gc")["old_generation"]
    shop.kill_after(shop.target, is_exchange, "--day", str(DAY_2))
    found = collect(shop)
    assert "COMMITTING" in found[first] and "its attempt is unfinished" in found.values()

    second = shop.refresh(DAY_2)["old_generation"]
    assert (shop.table_of(first), shop.table_of(second), shop.images()) == (None, None, [])
    third = shop.refresh(DAY_2, "--no-gc")["old_generation"]
    shop.clickhouse.execute("TRUNCATE TABLE orders")
    assert "diverged" in collect(shop)[third]
    assert shop.published(str(shop.table_of(third))) == SALES
