"""Going on from a log and an offset as dpone leaves them, and spelling values as it does."""

import pytest

from tests.e2e.change_log.events import read_log
from tests.e2e.change_log.ticks import CDC, TRACKING, Pipeline
from tests.e2e.support.capture import ChangeSource
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.waybill import Waybill

# The declared type, a literal, and its JSON.
VALUES = [
    ("bit", "1", True),
    ("bigint", "-9223372036854775807", -9223372036854775807),
    ("decimal(12, 3)", "-1.5", "-1.500"),
    ("decimal(20, 10)", "0", "0E-10"),
    ("money", "12.5", "12.5000"),
    ("float", "2e16", 2e16),
    ("real", "0.1", 0.10000000149011612),
    ("date", "'2026-09-10'", "2026-09-10"),
    ("time(3)", "'08:30:00.250'", "08:30:00.250000"),
    ("smalldatetime", "'2026-09-10T08:30:00'", "2026-09-10 08:30:00"),
    ("datetime", "'2026-09-10T08:30:00.003'", "2026-09-10 08:30:00.003000"),
    ("datetime2(6)", "'2026-09-10T08:30:00'", "2026-09-10 08:30:00"),
    ("datetimeoffset(3)", "'2026-09-10T08:30:00.250-03:30'", "2026-09-10 08:30:00.250000-03:30"),
    ("uniqueidentifier", "'0123abcd-0000-4000-8000-00000000000f'", "0123ABCD-0000-4000-8000-00000000000F"),
    ("char(3)", "'a'", "a  "),
    ("nvarchar(max)", "N'é😀'", "é😀"),
    ("varbinary(4)", "0x00FF", "00ff"),
]


def test_the_values_of_sql_server(waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse)
    pipeline.create("id int PRIMARY KEY, " + ", ".join(f"c{i} {value[0]}" for i, value in enumerate(VALUES)))
    literals = ", ".join(value[1] for value in VALUES)
    for key in (1, 2):
        pipeline.change(f"INSERT INTO orders VALUES ({key}, {literals})")
        waybill.run("replicate", erp.url, "orders", clickhouse.url, "log", "--mode", "log")
    expected = {f"c{i}": value[2] for i, value in enumerate(VALUES)}
    assert [event.brief[1] for event in read_log(clickhouse, CDC)] == [
        {"id": key, **expected} for key in (1, 2)
    ]


@pytest.mark.parametrize("backend", [CDC, TRACKING])
def test_events_that_dpone_logged_beyond_its_offset_are_not_repeated(
    waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse, backend: str
) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse, backend, f"{clickhouse.database}.log")
    pipeline.create("id varbinary(2) PRIMARY KEY, n int")
    pipeline.change("INSERT INTO orders VALUES (0x01, 0)")
    pipeline.leave_event("insert", pipeline.position(), {"id": b"\x01", "n": 0})
    pipeline.leave_offset(pipeline.position())
    pipeline.change("INSERT INTO orders VALUES (0x02, 0)")
    pipeline.leave_event("insert", pipeline.position(), {"id": b"\x02", "n": 0})
    # dpone's limit fell inside this transaction.
    pipeline.change("INSERT INTO orders VALUES (0x27, 0), (0xFF, 0)")
    pipeline.leave_event("insert", pipeline.position(), {"id": b"'", "n": 0})
    pipeline.change("UPDATE orders SET n = 1 WHERE id = 0x01")

    first = pipeline.tick("--max-changes", "1")
    assert first["metrics"]["duplicate_events_skipped"] >= 1
    flag = "cdc" if backend == CDC else "change-tracking"
    command = ("replicate", erp.url, "dbo.orders", clickhouse.url, "log", "--mode", "log", "--backend", flag)
    (table,) = waybill.json(*command, "--pipeline", "orders-cdc")["tables"]
    assert (table["snapshots"], table["offset"]) == (0, pipeline.offset())
    assert [event.brief for event in read_log(clickhouse, backend)[3:]] == [
        ("insert", {"id": "ff", "n": 0}, {}),
        ("update", {"id": "01", "n": 1}, {"id": "01", "n": 0} if backend == CDC else {}),
    ]


def test_a_log_whose_stream_id_has_no_database_is_taken_over(
    waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse
) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse)
    pipeline.create()
    pipeline.change("INSERT INTO orders VALUES (1, 'a')")
    pipeline.leave_event("insert", pipeline.position(), {"id": 1, "note": "a"})
    pipeline.leave_offset(pipeline.position())
    command = ("replicate", erp.url, "dbo.orders", clickhouse.url, "log", "--mode", "log")
    assert waybill.json(*command, "--pipeline", "orders-cdc")["tables"][0]["snapshots"] == 0


def test_identical_changes_of_one_transaction_are_told_apart(
    waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse
) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse)
    pipeline.create()
    pipeline.change("INSERT INTO orders VALUES (1, 'a')")
    pipeline.leave_offset(pipeline.position())
    pipeline.change(
        "BEGIN TRANSACTION", *[f"UPDATE orders SET note = '{note}'" for note in "babab"], "COMMIT"
    )
    pipeline.leave_event("update", pipeline.position(), {"id": 1, "note": "b"})
    assert pipeline.tick()["rows_applied"] == 4
    events = read_log(clickhouse, CDC)
    assert "".join(event.brief[1]["note"] for event in events) == "babab"
    assert len({event.cells["event_hash"] for event in events}) == 5


def test_without_a_pipeline_name_a_new_log_starts_with_a_snapshot(
    waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse
) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse, TRACKING)
    pipeline.create()
    pipeline.change("INSERT INTO orders VALUES (1, 'one')")
    for log in ("log", "other", "log"):
        waybill.run(
            "replicate",
            erp.url,
            "orders",
            clickhouse.url,
            log,
            "--mode",
            "log",
            "--backend",
            "change-tracking",
        )
        assert [event.brief[1] for event in read_log(clickhouse, TRACKING, log)] == [{"id": 1, "note": "one"}]
        clickhouse.execute(f"DROP TABLE {log} SYNC")
    assert erp.scalar("SELECT COUNT(*) FROM etl_state.etl_cdc_offset") == 2
