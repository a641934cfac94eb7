"""A public sample database, nycflights13, goes round all three databases and comes back unchanged."""

import csv
import io
import zipfile
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from importlib.metadata import distribution

import pytest

# Each table's columns in the order of its file, and its primary key.
TABLES = {
    "airlines": ("carrier char(2), name varchar(40)", "carrier"),
    "airports": (
        "faa char(3), name varchar(60), lat double, lon double, alt smallint, tz tinyint, dst char(1), "
        "tzone varchar(30)",
        "faa",
    ),
    "flights": (
        "year smallint, month tinyint, day tinyint, dep_time smallint, sched_dep_time smallint, "
        "dep_delay smallint, arr_time smallint, sched_arr_time smallint, arr_delay smallint, "
        "carrier char(2), flight int, tailnum varchar(6), origin char(3), dest char(3), air_time smallint, "
        "distance int, hour tinyint, minute tinyint, time_hour datetime",
        None,
    ),
    "planes": (
        "tailnum varchar(6), year smallint, type varchar(30), manufacturer varchar(30), model varchar(20), "
        "engines tinyint, seats smallint, speed smallint, engine varchar(20)",
        "tailnum",
    ),
    "weather": (
        "origin char(3), year smallint, month tinyint, day tinyint, hour tinyint, temp decimal(5,2), "
        "dewp decimal(5,2), humid decimal(5,2), wind_dir smallint, wind_speed double, wind_gust double, "
        "precip decimal(4,2), pressure decimal(5,1), visib decimal(4,2), time_hour datetime",
        "origin, time_hour",
    ),
}
# Of flights and weather, the quick run takes the days of a blizzard, which have the most NULLs.
QUICK_DAYS = ("2013-02-08", "2013-02-09")


def without_zone(value):
    is_zoned = isinstance(value, datetime) and value.tzinfo
    return value.astimezone(UTC).replace(tzinfo=None) if is_zoned else value


def parse(text, declared):
    if text == "NA":
        return None
    if declared == "datetime":
        return without_zone(datetime.fromisoformat(text))
    parsers = {"char": str, "varchar": str, "double": float, "decimal": Decimal}
    return parsers.get(declared.partition("(")[0], int)(text)


def read_table(table, days):
    folder = distribution("nycflights13").locate_file("nycflights13/data")
    file = f"{table}.csv"
    path = zipfile.Path(folder / f"{file}.zip", file) if table == "flights" else folder / file
    names, types = zip(*(column.split() for column in TABLES[table][0].split(", ")), strict=True)
    lines = csv.reader(io.StringIO(path.read_text(encoding="utf-8")))
    assert tuple(next(lines)) == names
    return [
        tuple(map(parse, line, types))
        for line in lines
        if "time_hour" not in names or line[-1].startswith(days)
    ]


@pytest.fixture(scope="module")
def sample(soak):
    return {table: read_table(table, "2013-02" if soak else QUICK_DAYS) for table in TABLES}


@pytest.mark.parametrize(
    "way", [("mssql_source", "clickhouse"), ("clickhouse", "mssql_source")], ids="-".join
)
def test_it_goes_round_unchanged(waybill, mariadb, mariadb_target, sample, request, way):
    for table, (columns, key) in TABLES.items():
        mariadb.execute(f"CREATE TABLE {table} ({columns}{f', PRIMARY KEY ({key})' if key else ''})")
        mariadb.insert(table, sample[table])

    previous = mariadb
    for stop in [*map(request.getfixturevalue, way), mariadb_target]:
        waybill.run("copy", previous.url, f"{previous.schema}.*", stop.url)
        assert (stop.tables(), stop.leftovers()) == (list(TABLES), [])
        for table, rows in sample.items():
            stored = Counter(tuple(map(without_zone, row)) for row in stop.rows(f"SELECT * FROM {table}"))
            assert stored == Counter(rows), f"{table} in {stop.kind}"
            waybill.run("compare", mariadb.url, table, stop.url)
        previous = stop

    mariadb_target.execute("UPDATE weather SET pressure = pressure + 0.1 WHERE pressure > 0 LIMIT 1")
    assert "pressure" in waybill.run("compare", mariadb.url, "weather", mariadb_target.url, expect=1).stdout
