"""Each value arrives alike through the snapshot and through the log, and finds its row again."""

import pytest

from tests.e2e.apply.mirrors import Mirrors, only_innodb, rows_of

# For each type, two values, and how to read it so that two servers give the same.
TYPES = {
    "TINYINT": ("-128", "127", "{}"),
    "SMALLINT UNSIGNED": ("65535", "0", "{}"),
    "INT": ("-2147483648", "-2147483647", "{}"),
    "BIGINT": ("-9223372036854775806", "9223372036854775807", "{}"),
    "BIT(9)": ("511", "0", "{} + 0"),
    "YEAR": ("0", "2155", "{} + 0"),
    "DECIMAL(9,9)": ("-0.999999999", "0.000000001", "{}"),
    "FLOAT": ("1.0000001", "-3.4e38", "{}"),
    "DOUBLE": ("0.30000000000000004", "-1.7976931348623157e308", "{}"),
    "DATE": ("'0000-00-00'", "'9999-12-31'", "{}"),
    "DATETIME(3)": ("'1000-01-01 00:00:00.050'", "'9999-12-31 23:59:59.999'", "{}"),
    "TIMESTAMP(6) NULL": ("'1970-01-01 00:00:01'", "'2038-01-19 03:14:07.999999'", "{}"),
    "TIME(2)": ("'-838:59:59.05'", "'00:00:00'", "{}"),
    "CHAR(2) CHARACTER SET latin1": ("'þ'", "'ÿ'", "{}"),
    "VARCHAR(9)": ("x'61001107'", "'\\\\N'", "{}"),
    "TEXT": ("'é😀\\t\\n\\\\ '", "REPEAT('😀', 3000)", "{}"),
    "BINARY(3)": ("x'000000'", "x'5c4e09'", "{}"),
    "BLOB": ("x'00ff2000'", "x'0a'", "{}"),
    "ENUM('a','bc')": ("'bc'", "'a'", "{}"),
    "SET('a','b')": ("'a,b'", "'b'", "{}"),
    "JSON": ("'{\"a\": [1]}'", "'null'", "{}"),
    "UUID": ("'00112233-4455-1677-8899-aabbccddee00'", "'00000000-0000-0000-0000-000000000000'", "{}"),
    "INET6": ("'::1'", "'2001:db8::'", "{}"),
    "POINT": ("ST_PointFromText('POINT(1 2)', 4326)", "ST_PointFromText('POINT(0 0)', 1)", "{}"),
}


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["key", "no key"])
def test_every_type(mirrors: Mirrors, key: str) -> None:
    def rows(first: int) -> str:
        cells = [[values[0] for values in TYPES.values()], [values[1] for values in TYPES.values()]]
        cells.append(["NULL"] * len(TYPES))
        return ", ".join(f"({first + n}, {', '.join(row)})" for n, row in enumerate(cells))

    columns = ", ".join(f"c{n} {declared}" for n, declared in enumerate(TYPES))
    read = "id, " + ", ".join(values[2].format(f"c{n}") for n, values in enumerate(TYPES.values()))
    mirrors.start(f"id INT {key}, {columns}", rows(0))
    mirrors.assert_equal(read)
    mirrors.source.execute(f"INSERT INTO t VALUES {rows(10)}", "UPDATE t SET id = id + 20 WHERE id < 10")
    mirrors.assert_catches_up(columns=read)


@only_innodb
def test_empty_strings_become_null_only_if_asked(mirrors: Mirrors) -> None:
    mirrors.start("id INT PRIMARY KEY, v VARCHAR(9) NOT NULL, b BLOB", "(1, '', ''), (2, ' ', 'x')")
    mirrors.assert_equal()
    pair = [mirrors.source.url, "t", mirrors.target.url, "loaded"]
    mirrors.waybill.run("copy", *pair, "--empty-strings", "null")
    assert mirrors.target.rows("SELECT * FROM loaded ORDER BY id") == [(1, None, None), (2, " ", b"x")]
    mirrors.waybill.run("compare", *pair, "--empty-strings", "null")
    mirrors.waybill.run("compare", *pair, expect=1)


def test_allowed_empty_strings_are_null_also_in_a_key(mirrors: Mirrors) -> None:
    allow = ("--empty-strings", "null")
    mirrors.start(
        "k VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY, v TEXT", "('', 'a'), ('a', ''), ('A', 'b')", *allow
    )
    mirrors.source.execute("UPDATE t SET v = '' WHERE k = ''", "DELETE FROM t WHERE k = 'a'")
    mirrors.run(*allow)
    assert rows_of(mirrors.target) == {(None, None): 1, ("A", "b"): 1}
