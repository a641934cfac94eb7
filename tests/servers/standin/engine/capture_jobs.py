"""The capture and cleanup jobs, the procedures that do their work by hand, and those that describe capture.

A database's jobs are in its note, where the agent can see them without entering it.
"""

import time
from contextlib import closing, suppress
from typing import Any

import psycopg

from ..cluster import Cluster
from ..errors import SqlError
from ..names import folded, quoted
from ..sqltypes import MINUTE
from ..syntax.statements import parse_batch
from ..tds import reply
from ..translate.conversions import literal
from ..translate.scope import Scope
from . import data, databases
from .capture import JOB_DEFAULTS, LSN, find_instance, require_capture
from .session import Session

JOB_SETTINGS = ("maxtrans", "maxscans", "continuous", "pollinginterval", "retention", "threshold")
_SHORTEST_INTERVAL = 0.1
_RUNNING_JOBS = """
SELECT datname, description::jsonb->'jobs'->'capture'
FROM pg_database d JOIN pg_shdescription ON objoid = d.oid
WHERE description LIKE '{%"running": true%'"""


def run_agent(cluster: Cluster) -> None:
    """Scans each database whose capture job runs. It stays in none, so that they can be dropped."""
    scanned: dict[str, float] = {}
    with suppress(psycopg.OperationalError), closing(cluster.connect("postgres")) as server:
        while True:
            time.sleep(_SHORTEST_INTERVAL)
            jobs = dict(server.execute(_RUNNING_JOBS).fetchall())
            scanned = {name: at for name, at in scanned.items() if name in jobs}
            for name, job in jobs.items():
                if name not in scanned or time.monotonic() - scanned[name] >= job["pollinginterval"]:
                    most = job["maxtrans"] * job["maxscans"]
                    with suppress(psycopg.Error), closing(cluster.connect(name)) as database:
                        database.execute(f"SET lock_timeout = 1000; CALL sys.scan_log(true, {most})".encode())
                    scanned[name] = time.monotonic()


def _jobs(session: Session) -> dict[str, Any]:
    """Waits for a scan that is under way, and keeps the next from starting."""
    require_capture(session)
    session.run("CALL sys.hold_scans()")
    return dict(session.database_options().get("jobs", {}))


def _job(session: Session, kind: str) -> dict[str, Any]:
    if not (job := _jobs(session).get(folded(kind))):
        raise SqlError(22994, f"The Change Data Capture job '{kind}' does not exist for this database.")
    return dict(job)


def _save(session: Session, kind: str, job: dict[str, Any] | None) -> None:
    jobs = {name: kept for name, kept in (_jobs(session) | {folded(kind): job}).items() if kept}
    databases.save(session, session.database_options() | {"jobs": jobs})


def add_job(session: Session, kind: str, start: int, *settings: int | None) -> None:
    if folded(kind) not in JOB_DEFAULTS:
        raise SqlError(22992, f"The specified @job_type, {kind}, is not supported.")
    _save(session, kind, JOB_DEFAULTS[folded(kind)] | {"running": bool(start) and folded(kind) == "capture"})
    change_job(session, kind, *settings)


def drop_job(session: Session, kind: str) -> None:
    _job(session, kind)
    _save(session, kind, None)


def change_job(session: Session, kind: str, *settings: int | None) -> None:
    given = {key: int(value) for key, value in zip(JOB_SETTINGS, settings, strict=True) if value is not None}
    _save(session, kind, _job(session, kind) | given)


def switch_job(running: bool, session: Session, kind: str) -> None:
    job = _job(session, kind)
    if job.get("running", False) == running:
        state = "already running" if running else "not currently running"
        raise SqlError(22022, f"SQLServerAgent Error: Request refused because the job is {state}.")
    if folded(kind) == "capture":
        _save(session, kind, job | {"running": running})
        return
    # The retention counts back from the last commit that was captured.
    oldest = f"(SELECT max(tran_end_time) FROM sys.cdc_lsn_time_mapping) - {job['retention'] * MINUTE}"
    mark = literal(session.scalar(f"SELECT sys.time_to_lsn('smallest greater than or equal', {oldest})"), LSN)
    for (id,) in session.run("SELECT object_id FROM sys.cdc_change_tables").fetchall():
        session.run(f"CALL sys.clean_change_table({id}, {mark.sql})")
    session.run(f"DELETE FROM sys.cdc_lsn_time_mapping WHERE start_lsn < {mark.sql}")


def scan(session: Session, transactions: int, scans: int, *_continuous: object) -> None:
    if _jobs(session).get("capture", {}).get("running"):
        raise SqlError(22903, "Another connection is already running 'sp_replcmds' for Change Data Capture.")
    session.run(f"CALL sys.scan_log(false, {int(transactions) * int(scans)})")


def _instance(session: Session, name: str, as_owner: bool = False) -> int:
    require_capture(session, as_owner)
    if not (id := find_instance(session, name)):
        raise SqlError(22981, f"Capture instance '{name}' does not exist or access is denied.")
    return id


def clean_change_table(session: Session, instance: str, mark: bytes | None, _threshold: int) -> None:
    id, lsn = _instance(session, instance, as_owner=True), literal(mark, LSN).sql
    if mark and not session.scalar(f"SELECT 1 FROM sys.cdc_lsn_time_mapping WHERE start_lsn = {lsn}"):
        raise SqlError(22964, "The new low end point must be a start_lsn in cdc.lsn_time_mapping.")
    session.run(f"CALL sys.clean_change_table({id}, {lsn})")


def _answer(session: Session, query: str) -> None:
    count = data.select(Scope(session), parse_batch(query)[0][1])
    session.reply.done(reply.DONEINPROC, reply.COUNTED, "select", count)


def help_jobs(session: Session) -> None:
    require_capture(session)
    numbers = ", ".join(f"ISNULL({setting}, 0) AS {setting}" for setting in JOB_SETTINGS)
    _answer(session, f"SELECT job_type, job_name, {numbers} FROM sys.cdc_jobs ORDER BY job_type")


_SOURCE = (
    "OBJECT_SCHEMA_NAME(i.source_object_id) AS source_schema, OBJECT_NAME(i.source_object_id) AS source_table"
)


def help_instances(session: Session, schema: str | None, name: str | None) -> None:
    require_capture(session, as_owner=False)
    only = (
        f"WHERE source_schema = N{quoted(schema)} AND source_table = N{quoted(name)}"
        if schema and name
        else ""
    )
    _answer(session, f"SELECT * FROM (SELECT {_SOURCE}, i.* FROM sys.cdc_readable i) i {only}")


def _help_instance(table: str, columns: str, order: str, session: Session, instance: str) -> None:
    _answer(
        session,
        f"SELECT {_SOURCE}, capture_instance, {columns} FROM sys.cdc_readable i JOIN sys.cdc_{table} t "
        f"ON t.object_id = i.object_id WHERE i.object_id = {_instance(session, instance)} ORDER BY {order}",
    )


def help_columns(session: Session, instance: str) -> None:
    columns = "column_name, column_id, column_ordinal, column_type AS data_type"
    _help_instance("captured_columns", columns, "column_ordinal", session, instance)


def help_history(session: Session, instance: str) -> None:
    columns = "required_column_update, ddl_command, ddl_lsn, ddl_time"
    _help_instance("ddl_history", columns, "ddl_lsn", session, instance)
