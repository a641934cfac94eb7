"""Text arrives as the server itself maps it to Unicode, or the load stops."""

import pytest

from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.jobs import Jobs, assert_says
from tests.e2e.support.mariadb import MariaDb

EVERY_CHARACTER = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x10000), 0x10000, 0x1F600, 0x10FFFF]))


def test_every_character_of_every_character_set(
    reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    names = [
        name
        for name in mariadb.column("SELECT character_set_name FROM information_schema.character_sets")
        if name != "binary"
    ]
    assert len(names) >= 39
    mariadb.execute(
        "SET sql_mode = ''",
        f"CREATE TABLE t ({', '.join(f'`{name}` MEDIUMTEXT CHARACTER SET {name}' for name in names)})",
    )
    mariadb.rows("SET @text = %s", EVERY_CHARACTER)
    mariadb.execute(f"INSERT INTO t VALUES ({', '.join(f'CONVERT(@text USING {name})' for name in names)})")
    reads.run()
    (stored,), (expected,) = clickhouse.rows("SELECT * FROM t"), mariadb.rows("SELECT * FROM t")
    assert [name for name, a, b in zip(names, stored, expected, strict=True) if a != b] == []
    assert stored[names.index("utf16")] == EVERY_CHARACTER


def test_known_bytes(reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse) -> None:
    cases = {
        "latin1": (b"caf\xe9 \x80 and more than a word\x81", "café € and more than a word\x81"),
        "swe7": (b"a[{", "aÄä"),
        "koi8r": ("Привет".encode("koi8_r"), "Привет"),
        "sjis": ("表ソｱa".encode("shift_jis"), "表ソｱa"),
        "ujis": ("丂漢".encode("euc_jp"), "丂漢"),
        "gbk": ("汉字?".encode("gbk"), "汉字?"),
        "utf16le": ("😀é".encode("utf-16-le"), "😀é"),
    }
    mariadb.execute(
        f"CREATE TABLE t ({', '.join(f'{name} VARCHAR(40) CHARACTER SET {name}' for name in cases)})"
    )
    literals = ", ".join(f"_{name} 0x{stored.hex()}" for name, (stored, _) in cases.items())
    mariadb.execute(f"INSERT INTO t VALUES ({literals})")
    reads.run()
    assert clickhouse.rows("SELECT * FROM t") == [tuple(text for _, text in cases.values())]


@pytest.mark.parametrize(
    ("charset", "stored"),
    [
        pytest.param("cp1251", "6198", id="an unassigned byte"),
        pytest.param("ascii", "61e9", id="beyond ASCII"),
        pytest.param("sjis", "8540", id="an unassigned pair"),
        pytest.param("cp932", "8790", id="a second code for one character"),
        pytest.param("ucs2", "d83dde00", id="surrogates"),
    ],
)
def test_text_without_an_exact_unicode_form_stops_the_load(
    reads: Jobs, mariadb: MariaDb, clickhouse: ClickHouse, charset: str, stored: str
) -> None:
    mariadb.execute(
        "SET sql_mode = ''",
        f"CREATE TABLE t (note VARCHAR(9) CHARACTER SET {charset})",
        f"INSERT INTO t VALUES (0x{stored})",
    )
    assert mariadb.scalar("SELECT LOWER(HEX(note)) FROM t") == stored
    for source in ({}, {"query": "SELECT note FROM t"}):
        assert_says(reads.run(source=source, expect=1).stderr, "column note", charset, "AS BINARY")
    assert clickhouse.tables() == []

    reads.run(source={"query": "SELECT CAST(note AS BINARY) AS note FROM t"})
    assert clickhouse.scalar("SELECT lower(hex(note)) FROM t") == stored
