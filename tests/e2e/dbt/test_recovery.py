"""Retries, replacements, rivals, budgets, and what blocks."""

import signal

from tests.e2e.dbt.shop import DAILY, DAY_1, DAY_2, ORDERS, SALES, Shop, is_exchange, stores
from tests.e2e.support.proxy import Cut

CORRECTED = [(DAY_1, 1, "one", 11), (DAY_1, 2, "two", 20), (DAY_1, 5, "five", 50)]


def correct(shop: Shop) -> None:
    shop.begin()
    shop.mssql.execute("UPDATE sales SET amount = 11 WHERE id = 1")
    shop.mssql.insert("sales", CORRECTED[2:])


def open_attempt(shop: Shop) -> tuple[str, str]:
    attempt = shop.run("status")["models"][0]["open_attempt"]
    return attempt["state"], attempt["sql_server_outcome"]


def test_a_retry_publishes_the_sealed_rows_without_the_model(shop: Shop) -> None:
    correct(shop)
    shop.kill_after(shop.source, stores("PREPARED"), "--day", str(DAY_1))
    assert open_attempt(shop) == ("PREPARED", "COMMITTED_WITH_IMAGES")
    assert shop.run("status")["summaries"][0]["state"] == "RUNNING"
    assert (shop.merged(), shop.published()) == (CORRECTED, SALES[:2])
    shop.mssql.execute("DROP TABLE sales")
    assert shop.refresh(DAY_1)["revision"] == 2
    shop.assert_holds(CORRECTED)


def test_rows_that_differ_from_the_seal_are_not_published(shop: Shop) -> None:
    correct(shop)
    shop.kill_after(shop.source, stores("PREPARED"), "--day", str(DAY_1))
    key = shop.attempts("attempt_key")[-1][0]
    shop.mssql.execute(*(f"UPDATE {table} SET amount = 0" for table in ("orders", f"waybill.after_{key}")))
    assert "sealed" in shop.refresh(DAY_1, expect=1)["message"]
    assert shop.published() == SALES[:2]
    shop.refresh(DAY_1)
    shop.assert_holds(CORRECTED)


def test_a_failed_attempt_is_restored_before_it_is_replaced(shop: Shop) -> None:
    correct(shop)
    shop.write([ORDERS], budgets={"shadow_bytes": 1})
    assert shop.refresh(DAY_1, expect=4)["code"] == "BUDGET_EXCEEDED"
    assert open_attempt(shop) == ("FAILED_PRE_COMMIT", "COMMITTED_WITH_IMAGES")
    assert (shop.merged(), shop.published(), shop.stages()) == (CORRECTED, SALES[:2], [])

    shop.write([ORDERS])
    shop.mssql.execute("DELETE FROM sales WHERE id IN (1, 5)")
    assert shop.refresh(DAY_1)["revision"] == 2
    shop.assert_holds(SALES[:2])
    assert shop.attempts("is_restored") == [(0,), (1,), (0,)]


def test_another_day_first_undoes_or_completes_what_was_left(shop: Shop) -> None:
    correct(shop)
    shop.kill_after(shop.source, stores("COMMITTING"), "--day", str(DAY_1))
    shop.refresh(DAY_2)
    shop.assert_holds(SALES)
    shop.kill_after(shop.target, is_exchange, "--day", str(DAY_1), "--run-id", "late")
    assert open_attempt(shop) == ("COMMITTING", "COMMITTED_WITH_IMAGES")
    shop.refresh(DAY_2)
    shop.mssql.execute("UPDATE sales SET amount = 0")
    assert shop.refresh(DAY_1, "--run-id", "late")["revision"] == 2
    shop.assert_holds(CORRECTED + SALES[2:])
    assert shop.stages() == []


def test_a_range_without_a_run_id_goes_on_where_it_stopped(shop: Shop) -> None:
    shop.write([ORDERS, DAILY])
    shop.run("adopt")
    days = ("--from", str(DAY_1), "--to", str(DAY_2))
    exchanges = iter(range(1, 5))
    shop.kill_after(shop.target, lambda request: is_exchange(request) and next(exchanges) == 3, *days)
    shop.mssql.execute("UPDATE sales SET amount = 0")
    shop.run("refresh", *days)
    shop.assert_holds(SALES)
    shop.assert_holds([(DAY_1, 30), (DAY_2, 70)], "daily")
    assert shop.attempts("state, revision") == [("COMPLETE", 1)] * 4


def test_an_outcome_that_cannot_be_proven_blocks(shop: Shop) -> None:
    correct(shop)
    pause = shop.target.pause_before(is_exchange)
    running = shop.start("refresh", "--day", str(DAY_1))
    pause.wait_until_reached()
    shop.target.refusing = True
    shop.target.cut_all()
    running.wait(3)
    shop.heal()
    assert open_attempt(shop) == ("COMMIT_UNKNOWN", "COMMITTED_WITH_IMAGES")

    shop.clickhouse.execute("CREATE TABLE other AS orders", "EXCHANGE TABLES orders AND other")
    for day in (DAY_1, DAY_2):
        assert shop.refresh(day, expect=4)["code"] == "COMMIT_UNKNOWN"
    assert shop.merged() == CORRECTED
    shop.run("adopt", "--rebuild")
    shop.refresh(DAY_2)
    shop.assert_holds(CORRECTED + SALES[2:])
    assert shop.attempts("state")[1] == ("COMMIT_UNKNOWN",)


def test_a_lost_reply_to_the_merge_is_settled_by_its_receipt(shop: Shop) -> None:
    correct(shop)
    pause = shop.source.pause_after(lambda request: request.sql.startswith("COMMIT"))
    running = shop.start("refresh", "--day", str(DAY_1))
    pause.wait_until_reached()
    pause.release(Cut())
    running.wait()
    shop.assert_holds(CORRECTED)
    assert shop.attempts() == [("COMPLETE", "COMMITTED_WITH_IMAGES")] * 2


def test_changes_behind_our_back_are_reported(shop: Shop) -> None:
    shop.begin()
    rebuilt = [
        "CREATE TABLE orders (day date, id int, note nvarchar(20), amount int)",
        "INSERT INTO orders SELECT * FROM sales WHERE id < 3",
    ]
    for database, statements, code in (
        (shop.clickhouse, ["INSERT INTO orders VALUES ('2025-01-01', 9, 'other day', 9)"], "TARGET_DIVERGED"),
        (shop.mssql, ["UPDATE orders SET note = 'ONE' WHERE id = 1"], "RELATION_DIVERGED"),
        (shop.mssql, ["DROP TABLE orders", *rebuilt], "RELATION_DIVERGED"),
    ):
        database.execute(*statements)
        before = shop.merged(), shop.published()
        attempt = shop.refresh(DAY_1, expect=4)
        assert (attempt["code"], attempt["sql_server_outcome"]) == (code, "NOT_INVOKED")
        assert (shop.merged(), shop.published()) == before
        shop.run("adopt", "--rebuild")
    shop.refresh(DAY_2)
    shop.assert_holds(SALES)


def test_budgets_for_rows_and_time_stop_before_the_commit(shop: Shop) -> None:
    correct(shop)
    shop.write([ORDERS], budgets={"rows": 2})
    assert shop.refresh(DAY_1, expect=4)["sql_server_outcome"] == "ROLLED_BACK"
    shop.mssql.execute("DELETE FROM sales WHERE id = 2")
    assert "the day would have more" in shop.refresh(DAY_1, expect=4)["message"]
    shop.write([ORDERS], budgets={"time": "1s"})
    shop.source.pause_before(
        lambda request: "waybill.dbt_" not in request.sql and "waybill_row" in request.sql
    )
    attempt = shop.refresh(DAY_1, expect=4)
    assert (attempt["code"], "time budget" in attempt["message"]) == ("BUDGET_EXCEEDED", True)
    shop.heal()
    shop.assert_holds(SALES[:2])


def test_a_rival_waits_and_a_paused_process_loses_its_fence(shop: Shop) -> None:
    correct(shop)
    shop.write([ORDERS], lease="2s", lock_timeout="100ms")
    pause = shop.source.pause_before(stores("COMMITTING"))
    sleeper = shop.start("refresh", "--day", str(DAY_1))
    pause.wait_until_reached()
    assert shop.refresh(DAY_2, expect=1)["code"] == "BUSY"

    sleeper.send(signal.SIGSTOP)
    shop.write([ORDERS])
    shop.refresh(DAY_2)
    pause.release()
    sleeper.send(signal.SIGCONT)
    sleeper.wait(1)
    shop.assert_holds(SALES)


def test_an_interrupted_refresh_says_how_far_it_came(shop: Shop) -> None:
    correct(shop)
    pause = shop.target.pause_before(lambda request: "shadow_" in request.sql and "CREATE" in request.sql)
    running = shop.start("refresh", "--day", str(DAY_1))
    pause.wait_until_reached()
    running.send(signal.SIGINT)
    running.wait(130)
    shop.heal()
    assert open_attempt(shop) == ("PREPARED", "COMMITTED_WITH_IMAGES")
    shop.refresh(DAY_1)
    shop.assert_holds(CORRECTED)
