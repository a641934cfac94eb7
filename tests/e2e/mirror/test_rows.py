"""What a SELECT on a mirror gives."""

import pytest

from tests.e2e.support.capture import change_source

CHANGES = [
    "UPDATE t SET part = 7, note = NULL WHERE id = 1",
    "UPDATE t SET part = 8 WHERE id = 2",
    "UPDATE t SET part = 2, note = 'back' WHERE id = 2",
    "UPDATE t SET id = 10 WHERE id = 3",
    "DELETE FROM t WHERE id IN (0, 4)",
    "INSERT INTO t VALUES (4, 0, 'again'), (11, 1, 'brief')",
    "DELETE FROM t WHERE id = 11",
]
CHANGED = [(1, 7, None), (2, 2, "back"), (4, 0, "again"), (5, 2, "first"), (10, 0, "first")]

# Each would let a condition see a replaced row, or a partition hide a tombstone.
READER_SETTINGS = [
    {},
    {"optimize_move_to_prewhere_if_final": 1, "use_skip_indexes_if_final_exact_mode": 0},
    {"do_not_merge_across_partitions_select_final": 1, "defer_partition_pruning_after_final": 0},
    {"do_not_merge_across_partitions_select_final": 0, "final": 1},
    {"enable_analyzer": 0},
]


@pytest.mark.parametrize("kind", ["mirror", "partitioned mirror", "keyless mirror"])
def test_no_condition_finds_a_replaced_row(stream, kind):
    stream.create(kind)
    stream.run()
    (generation,) = stream.hidden("rows")
    stream.target.execute(f"SYSTEM STOP MERGES {generation}")
    stream.source.execute(*CHANGES)
    stream.run()

    for settings in READER_SETTINGS:

        def select(condition, settings=settings):
            query = f"SELECT * FROM t WHERE {condition} ORDER BY id"
            return [tuple(row) for row in stream.target.client.query(query, settings=settings).result_rows]

        assert select("1") == CHANGED
        assert select("note = 'first'") == CHANGED[3:]
        assert select("part IN (1, 8)") == []
        assert select("part = 0") == [CHANGED[2], CHANGED[4]]
    stream.target.execute(f"SYSTEM START MERGES {generation}", f"OPTIMIZE TABLE {generation} FINAL")
    assert sorted(stream.rows().elements()) == CHANGED
    assert [row[0] for row in stream.target.rows("DESCRIBE t")] == ["id", "part", "note"]


def test_a_row_leaves_its_partition_without_a_before_image(waybill, mssql_server, clickhouse):
    with change_source(mssql_server) as source:
        source.execute(
            "CREATE TABLE t (id int PRIMARY KEY, part int NOT NULL, note nvarchar(9))",
            "INSERT INTO t VALUES " + ", ".join(f"({key}, {key % 3}, 'first')" for key in range(6)),
        )
        source.enable_tracking("t")
        options = ["--backend", "change-tracking", "--partition-by", "part"]
        waybill.run("replicate", source.url, "t", clickhouse.url, *options)
        source.execute(*CHANGES)
        waybill.run("replicate", source.url, "t", clickhouse.url, *options)

    assert clickhouse.rows("SELECT * FROM t ORDER BY id") == CHANGED
    assert clickhouse.rows("SELECT * FROM t WHERE part = 1") == []


def test_the_key_and_partitions_spare_a_reader_the_other_rows(stream):
    stream.create("partitioned mirror")
    stream.source.execute("INSERT INTO t SELECT seq, seq DIV 50000, '' FROM seq_6_to_99999")
    stream.run()
    stream.source.execute("UPDATE t SET part = 2 WHERE id = 70000")
    stream.run()

    for condition in ["id = 70000", "part = 2 AND id > 5"]:
        result = stream.target.client.query(f"SELECT id, part FROM t WHERE {condition}")
        assert result.result_rows == [(70000, 2)]
        assert int(result.summary["read_rows"]) < 30000


def test_equal_rows_of_a_table_without_a_key_keep_their_number(stream):
    stream.source.execute(
        "CREATE TABLE t (a VARCHAR(9), b VARCHAR(9), d DECIMAL(30, 2), f DOUBLE, day DATE)",
        "INSERT INTO t SELECT 'x', 'y', 1.5, 0.1, '2026-01-02' FROM seq_1_to_5",
        "INSERT INTO t (a, b) VALUES ('', NULL), (NULL, ''), (NULL, NULL), (NULL, NULL)",
        "INSERT INTO t (a, b) VALUES ('xy', ''), ('X', 'y')",
    )
    stream.run()
    assert stream.rows() == stream.source_rows()

    stream.source.execute(
        "DELETE FROM t WHERE d = 1.5 LIMIT 2",
        "UPDATE t SET f = 0.2 WHERE d = 1.5 LIMIT 1",
        "DELETE FROM t WHERE a IS NULL AND b = ''",
        "INSERT INTO t (a) VALUES (NULL)",
        "ALTER TABLE t ADD COLUMN n INT NOT NULL DEFAULT 3",
        "DELETE FROM t WHERE a IS NULL LIMIT 1",
    )
    stream.run()
    assert stream.rows() == stream.source_rows()
    assert max(stream.rows().values()) == 2


def test_names_stay_names_and_a_key_may_change_its_case(stream):
    stream.source.execute(
        "CREATE TABLE t (`a'b, c` VARCHAR(9), `d``e\\` INT, `{f:g}` INT, PRIMARY KEY (`a'b, c`, `d``e\\`))",
        "INSERT INTO t VALUES ('key', 1, 1), ('', 0, 2)",
    )
    stream.options += ["o'dd \\name", "--order-by", "d`e\\", "--partition-by", "{f:g}"]
    stream.run()
    stream.source.execute("UPDATE t SET `a'b, c` = 'KEY' WHERE `{f:g}` = 1")
    stream.run()

    name = stream.target.quote(stream.options[0])
    assert sorted(stream.target.rows(f"SELECT * FROM {name}")) == [("", 0, 2), ("KEY", 1, 1)]
    where = "database = currentDatabase() AND name LIKE '%_rows_%'"
    assert stream.target.scalar(f"SELECT sorting_key FROM system.tables WHERE {where}").startswith("`d")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("mirror", ["--order-by", "part"], "can only reorder the columns of the source's key"),
        ("mirror", ["--engine", "MergeTree"], "needs its own engine"),
        ("mirror", ["--partition-by", "absent"], "neither a loaded column nor an expression"),
        ("keyless mirror", ["--partition-by", "part"], "has no key"),
    ],
)
def test_a_design_that_would_lose_track_of_rows_is_refused(stream, kind, options, message):
    stream.create(kind)
    assert message in stream.run(*options, expect=2).output
    assert stream.target.rows("SHOW TABLES") == []


TYPED_VALUES = {
    "BIGINT UNSIGNED": "18446744073709551615",
    "DECIMAL(65, 30)": "-1.000000000000000000000000000001",
    "FLOAT": "0.1",
    "DOUBLE": "1e-300",
    "BIT(9)": "257",
    "DATETIME(6)": "'2026-01-02 03:04:05.678901'",
    "TIMESTAMP(3)": "'2026-01-02 03:04:05.678'",
    "TIME(2)": "'-838:59:58.99'",
    "YEAR": "2155",
    "BINARY(3)": "x'00ff'",
    "CHAR(4)": "'é '",
    "ENUM('a', 'b')": "'b'",
    "UUID": "'123e4567-e89b-12d3-a456-426614174000'",
    "INET6": "'::1'",
}


def test_a_row_from_the_log_meets_the_same_row_from_the_snapshot(stream, waybill):
    """Without a key, a delete finds its row by every value."""
    columns = ", ".join(f"c{i} {declared} NULL" for i, declared in enumerate(TYPED_VALUES))
    insert = f"INSERT INTO t VALUES ({', '.join(TYPED_VALUES.values())})"
    stream.source.execute(f"CREATE TABLE t ({columns})", insert, "INSERT INTO t VALUES ()")
    stream.run()
    stream.source.execute("DELETE FROM t", insert, insert, "INSERT INTO t VALUES ()")
    stream.run()
    assert stream.target.rows("SELECT count(), uniqExact(tuple(*)) FROM t") == [(3, 2)]
    waybill.run("compare", stream.source.url, "t", stream.target.url, "t")
