"""The examples of the README, the route guides and the Python guide, run in order on the test servers."""

import os
import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from tests.e2e.conftest import new_mariadb_database
from tests.e2e.docs.reader import Reader
from tests.e2e.support.capture import change_source
from tests.servers.local import CHECKOUT, COLUMNSTORE

PEOPLE = [(1, "Anna"), (2, "Bjørn")]


def add_orders(clickhouse, status, first_day="2026-09-01", days=12):
    """Replaces the table by one with an order at noon of each day, numbered from 1."""
    clickhouse.execute(
        "CREATE OR REPLACE TABLE orders ENGINE = MergeTree ORDER BY id AS SELECT toInt32(number + 1) AS id, "
        f"toDateTime('{first_day} 12:00:00', 'UTC') + 86400 * number AS created_at, '{status}' AS status "
        f"FROM numbers({days})"
    )


def orders(mssql, status):
    return mssql.column("SELECT id FROM orders WHERE status = %s ORDER BY id", status)


def add_people(database, table):
    text = "nvarchar(20)" if database.kind == "mssql" else "varchar(20)"
    database.execute(f"CREATE TABLE {table} (id int NOT NULL PRIMARY KEY, name {text})")
    database.insert(table, PEOPLE)


def people(database, table):
    return database.rows(f"SELECT id, name FROM {table} ORDER BY id")


def test_the_readme(tmp_path, clickhouse, mssql_source, mariadb):
    servers = {"ch.example": clickhouse, "db.example": mssql_source, "maria.example": mariadb}
    reader = Reader("README.md", tmp_path, servers)
    add_orders(clickhouse, "first")
    add_people(mariadb, "contacts")
    assert "are equal" in reader.follow("Run")
    assert orders(mssql_source, "first") == list(range(1, 13))
    assert people(clickhouse, "contacts") == PEOPLE

    add_orders(clickhouse, "second")
    assert reader.follow("From a manifest or Python").splitlines()[-1] == "7"
    assert orders(mssql_source, "second") == list(range(3, 11))
    # tests/packages installs in that way, and this is `./dev test`.
    assert reader.unread == ["Install", "Test"]


def test_loading_tables(tmp_path, clickhouse, mssql, mariadb):
    servers = {"ch.example": clickhouse, "db.example": mssql, "maria.example": mariadb}
    reader = Reader("docs/guides/load-tables.md", tmp_path, servers)
    add_orders(clickhouse, "first")
    reader.follow("Before you start")
    reader.follow("Load the table")
    assert orders(mssql, "first") == list(range(1, 13))
    assert mssql.column("SELECT row_count FROM waybill.receipts ORDER BY published_at") == [12, 2]

    add_orders(clickhouse, "second")
    reader.follow("Describe the job")
    assert (orders(mssql, "first"), orders(mssql, "second")) == ([1, 2, 10, 11, 12], list(range(3, 10)))
    checked = reader.follow("Check it")
    assert "are equal" in checked
    assert checked.count("succeeded") == 3

    # Three days ago is in the last week even if midnight passes now.
    add_orders(clickhouse, "recent", datetime.now(UTC).date() - timedelta(days=3), days=1)
    reader.follow("Schedule it")
    assert orders(mssql, "recent") == [1]

    mariadb.execute("CREATE TABLE contacts (id int PRIMARY KEY, added_at date)")
    mariadb.insert("contacts", [(1, "2026-06-30"), (2, "2026-07-01"), (3, "2026-08-31"), (4, "2026-09-01")])
    reader.follow("Other databases and many tables")
    assert clickhouse.column("SELECT id FROM contacts ORDER BY id") == [1, 2, 3, 4]
    assert mssql.column("SELECT id FROM contacts ORDER BY id") == [2, 3]
    assert reader.unread == []


def test_python(tmp_path, mariadb, clickhouse):
    reader = Reader("docs/guides/python.md", tmp_path, {})
    reader.env |= {"SHOP_URL": mariadb.url, "WAREHOUSE_URL": clickhouse.url}
    add_people(mariadb, "orders")
    add_people(mariadb, "customers")
    assert reader.follow("Python and Airflow").startswith("2 ")
    assert people(clickhouse, "orders") == PEOPLE

    def has_followed_a_change():
        mirrored = people(clickhouse, "customers") if clickhouse.scalar("EXISTS customers") else []
        if mirrored == PEOPLE:
            mariadb.execute("DELETE FROM customers WHERE id = 1")
        return mirrored == PEOPLE[1:]

    assert reader.follow("Stopping", until=has_followed_a_change).strip() not in ("", "None")
    # These need Airflow, and tests/airflow has their like.
    assert reader.unread == ["Airflow", "A task for each table and window"]


def test_replicating_from_sql_server(tmp_path, mssql_server, clickhouse):
    with change_source(mssql_server) as source:
        servers = {"ch.example": clickhouse, "db.example": source}
        reader = Reader("docs/guides/replicate-sql-server.md", tmp_path, servers)
        add_people(source, "customers")
        add_people(source, "products")
        reader.follow("Before you start")
        # The job polls every five seconds by default, and each run would wait for it.
        source.execute("EXEC sys.sp_cdc_change_job N'capture', @pollinginterval = 0")
        source.stop_job()
        source.start_job()
        reader.follow("Start the mirror")
        assert people(clickhouse, "customers") == PEOPLE
        assert "are equal" in reader.follow("Check it")

        source.execute("DELETE FROM customers WHERE id = 1")
        reader.follow("Keep it running", until=lambda: people(clickhouse, "customers") == PEOPLE[1:])
        assert "waybill_lag_seconds" in (tmp_path / "waybill.prom").read_text()
        reader.follow("With Change Tracking")
        assert people(clickhouse, "products") == PEOPLE
        reader.follow("As a log of changes")
        events = clickhouse.rows("SELECT dpone_cdc_operation, dpone_cdc_payload_json FROM customer_changes")
        assert events == [("insert", '{"id":2,"name":"Bjørn"}')]

        source.execute("UPDATE customers SET name = N'Cleo'")
        source.clean_up("dbo_customers")
        reader.follow("If it fails")
        assert people(clickhouse, "customers") == [(2, "Cleo")]
        assert reader.unread == []


def test_replicating_from_mariadb(tmp_path, mariadb, mariadb_target, clickhouse):
    servers = {"ch.example": clickhouse, "maria.example": mariadb, "reports.example": mariadb_target}
    reader = Reader("docs/guides/replicate-mariadb.md", tmp_path, servers)
    add_people(mariadb, "contacts")
    mariadb.execute("CREATE TABLE users (id int PRIMARY KEY, avatar text) SELECT 7 id, 'x' avatar")
    reader.follow("Before you start")
    reader.follow("Start the mirrors")
    reader.follow("Into InnoDB or ColumnStore")
    assert people(clickhouse, "contacts") == people(mariadb_target, "contacts") == PEOPLE
    reader.follow("Check it")

    mariadb.execute("DELETE FROM contacts WHERE id = 1")
    reader.follow("Keep it running", until=lambda: people(clickhouse, "contacts") == PEOPLE[1:])
    assert clickhouse.rows("SELECT * FROM users") == [(7,)]
    mariadb.execute("SET sql_log_bin = 0", "UPDATE contacts SET name = 'Cleo'", "SET sql_log_bin = 1")
    reader.follow("If it fails")
    assert people(clickhouse, "contacts") == [(2, "Cleo")]
    assert reader.unread == []


@pytest.fixture
def columnstore():
    yield from new_mariadb_database(COLUMNSTORE)


@pytest.mark.skipif(not COLUMNSTORE.url(), reason="needs ./dev test --columnstore")
def test_replicating_into_columnstore(tmp_path, columnstore, mariadb, clickhouse):
    servers = {"ch.example": clickhouse, "maria.example": mariadb, "reports.example": columnstore}
    reader = Reader("docs/guides/replicate-mariadb.md", tmp_path, servers)
    add_people(mariadb, "contacts")
    reader.follow("Before you start")
    reader.follow("Into InnoDB or ColumnStore")
    assert people(columnstore, "contacts") == PEOPLE
    engines = "SELECT engine FROM information_schema.tables WHERE table_schema = DATABASE() AND engine <> ''"
    assert columnstore.column(engines) == ["Columnstore"]


def test_refreshing_dbt_models(tmp_path, mssql_source, clickhouse):
    if not (dbt := os.environ.get("WAYBILL_TEST_DBT")):
        pytest.fail("WAYBILL_TEST_DBT names no environment with dbt: run ./dev test.", pytrace=False)
    reader = Reader(
        "docs/guides/refresh-dbt.md", tmp_path, {"ch.example": clickhouse, "db.example": mssql_source}
    )
    (tmp_path / "bin/dbt").symlink_to(Path(dbt, "bin/dbt").resolve())
    reader.env |= {"DO_NOT_TRACK": "1"}
    example = shutil.copytree(
        CHECKOUT / "examples/dbt", tmp_path / "examples/dbt", ignore=shutil.ignore_patterns("target")
    )
    mssql_source.execute((example / "raw_orders.sql").read_text())
    for heading in ("Before you start", "Compile and check", "Adopt and fill the tables"):
        reader.follow(heading)
    sales = "SELECT sold_on, revenue FROM daily_sales WHERE sold_on < '2026-09-12' ORDER BY sold_on"
    second_day = (date(2026, 9, 11), Decimal("99.99"))
    assert clickhouse.rows(sales) == mssql_source.rows(sales) == [(date(2026, 9, 10), 25), second_day]
    assert "COMPLETE" in reader.follow("Check it")

    # Both days, in case midnight passes now.
    today = datetime.now(UTC).date()
    days = (today, today - timedelta(days=1))
    mssql_source.insert("raw_orders", [(10 + n, day, 9, "paid", 1, 5) for n, day in enumerate(days)])
    reader.follow("Schedule it")
    assert clickhouse.column("SELECT revenue FROM daily_sales WHERE shop_id = 9") == [5]

    mssql_source.execute("UPDATE raw_orders SET quantity = 2 WHERE order_id IN (2, 4)")
    reader.follow("Correct a day")
    assert clickhouse.rows(sales) == mssql_source.rows(sales) == [(date(2026, 9, 10), 29), second_day]
    assert reader.unread == []
