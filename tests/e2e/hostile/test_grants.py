"""Each job runs with just the statements of docs/grants.md that have no comment."""

import contextlib
import fcntl
import re
from xml.etree import ElementTree

import pytest

from tests.e2e.hostile.work import LOADS, LOG, REFRESH, STREAMS, Job, Work, each
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.sql_server import Flavour
from tests.servers.local import CHECKOUT, STATE

PAGE = (CHECKOUT / "docs/grants.md").read_text()
PRODUCTS = {"clickhouse": "ClickHouse", "mariadb": "MariaDB", "mssql": "SQL Server"}
# That ClickHouse cannot create users, so users.xml has these, each for a database of a fixed name.
CLICKHOUSE_USERS = {
    "Read": ("documented_reader", "shop"),
    "Load": ("documented_loader", "dwh"),
    "Stream": ("documented_replicator", "analytics"),
}


def statements(kind, *sections):
    chapter = PAGE.split(f"\n## {PRODUCTS[kind]}\n")[1].split("\n## ")[0]
    blocks = [re.search(rf"(?s)\n### {name}\n.*?```sql\n(.*?)```", chapter)[1] for name in sections]
    needed = re.sub(r"(?m)^(.*--.*|GO)$", "", "".join(blocks))
    return [" ".join(statement.split()) for statement in needed.split(";")[:-1]]


@pytest.mark.parametrize("section", CLICKHOUSE_USERS)
def test_the_users_of_clickhouse_have_the_documented_grants(section):
    users = ElementTree.parse(CHECKOUT / "tests/servers/clickhouse/users.xml")
    granted = [query.text for query in users.iterfind(f"users/{CLICKHOUSE_USERS[section][0]}/grants/query")]
    assert granted == [grant.rpartition(" TO ")[0] for grant in statements("clickhouse", section)]


@contextlib.contextmanager
def database_for(server, section):
    """For ClickHouse, the database that the page names. It is taken by one test at a time."""
    if server.kind != "clickhouse":
        yield server
        return
    name = CLICKHOUSE_USERS[section][1]
    server.url_as("least_privileged")
    with (STATE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        server.execute(f"CREATE DATABASE {name} ENGINE = Atomic")
        try:
            yield ClickHouse(server.address.with_database(name))
        finally:
            server.execute(f"DROP DATABASE {name} SYNC")


@contextlib.contextmanager
def login_with(database, *sections):
    if database.kind == "clickhouse":
        yield database.address.with_login(CLICKHOUSE_USERS[sections[0]][0], database.address.password)
        return
    with database.new_login() as login:
        address = login if isinstance(login, Address) else login[1].address
        for statement in statements(database.kind, *sections):
            statement = re.sub(r"\b(shop|dwh|analytics|marts)\b", database.schema, statement)
            database.execute(re.sub(r"\b(reader|loader|replicator|refresher)$", address.user, statement))
        yield address


def assert_all_works(work):
    for note in ("second", "third"):
        work.add(note)
        work.run()
        assert work.published() == work.rows
    for command in work.inspections():
        work.waybill.run(*command)


@each(*LOADS)
def test_reading(job, work, waybill):
    with database_for(work.source, "Read") as source:
        work = Work(job, waybill, source, work.target)
        work.create()
        with login_with(source, "Read") as work.reader:
            assert_all_works(work)
            waybill.run("compare", work.writer.url, "orders", work.reader.url)


@each(*LOADS)
def test_loading(job, work, waybill):
    if job.target == "mssql":
        work.target.needs("GRANT CREATE TABLE", missing_on=Flavour.BABELFISH)
    with database_for(work.target, "Load") as target:
        work = Work(job, waybill, work.source, target)
        work.create()
        if job.target != "clickhouse":
            target.execute("CREATE TABLE orders (day date, id int PRIMARY KEY, note varchar(2000))")
        with login_with(target, "Load") as work.writer:
            assert_all_works(work)
            waybill.run("abort", work.writer.url, "orders")


@each(*STREAMS, soak=[LOG, Job("log", "mssql", "clickhouse")])
def test_streams(job, work, waybill):
    with database_for(work.target, "Stream") as target:
        work = Work(
            job, waybill, work.source, target, backend="cdc" if job.command == "log" else "change-tracking"
        )
        work.create()
        feed = ["CDC", "Offsets"] if work.backend == "cdc" else ["Change Tracking"]
        feed = ["Binlog"] if job.source == "mariadb" else feed
        with (
            login_with(work.source, "Read", *feed) as work.reader,
            login_with(target, "Stream") as work.writer,
        ):
            assert_all_works(work)
            if job.command == "mirror":
                work.run("--resnapshot")
                assert work.published() == work.rows


@each(soak=[REFRESH])
def test_dbt(job, waybill, mssql_source, clickhouse):
    mssql_source.needs("GRANT CREATE TABLE", missing_on=Flavour.BABELFISH)
    with database_for(clickhouse, "Load") as target:
        work = Work(job, waybill, mssql_source, target)
        work.create()
        with login_with(mssql_source, "dbt") as work.reader, login_with(target, "Load") as work.writer:
            waybill.run(*work.dbt("adopt"))
            assert_all_works(work)
            mssql_source.execute("UPDATE raw_orders SET note = 'changed'")
            work.run()
            assert {row[2] for row in work.published()} == {"changed"}
            waybill.run(*work.dbt("adopt"), "--rebuild")
            assert waybill.json(*work.dbt("gc", retention={"generations": "1ms", "images": "1ms"}))["gc"]
