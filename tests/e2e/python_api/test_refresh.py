"""`refresh` returns only a complete workflow."""

from datetime import date

import pytest

import waybill as api
from tests.e2e.support.dbt import Model, write_project

FIRST, SECOND = date(2026, 3, 1), date(2026, 3, 2)
ORDERS = Model("orders", "select day, id from dbo.sales", {"day": "date", "id": "int"}, ["id", "day"])


def test_refresh(waybill, mssql, clickhouse, tmp_path):
    mssql.execute("CREATE TABLE sales (day date, id int)")
    mssql.insert("sales", [(FIRST, 1), (SECOND, 2), (SECOND, 3)])
    project = write_project(tmp_path / "project", [ORDERS], mssql.url, clickhouse.url)
    with pytest.raises(api.BlockedError, match="adopt"):
        api.refresh(project, FIRST)
    with pytest.raises(api.UsageError, match="--day"):
        api.refresh(project, "yesterday")

    waybill.run("dbt", "adopt", project)
    result = api.refresh(project, FIRST, "2026-03-02", run_id="march", no_gc=True)
    assert (result.complete, result.workflow, result.run_id) == (True, "daily", "march")
    assert [(m.day, m.state, m.rows) for m in result.models] == [
        (FIRST, "COMPLETE", 1),
        (SECOND, "COMPLETE", 2),
    ]
    assert clickhouse.column("SELECT id FROM orders ORDER BY id") == [1, 2, 3]

    mssql.insert("sales", [(FIRST, 1)])
    with pytest.raises(api.FailedError) as raised:
        api.refresh(project, FIRST)
    assert not raised.value.result.complete
