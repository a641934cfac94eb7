"""What may have a mirror's name, and how a new generation gets it."""

import contextlib
from collections.abc import Callable

import pymysql
import pytest

from tests.e2e.apply.mirrors import Mirrors, only_innodb, rows_of
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy


def test_changes_of_the_table_leave_one_generation(started: Mirrors) -> None:
    started.source.execute("ALTER TABLE t ADD w INT NOT NULL DEFAULT 7", "UPDATE t SET w = 8 WHERE id = 1")
    started.run()
    started.assert_equal()
    started.source.execute("TRUNCATE t", "INSERT INTO t VALUES (9, 'z', 9)")
    started.assert_catches_up()
    assert started.hidden_tables() == []
    assert started.target.leftovers() == []


@only_innodb
def test_an_older_transaction_never_finds_a_new_generation_empty(
    started: Mirrors, new_proxy: Callable[..., FaultProxy]
) -> None:
    proxy = new_proxy(started.target.address)
    pause = proxy.pause_before(lambda request: "LOAD DATA" in request.sql)
    running = started.launch("--resnapshot", through=proxy)
    pause.wait_until_reached()
    with contextlib.closing(started.target.connect()) as reader:
        reader.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        pause.release()
        running.wait()
        with pytest.raises(pymysql.OperationalError, match="1412"):
            reader.rows("SELECT * FROM t")
    started.assert_equal()


@pytest.mark.parametrize("created", ["before", "in the log"])
@only_innodb
def test_labels_that_the_catalog_cannot_show(started: Mirrors, created: str) -> None:
    started.source.execute(
        "CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, e ENUM('😀', '?', '😎'), s SET('a', '😀')) "
        "CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        "INSERT INTO t VALUES (1, '😀', 'a,😀'), (2, '?', '')",
    )
    started.run(*(["--resnapshot"] if created == "before" else []))
    started.source.execute("INSERT INTO t VALUES (3, '😎', '😀')")
    started.assert_catches_up()


@pytest.mark.parametrize("stranger", ["TABLE t (id INT) SELECT 5 AS id", "VIEW t AS SELECT 5 AS id"])
@only_innodb
def test_what_is_not_our_mirror_is_left_alone(mirrors: Mirrors, stranger: str) -> None:
    mirrors.source.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    mirrors.target.execute(f"CREATE {stranger}")
    assert "is not a mirror" in mirrors.refusal("--resnapshot", expect=2)
    assert mirrors.target.rows("SELECT * FROM t") == [(5,)]


def test_a_dropped_mirror_is_built_again(started: Mirrors, engine: str) -> None:
    started.target.execute("DROP TABLE t" if engine == "InnoDB" else "DROP VIEW t")
    assert started.run()["snapshots"] == 1
    started.assert_equal()
    assert started.hidden_tables() == []


@pytest.mark.parametrize(
    "statements",
    [["TRUNCATE t"], ["CREATE TABLE u LIKE t", "DROP TABLE t", "RENAME TABLE u TO t"]],
    ids=["emptied", "replaced by its like"],
)
@only_innodb
def test_a_mirror_without_its_rows_has_no_checkpoint(started: Mirrors, statements: list[str]) -> None:
    started.target.execute(*statements)
    assert started.run()["snapshots"] == 1
    started.assert_equal()


@only_innodb
def test_a_table_that_takes_the_name_meanwhile_is_not_written(started: Mirrors) -> None:
    running = started.launch("--follow", "--poll-interval", "20ms")
    started.source.execute("INSERT INTO t VALUES (4, 'd')")
    started.await_equal(running)
    started.target.execute(
        "CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, v TEXT) SELECT 1 AS id, 'mine' AS v"
    )
    started.source.execute("DELETE FROM t")
    assert "replaced by someone else" in running.wait(expect=1).stderr
    assert list(rows_of(started.target)) == [(1, "mine")]


def test_a_load_into_a_mirror_is_refused(started: Mirrors, engine: str) -> None:
    result = started.waybill.run("copy", started.source.url, "t", started.target.url, "t", expect=2)
    assert ("is a mirror" if engine == "InnoDB" else "is a view") in result.stderr


@only_innodb
def test_the_documented_grants_are_asked_for_and_suffice(mirrors: Mirrors) -> None:
    mirrors.source.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    privileges = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER"
    admin = mirrors.target
    with admin.new_login() as login:
        admin.execute(f"GRANT {privileges} ON waybill.* TO {login.user}")
        admin.execute(f"GRANT SELECT ON {admin.database}.* TO {login.user}")
        limited = Mirrors(mirrors.waybill, mirrors.source, MariaDb(login))
        limited.target.close()
        assert "GRANT INSERT, UPDATE, DELETE, CREATE, DROP, ALTER" in limited.refusal(expect=2)
        admin.execute(f"GRANT {privileges} ON {admin.database}.* TO {login.user}")
        limited.run()
        mirrors.source.execute("UPDATE t SET id = 2")
        limited.run()
    mirrors.assert_equal()


@only_innodb
def test_statements_are_replayed_only_on_a_mirror_that_behaves_as_the_source(mirrors: Mirrors) -> None:
    mirrors.start("id INT PRIMARY KEY, n INT DEFAULT 1", "(1, 1)")
    mirrors.target.execute("ALTER TABLE t ADD KEY (n)")
    mirrors.source.execute("SET SESSION binlog_format = MIXED", "INSERT INTO t (id) VALUES (2)")
    assert mirrors.run()["statements"] == 1
    mirrors.target.execute("ALTER TABLE t ALTER n SET DEFAULT 2")
    mirrors.source.execute("INSERT INTO t (id) VALUES (3)")
    assert "cannot repeat exactly" in mirrors.refusal()
    assert sorted(rows_of(mirrors.target)) == [(1, 1), (2, 1)]
