"""A seeded stream of transactions and DDL on the tables `keyed` and `keyless`."""

import random
from datetime import datetime, timedelta
from decimal import Decimal

import pymysql

from tests.e2e.support.mariadb import MariaDb

TABLES = ("keyed", "keyless")
TEXTS = ["a", "A", "a ", "NULL", "\\N", "é漢😀", "x" * 300]
DUPLICATE_KEY = 1062
SWAP_CASE = "IF(BINARY code = LOWER(code), UPPER(code), LOWER(code))"


class Workload:
    """Its values are those that every target holds and every client reads alike."""

    def __init__(self, source: MariaDb, seed: int) -> None:
        self._source = source
        self._random = random.Random(seed)
        self._extras: list[str] = []
        self._names = 0
        source.execute(
            "CREATE TABLE keyed (id INT NOT NULL, code VARCHAR(4) NOT NULL, n SMALLINT, big INT UNSIGNED, "
            "price DECIMAL(12,3), ratio DOUBLE, note VARCHAR(300), seen DATETIME(6), born DATE, "
            "size ENUM('s', 'm'), PRIMARY KEY (id, code))",
            "CREATE TABLE keyless (id INT NOT NULL, note VARCHAR(300))",
        )

    def step(self) -> None:
        if self._random.random() < 0.06:
            self._change_schema()
        self._source.execute("BEGIN")
        for _ in range(self._random.randint(1, 6)):
            try:
                self._change_rows()
            except pymysql.IntegrityError as error:
                assert error.args[0] == DUPLICATE_KEY
        self._source.execute("ROLLBACK" if self._random.random() < 0.1 else "COMMIT")

    def _values(self) -> list[object]:
        pick = self._random
        moment = datetime(1960, 1, 1) + timedelta(microseconds=pick.randrange(10**15 * 3))
        values = [
            pick.choice([-32768, 32767, 0]),
            pick.randrange(2**32),
            Decimal(pick.randrange(-(10**11), 10**11)) / 1000,
            pick.random() * 10 ** pick.randint(-5, 20),
            pick.choice(TEXTS),
            moment,
            moment.date(),
            pick.choice("sm"),
        ]
        return [None if pick.random() < 0.2 else value for value in values]

    def _change_rows(self) -> None:
        pick = self._random
        key, code, text = pick.randrange(60), pick.choice(["a", "b", "é"]), pick.choice(TEXTS)
        columns = "id, code, n, big, price, ratio, note, seen, born, size"
        insert = (
            f"INSERT INTO keyed ({columns}) VALUES ({', '.join(['%s'] * 10)})",
            key,
            code,
            *self._values(),
        )
        statement, *parameters = pick.choice(
            [
                *[insert] * 5,
                ("UPDATE keyed SET note = %s, n = 7 WHERE id BETWEEN %s AND %s", text, key, key + 5),
                ("UPDATE keyed SET seen = NOW(6), price = price * 0.5 WHERE id = %s", key),
                ("UPDATE keyed SET id = id + 1 WHERE id >= %s ORDER BY id DESC", key + 20),
                (f"UPDATE keyed SET code = {SWAP_CASE} WHERE id = %s", key),
                ("DELETE FROM keyed WHERE id = %s", key),
                ("INSERT INTO keyless VALUES (%s, %s), (%s, %s)", key % 4, text, key % 4, text),
                ("UPDATE keyless SET note = %s WHERE id = %s LIMIT 1", text, key % 4),
                ("DELETE FROM keyless WHERE id = %s LIMIT 2", key % 4),
            ]
        )
        self._source.rows(str(statement), *parameters)

    def _change_schema(self) -> None:
        self._names += 1
        new = f"extra{self._names}"
        choice = self._random.randrange(6 if self._extras else 3)
        if choice == 0:
            self._source.execute("TRUNCATE keyless")
        elif choice == 1:
            self._source.execute(
                "CREATE TABLE ghost LIKE keyed",
                "INSERT INTO ghost SELECT * FROM keyed WHERE id % 7 > 0",
                "RENAME TABLE keyed TO old, ghost TO keyed",
                "DROP TABLE old",
            )
        elif choice == 2:
            self._source.execute(f"ALTER TABLE keyed ADD {new} INT NOT NULL DEFAULT {self._names} AFTER code")
            self._extras.append(new)
        elif choice == 3:
            self._source.execute(f"ALTER TABLE keyed DROP {self._extras.pop(0)}")
        elif choice == 4:
            self._source.execute(f"ALTER TABLE keyed RENAME COLUMN {self._extras.pop()} TO {new}")
            self._extras.append(new)
        else:
            self._source.execute(f"ALTER TABLE keyed MODIFY {self._extras[0]} DECIMAL(14,2) NULL")
