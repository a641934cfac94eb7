"""Checks permissions and takes table locks before a statement touches its tables."""

from ..errors import SqlError
from ..names import quoted
from .catalog import Use
from .session import Session

_HOLDING = {"holdlock", "serializable", "repeatableread"}
_DIRTY = {"nolock", "readuncommitted"}


def permitted(session: Session, securable: int, permission: str) -> bool:
    """`securable` is the id of a schema, a table or a view, or 0 for the database."""
    return session.is_sa or bool(session.scalar(f"SELECT sys.permitted({securable}, {quoted(permission)})"))


def require_writable(session: Session) -> None:
    if session.database_options().get("updates") == "read_only":
        raise SqlError(3906, f'Failed to update database "{session.database}" because it is read-only.')


def admit(session: Session, uses: list[Use]) -> None:
    uses = [use for use in uses if not (use.table.is_system or use.table.is_temporary)]
    if not uses:
        return
    options = session.database_options()
    for use in uses:
        if use.permission and not permitted(session, use.table.id, use.permission):
            where = f"the object '{use.table.name}', database '{session.database}'"
            raise SqlError(229, f"The {use.permission} permission was denied on {where}.", 14)
    if options.get("updates") == "read_only" and any(_writes(use) for use in uses):
        require_writable(session)
    if session.in_snapshot and options.get("allow_snapshot_isolation") != "on":
        raise SqlError(3952, f"Snapshot isolation is not allowed in database '{session.database}'.")
    versioned = session.in_snapshot or options.get("read_committed_snapshot") == "on"
    tables = [use for use in uses if not use.table.is_view]
    tables.sort(key=lambda use: "updlock" not in use.hints)  # Taken second, it could deadlock.
    if locks := [_lock(use, session.settings.isolation, versioned) for use in tables]:
        session.run(";".join(locks))
    for use in tables if session.in_snapshot else ():
        if session.scalar(
            f"SELECT relfilenode <> pg_relation_filenode(oid) FROM pg_class WHERE oid = {use.table.id}"
        ):
            message = "Snapshot isolation transaction failed because the object accessed by the statement"
            raise SqlError(3961, message + " has been modified by a DDL statement in another transaction.")


def _writes(use: Use) -> bool:
    return use.permission not in ("", "SELECT")


def _lock(use: Use, isolation: str, versioned: bool) -> str:
    """PostgreSQL's EXCLUSIVE, SHARE, ROW EXCLUSIVE and ROW SHARE conflict as X, S, IX and IS do."""
    hints, lock = use.hints, f"LOCK {use.table.sql} IN {{}} MODE"
    holding = hints & _HOLDING or (isolation in ("serializable", "repeatable read") and not hints & _DIRTY)
    if "tablockx" in hints or ("tablock" in hints and _writes(use)):
        return lock.format("EXCLUSIVE")
    if _writes(use):
        return lock.format("ROW EXCLUSIVE")
    if holding and "updlock" in hints:
        return lock.format("SHARE ROW EXCLUSIVE")
    if holding or "tablock" in hints:
        return lock.format("SHARE")
    if "readcommittedlock" not in hints and (versioned or hints & _DIRTY or isolation == "read uncommitted"):
        return lock.format("ACCESS SHARE")
    # A locking reader waits, but keeps nothing afterwards.
    wait = lock.format("SHARE" if "readcommittedlock" in hints else "ROW SHARE")
    return f"SAVEPOINT wait; {wait}; ROLLBACK TO wait; RELEASE wait"
