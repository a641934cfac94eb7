"""Reads the target between the requests of a load, as another user would."""

import threading
from collections.abc import Callable
from typing import Any

import pymysql
import pytds
from clickhouse_connect.driver.exceptions import DatabaseError

from tests.e2e.recovery.targets import may_write
from tests.e2e.support.database import Database
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import Request
from tests.e2e.support.sql_server import LOCK_TIMEOUT_ERROR, SqlServer

Rows = list[tuple[Any, ...]] | None  # None: there is no such table.

NO_SUCH_TABLE = {"mssql": (208, 33557097), "mariadb": (1146,), "clickhouse": (60,)}  # The second: Babelfish.
LOCKED = {"mssql": (LOCK_TIMEOUT_ERROR,), "mariadb": (1205,), "clickhouse": ()}


def number_of(error: Any) -> Any:
    if isinstance(error, pymysql.Error):
        return error.args[0]
    return error.code if isinstance(error, DatabaseError) else error.number


def impatient_session(target: Database) -> Callable[[str], list[tuple[Any, ...]]]:
    if isinstance(target, SqlServer):
        session = target.connect()
        session.execute("SET LOCK_TIMEOUT 5")
        return session.rows
    if isinstance(target, MariaDb):
        other = target.connect()
        other.execute("SET lock_wait_timeout = 0")
        return other.rows
    return target.rows


class Reader:
    """`seen` has each content that differed from the one before. A read that would wait sees nothing."""

    def __init__(self, target: Database) -> None:
        self.seen: list[Rows] = []
        self._kind = target.kind
        self._rows = impatient_session(target)
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> None:
        """An `after` hook."""
        if may_write(request.sql):
            self.look()

    def look(self) -> None:
        with self._lock:
            rows: Rows = None
            try:
                rows = sorted(self._rows("SELECT id, day, note FROM events"))
            except (pytds.Error, pymysql.Error, DatabaseError) as error:
                if number_of(error) in LOCKED[self._kind]:
                    return
                if number_of(error) not in NO_SUCH_TABLE[self._kind]:
                    raise
            if self.seen[-1:] != [rows]:
                self.seen.append(rows)

    def take(self) -> list[Rows]:
        """Looks once more, and starts afresh."""
        self.look()
        with self._lock:
            seen, self.seen = self.seen, []
        return seen
