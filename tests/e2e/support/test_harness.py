"""The harness itself: a fault that is not injected, or a check that cannot fail, would hide real bugs."""

import http.client
import ssl
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytds
import pytest

from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import Cut, FaultProxy, Stall
from tests.e2e.support.sql_server import Session
from tests.e2e.support.waybill import Waybill

LOST = (pytds.Error, OSError)


def post(proxy, sql, timeout=30):
    address = proxy.address
    if "ca" in address.options:
        trust = ssl.create_default_context(cafile=address.options["ca"])
        connection = http.client.HTTPSConnection(address.host, address.port, timeout=timeout, context=trust)
    else:
        connection = http.client.HTTPConnection(address.host, address.port, timeout=timeout)
    login = {"X-ClickHouse-User": address.user, "X-ClickHouse-Key": address.password}
    connection.request("POST", f"/?database={address.database}", sql, login)
    return connection.getresponse()


def test_emptying_drops_schemas_and_tables_with_foreign_keys(mssql):
    mssql.execute(
        "CREATE SCHEMA other",
        "CREATE TABLE dbo.a (id int NOT NULL PRIMARY KEY)",
        "CREATE TABLE other.b (id int REFERENCES dbo.a (id))",
    )
    assert (mssql.tables(), mssql.tables("other")) == (["a"], ["b"])
    assert mssql.empty()
    assert mssql.tables() == []
    assert "other" not in mssql.column("SELECT name FROM sys.schemas")


def test_tds_requests_are_recorded_with_their_sql(mssql_proxy):
    session = Session(mssql_proxy.address)
    long_text = "x" * 3000
    assert session.scalar(f"SELECT N'{long_text}'") == long_text
    assert session.scalar("SELECT %s + 1", 41) == 42
    assert [request.kind for request in mssql_proxy.requests[:2]] == ["prelogin", "login"]
    assert mssql_proxy.statements()[-2:] == [f"SELECT N'{long_text}'", "SELECT @P1 + 1"]


@pytest.mark.parametrize("fault", [Cut(), Cut(after_bytes=10), Stall()])
@pytest.mark.parametrize(("moment", "stored"), [("before", []), ("after", [1])])
def test_a_fault_falls_on_the_chosen_side_of_the_server(mssql, mssql_proxy, moment, stored, fault):
    mssql.execute("CREATE TABLE t (n int)")
    session = Session(mssql_proxy.address, timeout=2)
    setattr(mssql_proxy, moment, lambda request: fault if "INSERT" in request.sql else None)
    with pytest.raises(LOST):
        session.execute("INSERT INTO t VALUES (1)")
    assert mssql.column("SELECT n FROM t") == stored


def test_a_pause_holds_a_request_until_it_is_released(mssql, mssql_proxy):
    mssql.execute("CREATE TABLE t (n int)")
    pause = mssql_proxy.pause_before(lambda request: "INSERT" in request.sql)
    with ThreadPoolExecutor() as pool:
        inserting = pool.submit(Session(mssql_proxy.address).execute, "INSERT INTO t VALUES (1)")
        pause.wait_until_reached()
        stored_while_paused = mssql.column("SELECT n FROM t")
        pause.release()
        inserting.result()
    assert (stored_while_paused, mssql.column("SELECT n FROM t")) == ([], [1])


def test_tds_payloads_can_be_rewritten_to_another_length(mssql_proxy):
    def lengthen(request):
        old, new = "short".encode("utf-16-le"), ("long" * 900).encode("utf-16-le")
        request.message.payload = request.message.payload.replace(old, new)

    session = Session(mssql_proxy.address)
    mssql_proxy.before = lengthen
    assert session.scalar("SELECT N'short'") == "long" * 900


def test_mariadb_requests_are_recorded_with_their_sql(mariadb_proxy):
    session = MariaDb(mariadb_proxy.address)
    mariadb_proxy.after = lambda request: None
    queries = ["SELECT seq, NULL, '' FROM seq_1_to_300", "BEGIN NOT ATOMIC SELECT 1; SELECT 2; END"]
    assert [len(session.rows(query)) for query in queries] == [300, 1]
    with pytest.raises(pymysql.Error, match="more than 1 row"):
        session.rows("SELECT seq, (SELECT seq FROM seq_1_to_9 WHERE seq <= o.seq) FROM seq_1_to_9 o")
    assert session.scalar("SELECT 7") == 7
    assert mariadb_proxy.requests[0].kind == "login"
    assert mariadb_proxy.statements()[-4:-2] == queries


@pytest.mark.parametrize(("moment", "stored"), [("before", []), ("after", [1, 2])])
def test_the_file_of_a_load_is_a_request_of_its_own(mariadb, mariadb_proxy, tmp_path, moment, stored):
    mariadb.execute("CREATE TABLE t (n int)")
    (tmp_path / "rows").write_text("1\n2\n")
    session = MariaDb(mariadb_proxy.address)
    setattr(mariadb_proxy, moment, lambda request: Cut() if request.kind == "bulk" else None)
    with pytest.raises(pymysql.Error):
        session.rows("LOAD DATA LOCAL INFILE %s INTO TABLE t", str(tmp_path / "rows"))
    assert mariadb_proxy.requests[-1].message.payload == b"1\n2\n"
    assert mariadb.column("SELECT n FROM t") == stored


def test_http_responses_can_be_rewritten(clickhouse_proxy):
    def shorten(request):
        request.response.payload = request.response.payload[:4]

    clickhouse_proxy.after = shorten
    assert post(clickhouse_proxy, "SELECT * FROM numbers(1000000)").read() == b"0\n1\n"
    assert clickhouse_proxy.statements() == ["SELECT * FROM numbers(1000000)"]


def test_an_endless_response_streams_through_https(clickhouse_https):
    assert post(clickhouse_https, "SELECT * FROM system.numbers").read(4) == b"0\n1\n"


def test_a_late_clickhouse_error_reaches_the_client(clickhouse_proxy):
    response = post(clickhouse_proxy, "SELECT number, throwIf(number = 2000000) FROM system.numbers")
    with pytest.raises(http.client.IncompleteRead) as cut:
        response.read()
    assert response.status == 200
    assert b"throwIf" in cut.value.partial[-1000:]


def test_refusing_ends_with_a_reset(clickhouse_proxy):
    clickhouse_proxy.refusing = True
    with pytest.raises(ConnectionError):
        post(clickhouse_proxy, "SELECT 1")
    clickhouse_proxy.reset()
    assert post(clickhouse_proxy, "SELECT 1").read() == b"1\n"


def test_a_failing_hook_fails_the_test(clickhouse):
    proxy = FaultProxy(clickhouse.address)
    proxy.before = lambda request: 1 / 0
    with pytest.raises(ConnectionError):
        post(proxy, "SELECT 1")
    with pytest.raises(ZeroDivisionError):
        proxy.close()


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("echo hunter2-secret", "password leaked"),
        ("echo $URL >&2", "password leaked"),
        ("echo 'WARNING: ThreadSanitizer: data race' >&2", "sanitizer reported"),
        ("exit 1", "expected exit code 0"),
        ("exec sleep 60", "still running"),
    ],
)
def test_the_runner_fails_a_bad_run(tmp_path, monkeypatch, script, complaint):
    monkeypatch.setenv("WAYBILL_BINARY", "/bin/sh")
    runner = Waybill(tmp_path, ["hunter2-secret"])
    with pytest.raises(AssertionError, match=complaint):
        runner.run("-c", script, env={"URL": "mssql://sa:in%40the-url@127.0.0.1"}, timeout=2)
