"""The events of a log, from MariaDB."""

import random
import re
import struct
from decimal import Decimal

from tests.e2e.change_log.events import COLUMNS, SORTING_KEY, canonical, read_log
from tests.e2e.replicate.shop import create
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill
from tests.servers.local import CHECKOUT

BACKEND = "mariadb_binlog"


def row(key: int, note: str) -> dict[str, object]:
    return {"id": key, "note": note}


def test_operations_and_identifiers(waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    create(mariadb, "Größe-1 Ä")
    command = (
        "replicate",
        mariadb.url,
        "`Größe-1 Ä`",
        clickhouse.url,
        "log",
        "--mode",
        "log",
        "--pipeline",
        "p",
    )
    waybill.run(*command)
    statements = [
        "BEGIN",
        *[f"UPDATE T SET note = '{note}' WHERE id = 1" for note in "bab"],
        "COMMIT",
        "UPDATE T SET id = 3 WHERE id = 2",
        "DELETE FROM T WHERE id = 1",
        "TRUNCATE T",
        "INSERT INTO T VALUES (4, 'four')",
    ]
    mariadb.execute(*[re.sub(r"\bT\b", "`Größe-1 Ä`", statement) for statement in statements])
    waybill.run(*command)
    waybill.run(*command)

    events = read_log(clickhouse, BACKEND)
    assert [event.brief for event in events] == [
        ("insert", row(1, "one"), {}),
        ("insert", row(2, "two"), {}),
        ("update", row(1, "b"), row(1, "one")),
        ("update", row(1, "a"), row(1, "b")),
        ("update", row(1, "b"), row(1, "a")),
        ("delete", row(2, "two"), {}),
        ("insert", row(3, "two"), {}),
        ("delete", row(1, "b"), {}),
        ("truncate", {}, {}),
        ("insert", row(4, "four"), {}),
    ]
    assert [event.cells["sequence"] for event in events[:2]] == ["snapshot", "snapshot"]
    assert len({event.cells["event_hash"] for event in events}) == len(events)
    route = "mariadb_to_clickhouse__cdc"
    stream = f"{route}__{mariadb.database}_größe_1_ä__{clickhouse.database}_log"
    assert {tuple(event.cells.values())[:5] for event in events} == {
        (stream, route, "p", mariadb.database, "Größe-1 Ä")
    }
    assert [column[:2] for column in clickhouse.rows("DESCRIBE log")] == [
        (f"dpone_cdc_{name}", declared) for name, declared in COLUMNS.items()
    ]
    assert clickhouse.rows(
        "SELECT engine, sorting_key FROM system.tables WHERE database = currentDatabase() AND name = 'log'"
    ) == [("MergeTree", SORTING_KEY)]


def test_values_are_spelled_as_python_does(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    """Enough rows for several blocks, from the snapshot and again from the binary log."""
    chance = random.Random(5)
    letters = [*map(chr, range(0x80)), "é", "\u2028", "\uffff", "😀"]
    floats = [0.0, 1.0, 1e15, 1e16, 1e-4, 1e-5, 5e-324, 1.7976931348623157e308, 9007199254740992.0]

    def some_float() -> float:
        (bits,) = struct.unpack("<d", chance.randbytes(7) + bytes([chance.randrange(0x7F)]))
        return float(
            chance.choice([-bits, chance.choice(floats), chance.random() * 10 ** chance.randint(-6, 18)])
        )

    mariadb.execute(
        'CREATE TABLE t (id int PRIMARY KEY, `Z"` text, `é` double, a decimal(38, 12), b datetime(3),'
        " c date, d bigint unsigned)"
    )
    values = [
        (
            "".join(chance.choices(letters, k=chance.randrange(20))),
            some_float(),
            Decimal(f"{chance.randint(-9, 9) * chance.randrange(10 ** chance.randint(1, 36))}e-12"),
            f"2026-09-10 08:30:00.{chance.choice([0, 5, 120]):03}",
            chance.choice(["1000-01-01", "9999-12-31", None]),
            chance.randrange(2**64),
        )
        for _ in range(800)
    ]
    for start in (0, 1000):
        mariadb.insert("t", [(start + i, *value) for i, value in enumerate(values)])
        waybill.run("replicate", mariadb.url, "t", clickhouse.url, "log", "--mode", "log")
    names = ["id", 'Z"', "é", "a", "b", "c", "d"]
    assert sorted(event.cells["payload_json"] for event in read_log(clickhouse, BACKEND)) == sorted(
        canonical(dict(zip(names, stored, strict=True))) for stored in mariadb.rows("SELECT * FROM t")
    )


def test_the_documented_query_gives_the_rows_after_a_new_snapshot(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    create(mariadb, "orders", "others")
    command = ("replicate", mariadb.url, "o*", clickhouse.url, "orders_cdc", "--mode", "log")
    waybill.run(*command)
    mariadb.execute("DELETE FROM orders WHERE id = 1", "INSERT INTO orders VALUES (3, 'three')")
    waybill.run(*command, "--resnapshot")
    mariadb.execute("UPDATE orders SET note = 'new' WHERE id = 2", "DELETE FROM orders WHERE id = 3")
    waybill.run(*command)
    (query,) = re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs/replication.md").read_text(), re.DOTALL)
    assert clickhouse.column(query) == [canonical(row(2, "new"))]


def test_a_table_without_a_key_needs_one(waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    mariadb.execute("CREATE TABLE t (b varbinary(4), a int)", "INSERT INTO t VALUES (x'00ff', NULL)")
    command = ("replicate", mariadb.url, "t", clickhouse.url, "log", "--mode", "log")
    assert "--key" in waybill.run(*command, expect=2).stderr
    waybill.run(*command, "--key", "b,a")
    (event,) = read_log(clickhouse, BACKEND)
    assert event.cells["unique_key_json"] == '{"a":null,"b":"00ff"}'


def test_options_that_change_while_an_alter_is_unread(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    mariadb.execute("CREATE TABLE t (id INT PRIMARY KEY, note CHAR(3))", "INSERT INTO t VALUES (1, 'one')")
    command = ("replicate", mariadb.url, "t", clickhouse.url, "log", "--mode", "log")
    waybill.run(*command, "--exclude", "note")
    mariadb.execute("ALTER TABLE t ADD n INT DEFAULT 7")
    waybill.run(*command)
    assert [event.brief for event in read_log(clickhouse, BACKEND)] == [
        ("insert", {"id": 1}, {}),
        ("truncate", {}, {}),
        ("insert", {"id": 1, "note": "one", "n": 7}, {}),
    ]
