"""Failures are typed, and no password shows anywhere."""

import logging
import pickle
import traceback
from pathlib import Path

import pytest

import waybill
from tests.e2e.support.journal import Journal
from tests.e2e.support.proxy import is_bulk

PASSWORD = "hunter2-very-secret"
URL = f"mariadb://loader:{PASSWORD}@127.0.0.1:1/shop"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((URL, "t", URL), {"paralelism": 2}, "there is no option --paralelism"),
        ((URL, "t", URL), {"parallelism": 0}, "--parallelism"),
        ((URL, "t", URL), {"run_id": ""}, "run_id cannot be empty"),
        ((URL, "t", URL), {"exclude": [object()]}, "exclude cannot be of type object"),
        ((URL, "t", URL), {"run_id": URL}, "a URL does not belong in run_id"),
        (("t", URL, URL), {}, "a URL does not belong in table"),
        ((URL.partition("//")[2], "t", URL), {}, "must hold a URL"),
        ((None, "t", URL), {}, "source must be a URL"),
        (("NO_SUCH_CONNECTION", "t", URL), {}, "a connection must be a URL"),
    ],
    ids=range(9),
)
def test_wrong_arguments(arguments, options, message, caplog):
    caplog.set_level(logging.DEBUG, "waybill")
    with pytest.raises(waybill.UsageError, match=message) as raised:
        waybill.copy(*arguments, **options)
    assert (
        PASSWORD not in repr(raised.value) + "".join(traceback.format_exception(raised.value)) + caplog.text
    )


def test_a_failure_has_its_kind_and_says_how_far_it_came(
    clickhouse, mariadb_target, mariadb_target_proxy, caplog
):
    for table in ("fits", "overflows"):
        clickhouse.execute(f"CREATE TABLE {table} ENGINE = MergeTree ORDER BY n AS SELECT toInt32(300) AS n")
    mariadb_target.execute("CREATE TABLE overflows (n tinyint)")
    with pytest.raises(waybill.UnfitValueError, match="300") as raised:
        waybill.copy(clickhouse.url, "overflows", mariadb_target.url)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.exit_code, error.result.tables[0].status, error.result.receipts) == (1, "failed", ())
    assert caplog.record_tuples == [("waybill", logging.ERROR, str(error))]

    with pytest.raises(waybill.FailedError, match="overflows") as raised:
        waybill.copy(clickhouse.url, "*", mariadb_target.url)
    assert [table.status for table in raised.value.result.tables] == ["published", "failed"]

    with pytest.raises(waybill.UsageError, match="--replace"):
        waybill.copy(clickhouse.url, "fits", mariadb_target.url)
    with pytest.raises(waybill.UsageError, match="missing") as raised:
        waybill.compare(clickhouse.url, "missing", mariadb_target.url)
    assert raised.value.result.tables[0].status == "error"

    mariadb_target_proxy.refusing = True
    for command in (waybill.copy, waybill.compare):
        with pytest.raises(waybill.TransientError):
            command(clickhouse.url, "fits", mariadb_target_proxy.url)


def test_a_missing_binary(tmp_path):
    with pytest.raises(waybill.CrashError, match="WAYBILL_BINARY"):
        waybill.plan("job.yaml", env={"WAYBILL_BINARY": str(tmp_path / "missing")})


def test_no_password_is_on_the_command_line_or_in_a_result(
    clickhouse, mariadb_target, mariadb_target_proxy, caplog
):
    clickhouse.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n")
    seen = []

    def look(request):
        if is_bulk(request):
            ((owner,),) = Journal(mariadb_target).runs("owner")
            seen.append(Path(f"/proc/{owner.split()[1]}/cmdline").read_text())

    mariadb_target_proxy.before = look
    caplog.set_level(logging.DEBUG, "waybill")
    result = waybill.copy(clickhouse.url, "t", mariadb_target_proxy.url)
    assert "\0copy\0" in seen[0]
    for database in (clickhouse, mariadb_target):
        assert database.address.password not in f"{seen} {result} {result.report} {caplog.text}"
