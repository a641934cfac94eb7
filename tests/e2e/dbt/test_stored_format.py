"""Records of every earlier format must open; those of a later one are refused."""

from pathlib import Path

from tests.e2e.dbt.shop import DAY_1, SALES, Shop


def test_format_1_is_continued_and_a_later_one_refused(shop: Shop) -> None:
    shop.mssql.execute(*Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8").split("\n\n"))
    retry = shop.refresh(DAY_1, "--run-id", "night")
    assert (retry["revision"], retry["publication"]) == (7, "NOT_REQUIRED_EMPTY_SCOPE")
    # The contract's hash is recognised, so it is the target that stands in the way.
    assert "adopted with the target marts.orders" in shop.refresh(DAY_1, expect=4)["message"]

    shop.run("adopt")
    attempt = shop.refresh(DAY_1)
    assert attempt["revision"] == 8
    shop.assert_holds(SALES[:2])
    assert shop.images() == [f"after_{attempt['attempt']}", f"before_{attempt['attempt']}"]

    shop.mssql.execute("UPDATE waybill.dbt_heads SET format_version = 2")
    assert "upgrade waybill" in shop.refresh(DAY_1, expect=2)["message"]
