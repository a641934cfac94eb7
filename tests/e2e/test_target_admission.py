"""Which SQL Server tables are admitted, and that all problems of both sides come at once."""

import re

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer

CHILD = "CREATE TABLE child (id int, CONSTRAINT to_parent FOREIGN KEY (id) REFERENCES t (id) ON DELETE {})"


@pytest.fixture
def source(clickhouse: ClickHouse) -> None:
    clickhouse.execute(
        "CREATE TABLE t ENGINE = MergeTree ORDER BY id AS SELECT toInt32(1) AS id, 'a' AS note"
    )


pytestmark = pytest.mark.usefixtures("source")


def test_every_problem_is_reported_before_anything_is_read_or_written(
    jobs: Jobs,
    clickhouse: ClickHouse,
    clickhouse_proxy: FaultProxy,
    mssql: SqlServer,
    mssql_proxy: FaultProxy,
) -> None:
    clickhouse.execute(
        "CREATE TABLE bad (id Int32, tags Array(Int8), key UUID, extra Int8) ENGINE = ReplacingMergeTree "
        "ORDER BY id"
    )
    mssql.execute(
        "CREATE TABLE t (id int PRIMARY KEY, [key] date, needed int NOT NULL)", CHILD.format("CASCADE")
    )
    limited = clickhouse_proxy.address.with_options(**{"setting.limit": "5"})
    result = jobs.run(
        source={"url": limited.url, "table": "bad"},
        sink={"url": mssql_proxy.url},
        columns={"absent": {"exclude": True}},
        quality={"gates": [{"type": "unique", "column": "unknown"}]},
        memory_limit="1MiB",
        expect=2,
    )
    reasons = ["memory_limit", "limit = 5", "ReplacingMergeTree", "names absent", "as: json", "to_parent"]
    reasons += ["no column extra", "needed is NOT NULL", "UUID cannot be loaded into date", "column unknown"]
    assert_says(result.stderr, f"{len(reasons)} problems", *reasons, "The target is unchanged")
    assert result.stdout == ""
    assert not [sql for sql in clickhouse_proxy.statements() if sql.startswith("SELECT") and "`bad`" in sql]
    assert not [sql for sql in mssql_proxy.statements() if re.match("CREATE|INSERT|UPDATE|DELETE|DROP", sql)]
    assert mssql.tables("waybill") == []


def test_an_unreachable_side_does_not_hide_the_problems_of_the_other(
    jobs: Jobs, clickhouse_proxy: FaultProxy, mssql: SqlServer, mssql_proxy: FaultProxy
) -> None:
    mssql.execute("CREATE VIEW v AS SELECT 1 AS id")
    clickhouse_proxy.refusing = mssql_proxy.refusing = True
    errors = jobs.run(source={"url": clickhouse_proxy.url}, sink={"table": "v"}, expect=1).stderr
    assert_says(errors, str(clickhouse_proxy.address.port), "dbo.v is not a table")
    errors = jobs.run(source={"table": "absent"}, sink={"url": mssql_proxy.url}, expect=1).stderr
    assert_says(errors, str(mssql_proxy.address.port), "no table absent")


def test_a_trigger_is_refused_until_it_is_disabled(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute("CREATE TABLE t (id int, note nvarchar(5))", "CREATE TABLE audit (n int)")
    events = {"on_insert": "AFTER INSERT", "on_delete": "AFTER DELETE", "instead": "INSTEAD OF INSERT"}
    for name, event in events.items():
        mssql.execute(f"CREATE TRIGGER {name} ON t {event} AS INSERT INTO audit VALUES (1)")
    assert_says("\n".join(jobs.problems()), *(f"trigger {name}" for name in events), "disable it")

    mssql.execute(*(f"ALTER TABLE t DISABLE TRIGGER {name}" for name in events))
    jobs.run()
    assert mssql.rows("SELECT id, note FROM t") == [(1, "a")]
    assert mssql.rows("SELECT n FROM audit") == []


def test_a_key_that_would_change_other_rows_is_refused(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute("CREATE TABLE t (id int PRIMARY KEY, note nvarchar(5))")
    for action in ("CASCADE", "SET NULL", "SET DEFAULT"):
        mssql.execute(CHILD.format(action))
        assert_says(*jobs.problems(), "to_parent", "disable it")
        mssql.execute("DROP TABLE child")
    mssql.execute(CHILD.format("NO ACTION"))
    jobs.run()
    assert mssql.column("SELECT id FROM t") == [1]


def test_a_view_is_refused(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute(
        "CREATE TABLE base (id int, note nvarchar(5))", "CREATE VIEW t AS SELECT id, note FROM base"
    )
    assert_says(*jobs.problems(), "dbo.t is not a table")


def test_the_schema_of_the_journal_is_refused(jobs: Jobs) -> None:
    assert_says(*jobs.problems(sink={"table": "Waybill.t"}), "journal")


def test_the_alter_for_a_missing_column_works(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute("CREATE TABLE t (old int)", "INSERT INTO t VALUES (5)")
    columns = {"note": {"rename": "it's ]odd", "type": "varchar(7)"}}
    alters = re.findall(r"ALTER TABLE .*", jobs.run(columns=columns, expect=2).stderr)
    assert len(alters) == 2
    mssql.execute(*alters)
    jobs.run(columns=columns)
    assert mssql.rows("SELECT * FROM t") == [(None, 1, "a")]


def test_columns_that_only_the_target_has_need_a_value_from_the_server(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute(
        "CREATE TABLE t (ID int, Note nvarchar(5), optional int, preset int NOT NULL DEFAULT 9, "
        "serial int IDENTITY(5, 1), doubled AS ID * 2, needed int NOT NULL)"
    )
    assert_says(*jobs.problems(), "needed is NOT NULL with no default")
    mssql.execute("ALTER TABLE t DROP COLUMN needed")
    jobs.run()
    assert mssql.rows("SELECT * FROM t") == [(1, "a", None, 9, 5, 2)]


def test_a_computed_number_cannot_be_supplied_with_text(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute("CREATE TABLE t (id int, note AS id + 1)")
    assert_says(*jobs.problems(), "note is filled by the server; exclude it")
    jobs.run(columns={"note": {"exclude": True}})
    assert mssql.rows("SELECT id, note FROM t") == [(1, 2)]


def test_column_options_that_cannot_hold_are_refused(jobs: Jobs, mssql: SqlServer) -> None:
    mssql.execute("CREATE TABLE t (id int, note nvarchar(5))")
    cases: list[tuple[dict[str, object], str]] = [
        ({"id": {"type": "bigint"}}, "is int, but `type` says bigint"),
        ({"id": {"type": "int); DROP TABLE t; --"}}, "is not one that waybill loads"),
        ({"note": {"rename": "ID"}}, "would both go into"),
        ({"id": {"as": "json"}}, "only for Array"),
        ({"id": {"exclude": True}, "note": {"exclude": True}}, "nothing to load"),
    ]
    for columns, reason in cases:
        assert_says("\n".join(jobs.problems(columns=columns)), reason)


def test_copy_needs_leave_to_replace_rows(jobs: Jobs, clickhouse: ClickHouse, mssql: SqlServer) -> None:
    mssql.execute("CREATE TABLE t (id int, note nvarchar(5))", "INSERT INTO t VALUES (9, 'old')")
    copy = ["copy", clickhouse.url, "t", mssql.url]
    assert_says(jobs.waybill.run(*copy, expect=2).stderr, "has rows", "--replace", "--window-column")
    assert mssql.column("SELECT id FROM t") == [9]
    jobs.waybill.run(*copy, "--replace")
    assert mssql.column("SELECT id FROM t") == [1]
