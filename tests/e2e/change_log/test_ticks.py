"""`ops cdc-runtime-run`."""

import pytest

from tests.e2e.change_log.events import canonical, read_log, sha256
from tests.e2e.change_log.ticks import CDC, ROUTE, TRACKING, Pipeline
from tests.e2e.support.capture import ChangeSource
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.proxy import Cut, FaultProxy
from tests.e2e.support.waybill import Waybill

MARKDOWN = """# CDC runtime run

- Pipeline: `orders-cdc`
- Route: `mssql_to_clickhouse__cdc`
- Stream: `mssql_to_clickhouse__cdc__dbo_orders__log`
- Passed: `True`
- Committed: `False`
- Rows read: `0`
- Rows applied: `0`
- Rows deleted: `0`

## Offsets

- Start: `{start}`
- Next: `{next}`
- High watermark: `{next}`

## Blockers

- none

## Warnings

- `cdc_runtime.empty_batch`

## Metrics

- `total_events`: `0`
- `unique_events`: `0`
- `duplicate_events`: `0`
- `max_changes`: `10000`
- `poison_events`: `0`
- `clean_events`: `0`
"""


@pytest.fixture(params=[CDC, TRACKING])
def pipeline(
    request: pytest.FixtureRequest, waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse
) -> Pipeline:
    return Pipeline(waybill, erp, clickhouse, request.param)


def test_the_reports(pipeline: Pipeline) -> None:
    pipeline.create()
    pipeline.change("INSERT INTO orders VALUES (1, 'one')")
    first = pipeline.tick()
    assert (first["start_offset"], first["rows_applied"]) == (None, 1)
    start = pipeline.offset()
    pipeline.change("INSERT INTO orders VALUES (2, 'two')", "DELETE FROM orders WHERE id = 1")
    report = pipeline.tick()

    events = read_log(pipeline.target, pipeline.backend)
    assert [event.brief[:2] for event in events] == [
        ("insert", {"id": 1, "note": "one"}),
        ("insert", {"id": 2, "note": "two"}),
        ("delete", {"id": 1, "note": "one" if pipeline.backend == CDC else None}),
    ]
    assert (events[-1].cells["position"], events[-1].cells["stream_id"]) == (
        pipeline.position(),
        pipeline.stream_id,
    )
    dataset, end = f"{pipeline.target.database}.log", pipeline.offset()
    of_sink = {
        "sink": "clickhouse", "target_dataset": dataset, "apply_mode": "clickhouse_append_cdc_log",
        "artifact_rows": 2, "duplicate_events_skipped": 0,
        "batch_hash": sha256(canonical([event.cells["event_hash"] for event in events[1:]])),
    }  # fmt: skip
    assert report == {
        "schema_version": "dpone.cdc_runtime_run.v1",
        "stream": {
            "pipeline_name": "orders-cdc", "source": "mssql", "sink": "clickhouse", "strategy": "cdc",
            "backend": pipeline.backend, "source_schema": "dbo", "source_table": "orders",
            "source_dataset": "dbo.orders", "target_dataset": "log", "unique_key": ["id"], "route_id": ROUTE,
            "route_colon_id": "mssql:clickhouse:cdc", "stream_id": pipeline.stream_id,
        },
        "start_offset": {"backend": pipeline.backend, "token": start, "snapshot_complete": True},
        "next_offset": {"backend": pipeline.backend, "token": end, "snapshot_complete": True},
        "high_watermark": end, "rows_read": 2, "rows_applied": 2, "rows_deleted": 1,
        "committed": True, "passed": True, "blockers": [], "warnings": [], "poison_quarantine": None,
        "metrics": {
            "total_events": 2, "unique_events": 2, "duplicate_events": 0, "max_changes": 10000,
            "poison_events": 0, "clean_events": 2, **of_sink,
        },
        "sink_receipt": {
            "passed": True, "durable": True, "rows_applied": 2, "rows_deleted": 1, "blockers": [],
            "warnings": [], "metrics": of_sink, "artifact_uri": f"clickhouse://{dataset}",
        },
        "output_dir": "out/tick", "json_path": "out/tick/cdc_runtime_run.json",
        "markdown_path": "out/tick/cdc_runtime_run.md",
    }  # fmt: skip
    printed = pipeline.run().stdout
    assert printed == MARKDOWN.format(start=end, next=pipeline.offset())
    assert printed == (pipeline.waybill.folder / "out/tick/cdc_runtime_run.md").read_text()


def test_the_limit_neither_splits_a_transaction_nor_loses_the_rest(pipeline: Pipeline) -> None:
    pipeline.create()
    pipeline.change(
        "INSERT INTO orders VALUES (1, ''), (2, ''), (3, '')", "INSERT INTO orders VALUES (4, '')"
    )
    applied = [pipeline.tick("--max-changes", "2")["rows_applied"] for _ in range(2)]
    assert applied == [3, 1] or (pipeline.backend == TRACKING and applied == [4, 0])
    assert sorted(event.brief[1]["id"] for event in read_log(pipeline.target, pipeline.backend)) == [
        1,
        2,
        3,
        4,
    ]


def test_a_failed_insert_leaves_the_offset(
    waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse, clickhouse_proxy: FaultProxy
) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse, TRACKING)
    pipeline.create()
    pipeline.change("INSERT INTO orders VALUES (1, 'one')")
    pipeline.tick()
    offset = pipeline.offset()
    pipeline.change("INSERT INTO orders VALUES (2, 'two')")
    clickhouse_proxy.before = lambda request: (
        Cut() if request.kind == "bulk" and "`log`" in request.sql else None
    )
    report = pipeline.tick(expect=1, target_url=clickhouse_proxy.url)
    assert report["blockers"] == ["clickhouse_cdc_apply.failed", "cdc_runtime.sink_not_durable"]
    assert [report[name] for name in ("passed", "committed", "rows_read", "rows_applied")] == [
        False,
        False,
        1,
        0,
    ]
    assert report["sink_receipt"]["metrics"]["error"]
    assert pipeline.offset() == offset
    assert pipeline.tick()["rows_applied"] == 1
    assert len(read_log(clickhouse, TRACKING)) == 2


def test_an_offset_behind_retention_stops_the_tick(pipeline: Pipeline) -> None:
    pipeline.create()
    pipeline.change("INSERT INTO orders VALUES (1, 'one')")
    pipeline.leave_offset(offset := pipeline.position())
    pipeline.change("INSERT INTO orders VALUES (2, 'two')")
    pipeline.change("WAITFOR DELAY '00:00:00.020'", "INSERT INTO orders VALUES (3, 'three')")
    pipeline.source.clean_up("dbo_orders") if pipeline.backend == CDC else pipeline.source.expire_tracking(
        "orders"
    )
    report = pipeline.tick(expect=1)
    assert report["blockers"] == ["cdc_runtime.failed"]
    assert "--resnapshot" in report["metrics"]["error"]
    assert pipeline.offset() == offset


def test_capture_is_not_switched_on(pipeline: Pipeline) -> None:
    pipeline.source.execute("CREATE TABLE orders (id int PRIMARY KEY)")
    remedy = "sp_cdc_enable_db" if pipeline.backend == CDC else "CHANGE_TRACKING"
    assert remedy in pipeline.tick(expect=2)["metrics"]["error"]
    assert not pipeline.source.scalar("SELECT is_cdc_enabled FROM sys.databases WHERE name = DB_NAME()")
    assert not pipeline.source.rows("SELECT 1 FROM sys.change_tracking_databases WHERE database_id = DB_ID()")


def test_events_are_not_repeated_if_the_offset_could_not_be_saved(
    waybill: Waybill, erp: ChangeSource, clickhouse: ClickHouse
) -> None:
    pipeline = Pipeline(waybill, erp, clickhouse, TRACKING)
    pipeline.create()
    pipeline.leave_offset(offset := pipeline.position())
    pipeline.change("INSERT INTO orders VALUES (1, 'one')")
    erp.execute(f"ALTER TABLE etl_state.etl_cdc_offset ADD CONSTRAINT stuck CHECK (token = '{offset}')")
    report = pipeline.tick(expect=1)
    assert (report["committed"], report["rows_applied"], report["sink_receipt"]["durable"]) == (
        False,
        1,
        True,
    )
    erp.execute("DROP TABLE etl_state.etl_cdc_offset", "DROP SCHEMA etl_state")
    pipeline.leave_offset(offset)
    assert pipeline.tick()["rows_applied"] == 0
    assert pipeline.offset() == pipeline.position()
    assert len(read_log(clickhouse, TRACKING)) == 1
