"""BACKUP and RESTORE. A backup is a copy of the PostgreSQL database, named after its file."""

import json
import uuid
from typing import Any

from ..errors import SqlError, unsupported
from ..names import folded, physical, quoted
from . import databases
from .session import Session


def _copy_name(session: Session, file: str) -> str:
    if not session.is_sa:
        raise SqlError(262, "BACKUP DATABASE permission denied.", 14)
    return f"backup{physical(file)}"


def _id_and_note(session: Session, stored: str) -> tuple[int, dict[str, Any]]:
    query = "SELECT oid, shobj_description(oid, 'pg_database')::jsonb FROM pg_database"
    return session.run(f"{query} WHERE datname = '{stored}'").fetchone() or (0, {})


def backup(session: Session, name: str, file: str, _options: list[str]) -> None:
    copy, options = _copy_name(session, file), databases.alterable(session, name)
    session.run(f"DROP DATABASE IF EXISTS {copy}")
    try:
        session.run(f"CREATE DATABASE {copy} TEMPLATE {physical(name)} STRATEGY file_copy")
    except SqlError as error:
        raise unsupported("a backup while other sessions use the database") from error
    # The space keeps it out of sys.databases.
    session.run(f"COMMENT ON DATABASE {copy} IS {quoted(' ' + json.dumps(options))}")


def restore(session: Session, name: str, file: str, options: list[str]) -> None:
    """The database gets a new recovery fork. Its id and its jobs, which are not in a backup, stay."""
    copy = _copy_name(session, file)
    (_, saved), (id, replaced) = _id_and_note(session, copy), _id_and_note(session, physical(name))
    if not saved:
        raise SqlError(3201, f"Cannot open backup device '{file}'.")
    if folded(name) == folded(session.database):
        raise SqlError(
            3102, f"RESTORE cannot process database '{name}' because it is in use by this session."
        )
    if replaced and "replace" not in options:
        raise SqlError(3159, f'The tail of the log for the database "{name}" has not been backed up.')
    if saved.get("cdc") and folded(saved["name"]) != folded(name) and "keep_cdc" not in options:
        raise unsupported("restoring a captured database under another name without KEEP_CDC")
    try:
        session.run(f"DROP DATABASE IF EXISTS {physical(name)}")
    except SqlError as error:
        raise SqlError(
            3101, "Exclusive access could not be obtained because the database is in use."
        ) from error
    session.run(
        f"CREATE DATABASE {physical(name)} TEMPLATE {copy} STRATEGY file_copy {f'OID {id}' if id else ''}"
    )
    databases.scalar_in(session, name, "DELETE FROM sys.cdc_scans RETURNING 1")
    databases.save(
        session, saved | {"name": name, "fork": str(uuid.uuid4()), "jobs": replaced.get("jobs", {})}
    )
