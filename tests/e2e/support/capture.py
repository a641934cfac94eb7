"""Change data capture and change tracking, driven only by statements that Microsoft documents."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

import pytds

from tests.e2e.support.sql_server import Flavour, Session, SqlServer, bracket

WAIT_SECONDS = 120
JOB_REFUSED = 22022
LOG_READER_BUSY = 22903


def _wait_until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not holds():
        assert time.monotonic() < deadline, f"{what} did not happen in {WAIT_SECONDS} s"
        time.sleep(0.05)


class ChangeSource(SqlServer):
    """A database of its own. Tables go by their bare names; an instance is `schema_table` by default."""

    _job_runs = False

    def enable_cdc(
        self,
        table: str,
        *,
        schema: str = "dbo",
        instance: str | None = None,
        columns: str | None = None,
        role: str | None = None,
    ) -> str:
        """Gives the instance's name. The first call starts the job. Each waits for it, if it runs."""
        instance = instance or f"{schema}_{table}"
        first = not self.scalar("SELECT is_cdc_enabled FROM sys.databases WHERE name = DB_NAME()")
        if first:
            self.execute(
                "EXEC sys.sp_cdc_enable_db",
                "EXEC sys.sp_cdc_add_job N'capture', @start_job = 0, @pollinginterval = 0",
                "EXEC sys.sp_cdc_add_job N'cleanup', @start_job = 0",
            )
        self.rows(
            "EXEC sys.sp_cdc_enable_table @source_schema = %s, @source_name = %s, @capture_instance = %s, "
            "@role_name = %s, @captured_column_list = %s",
            *(schema, table, instance, role, columns),
        )
        if first:
            self.start_job()
        if self._job_runs:
            self.catch_up()
        return instance

    def disable_cdc(self, table: str, *, schema: str = "dbo", instance: str = "all") -> None:
        self.rows(
            "EXEC sys.sp_cdc_disable_table @source_schema = %s, @source_name = %s, @capture_instance = %s",
            *(schema, table, instance),
        )

    def start_job(self) -> None:
        self._insist_on("EXEC sys.sp_cdc_start_job", JOB_REFUSED)
        self._job_runs = True

    def stop_job(self) -> None:
        """Later commits stay in the log until `catch_up` or `start_job`."""
        self._insist_on("EXEC sys.sp_cdc_stop_job", JOB_REFUSED)
        self._job_runs = False

    def scan(self, transactions: int = 500) -> None:
        """With the job stopped, captures at most so many transactions."""
        self._insist_on(f"EXEC sys.sp_cdc_scan @maxtrans = {transactions}, @maxscans = 1", LOG_READER_BUSY)
        if self.flavour is Flavour.SQL_SERVER:  # The session would stay the database's only log reader.
            self.execute("EXEC sys.sp_replflush")

    def catch_up(self) -> None:
        """Returns once everything committed so far is in the change tables, whether or not the job runs."""
        now = self.scalar("SELECT GETDATE()")

        def scanned_in_vain() -> object:
            if not self._job_runs:
                self.scan()
            return self.rows(
                "SELECT 1 FROM sys.dm_cdc_log_scan_sessions "
                "WHERE session_id > 0 AND empty_scan_count > 0 AND end_time > DATEADD(millisecond, 4, %s)",
                now,
            )

        _wait_until(scanned_in_vain, "An empty log scan")

    def max_lsn(self) -> bytes:
        return bytes(self.scalar("SELECT sys.fn_cdc_get_max_lsn()"))

    def min_lsn(self, instance: str) -> bytes:
        return bytes(self.scalar("SELECT sys.fn_cdc_get_min_lsn(%s)", instance))

    def clean_up(self, instance: str, below: bytes | None = None) -> None:
        """Removes the changes before a commit, by default the last. Those of the same 3 ms stay with it."""
        self.catch_up()
        self.rows(
            "EXEC sys.sp_cdc_cleanup_change_table @capture_instance = %s, "
            f"@low_water_mark = 0x{(below or self.max_lsn()).hex()}",
            instance,
        )

    def enable_tracking(self, table: str, *, schema: str = "dbo") -> None:
        if not self.rows("SELECT 1 FROM sys.change_tracking_databases WHERE database_id = DB_ID()"):
            self.execute(f"ALTER DATABASE {bracket(self.database)} SET CHANGE_TRACKING = ON")
        self.execute(f"ALTER TABLE {bracket(schema)}.{bracket(table)} ENABLE CHANGE_TRACKING")

    def disable_tracking(self, table: str, *, schema: str = "dbo") -> None:
        self.execute(f"ALTER TABLE {bracket(schema)}.{bracket(table)} DISABLE CHANGE_TRACKING")

    def tracking_version(self) -> int:
        return int(self.scalar("SELECT CHANGE_TRACKING_CURRENT_VERSION()"))

    def expire_tracking(self, table: str, *, schema: str = "dbo") -> None:
        """Makes the present version the lowest valid one. A cleanup cannot do so in less than a minute."""
        self.disable_tracking(table, schema=schema)
        self.enable_tracking(table, schema=schema)

    def back_up(self) -> None:
        """The stand-in needs this to be the database's only session."""
        self.execute(f"BACKUP DATABASE {bracket(self.database)} TO DISK = '{self.database}.bak' WITH INIT")

    def restore(self) -> None:
        """Returns to the last `back_up`. The database's other sessions are ended."""
        name, job_ran = bracket(self.database), self._job_runs
        if job_ran:
            self.stop_job()
        self.execute(
            "USE master",
            f"ALTER DATABASE {name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE",
            f"RESTORE DATABASE {name} FROM DISK = '{self.database}.bak' WITH REPLACE, KEEP_CDC",
            f"ALTER DATABASE {name} SET MULTI_USER",
            f"USE {name}",
        )
        if job_ran:
            self.start_job()

    def _objects(self, catalog: str) -> list[tuple[Any, ...]]:
        """Leaves out what belongs to capture, so that `empty` does not drop it."""
        return [row for row in super()._objects(catalog) if row[0] != "cdc"]

    def _insist_on(self, statement: str, passing_error: int) -> None:
        """SQL Server Agent starts and stops jobs in its own time, and refuses requests meanwhile."""

        def accepted() -> bool:
            try:
                self.execute(statement)
            except pytds.DatabaseError as error:
                if error.number != passing_error or self.flavour is Flavour.STAND_IN:
                    raise
                return False
            return True

        _wait_until(accepted, statement)


@contextlib.contextmanager
def change_source(server: SqlServer) -> Iterator[ChangeSource]:
    """A new database that allows snapshot isolation, dropped afterwards. Skips the test on Babelfish."""
    server.needs("change data capture and change tracking", missing_on=Flavour.BABELFISH)
    with server.new_database() as database:
        database.allow_snapshots()
        database.close()
        try:
            with contextlib.closing(ChangeSource(database.address)) as source:
                yield source
        finally:
            with contextlib.closing(Session(database.address)) as session:
                session.execute("EXEC sys.sp_cdc_disable_db")  # Its job would keep the database in use.
