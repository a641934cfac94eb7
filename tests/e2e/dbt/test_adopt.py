"""A baseline is recorded only for two tables that are equal."""

from dataclasses import replace

from tests.e2e.dbt.shop import DAILY, DAY_1, DAY_2, ORDERS, SALES, Shop

AS_DBT_BUILDS_IT = (
    "CREATE TABLE orders (day date NULL, id int NULL, note nvarchar(20) NULL, amount int NULL)",
    "INSERT INTO orders SELECT * FROM sales",
)


def adopt(shop: Shop, *arguments: str) -> tuple[str, int]:
    (model,) = shop.run("adopt", *arguments)["models"]
    assert model["generation"] == shop.generation()
    return model["action"], model["rows"]


def refusal(shop: Shop, expect: int = 4) -> str:
    (error,) = shop.run("adopt", expect=expect)["errors"]
    return f"{error['code']} {error['message']}"


def test_a_new_model_starts_from_nothing(shop: Shop) -> None:
    shop.write([ORDERS, DAILY])
    assert shop.refresh(DAY_1, expect=4)["code"] == "NOT_ADOPTED"
    assert adopt(shop, "--model", "orders") == ("loaded", 0)
    assert [model["adopted"] for model in shop.run("status")["models"]] == [True, False]
    shop.assert_holds([])
    assert shop.refresh(DAY_1, expect=4)["code"] == "NOT_ADOPTED"
    assert [model["action"] for model in shop.run("adopt")["models"]] == ["unchanged", "loaded"]
    shop.refresh(DAY_1)
    shop.assert_holds([(DAY_1, 30)], "daily")


def test_a_table_that_dbt_built_is_loaded_and_indexed(shop: Shop) -> None:
    shop.mssql.execute(*AS_DBT_BUILDS_IT)
    assert adopt(shop) == ("loaded", 4)
    assert adopt(shop) == ("unchanged", 4)
    indexes = "SELECT COUNT(*) FROM sys.indexes WHERE object_id = OBJECT_ID('dbo.orders') AND index_id > 0"
    assert shop.mssql.scalar(indexes) == 1
    shop.mssql.execute("UPDATE sales SET amount = 31 WHERE id = 3")
    assert shop.refresh(DAY_2)["updated_rows"] == 1
    shop.assert_holds([*SALES[:2], (DAY_2, 3, "three", 31), SALES[3]])


def test_two_tables_are_compared_by_content(shop: Shop) -> None:
    shop.clickhouse.execute(
        "CREATE TABLE orders (day Date, id Int32, note Nullable(String), amount Int32) "
        "ENGINE = MergeTree ORDER BY id"
    )
    shop.clickhouse.insert("orders", [(DAY_1, 1, "One", 10), *SALES[1:]])
    generation = shop.generation()
    assert "BASELINE_DIFFERS" in refusal(shop)
    shop.run("adopt", "--rebuild", expect=4)
    assert shop.mssql.tables() == ["sales"]

    shop.mssql.execute(*AS_DBT_BUILDS_IT)
    assert "different values of note" in refusal(shop)
    assert shop.refresh(DAY_1, expect=4)["code"] == "NOT_ADOPTED"
    shop.mssql.execute("UPDATE orders SET note = 'One' WHERE id = 1")
    assert adopt(shop) == ("compared", 4)
    assert shop.generation() == generation
    shop.refresh(DAY_1)
    shop.assert_holds(SALES)


def test_a_table_that_cannot_take_merges_is_refused(shop: Shop) -> None:
    shop.mssql.execute(*AS_DBT_BUILDS_IT, "INSERT INTO orders VALUES ('2026-03-01', 2, 'again', 1)")
    assert "duplicate key: day = 2026-03-01, id = 2" in refusal(shop, 1)
    shop.mssql.execute("UPDATE orders SET id = NULL WHERE note = 'again'")
    assert "NULL in id" in refusal(shop, 1)
    shop.write(
        [replace(ORDERS, columns={"day": "date", "id": "bigint", "note": "nvarchar(20)", "tax": "int"})]
    )
    message = refusal(shop)
    for part in ("CONTRACT_MISMATCH", "it lacks tax", "the contract lacks amount", "id is int, not bigint"):
        assert part in message
    assert shop.clickhouse.tables() == []


def test_a_changed_contract_needs_a_new_baseline(shop: Shop) -> None:
    shop.begin()
    shop.write(
        [
            replace(
                ORDERS,
                sql="select *, amount * 2 as gross from dbo.sales",
                columns={**ORDERS.columns, "gross": "int"},
            )
        ]
    )
    assert shop.refresh(DAY_1, expect=4)["code"] == "CONTRACT_MISMATCH"
    shop.mssql.execute("ALTER TABLE orders ADD gross int NULL")
    shop.clickhouse.execute("ALTER TABLE orders ADD COLUMN gross Nullable(Int32)")
    assert adopt(shop) == ("compared", 2)
    assert shop.refresh(DAY_1)["revision"] == 2
    shop.assert_holds([(*row, row[3] * 2) for row in SALES[:2]])
