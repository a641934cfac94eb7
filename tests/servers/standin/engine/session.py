"""One login's PostgreSQL connection: its database, settings, transaction and interruption."""

import hashlib
import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psycopg

from ..cluster import Cluster
from ..collations import collation
from ..errors import CancelledError, SqlError, from_postgres, unsupported
from ..names import folded, physical, quoted
from ..tds import reply
from ..tds.login import Login

_descriptors = itertools.count(0x3300000001)
_spids = itertools.cycle(range(51, 32768))


def password_hash(password: str) -> str:
    return hashlib.sha256(password.encode()).hexdigest()


@dataclass
class Settings:
    xact_abort: bool = False
    nocount: bool = False
    fmtonly: bool = False
    implicit_transactions: bool = False
    numeric_roundabort: bool = False  # Shows only in @@OPTIONS.
    lock_timeout: int = -1
    rowcount: int = 0  # Limits only SELECT here.
    isolation: str = "read committed"
    identity_insert: int = 0  # The table's id.

    @property
    def options(self) -> int:
        """@@OPTIONS, with the ANSI options that are always on here."""
        switches = {
            2: self.implicit_transactions,
            512: self.nocount,
            8192: self.numeric_roundabort,
            16384: self.xact_abort,
        }
        return 5432 + sum(bit for bit, on in switches.items() if on)


class Session:
    """Belongs to the thread that answers requests. Only `interrupt` is for another."""

    postgres: psycopg.Connection[Any]

    def __init__(self, cluster: Cluster, to_client: reply.Reply, login: Login) -> None:
        self.cluster, self.reply = cluster, to_client
        self.spid = next(_spids)
        self.settings = Settings()
        self.depth = self.descriptor = self.row_count = 0
        self.in_snapshot = False
        # Application locks by their owner, each as the statement that releases it.
        self.transaction_applocks: list[str] = []
        self.session_applocks: list[str] = []
        self.interrupted = threading.Event()
        self.is_sa = folded(login.user) == "sa"
        self.database = self.collation = ""
        self._login = login
        self._running = False
        self._running_lock = threading.Lock()
        self._authenticate()
        try:
            self.use(login.database or "master")
        except SqlError:
            message = f'Cannot open database "{login.database}" requested by the login. The login failed.'
            raise SqlError(4060, message, 11) from None

    def close(self) -> None:
        self.postgres.close()

    def _authenticate(self) -> None:
        expected = [password_hash(self.cluster.sa_password)]
        if not self.is_sa:
            with closing(self.cluster.connect("postgres")) as server:
                query = "SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = %s"
                expected = [row[0] for row in server.execute(query, [physical(self._login.user)])]
        if password_hash(self._login.password) not in expected:
            raise SqlError(18456, f"Login failed for user '{self._login.user}'.", 14)

    def use(self, database: str) -> None:
        if folded(database) != folded(self.database):
            if self.depth:
                raise unsupported("USE in a transaction")
            previous = self.postgres if self.database else None
            self.postgres = self._enter(database)
            if previous:
                previous.close()
        options = self.database_options()
        self.reply.change(reply.DATABASE, options["name"], self.database or "master")
        self.database, self.collation = options["name"], options["collation"]
        self.reply.message(SqlError(5701, f"Changed database context to '{self.database}'.", 0))
        self.reply.change(reply.COLLATION, collation(self.collation).wire)

    def _enter(self, database: str) -> psycopg.Connection[Any]:
        try:
            postgres = self.cluster.connect(physical(database))
        except psycopg.OperationalError:
            raise SqlError(911, f"Database '{database}' does not exist.") from None
        login, guest = physical(self._login.user), folded(database) == "master"
        user = postgres.execute("SELECT name FROM sys.users WHERE login = %s", [login]).fetchone()
        if not (user or guest):
            postgres.close()
            raise SqlError(916, f'The login is not able to access the database "{database}".', 14)
        name = user[0] if user else "guest"
        identity = {"login": login, "login_name": self._login.user, "user": physical(name), "user_name": name}
        postgres.execute(";".join(f'SET "standin.{k}" = {quoted(v)}' for k, v in identity.items()).encode())
        return postgres

    def database_options(self) -> dict[str, Any]:
        query = "SELECT note FROM sys.all_databases WHERE datname = current_database()"
        return dict(self.postgres.execute(query).fetchall()[0][0])

    def reset(self) -> None:
        """For a pooled connection that is handed to its next user."""
        if self.depth:
            self.rollback()
        self.postgres.execute("SELECT pg_advisory_unlock_all(); DISCARD TEMP")
        self.session_applocks.clear()
        self.settings = Settings()
        self.reply.change(reply.RESET, b"")
        self.use(self._login.database or "master")

    def interrupt(self) -> None:
        """Repeats itself, because PostgreSQL ignores a cancellation that arrives ahead of the statement."""
        self.interrupted.set()
        while True:
            with self._running_lock, suppress(psycopg.Error):
                if not self._running:
                    return
                self.postgres.cancel_safe()
            time.sleep(0.02)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Also turns PostgreSQL's errors into SQL Server's."""
        with self._running_lock:
            if self.interrupted.is_set():
                raise CancelledError
            self._running = True
        try:
            yield
        except psycopg.errors.QueryCanceled:
            raise CancelledError from None
        except psycopg.Error as error:
            if self.postgres.closed:
                raise EOFError from None
            raise from_postgres(error) from None
        finally:
            with self._running_lock:
                self._running = False

    def run(self, sql: str) -> psycopg.Cursor[Any]:
        with self.interruptible():
            return self.postgres.execute(sql.encode())

    def scalar(self, sql: str) -> Any:
        row = self.run(sql).fetchone()
        return row[0] if row else None

    @contextmanager
    def statement(self) -> Iterator[None]:
        """Undoes everything inside it, and no more, if it ends with an exception."""
        nested, timeout = self.depth > 0, self.settings.lock_timeout
        start = "SAVEPOINT statement" if nested else self._begin_sql()
        self.postgres.execute(
            f"{start}; SET LOCAL lock_timeout = {0 if timeout < 0 else timeout or 1}".encode()
        )
        try:
            yield
        except BaseException:
            self.postgres.execute("ROLLBACK TO statement; RELEASE statement" if nested else "ROLLBACK")
            raise
        self.postgres.execute("RELEASE statement" if nested else "COMMIT")

    def _begin_sql(self) -> str:
        self.in_snapshot = self.settings.isolation == "snapshot"
        return "BEGIN ISOLATION LEVEL REPEATABLE READ" if self.in_snapshot else "BEGIN"

    def begin(self) -> None:
        if not self.depth:
            self.postgres.execute(self._begin_sql().encode())
            self.descriptor = next(_descriptors)
            self.reply.change(reply.BEGAN, self.descriptor.to_bytes(8, "little"))
        self.depth += 1

    def commit(self) -> None:
        if not self.depth:
            raise SqlError(3902, "The COMMIT TRANSACTION request has no corresponding BEGIN TRANSACTION.")
        self.depth -= 1
        if not self.depth:
            self._end("COMMIT", reply.COMMITTED)

    def rollback(self) -> None:
        if not self.depth:
            raise SqlError(3903, "The ROLLBACK TRANSACTION request has no corresponding BEGIN TRANSACTION.")
        self._end("ROLLBACK", reply.ROLLED_BACK)

    def _end(self, command: str, change: int) -> None:
        self.postgres.execute(";".join([command, *self.transaction_applocks]).encode())
        self.reply.change(change, b"", self.descriptor.to_bytes(8, "little"))
        self.depth = self.descriptor = 0
        self.transaction_applocks.clear()
