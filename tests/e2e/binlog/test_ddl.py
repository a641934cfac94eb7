"""DDL on the source reaches the mirror, from the log alone wherever its effect is certain."""

from itertools import count

import pytest

from tests.e2e.binlog.streams import Streams
from tests.e2e.support.waybill import TIMEOUT_SECONDS
from tests.servers.local import wait_until

COLUMNS = "(id INT PRIMARY KEY, a VARCHAR(9) CHARACTER SET latin1, b INT NOT NULL DEFAULT 5, e ENUM('x','y'))"

# Each runs on a table of its own, with whether it takes a snapshot.
CASES = [
    (
        "ALTER TABLE {t} ADD m DECIMAL(5,2) NOT NULL FIRST, ADD s CHAR(5) DEFAULT 'é''\\\\' AFTER a",
        0,
    ),
    (
        "ALTER TABLE {t} ADD (n INT, d DATETIME(3) DEFAULT '2020-01-02', "
        "k ENUM('p','q') NOT NULL, f DOUBLE DEFAULT .1)",
        0,
    ),
    ("ALTER TABLE {t} DROP a, MODIFY b BIGINT UNSIGNED DEFAULT 7 FIRST, ADD UNIQUE (id, e), ADD KEY (id)", 0),
    ("ALTER TABLE {t} CHANGE a b TEXT CHARSET utf8mb4, RENAME COLUMN b TO a, MODIFY e ENUM('x','y','z')", 0),
    ("ALTER TABLE {t} DROP b, ADD b INT NOT NULL DEFAULT 5 AFTER a", 0),
    (
        "ALTER TABLE {t} DROP PRIMARY KEY, ADD PRIMARY KEY (id, b), "
        "ALTER b SET DEFAULT -1 /*!50700 , DROP a */",
        0,
    ),
    (
        "ALTER TABLE {t} ADD n INT, ADD CONSTRAINT named FOREIGN KEY (n) REFERENCES {t} (id), "
        "ADD FOREIGN KEY (id) REFERENCES {t} (id) ON DELETE RESTRICT, ADD m INT, "
        "ADD FOREIGN KEY (m) REFERENCES {t} (id), ADD KEY (m, b)",
        0,
    ),
    ("TRUNCATE {t}", 0),
    (
        "CREATE OR REPLACE TABLE {t} (id SMALLINT UNSIGNED AUTO_INCREMENT KEY, j JSON, "
        "v VARCHAR(5) BINARY UNIQUE, "
        "at TIMESTAMP(2) NULL ON UPDATE NOW(2), z BOOL NOT NULL DEFAULT TRUE) CHARSET utf8",
        0,
    ),
    ("ALTER TABLE {t} ADD n INT DEFAULT (id * 2)", 1),
    ("ALTER IGNORE TABLE {t} ADD UNIQUE (e)", 1),
    ("SET STATEMENT sql_mode = '' FOR ALTER TABLE {t} MODIFY a VARCHAR(1)", 1),
]
INDEXES = (
    "SELECT table_name, index_name, non_unique, column_name, sub_part FROM information_schema.statistics "
    "WHERE table_schema = %s ORDER BY table_name, index_name, seq_in_index"
)
DESCRIPTION = (
    "SELECT table_name, column_name, column_type, collation_name, is_nullable, extra, column_key, "
    "IF(column_default LIKE '(%%', 'NULL', column_default) FROM information_schema.columns "
    "WHERE table_schema = %s AND table_name LIKE 't%%' ORDER BY table_name, ordinal_position"
)


def fill(source, table):
    source.execute(
        f"CREATE TABLE {table} {COLUMNS}",
        f"INSERT INTO {table} VALUES (1, 'één', 10, 'x'), (2, NULL, 20, 'y'), (3, 'c ', 30, 'y')",
    )


@pytest.fixture
def into_innodb(waybill, logged, mariadb_target):
    return Streams(waybill, logged, mariadb_target)


@pytest.mark.parametrize("target", ["mariadb_target", "clickhouse"])
def test_changes_of_columns(waybill, logged, target, request):
    streams = Streams(waybill, logged, request.getfixturevalue(target))
    tables = {f"t{number}": case for number, case in enumerate(CASES)}
    for table in tables:
        fill(logged, table)
    streams.run(tables=f"{logged.database}.*")

    for table, (ddl, _) in tables.items():
        logged.execute(f"UPDATE {table} SET b = b + 1", ddl.format(t=table))
        logged.execute(f"INSERT IGNORE INTO {table} (id) VALUES (9)")
    reports = streams.run(tables=f"{logged.database}.*")

    assert {ddl: reports[table]["snapshots"] for table, (ddl, _) in tables.items()} == dict(CASES)
    for table in tables:
        streams.assert_equal(table)
    for query in [DESCRIPTION, INDEXES] if target == "mariadb_target" else []:
        assert streams.target.rows(query, streams.target.database) == logged.rows(query, logged.database)


def test_an_index_on_a_table_with_a_generated_column(into_innodb, logged):
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT AS (id * 2))", "INSERT INTO t (id) VALUES (1)")
    into_innodb.run()
    logged.execute("CREATE INDEX k ON t (n)", "INSERT INTO t (id) VALUES (2)")
    into_innodb.assert_catches_up()


def test_tables_come_and_go(into_innodb, logged):
    everything = f"{logged.database}.*"
    for table in ["kept", "dropped", "renamed"]:
        fill(logged, table)
    into_innodb.run(tables=everything)
    running = into_innodb.follow(tables=everything)
    logged.execute("INSERT INTO kept (id) VALUES (4)")
    into_innodb.await_equal(running, "kept")

    logged.execute(
        "CREATE TABLE alike LIKE kept",
        "INSERT INTO alike (id) VALUES (1)",
        "CREATE TABLE selected SELECT * FROM kept",
        "DROP TABLE dropped",
        "RENAME TABLE renamed TO moved",
        "CREATE TABLE last (n INT)",
        "INSERT INTO last VALUES (1), (1)",
    )
    assert wait_until(lambda: "last" in into_innodb.target.tables(), TIMEOUT_SECONDS), running.stderr_so_far
    into_innodb.await_equal(running, "last")
    assert into_innodb.target.tables() == logged.tables()
    for table in logged.tables():
        into_innodb.assert_equal(table)


def test_the_swap_of_an_online_schema_change(started, logged):
    logged.execute(
        "CREATE TABLE _t_new LIKE t",
        "ALTER TABLE _t_new ADD n INT DEFAULT 4",
        "CREATE TRIGGER copies AFTER INSERT ON t FOR EACH ROW REPLACE _t_new (id, v) VALUES (NEW.id, NEW.v)",
        "INSERT INTO t VALUES (4, 'd')",
        "INSERT IGNORE INTO _t_new (id, v) SELECT * FROM t",
    )
    started.assert_catches_up()
    logged.execute("RENAME TABLE t TO _t_old, _t_new TO t", "DROP TABLE _t_old", "UPDATE t SET n = id")
    assert started.run()["t"]["snapshots"] == 1
    started.assert_equal()


def test_what_concerns_no_followed_table(started, logged):
    logged.execute(
        "SET binlog_format = 'STATEMENT'",
        "CREATE TEMPORARY TABLE t (n INT)",
        "INSERT INTO t VALUES (1)",
        "ALTER TABLE t ADD m INT",
        "TRUNCATE t",
        "DROP TABLE t",
        "CREATE TABLE other (t INT)",
        "INSERT INTO other SELECT id FROM t",
        "DROP TABLE other",
        "CREATE PROCEDURE p() TRUNCATE t",
        "CREATE VIEW v AS SELECT * FROM t",
        "ANALYZE TABLE t",
        "OPTIMIZE TABLE t",
    )
    with logged.new_login() as login:
        logged.execute(f"GRANT SELECT ON t TO {login.user}")
    started.assert_catches_up()


def test_a_kill_at_each_step_of_an_alter(waybill, into_innodb, logged, mariadb_target_proxy):
    """Each round is killed one write later than the last, until one gets through."""
    fill(logged, "t")
    into_innodb.run()
    for step in count():
        old, name = ("other", "a") if step % 2 else ("a", "other")
        logged.execute(
            "UPDATE t SET b = b + 1",
            f"ALTER TABLE t RENAME COLUMN {old} TO {name}, ADD n{step} INT DEFAULT {step}",
            f"INSERT INTO t (id, {name}) VALUES ({10 + step}, 'new')",
        )
        writes = count()
        pause = mariadb_target_proxy.pause_after(
            lambda request, writes=writes, step=step: (
                request.sql.startswith(("COMMIT", "CREATE TABLE", "RENAME", "DROP")) and next(writes) == step
            )
        )
        running = waybill.start("replicate", logged.url, "t", mariadb_target_proxy.url)
        while running.is_running and not pause.is_reached:
            running.ends_within(0.01)
        was_killed = pause.is_reached
        running.kill() if was_killed else running.wait()
        pause.release()
        into_innodb.assert_catches_up()
        if not was_killed:
            break
    assert step > 3
