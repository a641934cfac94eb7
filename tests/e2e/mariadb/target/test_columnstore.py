"""ColumnStore targets. Collected only where there is such a server."""

import signal
from datetime import date
from decimal import Decimal

import pytest

from tests.e2e.conftest import new_mariadb_database
from tests.e2e.mariadb.target.tables import (
    NEW,
    OLD,
    PERMISSIVE,
    confirms_receipt,
    copies_stage,
    create,
    outcome,
    rows_of,
    types_of,
)
from tests.e2e.support.jobs import assert_says, chunking, window
from tests.e2e.support.proxy import Cut
from tests.servers.local import COLUMNSTORE, wait_until

ENGINE = "ENGINE = ColumnStore"
CREATE = {"engine": "ColumnStore"}
CREATED = {
    "tinyint": ("smallint(6)", ["-128", "127"]),
    "int unsigned": ("bigint(20)", ["4294967295"]),
    "bigint": ("bigint(20)", ["-9223372036854775806", "9223372036854775807"]),
    "bigint unsigned": ("bigint(20) unsigned", ["18446744073709551613"]),
    "decimal(17,17)": ("decimal(18,17)", ["-0." + "9" * 17]),
    "decimal(19,4)": ("decimal(18,4)", ["-99999999999999.9999", "0.0001"]),
    "decimal(65,30)": ("decimal(18,6)", ["1.5"]),
    "float": ("float", ["0.1", "3.4e38"]),
    "double": ("double", ["0.1", "-1.23456789012345e-300"]),
    "date": ("date", ["'0000-00-00'", "'1000-01-01'", "'9999-12-31'"]),
    "timestamp(3)": ("datetime(6)", ["'2026-01-01 00:00:00.050'"]),
    "time(2)": ("time(6)", ["'-838:59:59.05'"]),
    "varchar(9)": ("varchar(9)", [r"x'610709'", r"'\\n\n'", "'é😀 '"]),
    "varchar(3000)": ("text", ["REPEAT('😀', 3000)"]),
    "varbinary(9)": ("blob", ["x'00ff2000'"]),
    "enum('a','bc')": ("varchar(2)", ["'bc'"]),
    "uuid": ("char(36)", ["'00112233-4455-6677-8899-aabbccddeeff'"]),
}


@pytest.fixture
def mariadb_target():
    yield from new_mariadb_database(COLUMNSTORE)


@pytest.fixture
def proxy(mariadb_target_proxy):
    return mariadb_target_proxy


def test_a_created_table_holds_every_value(loads, mariadb, mariadb_target):
    columns = ", ".join(f"c{i} {declared} NULL" for i, declared in enumerate(CREATED))
    mariadb.execute(PERMISSIVE, f"CREATE TABLE t (n smallint PRIMARY KEY, {columns})")
    for n in range(4):
        row = ", ".join(values[n] if n < len(values) else "NULL" for _, values in CREATED.values())
        mariadb.execute(f"INSERT INTO t VALUES ({n}, {row})")
    for _ in range(2):
        loads.run(sink=CREATE)
        assert rows_of(mariadb_target) == rows_of(mariadb)
    assert list(types_of(mariadb_target).values())[1:] == [created for created, _ in CREATED.values()]
    assert "ENGINE=Columnstore" in mariadb_target.rows("SHOW CREATE TABLE t")[0][1]
    assert (mariadb_target.tables(), mariadb_target.leftovers()) == (["t"], [])


@pytest.mark.parametrize(
    ("declared", "value", "phrase"),
    [
        ("tinyint", -127, "range"),
        ("bigint unsigned", 2**64 - 2, "range"),
        ("varchar(20)", "", "would become NULL"),
        ("varchar(20)", "_CpNuLl_x", "would become NULL"),
        ("blob", b"", "would become NULL"),
        ("double", 5e-324, "too close to 0"),
        ("date", "0999-12-31", "range"),
        ("date", "2026-00-01", "zero date"),
        ("datetime(3)", "2026-01-01 00:00:00.050", "scale of 6"),
        ("timestamp(0) NULL", None, "current time"),
        ("char(1) CHARACTER SET latin1", "þ", "ColumnStore changed values"),
    ],
)
def test_what_the_engine_would_change_is_refused(loads, mariadb, mariadb_target, declared, value, phrase):
    create(mariadb, [(1, value)], f"n int, odd {declared}")
    create(mariadb_target, [], f"n int, odd {declared}", ENGINE)
    assert_says(loads.run(expect=1, verify="count").stderr, "odd", phrase)
    assert (outcome(mariadb_target), mariadb_target.leftovers()) == (([], 0), [])


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"sink": {**CREATE, "order_by": ["n"]}}, "neither indexes nor partitions"),
        ({"sink": {**CREATE, "table": "é"}}, "ASCII letters"),
        ({"sink": CREATE, "columns": {"s": {"type": "varbinary(5)"}}}, "not a ColumnStore type"),
    ],
)
def test_plan_refuses(loads, mariadb, keys, phrase):
    create(mariadb, NEW)
    assert_says("\n".join(loads.problems(**keys)), phrase)


@pytest.mark.parametrize(
    ("declared", "value"), [("double", 0.1 + 0.2), ("text", "a\x11b"), ("text", "a\0b"), ("text", "\\N")]
)
def test_what_cpimport_would_change_needs_a_table_that_exists(
    loads, mariadb, mariadb_target, declared, value
):
    create(mariadb, [(value,)], f"odd {declared}")
    assert_says(loads.run(sink=CREATE, expect=1).stderr, "odd", "create the table first")
    create(mariadb_target, [], f"odd {declared}", ENGINE)
    loads.run(sink=CREATE)
    assert rows_of(mariadb_target) == [(value,)]


def test_what_cpimport_changes_unforeseen_is_caught(loads, mariadb, mariadb_target):
    create(mariadb, [(1, "0.5")], "n int, odd decimal(4,4)")
    result = loads.run(sink=CREATE, columns={"odd": {"type": "decimal(4,4)"}}, verify="count", expect=1)
    assert_says(result.stderr, "in column odd (decimal(4,4));")
    assert mariadb_target.tables() == []


def test_the_documented_grants_are_enough(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    with mariadb_target.new_login() as login:
        mariadb_target.execute(
            f"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER ON waybill.* TO {login.user}",
            f"GRANT SELECT, INSERT, DELETE, CREATE, DROP, ALTER ON * TO {login.user}",
        )
        for _ in range(2):
            loads.run(sink={"url": login.url, **CREATE})
    assert outcome(mariadb_target) == (NEW, 2)


def test_a_copy_of_a_columnstore_table_is_alike(waybill, mariadb_target):
    create(mariadb_target, [(-126, 253, "a")], "a tinyint, b tinyint unsigned, s varchar(5)", ENGINE)
    waybill.run("copy", mariadb_target.url, "t", mariadb_target.url, "u")
    original, copy = (mariadb_target.rows(f"SHOW CREATE TABLE {name}")[0][1] for name in "tu")
    assert copy == original.replace("`t`", "`u`")
    assert mariadb_target.rows("SELECT * FROM u") == [(-126, 253, "a")]


def test_a_table_with_a_wide_decimal_is_refused(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    create(mariadb_target, [], "n int, s varchar(20), wide decimal(19,2)", ENGINE)
    assert_says("\n".join(loads.problems()), "column wide", "at most 18 digits")


def test_many_batches_of_the_engine_are_replaced_at_once(loads, mariadb, mariadb_target):
    for rows in (20_000, 30_000):
        mariadb.execute(
            f"CREATE OR REPLACE TABLE t SELECT seq AS n, CONCAT('row ', seq) AS s FROM seq_1_to_{rows}"
        )
        loads.run(sink=CREATE, source=chunking(2, {"max_rows": 10_000}))
        assert rows_of(mariadb_target) == rows_of(mariadb)


def test_readers_see_the_old_rows_until_the_commit(waybill, loads, mariadb, mariadb_target, proxy):
    columns = "day date, amount decimal(9,2)"
    old = [(date(2026, 9, day), Decimal(0)) for day in (1, 2, 3)]
    new = [(date(2026, 9, 2), Decimal(n)) for n in range(1, 11)]
    create(mariadb, new, columns)
    create(mariadb_target, old, columns, ENGINE)
    pause = proxy.pause_before(confirms_receipt)
    sink = {"url": proxy.url, **window("day", "2026-09-02T00:00:00Z", "2026-09-03T00:00:00Z")}
    running = waybill.start("run", loads.write(sink=sink, source=chunking(2, {"max_rows": 1})))
    pause.wait_until_reached()
    assert outcome(mariadb_target) == (old, 0)
    pause.release()
    running.wait()
    assert outcome(mariadb_target) == ([old[0], *new, old[2]], 1)


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("stop", ["after the rows", "before the commit", "before the receipt", "at the end"])
def test_a_killed_publication_is_finished_once(waybill, loads, mariadb, mariadb_target, proxy, exists, stop):
    def shorten(request):
        if confirms_receipt(request) and stop == "before the receipt":
            payload = request.message.payload
            request.message.payload = payload[: payload.index(b"START TRANSACTION")] + b"END"

    create(mariadb, NEW)
    if exists:
        create(mariadb_target, OLD, options=ENGINE)
    proxy.before = shorten
    hold = proxy.pause_before if stop == "before the commit" else proxy.pause_after
    pause = hold(copies_stage if stop == "after the rows" else confirms_receipt)
    job = loads.write(sink={"url": proxy.url, **CREATE})
    running = waybill.start("run", job)
    pause.wait_until_reached()
    running.kill()
    pause.release(Cut())
    proxy.reset()
    published = stop in ("before the receipt", "at the end")
    assert outcome(mariadb_target)[0] == (NEW if published else OLD if exists else None)
    mariadb.execute("DROP TABLE t")
    waybill.run("run", job)
    assert (outcome(mariadb_target), mariadb_target.tables(), mariadb_target.leftovers()) == (
        (NEW, 1),
        ["t"],
        [],
    )
    assert sum(map(copies_stage, proxy.requests)) == (0 if published else 1)


@pytest.mark.parametrize("exists", [True, False])
def test_a_failed_gate_undoes_the_publication(loads, mariadb, mariadb_target, exists):
    create(mariadb, NEW)
    if exists:
        create(mariadb_target, OLD, options=ENGINE)
    gate = {"type": "custom_sql", "sql": "SELECT COUNT(*) FROM t"}
    assert_says(loads.run(sink=CREATE, quality={"gates": [gate]}, expect=1).stderr, "faults: 3")
    assert outcome(mariadb_target) == (OLD if exists else None, 0)
    assert mariadb_target.tables() == (["t"] if exists else [])
    loads.run(sink=CREATE, quality={"gates": [{**gate, "threshold": 3}]})
    assert outcome(mariadb_target) == (NEW, 1)


@pytest.mark.parametrize("exists", [True, False])
def test_an_insert_that_is_interrupted_leaves_no_rows(waybill, loads, mariadb, mariadb_target, exists):
    mariadb.execute("CREATE TABLE t SELECT CAST(seq AS INT) AS n, 'new' AS s FROM seq_1_to_100000")
    if exists:
        create(mariadb_target, OLD, options=ENGINE)
    inserting = """SELECT COUNT(*) FROM information_schema.processlist
        WHERE db = DATABASE() AND info LIKE 'SET%INSERT INTO%' AND time_ms > 300"""
    running = waybill.start("run", loads.write(sink=CREATE, source=chunking(1)))
    assert wait_until(lambda: mariadb_target.scalar(inserting) == 1, 60)
    running.send(signal.SIGINT)
    running.wait(expect=130)
    assert outcome(mariadb_target) == (OLD if exists else None, 0)
    loads.run(sink=CREATE, source=chunking(1))
    assert mariadb_target.rows("SELECT COUNT(*), SUM(n) FROM t") == [(100_000, 5_000_050_000)]
    assert (mariadb_target.tables(), mariadb_target.leftovers()) == (["t"], [])


def test_a_writer_is_waited_for_and_its_rows_are_noticed(waybill, mariadb, mariadb_target, proxy):
    create(mariadb, NEW)
    create(mariadb_target, [], options=ENGINE)
    writer = mariadb_target.connect()
    writer.execute("START TRANSACTION", "INSERT INTO t VALUES (9, 'other')")
    pause = proxy.pause_after(lambda request: "DELETE FROM" in request.sql)
    running = waybill.start("copy", mariadb.url, "t", proxy.url)
    pause.wait_until_reached()
    writer.execute("COMMIT")
    pause.release()
    assert_says(running.wait(expect=1).stderr, "received rows")
    assert outcome(mariadb_target) == ([(9, "other")], 0)
