"""A SQL Server login with few permissions. docs/grants.md lists the grants that are tried here."""

import re
import secrets
from collections.abc import Iterator

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.sql_server import Flavour, SqlServer


@pytest.fixture
def loader(clickhouse: ClickHouse, mssql: SqlServer) -> Iterator[Address]:
    """A login that may only connect, and a source table."""
    clickhouse.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY id AS SELECT toInt32(1) AS id")
    name, password = f"waybill_{secrets.token_hex(5)}", f"Pw-{secrets.token_hex(8)}"
    mssql.execute(f"CREATE LOGIN {name} WITH PASSWORD = '{password}'", f"CREATE USER {name} FOR LOGIN {name}")
    yield mssql.address.with_login(name, password)
    assert mssql.empty()
    mssql.execute(f"DROP USER {name}", f"DROP LOGIN {name}")


@pytest.mark.parametrize("exists", [True, False], ids=["existing-table", "new-table"])
def test_the_grants_that_a_refusal_names_are_enough(
    jobs: Jobs, mssql: SqlServer, loader: Address, exists: bool
) -> None:
    mssql.needs("GRANT CREATE TABLE", missing_on=Flavour.BABELFISH)
    mssql.execute("CREATE SCHEMA waybill", "CREATE SCHEMA sales")
    if exists:
        mssql.execute("CREATE TABLE sales.t (id int)", f"GRANT SELECT ON sales.t TO {loader.user}")
    sink = {"url": loader.url, "table": "sales.t"}
    grants = re.findall(r"GRANT .*", jobs.run(sink=sink, expect=2).stderr)
    assert grants == [
        "GRANT CREATE TABLE",
        "GRANT ALTER, SELECT, INSERT, UPDATE, DELETE ON SCHEMA::[waybill]",
        "GRANT INSERT, DELETE ON [sales].[t]"
        if exists
        else "GRANT ALTER, SELECT, INSERT, DELETE ON SCHEMA::[sales]",
    ]
    assert mssql.tables("waybill") == []

    mssql.execute(*(f"{grant} TO {loader.user}" for grant in grants))
    jobs.run(sink=sink)
    jobs.run(sink=sink)
    assert mssql.column("SELECT id FROM sales.t") == [1]


def test_a_missing_schema_and_a_supplied_identity_need_more(
    jobs: Jobs, mssql: SqlServer, loader: Address
) -> None:
    mssql.execute("CREATE TABLE t (id int IDENTITY)", f"GRANT SELECT, INSERT, DELETE ON t TO {loader.user}")
    problems = "\n".join(jobs.problems(sink={"url": loader.url}))
    assert_says(problems, "GRANT CREATE SCHEMA", "ALTER permission", "identity")
