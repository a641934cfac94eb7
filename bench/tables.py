"""Many tables of ten rows from MariaDB in one command, beside one CREATE and one INSERT for each."""

from collections.abc import Iterator, Sequence

from bench.contest import WRONG, Contestant
from bench.growth import A_TENTH, GROWTH, linear
from bench.measure import timed
from bench.results import EXACT, OURS, Role, Task
from bench.setting import Setting, drop_tables
from bench.targets import Target
from tests.e2e.support.database import Database

TABLES = 200
ROWS = [(number, f"row {number}") for number in range(10)]


def create_and_fill(database: Database, names: Sequence[str]) -> None:
    """On one open connection, with no stage, verification or receipt."""
    definition = "(id int NOT NULL PRIMARY KEY, label varchar(20) NOT NULL)"
    if database.kind == "clickhouse":
        definition = (
            "(id Int32, label String) ORDER BY id SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"
        )
    values = ", ".join(map(repr, ROWS))
    for name in names:
        database.execute(f"CREATE TABLE {name} {definition}", f"INSERT INTO {name} VALUES {values}")


def contest(setting: Setting, source: Database, names: Sequence[str], target: Database) -> None:
    def judge(expected: Sequence[str] = names) -> str:
        whole = all(target.rows(f"SELECT * FROM {name} ORDER BY id") == ROWS for name in expected)
        return EXACT if whole else WRONG

    tenth = [name for name in names if name.endswith("0")]
    contestants = [
        Contestant(OURS, lambda: setting.waybill("copy", source, "*", target), judge, Role.OURS),
        Contestant(
            A_TENTH,
            lambda: setting.waybill("copy", source, "*0", target),
            lambda: judge(tenth),
            Role.REFERENCE,
        ),
        Contestant(
            "bare statements", lambda: timed(lambda: create_and_fill(target, names)), judge, Role.REFERENCE
        ),
    ]
    name = f"{len(names)} tables into {target.kind}"
    setting.hold(name, contestants, lambda: drop_tables(target), rows=len(names) * len(ROWS))


def run(setting: Setting) -> None:
    names = [f"small_{number}" for number in range(GROWTH * max(1, round(TABLES * setting.scale / GROWTH)))]
    with setting.mariadb.new_database() as source:
        create_and_fill(source, names)
        for target in (setting.clickhouse_target, setting.mssql, setting.mariadb):
            contest(setting, source, names, target)


def targets(task: Task) -> Iterator[Target]:
    yield linear(task)
