"""Targets that cannot be replaced safely are refused by name, and foreign keys hold after a load."""

import pytest

from tests.e2e.mariadb.target.tables import COLUMNS, NEW, OLD, create, outcome, rows_of
from tests.e2e.support.jobs import assert_says

TABLE = f"CREATE TABLE t ({COLUMNS})"
KEYED = "n int PRIMARY KEY, s varchar(20)"
OWN_GRANT = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER ON `waybill`.*"


@pytest.mark.parametrize(
    ("statements", "phrase"),
    [
        ([TABLE + " ENGINE = MyISAM"], "engine MyISAM"),
        ([TABLE + " ENGINE = Aria TRANSACTIONAL = 1"], "engine Aria"),
        ([TABLE + " WITH SYSTEM VERSIONING"], "system versioning"),
        (["CREATE VIEW t AS SELECT 1 AS n, 'a' AS s"], "is a view"),
        (["CREATE SEQUENCE t"], "is a sequence"),
        ([TABLE, "CREATE TRIGGER audit AFTER DELETE ON t FOR EACH ROW DO 1"], "DELETE trigger audit"),
        (["CREATE TABLE t (x int, n int AS (x), s varchar(20) AS (x))"], "computes every column"),
        (["CREATE TABLE t (n int)"], "ADD `s` varchar(20)"),
        ([f"CREATE TABLE t ({COLUMNS}, needed int NOT NULL)"], "column needed is NOT NULL"),
    ],
)
def test_plan_refuses(loads, mariadb, mariadb_target, statements, phrase):
    create(mariadb, NEW)
    mariadb_target.execute(*statements)
    assert_says("\n".join(loads.problems()), phrase)


def test_an_update_trigger_and_partitions_are_no_obstacle(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    create(mariadb_target, OLD, options="PARTITION BY HASH (n) PARTITIONS 2")
    mariadb_target.execute("CREATE TRIGGER touch BEFORE UPDATE ON t FOR EACH ROW SET NEW.s = ''")
    loads.run()
    assert rows_of(mariadb_target) == NEW


@pytest.mark.parametrize(("exists", "needed"), [(True, "SELECT, INSERT, DELETE"), (False, "CREATE, INSERT")])
def test_the_grants_that_plan_names_are_enough(loads, mariadb, mariadb_target, exists, needed):
    create(mariadb, NEW)
    if exists:
        create(mariadb_target, OLD)
    with mariadb_target.new_login() as login:
        table = f"`{mariadb_target.database}`.`t`"
        mariadb_target.execute(f"GRANT ALTER ON {mariadb_target.database}.* TO {login.user}")
        sink = {"url": login.url}
        grants = [problem[problem.index("GRANT") :] for problem in loads.problems(sink=sink)]
        assert grants == [
            f"GRANT {grant} TO `{login.user}`@`%`" for grant in (OWN_GRANT, f"{needed} ON {table}")
        ]
        mariadb_target.execute(f"REVOKE ALTER ON {mariadb_target.database}.* FROM {login.user}", *grants)
        loads.run(sink=sink)
    assert outcome(mariadb_target) == (NEW, 1)


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "RESTRICT"])
def test_rows_that_refer_to_the_target_are_kept(loads, mariadb, mariadb_target, action):
    create(mariadb_target, [(1, "old"), (9, "old")], KEYED)
    mariadb_target.execute(
        f"CREATE TABLE `chi-ld é` (n int, CONSTRAINT link FOREIGN KEY (n) "
        f"REFERENCES t (n) ON DELETE {action})",
        "INSERT INTO `chi-ld é` VALUES (1), (NULL)",
    )
    with mariadb_target.new_login() as login:
        mariadb_target.execute(
            f"GRANT {OWN_GRANT} TO {login.user}",
            f"GRANT SELECT, INSERT, DELETE ON {mariadb_target.database}.* TO {login.user}",
            f"GRANT PROCESS ON *.* TO {login.user}",
        )
        sink = {"url": login.url}
        create(mariadb, NEW)
        loads.run(sink=sink)
        create(mariadb, NEW[1:])
        assert_says(loads.run(sink=sink, expect=1).stderr, "foreign key link", "chi-ld é")
    assert outcome(mariadb_target) == (NEW, 1)
    assert mariadb_target.column("SELECT n FROM `chi-ld é` ORDER BY n") == [None, 1]


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "RESTRICT"])
def test_without_process_no_row_of_an_unseen_table_is_orphaned(loads, mariadb, mariadb_target, action):
    create(mariadb, NEW)
    create(mariadb_target, [(9, "old")], KEYED)
    mariadb_target.execute(
        f"CREATE TABLE hidden (n int REFERENCES t (n) ON DELETE {action})", "INSERT INTO hidden VALUES (9)"
    )
    with mariadb_target.new_login() as login:
        for grant in (OWN_GRANT, "SELECT, INSERT, DELETE ON t"):
            mariadb_target.execute(f"GRANT {grant} TO {login.user}")
        assert_says(loads.run(sink={"url": login.url}, expect=1).stderr, "GRANT PROCESS ON *.*")
        assert outcome(mariadb_target) == ([(9, "old")], 0)
        assert mariadb_target.column("SELECT n FROM hidden") == [9]
        mariadb_target.execute("DROP TABLE hidden", "FLUSH TABLES t")
        loads.run(sink={"url": login.url})
    assert outcome(mariadb_target) == (NEW, 1)


def test_a_table_that_refers_to_the_target_must_be_readable(loads, mariadb, mariadb_target):
    create(mariadb, NEW)
    create(mariadb_target, OLD, KEYED)
    mariadb_target.execute("CREATE TABLE hidden (n int REFERENCES t (n) ON DELETE CASCADE)")
    with mariadb_target.new_login() as login:
        for grant in (OWN_GRANT, "SELECT, INSERT, DELETE ON t", "PROCESS ON *.*"):
            mariadb_target.execute(f"GRANT {grant} TO {login.user}")
        assert_says(loads.run(sink={"url": login.url}, expect=1).stderr, "GRANT SELECT ON", "hidden")
    assert outcome(mariadb_target) == (OLD, 0)


def test_rows_may_refer_to_later_ones_and_not_to_missing_ones(loads, mariadb, mariadb_target):
    create(mariadb_target, [(1, None), (2, 1)], "n int PRIMARY KEY, boss int REFERENCES t (n)")
    create(mariadb, [(1, 2), (2, None)], "n int, boss int")
    loads.run()
    create(mariadb, [(1, 3)], "n int, boss int")
    assert_says(loads.run(expect=1).stderr, "would refer to none")
    assert rows_of(mariadb_target) == [(1, 2), (2, None)]
