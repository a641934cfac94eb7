"""Projects that the real dbt compiles: examples/dbt, and the starter project that dbt ships."""

import os
import shutil
import subprocess
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from tests.e2e.dbt.offline import by_name, codes
from tests.servers.local import CHECKOUT

EXAMPLE = CHECKOUT / "examples/dbt"


@pytest.fixture
def dbt_home():
    if not (home := os.environ.get("WAYBILL_TEST_DBT")):
        pytest.fail("WAYBILL_TEST_DBT names no environment with dbt: run ./dev test.", pytrace=False)
    return Path(home)


def compile_project(dbt_home, project, database):
    command = [
        dbt_home / "bin/dbt",
        "compile",
        "--no-populate-cache",
        "--no-introspect",
        "--no-version-check",
    ]
    env = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "SHOP_DATABASE": database}
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_example_is_checked_adopted_and_refreshed(waybill, tmp_path, dbt_home, mssql_source, clickhouse):
    project = shutil.copytree(EXAMPLE, tmp_path / "shop", ignore=shutil.ignore_patterns("target"))
    compile_project(dbt_home, project, mssql_source.database)
    assert list(by_name(waybill.json("dbt", "check", project))) == ["orders", "daily_sales"]

    mssql_source.execute((project / "raw_orders.sql").read_text())
    waybill.env |= {"MSSQL": mssql_source.url, "CLICKHOUSE": clickhouse.url}
    waybill.run("dbt", "adopt", project)
    waybill.run("dbt", "refresh", project, "--day", "2026-09-10")

    assert clickhouse.rows("SELECT order_id, status, amount FROM orders ORDER BY order_id") == [
        (1, "paid", Decimal("21.00")),
        (2, "paid", Decimal("4.00")),
        (3, "cancelled", Decimal("21.75")),
    ]
    sales = [(1, date(2026, 9, 10), 2, Decimal("25.00"))]
    assert clickhouse.rows("SELECT * FROM daily_sales") == sales
    assert mssql_source.rows("SELECT * FROM dbo.daily_sales") == sales
    design = "SELECT partition_key, sorting_key FROM system.tables WHERE database = currentDatabase()"
    assert clickhouse.rows(f"{design} AND name = 'orders'") == [
        ("toYYYYMM(ordered_at)", "ordered_at, order_id")
    ]


def test_dbts_starter_project_is_told_what_it_lacks(waybill, tmp_path, dbt_home):
    (starter,) = dbt_home.glob("lib/*/site-packages/dbt/include/starter_project")
    project = shutil.copytree(starter, tmp_path / "starter")
    settings = project / "dbt_project.yml"
    settings.write_text(settings.read_text().format(project_name="starter", profile_name="shop"))
    shutil.copy(EXAMPLE / "profiles.yml", project)
    (project / "macros/since.sql").write_text(
        "{% macro since() %}{{ adapter.dispatch('since')() }}{% endmacro %}"
        "{% macro sqlserver__since() %}(select max(id) from {{ this }}){% endmacro %}"
    )
    (project / "models/later.sql").write_text("select {{ since() }} as id")
    compile_project(dbt_home, project, "erp")

    assert codes(waybill.json("dbt", "check", project, expect=1)) == ["no_models", "profile_file"]
    waybill.run("dbt", "check", project, "--allow-empty")
    (first,) = waybill.json("dbt", "explain", "my_first_dbt_model", project, expect=1)["models"]
    assert codes(first) == ["column_type", "contract", "publish", "unique_key"]
    (later,) = waybill.json("dbt", "explain", "later", project, expect=1)["models"]
    assert codes(later) == ["contract", "publish", "this", "unique_key"]
