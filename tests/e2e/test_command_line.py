"""Arguments, exit codes and secrets. The `waybill` fixture fails any run that prints a password."""

import signal
from pathlib import Path
from urllib.parse import quote

from tests.e2e.support.clickhouse import AWKWARD_PASSWORD, ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer
from tests.e2e.support.waybill import Waybill


def test_version(waybill: Waybill) -> None:
    assert waybill.run("--version").stdout.startswith("waybill ")


def test_wrong_usage_exits_with_2(
    waybill: Waybill, clickhouse_proxy: FaultProxy, mssql_proxy: FaultProxy
) -> None:
    copy = ["copy", clickhouse_proxy.url, "t", mssql_proxy.url]
    bounds = ["--window-column", "at", "--interval-start", "2026-01-02", "--interval-end"]
    cases = [
        ([], "subcommand"),
        (["run", "absent.yaml"], "absent.yaml"),
        (["ping", "UNSET_VARIABLE"], "must be a URL"),
        (copy[:3], "TARGET_URL"),
        ([*copy, "--replaec"], "--replaec"),
        ([*copy, "--format", "xml"], "--format"),
        ([*copy, "--parallelism", "65"], "--parallelism"),
        ([*copy, "--memory-limit", "plenty"], "--memory-limit"),
        ([*copy, "--timezone", "Mars/Olympus"], "--timezone"),
        ([*copy, "a.b.c"], "schema.name"),
        ([*copy, *bounds[:2]], "--interval-start"),
        ([*copy, *bounds, "2026-01-02"], "not before its end"),
        ([*copy, *bounds, "tomorrow"], "--interval-end"),
    ]
    for arguments, reason in cases:
        result = waybill.run(*arguments, expect=2)
        assert_says(result.stderr, reason)
        assert result.stdout == ""
    assert clickhouse_proxy.connections == mssql_proxy.connections == 0


def test_an_interrupted_command_exits_with_130(jobs: Jobs, clickhouse_proxy: FaultProxy) -> None:
    job = jobs.write(source={"url": clickhouse_proxy.url})
    for arguments in (["ping", clickhouse_proxy.url], ["plan", str(job)], ["run", str(job)]):
        pause = clickhouse_proxy.pause_before(lambda _: True)
        running = jobs.waybill.start(*arguments)
        pause.wait_until_reached()
        running.send(signal.SIGINT)
        assert_says(running.wait(expect=130).stderr, "interrupted")


def test_a_url_in_the_wrong_place_is_not_repeated(
    waybill: Waybill, clickhouse: ClickHouse, mssql: SqlServer
) -> None:
    source, target = clickhouse.url, mssql.url
    copy = ["copy", source, "t", target]
    options = ["--run-id", "--window-column", "--output-dir", "--timezone", "--format", "--parallelism"]
    login = f"{mssql.address.user}:{mssql.address.password}"
    cases = [
        [source, "t", target],
        ["copy", target, "t", source],
        ["copy", "t", source, target],
        ["copy", source, target, "t"],
        [*copy, target],
        [*copy, "t", target],
        [*copy, f"--target={target}"],
        [*copy, "--password", mssql.address.password, "--user", "sa"],
        ["copy", source, "t", target.removeprefix("mssql://")],
        ["ping", f"Server=127.0.0.1,{mssql.address.port};PWD={mssql.address.password}"],
        ["ping", source, login],
        ["run", source],
        *([*copy, option, target] for option in options),
    ]
    for arguments in cases:
        assert waybill.run(*arguments, expect=2).stderr.startswith("error: ")
    assert mssql.tables("waybill") == []


def test_an_awkward_password_works_and_is_kept_nowhere(
    jobs: Jobs, clickhouse: ClickHouse, mssql: SqlServer, tmp_path: Path
) -> None:
    encoded = clickhouse.url_as("awkward")
    jobs.waybill.run("ping", encoded)
    jobs.waybill.env["PASSWORD"] = AWKWARD_PASSWORD
    source = {"url": encoded.replace(quote(AWKWARD_PASSWORD, safe=""), "${PASSWORD}"), "table": "numbers"}
    evidence = tmp_path / "evidence"
    jobs.run("--output-dir", evidence / "passed", source=source)
    too_few = {"gates": [{"type": "min_rows", "threshold": 101}]}
    jobs.run("--output-dir", evidence / "failed", source=source, quality=too_few, expect=1)
    for command in ("plan", "status"):
        for form in ("text", "json", "md"):
            jobs.waybill.run(command, jobs.write(source=source), "--format", form)

    kept = [path.read_text() for path in evidence.glob("*/*")]
    kept += [str(mssql.rows(f"SELECT * FROM waybill.{table}")) for table in mssql.tables("waybill")]
    assert_says("".join(kept), "admission")
    for password in (AWKWARD_PASSWORD, quote(AWKWARD_PASSWORD, safe=""), mssql.address.password):
        assert password not in "".join(kept)


def test_a_run_id_does_not_vouch_for_another_source(
    waybill: Waybill, clickhouse: ClickHouse, mssql: SqlServer
) -> None:
    for table in "ab":
        clickhouse.execute(f"CREATE TABLE {table} ENGINE = MergeTree ORDER BY s AS SELECT '{table}' AS s")
    rest = [mssql.url, "t", "--replace", "--run-id", "monday"]
    waybill.run("copy", clickhouse.url, "a", *rest)
    assert "already published" in waybill.run("copy", clickhouse.url, "b", *rest, expect=2).stderr
    assert mssql.rows("SELECT s FROM t") == [("a",)]


def test_status_and_abort_need_no_manifest(
    waybill: Waybill, clickhouse: ClickHouse, mssql: SqlServer
) -> None:
    clickhouse.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n")
    waybill.run("copy", clickhouse.url, "t", mssql.url, "--run-id", "monday")
    (run,) = waybill.run("status", mssql.url, "dbo.t", "--format", "json").json["runs"]
    assert (run["run_id"], run["state"]) == ("monday", "succeeded")
    assert waybill.run("abort", mssql.url, "t", "--format", "json").json["runs"] == []
    assert "name the table" in waybill.run("status", mssql.url, expect=2).stderr
