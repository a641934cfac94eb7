"""What ColumnStore lacks never changes a value."""

from collections.abc import Callable

import pytest

from tests.e2e.apply.mirrors import Mirrors, only_columnstore, rows_of
from tests.e2e.support.proxy import FaultProxy, Request

pytestmark = only_columnstore


@pytest.mark.parametrize(
    ("declared", "value", "phrase"),
    [
        ("VARCHAR(9)", "''", "--empty-strings null"),
        ("VARCHAR(9)", "'_CpNuLl_'", "would become NULL"),
        ("BINARY(8)", "x'0001020304050607'", "would become NULL"),
        ("VARCHAR(1)", "x'00'", "zero byte"),
        ("BIGINT", "-9223372036854775808", "--as-text"),
        ("DATE", "'0999-12-31'", "--as-text"),
    ],
)
def test_the_first_value_that_would_change_stops_the_stream(
    mirrors: Mirrors, declared: str, value: str, phrase: str
) -> None:
    mirrors.start(f"id INT PRIMARY KEY, v {declared}", "(1, NULL)")
    mirrors.transaction("DELETE FROM t", f"INSERT INTO t VALUES (2, {value})")
    refusal = mirrors.refusal()
    assert "column v" in refusal and phrase in refusal
    assert list(rows_of(mirrors.target)) == [(1, None)]


def test_a_row_that_arrives_changed_undoes_the_batch(
    started: Mirrors, new_proxy: Callable[..., FaultProxy]
) -> None:
    def shorten(request: Request) -> None:
        """Stands for an engine that changes a value without a warning."""
        if request.sql.startswith(f"INSERT INTO `{started.target.database}`"):
            request.message.payload = request.message.payload.replace(
                b"SELECT `id`, `v`", b"SELECT `id`, 'x'"
            )

    old = rows_of(started.target)
    started.source.execute("UPDATE t SET v = 'new'")
    proxy = new_proxy(started.target.address)
    proxy.before = shorten
    assert "the batch was undone" in started.launch(through=proxy).wait(expect=1).stderr
    assert rows_of(started.target) == old
    started.assert_catches_up()


def test_innodb_can_be_chosen_and_stays_chosen(mirrors: Mirrors) -> None:
    mirrors.start("id INT PRIMARY KEY, v VARCHAR(9)", "(1, 'a')")
    mirrors.source.execute("INSERT INTO t VALUES (2, '')")
    mirrors.run("--resnapshot", "--engine", "InnoDB")
    mirrors.run("--resnapshot")
    assert "ENGINE=InnoDB" in mirrors.target.rows("SHOW CREATE TABLE t")[0][1]
    mirrors.assert_equal()
    assert mirrors.hidden_tables() == []


def test_a_large_snapshot_imports_only_the_rows_that_cpimport_keeps(
    mirrors: Mirrors, new_proxy: Callable[..., FaultProxy]
) -> None:
    mirrors.source.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), d DOUBLE)",
        "INSERT INTO t SELECT seq, seq, seq / 4 FROM seq_1_to_200000",
        "INSERT INTO t VALUES (-1, '\\\\N', 1), (-2, x'6100', 1), (-3, x'6111', 1), (-4, NULL, 1e0 / 3)",
    )
    proxy = new_proxy(mirrors.target.address)
    mirrors.run(through=proxy)
    assert any("use_import_for_batchinsert = ON" in sql for sql in proxy.statements())
    mirrors.source.execute("UPDATE t SET d = 0 WHERE id % 1000 = 0")
    mirrors.assert_catches_up()


def test_an_index_of_the_source_does_not_rebuild_the_mirror(started: Mirrors) -> None:
    view = started.target.rows("SHOW CREATE VIEW t")
    started.source.execute("CREATE INDEX by_v ON t (v)", "ALTER TABLE t ALTER v SET DEFAULT 'x'")
    started.source.execute("INSERT INTO t (id) VALUES (4)")
    started.assert_catches_up()
    assert started.target.rows("SHOW CREATE VIEW t") == view
