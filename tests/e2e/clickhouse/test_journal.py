"""The journal's tables in ClickHouse: awkward text, later formats and pruning."""

from tests.e2e.clickhouse.days import ALL_NEW
from tests.e2e.support.jobs import assert_says

OURS = "target_schema = currentDatabase()"


def copy_runs(days, changes):
    days.target.execute(
        f"INSERT INTO waybill.runs SELECT * REPLACE ({changes}) FROM waybill.runs WHERE {OURS}"
    )


def test_names_and_run_ids_stay_text(days):
    name = "we`ird '\\N\t{x:String} \" SETTINGS é"
    run_id = "\\N\t'a\\"
    for _ in range(2):
        days.start(None, "--run-id", run_id, sink={"table": {"name": name}}).wait()
    days.start(4, sink={"table": {"name": name}}).wait()
    assert days.contents(days.target.quote(name)) == ALL_NEW
    stored = days.target.rows(
        f"SELECT target_table, run_id FROM waybill.receipts WHERE {OURS} ORDER BY published_at"
    )
    assert (len(stored), stored[0]) == (2, (name, run_id))


def test_a_run_in_a_later_format_is_refused(days):
    days.start().wait()
    copy_runs(days, "2 AS format_version, 2 AS fence, 0 AS is_closed")
    assert_says(days.start().wait(1).stderr, "upgrade waybill")


def test_old_closed_runs_are_pruned_and_their_receipts_stay(days):
    days.start(None, "--run-id", "old").wait()
    aged = "started_at - INTERVAL 32 DAY"
    days.target.execute(
        f"ALTER TABLE waybill.runs UPDATE started_at = {aged} WHERE target_schema = '{days.target.database}' "
        "SETTINGS mutations_sync = 1"
    )
    days.start(None, "--run-id", "young").wait()
    for table in ("runs", "intents"):
        assert days.target.column(f"SELECT DISTINCT run_id FROM waybill.{table} WHERE {OURS}") == ["young"]
    days.start(None, "--run-id", "old").wait()
    assert days.receipts() == 2
