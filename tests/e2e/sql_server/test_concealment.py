"""Row-level security, masks and missing grants never shorten or change a read silently."""

from collections.abc import Iterator

import pytest

from tests.e2e.support.jobs import Jobs, Keys, assert_says
from tests.e2e.support.sql_server import Flavour, SqlServer

POLICY = (
    "CREATE FUNCTION dbo.is_first (@id int) RETURNS TABLE WITH SCHEMABINDING "
    "AS RETURN SELECT 1 AS ok WHERE @id = 1",
    "CREATE SECURITY POLICY first_only ADD FILTER PREDICATE dbo.is_first(id) ON dbo.t",
)


@pytest.fixture
def guarded(own_source: SqlServer) -> SqlServer:
    own_source.needs("row-level security and masks in T-SQL", missing_on=Flavour.BABELFISH)
    own_source.allow_snapshots()
    own_source.execute(
        "CREATE TABLE t (id int, card varchar(9) MASKED WITH (FUNCTION = 'default()'))",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b')",
        "CREATE VIEW inner_view AS SELECT id, card FROM t",
        "CREATE VIEW outer_view AS SELECT id, card FROM inner_view",
        "CREATE VIEW unrelated AS SELECT 7 AS id",
    )
    return own_source


@pytest.fixture
def reader(guarded: SqlServer) -> Iterator[tuple[str, str]]:
    """The name and URL of a login that may only read."""
    with guarded.new_login() as (name, session):
        guarded.execute(f"ALTER ROLE db_datareader ADD MEMBER {name}")
        yield name, session.address.url


def test_a_policy_is_refused_also_behind_views(jobs: Jobs, guarded: SqlServer, mssql: SqlServer) -> None:
    guarded.execute(*POLICY)
    for table in ("t", "outer_view"):
        assert_says(*jobs.problems(source={"url": guarded.url, "table": table}), "first_only", "source.query")
    jobs.plan(source={"url": guarded.url, "table": "unrelated"})
    jobs.run(source={"url": guarded.url, "query": "SELECT id FROM t"})
    assert mssql.rows("SELECT * FROM t") == [(1,)]


def test_a_policy_that_the_login_cannot_see_shows_in_the_count(
    jobs: Jobs, guarded: SqlServer, reader: tuple[str, str], mssql: SqlServer
) -> None:
    job: Keys = {"source": {"url": reader[1]}, "columns": {"card": {"exclude": True}}}
    jobs.run(**job)
    guarded.execute(*POLICY)
    assert_says(jobs.run(**job, expect=1).stderr, "stores 2 rows, and this login sees 1")
    assert mssql.column("SELECT id FROM t ORDER BY id") == [1, 2]


def test_a_masked_column_needs_unmask(
    jobs: Jobs, guarded: SqlServer, reader: tuple[str, str], mssql: SqlServer
) -> None:
    name, url = reader
    assert_says(*jobs.problems(source={"url": url, "table": "outer_view"}), "GRANT VIEW DEFINITION")
    guarded.execute(f"GRANT VIEW DEFINITION TO {name}")
    for table in ("t", "outer_view"):
        assert_says(*jobs.problems(source={"url": url, "table": table}), "card", "masked", "GRANT UNMASK")
    guarded.execute(f"GRANT UNMASK TO {name}")
    jobs.run(source={"url": url})
    assert mssql.rows("SELECT * FROM t ORDER BY id") == [(1, "a"), (2, "b")]


def test_select_is_the_only_grant_needed(jobs: Jobs, mssql_source: SqlServer, mssql: SqlServer) -> None:
    mssql_source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with mssql_source.new_login() as (name, session):
        source = {"url": session.address.url}
        mssql_source.execute(f"GRANT INSERT ON t TO {name}")
        (problem,) = jobs.problems(source=source)
        assert "GRANT SELECT ON [dbo].[t]" in problem or "permission denied" in problem
        mssql_source.execute(f"GRANT SELECT ON t TO {name}")
        jobs.run(source=source)
    assert mssql.rows("SELECT * FROM t") == [(1,)]
