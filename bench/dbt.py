"""`waybill dbt refresh` of one day, all of whose rows have changed, in a table of 365 days and in one of 10.

The baseline is only the ClickHouse half of a refresh that copies every row into a new table and exchanges it.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.contest import WRONG, Contestant
from bench.measure import Cost, measure, timed
from bench.results import EXACT, OURS, Role, Task
from bench.setting import Setting, drop_tables
from bench.targets import Target, at_most
from tests.e2e.support.dbt import Model, write_project
from tests.e2e.support.waybill import waybill_binary

ROWS_A_DAY = 2000
DAY = "2026-01-05"
SHORT = "waybill, 10 days"
REBUILD = "full shadow rebuild"
PARTITIONS = {"monthly": "toYYYYMM(sold_on)", "daily": "sold_on"}
COLUMNS = {"sold_on": "date not null", "id": "int not null", "amount": "bigint", "note": "nvarchar(40)"}
NAMES = ", ".join(COLUMNS)


class History:
    """A raw table in SQL Server, which can be read by day, and a model that passes its rows on."""

    def __init__(self, setting: Setting, days: int, rows_a_day: int) -> None:
        self._setting = setting
        self._raw = f"raw_{days}"
        self.name = ""
        self._project = Path()
        setting.clickhouse.execute(f"""
            CREATE TABLE {self._raw} ENGINE = MergeTree ORDER BY id AS SELECT
                toDate('2026-01-01') + intDiv(number, {rows_a_day}) AS sold_on, toInt32(number) AS id,
                toInt64(cityHash64(number) % 100000) AS amount, hex(cityHash64(number, 1)) AS note
            FROM numbers({days * rows_a_day})""")
        self._create_in_sql_server(self._raw)

    def _create_in_sql_server(self, table: str) -> None:
        setting = self._setting
        columns = ", ".join(f"{name} {declared}" for name, declared in COLUMNS.items())
        setting.mssql.execute(f"CREATE TABLE {table} ({columns}, PRIMARY KEY (sold_on, id))")
        setting.waybill("copy", setting.clickhouse, self._raw, setting.mssql, table)

    def adopt(self, partitions: str, folder: Path) -> None:
        self.name = f"{partitions}_{self._raw}"
        self._create_in_sql_server(self.name)
        design = {"physical_design": {"partition_by": PARTITIONS[partitions]}}
        model = Model(
            self.name, f"SELECT {NAMES} FROM dbo.{self._raw}", COLUMNS, ["sold_on", "id"], publish=design
        )
        self._project = write_project(
            folder / self.name, [model], self._setting.mssql.url, self._setting.clickhouse_target.url
        )
        self._dbt("adopt")

    def _dbt(self, command: str, *rest: str) -> Cost:
        return measure([str(waybill_binary()), "dbt", command, str(self._project), *rest], {})

    def change_the_day(self) -> None:
        self._setting.mssql.execute(f"UPDATE {self._raw} SET amount = amount + 1 WHERE sold_on = '{DAY}'")
        # As in an older table, the day shares its part with the rest of its partition.
        self._setting.clickhouse_target.execute(
            f"OPTIMIZE TABLE {self.name} FINAL SETTINGS optimize_skip_merged_partitions = 1"
        )

    def refresh(self) -> Cost:
        return self._dbt("refresh", "--day", DAY)

    def judge(self) -> str:
        """The day row by row, and the other days by their counts and sums."""
        for query in (
            f"SELECT {NAMES} FROM {{}} WHERE sold_on = '{DAY}' ORDER BY id",
            "SELECT sold_on, count(*), sum(amount) FROM {} GROUP BY sold_on ORDER BY sold_on",
        ):
            published = self._setting.clickhouse_target.rows(query.format(self.name))
            if published != self._setting.mssql.rows(query.format(self._raw)):
                return f"{WRONG}: the target differs from the model's rows"
        return EXACT


def rebuild(setting: Setting, table: str) -> Contestant:
    """Works on a copy, since it would make the table itself diverge."""
    clickhouse = setting.clickhouse_target
    copy_rows = "INSERT INTO {} SELECT * FROM {} SETTINGS max_partitions_per_insert_block = 0"
    clickhouse.execute(f"CREATE OR REPLACE TABLE rebuilt AS {table}", copy_rows.format("rebuilt", table))
    summary = f"SELECT count(), sum(cityHash64({NAMES})) FROM rebuilt"
    expected = clickhouse.rows(summary)
    statements = (
        "CREATE TABLE shadow AS rebuilt",
        copy_rows.format("shadow", "rebuilt"),
        "EXCHANGE TABLES shadow AND rebuilt",
        "DROP TABLE shadow",
    )
    return Contestant(
        REBUILD,
        lambda: timed(lambda: clickhouse.execute(*statements)),
        lambda: EXACT if clickhouse.rows(summary) == expected else f"{WRONG}: its rows have changed",
        Role.REFERENCE,
    )


def run(setting: Setting) -> None:
    rows_a_day = max(1, round(ROWS_A_DAY * setting.scale))
    year, short = History(setting, 365, rows_a_day), History(setting, 10, rows_a_day)

    def change_the_day() -> None:
        year.change_the_day()
        short.change_the_day()

    with tempfile.TemporaryDirectory() as folder:
        for partitions in PARTITIONS:
            year.adopt(partitions, Path(folder))
            short.adopt(partitions, Path(folder))
            contestants = [
                Contestant(OURS, year.refresh, year.judge, Role.OURS),
                Contestant(SHORT, short.refresh, short.judge, Role.REFERENCE),
                rebuild(setting, year.name),
            ]
            setting.hold(f"365 days, {partitions} partitions", contestants, change_the_day, rows=rows_a_day)
    for database in (setting.clickhouse, setting.clickhouse_target):
        drop_tables(database)


def targets(task: Task) -> Iterator[Target]:
    yield at_most("The time over that in a table of 10 days", task.ours.wall / task.entry(SHORT).wall, 1.5)
