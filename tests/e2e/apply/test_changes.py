"""A batch is reduced and applied as a set, and leaves the rows that its changes would one by one."""

import random

import pytest

from tests.e2e.apply.mirrors import Mirrors, only_innodb, rows_of
from tests.e2e.support.memory import MIB, peak_resident_bytes


def test_the_last_change_of_each_key_decides(started: Mirrors, engine: str) -> None:
    started.source.execute(
        "INSERT INTO t VALUES (4, 'short-lived'), (5, 'new')",
        "DELETE FROM t WHERE id IN (3, 4)",
        "INSERT INTO t VALUES (3, 'back')",
        "UPDATE t SET v = NULL WHERE id = 5",
        "UPDATE t SET id = 0 WHERE id = 1",
        "UPDATE t SET id = 1 WHERE id = 2",
        "UPDATE t SET id = 2 WHERE id = 0",
    )
    assert started.run()["batches"] == 1
    assert sorted(rows_of(started.target)) == [(1, "b"), (2, "a"), (3, "back"), (5, None)]
    engines = (
        "SELECT LOWER(engine) FROM information_schema.tables WHERE table_schema = DATABASE() AND engine > ''"
    )
    assert started.target.column(engines) == [engine.lower()]

    started.source.execute("DELETE FROM t")
    started.assert_catches_up()
    started.assert_catches_up()


@pytest.mark.parametrize(
    ("key", "values", "change"),
    [
        ("VARCHAR(9) COLLATE utf8mb4_general_ci", ["'a'", "'é'", "'c'"], "UPPER(k)"),
        (
            "VARCHAR(9) COLLATE utf8mb4_nopad_bin",
            ["'a'", "'A'", "'a '", "'a\\t'", "'😀'", "'😁'"],
            "CONCAT(k, '\\\\')",
        ),
        ("VARBINARY(9)", ["x'00'", "x'0000'", "x'ff09'", "x'5c'"], "CONCAT(k, x'0a')"),
        ("FLOAT", ["1.0000001", "1.0000002", "1.0000004"], "-k"),
    ],
    ids=["case alone", "binary collation", "bytes", "float"],
)
def test_keys_compare_as_in_the_source(mirrors: Mirrors, key: str, values: list[str], change: str) -> None:
    rows = ", ".join(f"({number}, {value})" for number, value in enumerate(values))
    mirrors.start(f"n INT, k {key} PRIMARY KEY", rows)
    mirrors.source.execute(f"UPDATE t SET k = {change} WHERE n % 2 = 0", "UPDATE t SET n = 9 WHERE n = 1")
    mirrors.assert_catches_up(columns="n, k + 0e0" if key == "FLOAT" else "*")


@only_innodb
def test_rows_may_swap_their_other_unique_values(mirrors: Mirrors) -> None:
    mirrors.start("id INT PRIMARY KEY, u INT UNIQUE", "(1, 10), (2, 20)")
    mirrors.source.execute(
        *(f"UPDATE t SET u = {u} WHERE id = {key}" for key, u in [(1, 0), (2, 10), (1, 20)])
    )
    mirrors.assert_catches_up()


@only_innodb
def test_a_unique_key_of_the_mirror_alone_never_costs_a_row(started: Mirrors) -> None:
    started.target.execute("ALTER TABLE t ADD UNIQUE (v)")
    started.source.execute("INSERT INTO t VALUES (4, 'a')")
    assert "Duplicate entry" in started.refusal()
    assert sorted(rows_of(started.target)) == [(1, "a"), (2, "b"), (3, "c")]


def test_a_table_without_a_key_keeps_each_multiplicity(mirrors: Mirrors) -> None:
    same = ["(1, 'a', x'00', 0.1)"] * 4 + ["(NULL, NULL, NULL, NULL)"] * 3
    similar = ["(1, 'A', x'00', 0.1)", "(1, 'a ', x'00', 0.1)", "(1, 'a', x'00', 0.10000000000000002)"]
    mirrors.start("n INT, s VARCHAR(9), b BLOB, d DOUBLE", ", ".join(same + similar))
    mirrors.source.execute(
        "DELETE FROM t WHERE s = BINARY 'a' AND d = 0.1 LIMIT 1",
        "UPDATE t SET n = 2 WHERE n IS NULL LIMIT 2",
        "INSERT INTO t VALUES (7, 'x', NULL, 1), (7, 'x', NULL, 1), (7, 'x', NULL, 1)",
        "DELETE FROM t WHERE n = 7 LIMIT 1",
    )
    mirrors.assert_catches_up()
    assert rows_of(mirrors.target)[1, "a", b"\0", 0.1] == 3
    mirrors.source.execute("DELETE FROM t WHERE n = 7", "DELETE FROM t WHERE n = 2 LIMIT 1")
    mirrors.assert_catches_up()


@only_innodb
def test_a_row_that_the_mirror_has_lost_stops_a_table_without_a_key(mirrors: Mirrors) -> None:
    mirrors.start("n INT", "(1), (2)")
    mirrors.target.execute("DELETE FROM t WHERE n = 1")
    mirrors.source.execute("UPDATE t SET n = 3 WHERE n = 1")
    assert "--resnapshot" in mirrors.refusal()


def test_random_changes_over_several_batches(mirrors: Mirrors) -> None:
    mirrors.start("a TINYINT, b INT, v INT, PRIMARY KEY (b, a)", "(0, 0, 0)")
    chance = random.Random(6)
    for step in range(300):
        a, b, other = (chance.randrange(4) for _ in range(3))
        statements = [
            f"REPLACE INTO t VALUES ({a}, {b}, {step})",
            f"UPDATE t SET v = v + 1 WHERE a = {a}",
            f"UPDATE IGNORE t SET b = {other} WHERE b = {b} AND a = {a}",
            f"DELETE FROM t WHERE a = {a} AND b = {b}",
        ]
        mirrors.source.execute(chance.choices(statements, [3, 1, 1, 1])[0])
    mirrors.assert_catches_up("--batch-rows", "100")


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["key", "no key"])
def test_a_transaction_larger_than_memory(mirrors: Mirrors, key: str) -> None:
    mirrors.start(f"id INT {key}, v TEXT", "(0, 'x')")
    mirrors.transaction(
        "INSERT INTO t SELECT seq, REPEAT(MD5(seq), 1000) FROM seq_1_to_1200",
        "UPDATE t SET v = 'short' WHERE id % 3 = 0",
        "DELETE FROM t WHERE id % 3 = 1",
        "UPDATE t SET id = -id WHERE id % 6 = 2",
    )
    running = mirrors.launch("--memory-limit", "64MiB")
    assert peak_resident_bytes(running) < 64 * MIB
    running.wait()
    mirrors.assert_equal("id, MD5(CAST(v AS CHAR(9))), LENGTH(v)")
