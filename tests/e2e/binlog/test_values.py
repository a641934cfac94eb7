"""Values that come through the log are those that a SELECT gives."""

import random
import struct
from collections.abc import Callable, Iterable

import pytest

from tests.e2e.binlog.streams import Streams
from tests.e2e.mariadb.test_source_charsets import EVERY_CHARACTER
from tests.e2e.mariadb.test_source_types import AS_BYTES, AS_TEXT, ROWS
from tests.e2e.support.mariadb import MariaDb

SetGlobal = Callable[[str, object], None]


def as_text(columns: Iterable[str]) -> list[str]:
    return [word for column in columns for word in ("--as-text", column)]


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, id="defaults"),
        pytest.param({"log_bin_compress": 1, "log_bin_compress_min_len": 10}, id="compressed"),
        pytest.param(
            {"binlog_checksum": "NONE", "binlog_row_metadata": "FULL", "column_compression_zlib_wrap": 1},
            id="no checksums",
        ),
    ],
)
def test_values_arrive_exactly(streams: Streams, set_global: SetGlobal, settings: dict[str, object]) -> None:
    """The table has no key, so an update or a delete only finds its row if every value is the snapshot's."""
    cases = {f"c{index}": case for index, case in enumerate((AS_TEXT | AS_BYTES).items())}
    options = as_text(name for name, (declared, _) in cases.items() if declared in AS_TEXT)
    definitions = ", ".join(f"{name} {declared}" for name, (declared, _) in cases.items())

    def insert(source: MariaDb, first: int) -> None:
        source.execute("SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES'")
        for row in range(ROWS):
            literals = [[*values, *["NULL"] * ROWS][row] for _, values in cases.values()]
            source.execute(f"INSERT INTO t VALUES ({first + row}, {', '.join(literals)})")

    streams.source.execute(f"CREATE TABLE t (id INT, {definitions})")
    insert(streams.source, 100)
    streams.run(*options)
    for name, value in settings.items():
        set_global(name, value)
    writer = streams.source.connect()
    insert(writer, 200)
    writer.execute("DELETE FROM t WHERE id < 200", "UPDATE t SET id = id - 200")
    report = streams.run(*options)["t"]
    assert [report[count] for count in ("snapshots", "inserts", "updates", "deletes")] == [0, *[ROWS] * 3]

    stored = streams.target.rows(f"SELECT {', '.join(f'hex({name})' for name in cases)} FROM t ORDER BY id")
    for (declared, values), column in zip(cases.values(), zip(*stored, strict=True), strict=True):
        expected = [(v.encode() if isinstance(v, str) else v).hex().upper() for v in values.values()]
        assert list(column) == expected + [None] * (ROWS - len(expected)), declared


def random_columns(draw: random.Random) -> dict[str, Callable[[], object]]:
    def digits(count: int) -> str:
        return "".join(draw.choice("0000123456789") for _ in range(count))

    def clock(hours: int) -> str:
        return f"{draw.randrange(hours)}:{draw.randrange(60)}:{draw.randrange(60)}.{digits(6)}"

    def date(first: int, last: int) -> str:
        return f"{draw.randint(first, last)}-{draw.randint(1, 12)}-{draw.randint(1, 28)}"

    def sparse(count: int) -> str:
        return "".join(
            draw.choice(["0000", "0000", "ffff", f"{draw.getrandbits(14):04x}"]) for _ in range(count)
        )

    def integer(bits: int, least: int) -> Callable[[], object]:
        return lambda: least + draw.choice([0, 2**bits - 1, draw.getrandbits(bits)])

    def decimal(precision: int, scale: int) -> Callable[[], object]:
        return lambda: f"{draw.choice('+-')}0{digits(draw.randint(0, precision - scale))}.{digits(scale)}"

    def labels(count: int) -> str:
        return ", ".join(f"'m{index}'" for index in range(count))

    columns: dict[str, Callable[[], object]] = {"YEAR": lambda: draw.randint(1901, 2155)}
    for name, bits in {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}.items():
        columns |= {f"{name} UNSIGNED": integer(bits, 0), name: integer(bits, -(2 ** (bits - 1)))}
    for precision in (1, 8, 9, 10, 18, 19, 27, 38, 39, 65):
        for scale in (0, min(precision, 38), draw.randint(0, min(precision, 38))):
            columns[f"DECIMAL({precision},{scale})"] = decimal(precision, scale)
    for scale in range(7):
        columns[f"TIME({scale})"] = lambda: draw.choice(["", "-"]) + clock(draw.choice([1, 839]))
        columns[f"DATETIME({scale})"] = lambda: f"{date(1000, 9999)} {clock(24)}"
        columns[f"TIMESTAMP({scale}) NULL"] = lambda: f"{date(1971, 2037)} {clock(24)}"
    return columns | {
        "DATE": lambda: date(1000, 9999),
        "INET6": lambda: bytes.fromhex(draw.choice([sparse(8), "0" * 20 + sparse(3)])),
        "INET4": lambda: bytes.fromhex(sparse(2)),
        "UUID": lambda: f"{sparse(3)}{draw.randint(1, 7)}123{draw.choice('089c')}000{sparse(3)}",
        f"ENUM({labels(300)})": lambda: draw.randint(1, 300),
        f"SET({labels(17)})": integer(17, 0),
        f"SET({labels(40)})": integer(40, 0),
        "CHAR(255)": lambda: "😀" * draw.randrange(250) + " " * draw.randrange(3),
        "CHAR(9) CHARACTER SET utf16": lambda: draw.choice(["", " ", "\u2020 ", "a\t"]),
        "VARCHAR(255) CHARACTER SET latin1 COMPRESSED": lambda: "é" * draw.randrange(256),
        "TINYTEXT": lambda: " " * draw.randrange(256),
        "LONGTEXT CHARACTER SET cp1251": lambda: "ж" * draw.randrange(999),
    }


@pytest.mark.parametrize("current_temporal_format", [1, 0])
def test_random_values(streams: Streams, set_global: SetGlobal, current_temporal_format: int) -> None:
    set_global("mysql56_temporal_format", current_temporal_format)
    draw = random.Random(current_temporal_format)
    columns = {f"c{index}": column for index, column in enumerate(random_columns(draw).items())}
    definitions = ", ".join(f"{name} {declared}" for name, (declared, _) in columns.items())
    streams.source.execute(f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})")
    streams.run(*as_text(columns))
    rows = [
        [row, *(draw.choice([value()] * 9 + [None]) for _, value in columns.values())] for row in range(200)
    ]
    streams.source.insert("t", rows)
    assert streams.run(*as_text(columns))["t"]["inserts"] == len(rows)

    expected = streams.source.rows(f"SELECT {', '.join(f'CONCAT({c})' for c in columns)} FROM t ORDER BY id")
    stored = streams.target.rows(f"SELECT {', '.join(columns)} FROM t ORDER BY id")
    for index, (declared, _) in enumerate(columns.values()):
        zone = "+00:00" if declared.startswith("TIMESTAMP") else ""
        assert [row[index] for row in stored] == [row[index] and row[index] + zone for row in expected], (
            declared
        )


def test_floats_bits_and_zero_timestamps(streams: Streams) -> None:
    streams.source.execute("CREATE TABLE t (f FLOAT, d DOUBLE, b BIT(1), z TIMESTAMP(3), e TIMESTAMP(3))")
    streams.run("--zero-dates", "null")
    streams.source.execute("INSERT INTO t VALUES (0.1, -1.7976931348623157e308, 1, 0, FROM_UNIXTIME(0.001))")
    streams.run("--zero-dates", "null")
    (tenth,) = struct.unpack("f", struct.pack("f", 0.1))
    assert streams.target.rows("SELECT toFloat64(f), d, b, z, toUnixTimestamp64Milli(e) FROM t") == [
        (tenth, -1.7976931348623157e308, True, None, 1)
    ]


def test_every_character_set(streams: Streams, logged: MariaDb) -> None:
    names = logged.column("SELECT character_set_name FROM information_schema.character_sets")
    names.remove("binary")
    types = {"MEDIUMTEXT": "@text", "CHAR(100)": "'a '", "VARCHAR(70)": "'b '", "ENUM('x', '?')": "'?'"}
    columns = {
        f"{declared} CHARACTER SET {name}": f"CONVERT({value} USING {name})"
        for name in names
        for declared, value in types.items()
    }
    definitions = ", ".join(f"c{index} {declared}" for index, declared in enumerate(columns))
    logged.execute("SET sql_mode = '', innodb_strict_mode = 0")
    logged.execute(f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})")
    streams.run()
    logged.rows("SET @text = %s", EVERY_CHARACTER[:2000] + EVERY_CHARACTER[2000::7])
    logged.execute(f"INSERT INTO t VALUES (1, {', '.join(columns.values())})")
    streams.assert_catches_up()


def test_text_without_an_exact_unicode_form_stops_the_stream(streams: Streams, logged: MariaDb) -> None:
    logged.execute("CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(9) CHARACTER SET cp1251)")
    streams.run()
    logged.execute("INSERT INTO t VALUES (1, 0x6198)")
    streams.assert_stops("column note", "cp1251")
    assert not streams.mirrored()


def test_hidden_and_virtual_columns(streams: Streams, logged: MariaDb) -> None:
    logged.execute(
        "CREATE TABLE t (n INT, unseen INT INVISIBLE DEFAULT 7, twice INT AS (n * 2) VIRTUAL, note TEXT, "
        "loud TEXT AS (UPPER(note)) VIRTUAL, kept INT AS (n + 1) STORED, "
        "UNIQUE (note), UNIQUE (n) USING HASH)",
        "INSERT INTO t (n, note) VALUES (1, 'a'), (2, 'b'), (3, 'c')",
    )
    streams.run()
    logged.execute(
        "INSERT INTO t (n, note) VALUES (4, 'd')",
        "UPDATE t SET n = 9 WHERE note = 'a'",
        "REPLACE INTO t (n, note) VALUES (4, 'e')",
        "INSERT INTO t (n, note) VALUES (3, 'x') ON DUPLICATE KEY UPDATE note = 'f'",
        "DELETE FROM t WHERE n = 2",
    )
    streams.assert_catches_up()


def test_keys(streams: Streams, logged: MariaDb) -> None:
    keys = {
        "folded": ("k VARCHAR(9) PRIMARY KEY, n INT", ["k"]),
        "only_unique": ("k VARCHAR(9) NOT NULL UNIQUE, n INT", ["k"]),
        "nullable": ("k VARCHAR(9) UNIQUE, n INT", []),
    }
    for name, (columns, _) in keys.items():
        logged.execute(f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES ('a', 1), ('b', 2)")
    reports = streams.run(tables="*")
    for name, (_, key) in keys.items():
        assert reports[name]["key"] == key
        logged.execute(f"UPDATE {name} SET k = IF(k = 'a', 'A', 'b ')")
    streams.run(tables="*")
    for name in keys:
        streams.assert_equal(name)
