"""What a refresh does when no server fails."""

from dataclasses import replace
from datetime import datetime

from tests.e2e.dbt.shop import DAILY, DAY_1, DAY_2, DAY_3, ORDERS, SALES, Shop
from tests.e2e.support.dbt import Model


def test_a_range_of_a_workflow_and_its_summaries(shop: Shop) -> None:
    shop.write([DAILY, ORDERS])
    shop.run("adopt")
    command = ("--from", str(DAY_1), "--to", str(DAY_3), "--run-id", "March")
    report = shop.run("refresh", *command)
    shop.assert_holds(SALES)
    shop.assert_holds([(DAY_1, 30), (DAY_2, 70)], "daily")
    assert [(summary["day"], summary["state"]) for summary in report["summaries"]] == [
        (str(day), "COMPLETE") for day in (DAY_1, DAY_2, DAY_3)
    ]
    orders, daily = report["summaries"][1]["models"]
    assert (orders["model"], daily["model"]) == (ORDERS.id, DAILY.id)
    expected = {
        "state": "COMPLETE",
        "sql_server_outcome": "COMMITTED_WITH_IMAGES",
        "publication": "EXCHANGED",
        "revision": 1,
        "rows": 2,
        "inserted_rows": 2,
        "generation": shop.generation(),
    }
    assert orders | expected == orders
    empty = report["summaries"][2]["models"][0]
    assert (empty["publication"], empty["revision"]) == ("NOT_REQUIRED_EMPTY_SCOPE", 1)
    assert empty["old_generation"] == empty["generation"] == shop.generation()

    shop.mssql.execute("UPDATE sales SET amount = 0")
    assert shop.run("refresh", *command)["summaries"] == report["summaries"]
    shop.assert_holds(SALES)
    assert shop.run("status", "--run-id", "March")["summaries"] == report["summaries"][::-1]
    assert shop.run("status", "--run-id", "march")["summaries"] == []
    assert shop.run("status", "--day", str(DAY_2))["summaries"] == report["summaries"][1:2]
    assert [(model["rows"], model["checkpoint"]) for model in shop.run("status")["models"]] == [
        (4, str(DAY_3)),
        (2, str(DAY_3)),
    ]
    for form, title in (("text", "dbt models"), ("md", "# dbt models")):
        page = shop.waybill.run("dbt", "status", shop.folder, "--format", form).stdout
        assert page.startswith(title) and "March: COMPLETE" in page
    assert shop.stages() == []


def test_a_correction_upserts_and_keeps_both_images(shop: Shop) -> None:
    shop.begin()
    shop.mssql.execute(
        "DELETE FROM sales WHERE id = 1",
        "UPDATE sales SET amount = amount + 1",
        "INSERT INTO sales VALUES ('2026-03-01', 5, 'five', 50)",
    )
    attempt = shop.refresh(DAY_1)
    after = [SALES[0], (DAY_1, 2, "two", 21), (DAY_1, 5, "five", 50)]
    shop.assert_holds(after)
    assert [attempt[key] for key in ("revision", "rows", "updated_rows", "inserted_rows")] == [2, 3, 1, 1]
    assert shop.merged(f"waybill.before_{attempt['attempt']}") == SALES[:2]
    assert shop.merged(f"waybill.after_{attempt['attempt']}") == after
    receipt = f"SELECT DISTINCT digest FROM waybill.receipts WHERE run_id = 'dbt-{attempt['attempt']}'"
    assert shop.clickhouse.scalar(receipt) == attempt["seal"]

    shop.mssql.execute("DELETE FROM sales")
    assert shop.refresh(DAY_1)["revision"] == 3
    shop.assert_holds(after)


def test_a_day_of_timestamps_runs_from_midnight_to_midnight(shop: Shop) -> None:
    times = ["2026-02-28 23:59:59.999999", "2026-03-01 00:00:00", "2026-03-01 23:59:59.999999", "2026-03-02"]
    shop.mssql.execute("CREATE TABLE clicks (at datetime2(6) NOT NULL)")
    shop.mssql.insert("clicks", [(time,) for time in times])
    shop.write([Model("moments", "select at from dbo.clicks", {"at": "datetime2(6)"}, ["at"])])
    shop.begin()
    assert shop.refresh(DAY_1)["updated_rows"] == 0
    expected = [(datetime.fromisoformat(time),) for time in times[1:3]]
    assert shop.merged("moments") == expected
    assert [(time.replace(tzinfo=None),) for (time,) in shop.published("moments")] == expected


BAD_ROWS = {
    "'2026-03-01', 1, 'again', 1": "duplicate key: day = 2026-03-01, id = 1",
    "'2026-03-01', NULL, 'no key', 1": "NULL in id",
    "NULL, 9, 'no day', 1": "NULL in day",
    "'2026-03-01', 9, 'exactly twenty chars ', 1": "id = 9 has a value of note that nvarchar(20)",
}


def test_bad_rows_change_nothing(shop: Shop) -> None:
    shop.write([ORDERS, DAILY])
    shop.begin()
    for values, message in BAD_ROWS.items():
        shop.mssql.execute(
            "DELETE FROM sales WHERE amount = 1",
            "UPDATE sales SET note = 'changed'",
            f"INSERT INTO sales VALUES ({values})",
        )
        report = shop.run("refresh", "--day", str(DAY_1), expect=1)
        assert message in report["errors"][0]["message"]
        (summary,) = report["summaries"]
        assert summary["state"] == "FAILED"
        assert [(model["state"], model["sql_server_outcome"]) for model in summary["models"]] == [
            ("FAILED_PRE_COMMIT", "ROLLED_BACK"),
            (None, "NOT_INVOKED"),
        ]
    shop.assert_holds(SALES[:2])
    assert shop.stages() == []


def test_a_model_that_breaks_its_promises_is_not_run(shop: Shop) -> None:
    shop.begin()
    shop.mssql.execute("CREATE VIEW known AS SELECT * FROM dbo.orders")
    for sql, code in (
        ("select * from dbo.known", "MODEL_REFUSED"),
        ("select day, id, note from dbo.sales", "CONTRACT_MISMATCH"),
    ):
        shop.write([replace(ORDERS, sql=sql)])
        attempt = shop.refresh(DAY_2, expect=4)
        assert (attempt["code"], attempt["sql_server_outcome"]) == (code, "NOT_INVOKED")
    shop.assert_holds(SALES[:2])


def test_days_are_checked_before_any_server_is_asked(shop: Shop) -> None:
    for arguments in (
        [],
        ["--day", "2026-02-30"],
        ["--day", "2026-03-01T00:00:00Z"],
        ["--from", "2026-03-01"],
        ["--from", "2026-03-02", "--to", "2026-03-01"],
        ["--day", "2026-03-01", "--from", "2026-03-01", "--to", "2026-03-01"],
    ):
        shop.start("refresh", *arguments).wait(2)
    assert shop.source.connections == 0
