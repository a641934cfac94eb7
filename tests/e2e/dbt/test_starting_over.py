"""What a rerun skips, and what a new baseline ends."""

from dataclasses import replace

from tests.e2e.dbt.shop import DAILY, DAY_1, DAY_2, ORDERS, SALES, Shop


def test_a_retry_does_not_skip_a_day_that_a_new_baseline_has_lost(shop: Shop) -> None:
    shop.run("adopt")
    shop.refresh(DAY_1, "--run-id", "march")
    shop.run("adopt", "--rebuild")
    assert shop.refresh(DAY_1, "--run-id", "march")["revision"] == 1
    for revision, statement in enumerate(("DROP TABLE orders", "TRUNCATE TABLE orders"), 2):
        shop.mssql.execute(statement)
        shop.clickhouse.execute(statement)
        assert shop.run("adopt")["models"][0]["action"] != "unchanged"
        assert shop.run("status")["models"][0]["checkpoint"] is None
        assert [shop.refresh(DAY_1, "--run-id", "march")["revision"] for _ in range(2)] == [revision] * 2
        shop.assert_holds(SALES[:2])


def test_a_correction_reaches_a_failed_child_through_its_parent(shop: Shop) -> None:
    notes = replace(
        DAILY,
        sql="select day, id, note from dbo.orders",
        columns={"day": "date", "id": "int", "note": "nvarchar(20) not null"},
        key=["day", "id"],
    )
    shop.write([ORDERS, notes])
    shop.run("adopt")
    assert "new --run-id" in shop.refresh(DAY_2, "--run-id", "night", expect=1)["message"]
    assert shop.refresh(DAY_2, expect=1)["code"] == "BAD_ROWS"
    shop.mssql.execute("UPDATE sales SET note = 'four' WHERE id = 4")
    shop.refresh(DAY_2)
    shop.assert_holds([(DAY_2, 3, "three"), (DAY_2, 4, "four")], "daily")


def test_an_undone_day_is_named(shop: Shop) -> None:
    shop.run("adopt")
    for command in (("adopt",), ("refresh", "--day", "2026-01-01")):
        shop.write([ORDERS], budgets={"shadow_bytes": 1})
        shop.refresh(DAY_1, expect=4)
        (warning,) = shop.run(*command)["warnings"]
        assert f"{DAY_1} was undone" in warning
        shop.assert_holds([])


def test_a_rebuild_of_several_models_must_name_them(shop: Shop) -> None:
    shop.write([ORDERS, DAILY])
    assert "--model" in shop.start("adopt", "--rebuild").wait(2).stderr
    assert shop.clickhouse.tables() == []


def test_a_target_that_no_day_could_be_published_to_is_not_adopted(shop: Shop) -> None:
    table = "CREATE OR REPLACE TABLE orders (day Date, id Int32, note Nullable(String), amount Int32"
    for statements, reason in (
        ([f"{table}) ENGINE = ReplacingMergeTree ORDER BY id"], "MergeTree"),
        ([f"{table}, extra Int32) ENGINE = MergeTree ORDER BY id"], "extra"),
        (
            [
                f"{table}) ENGINE = MergeTree ORDER BY id",
                "CREATE MATERIALIZED VIEW ids ENGINE = Memory AS SELECT id FROM orders",
            ],
            "materialized view",
        ),
    ):
        shop.clickhouse.execute(*statements)
        (error,) = shop.run("adopt", expect=2)["errors"]
        assert reason in error["message"] and "--final" not in error["message"]


def test_a_former_targets_generations_are_dropped_or_named(shop: Shop) -> None:
    shop.run("adopt")
    young = shop.refresh(DAY_1)["old_generation"]
    shop.write([replace(ORDERS, publish={"target": {"table": "second"}})])
    (warning,) = shop.run("adopt")["warnings"]
    assert str(shop.table_of(young)) in warning

    old = shop.refresh(DAY_1)["old_generation"]
    shop.write([replace(ORDERS, publish={"target": {"table": "third"}})], retention={"generations": "0s"})
    assert shop.run("adopt")["warnings"] == []
    assert shop.table_of(old) is None
