"""Turns change tracking on and off, and cleans it up."""

from typing import Any

from ..errors import SqlError
from ..sqltypes import DAY, MINUTE
from ..syntax.tokens import Tokens
from ..syntax.tree import Path
from . import databases
from .catalog import Table
from .objects import alterable, altered
from .session import Session

_DEFAULTS = {"auto_cleanup": "on", "period": 2, "unit": "days"}
_TICKS = {"minutes": MINUTE, "hours": 60 * MINUTE, "days": DAY}


def _off_in_database(number: int, name: str) -> SqlError:
    return SqlError(number, f"Change tracking is not enabled on database '{name}'.")


def set_for_database(session: Session, name: str, switch: str, settings: dict[str, Any]) -> None:
    """An empty `switch` only changes the settings."""
    options = databases.alterable(session, name)
    name, present = options["name"], options.pop("change_tracking", None)
    if switch == "on" and present:
        raise SqlError(5088, f"Change tracking is already enabled for database '{name}'.")
    if switch != "on" and not present:
        raise _off_in_database(5089, name)
    if settings.get("period", 1) < 1:
        raise SqlError(5092, "The value for change tracking option 'change_retention' is not valid.")
    if switch != "off":
        options["change_tracking"] = (present or _DEFAULTS) | settings
    elif databases.scalar_in(session, name, "SELECT count(*) FROM sys.tracked_tables"):
        raise SqlError(22115, f"Change tracking is enabled for one or more tables in database '{name}'.")
    databases.save(session, options)


def _require_tracked(session: Session, table: Table, number: int) -> None:
    if not session.scalar(f"SELECT 1 FROM sys.tracked_tables WHERE source = {table.id}"):
        raise SqlError(number, f"Change tracking is not enabled on table '{table.name}'.")


def set_for_table(session: Session, path: Path, enable: bool, options: dict[str, str]) -> None:
    table = altered(session, path)
    if not enable:
        _require_tracked(session, table, 4998)
        session.run(f"CALL sys.stop_tracking({table.id})")
        return
    if "change_tracking" not in session.database_options():
        raise _off_in_database(1718, session.database)
    if not session.scalar(f"SELECT 1 FROM pg_index WHERE indrelid = {table.id} AND indisprimary"):
        raise SqlError(
            4997, f"Cannot enable change tracking on table '{table.name}': it needs a primary key."
        )
    row = f"{table.id}, {options.get('track_columns_updated') == 'on'}, v, v FROM sys.current_version() v"
    if not session.run(f"INSERT INTO sys.tracked_tables SELECT {row} ON CONFLICT DO NOTHING").rowcount:
        raise SqlError(4996, f"Change tracking is already enabled for table '{table.name}'.")
    session.run(f"CALL sys.start_logging({table.id}::regclass)")


def clean(session: Session, name: str) -> None:
    """Removes a table's changes that are older than the retention."""
    table = alterable(session, Tokens(name).path())
    _require_tracked(session, table, 22105)
    settings = session.database_options()["change_tracking"]
    expired = (
        f"FROM sys.commits WHERE ended < sys.getdate() - {settings['period'] * _TICKS[settings['unit']]}"
    )
    session.run(
        f"DELETE FROM sys.tracked_rows WHERE source = {table.id} AND xid IN (SELECT xid {expired});"
        "UPDATE sys.tracked_tables "
        f"SET min_valid_version = greatest(min_valid_version, (SELECT max(version) {expired})) "
        f"WHERE source = {table.id}"
    )
