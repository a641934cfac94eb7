"""CREATE, ALTER and DROP of databases and schemas."""

import re
from contextlib import closing
from typing import Any

from ..cluster import TEMPLATE
from ..collations import DEFAULT_COLLATION, collation
from ..errors import SqlError, unsupported
from ..names import folded, note, physical
from .access import permitted
from .objects import cannot_drop
from .security import grant
from .session import Session

_OPTION_VALUES = {
    "allow_snapshot_isolation": ("on", "off"),
    "read_committed_snapshot": ("on", "off"),
    "recovery": ("full", "bulk_logged", "simple"),
    "delayed_durability": ("disabled", "allowed", "forced"),
}
_KIB = {"kb": 1, "mb": 1024, "gb": 1024**2}


def _options(session: Session, name: str) -> dict[str, Any] | None:
    options: dict[str, Any] | None = session.scalar(
        f"SELECT note FROM sys.all_databases WHERE datname = '{physical(name)}'"
    )
    return options


def alterable(session: Session, name: str) -> dict[str, Any]:
    options = _options(session, name or session.database)
    if not options or not (
        session.is_sa or (options["name"] == session.database and permitted(session, 0, "ALTER"))
    ):
        raise SqlError(
            5011, f"User does not have permission to alter database '{name}', or it does not exist.", 14
        )
    return options


def save(session: Session, options: dict[str, Any]) -> None:
    session.run(f"COMMENT ON DATABASE {physical(options['name'])} IS {note(**options)}")


def scalar_in(session: Session, name: str, sql: str) -> Any:
    """Runs in another database, outside the session's transaction."""
    with closing(session.cluster.connect(physical(name))) as other:
        return next(iter(other.execute(sql.encode())), [None])[0]


def create_database(session: Session, name: str, collation_name: str) -> None:
    if not session.is_sa:
        raise SqlError(262, "CREATE DATABASE permission denied in database 'master'.", 14)
    if _options(session, name):
        raise SqlError(1801, f"Database '{name}' already exists. Choose a different database name.")
    options = {"name": name, "collation": collation(collation_name or DEFAULT_COLLATION).name}
    session.run(f"CREATE DATABASE {physical(name)} TEMPLATE {TEMPLATE} STRATEGY file_copy")
    save(session, options)


def drop_database(session: Session, name: str, if_exists: bool) -> None:
    options = _options(session, name)
    if folded(name) == "master":
        raise SqlError(3708, "Cannot drop the database 'master' because it is a system database.")
    if options and session.is_sa:
        session.run(f"DROP DATABASE {physical(name)}")
    elif options or not if_exists:
        raise cannot_drop("database", name)


def alter_database(session: Session, name: str, option: str, value: str, end_other_sessions: bool) -> None:
    options = alterable(session, name)
    if value not in _OPTION_VALUES.get(option, (value,)):
        raise SqlError(102, f"Incorrect syntax near '{value}'.", 15)
    if end_other_sessions:
        others = f"datname = '{physical(options['name'])}' AND pid <> pg_backend_pid()"
        session.run(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    save(session, options | {option: value})


def modify_database(session: Session, name: str, changes: dict[str, str]) -> None:
    """Azure SQL Database's MAXSIZE and EDITION. The quota is reported, and not enforced."""
    options = alterable(session, name)
    for key, value in changes.items():
        if key == "maxsize" and (size := re.fullmatch(r"(\d+)([mg]b)", value)):
            options["quota"] = int(size[1]) * _KIB[size[2]] * 1024
        elif (key, value) == ("edition", "hyperscale"):
            options["quota"] = -1
        else:
            raise unsupported(f"{key.upper()} = {value}")
    save(session, options)


def modify_file(session: Session, name: str, changes: dict[str, str]) -> None:
    options, file = alterable(session, name), changes.get("name", "")
    if file not in (folded(options["name"]), folded(options["name"]) + "_log"):
        raise SqlError(5041, f"MODIFY FILE failed. File '{file}' does not exist.")
    for key in changes.keys() - {"name"}:
        size = re.fullmatch(r"(\d+)([kmg]b)?|unlimited", changes[key])
        if key not in ("maxsize", "filegrowth") or not size:
            raise unsupported(f"{key.upper()} = {changes[key]}")
        options[f"{key} {file}"] = int(size[1]) * _KIB[size[2] or "mb"] // 8 if size[1] else -1
    save(session, options)


def create_schema(session: Session, name: str, owner: str) -> None:
    if not permitted(session, 0, "CREATE SCHEMA"):
        raise SqlError(262, f"CREATE SCHEMA permission denied in database '{session.database}'.", 14)
    session.run(f"CREATE SCHEMA {physical(name)}; COMMENT ON SCHEMA {physical(name)} IS {note(name=name)}")
    owner = owner or session.scalar("SELECT current_setting('standin.user_name')")
    grant(session, "grant", ["CONTROL"], "SCHEMA", (name,), owner, as_owner=True)


def drop_schema(session: Session, name: str, if_exists: bool) -> None:
    schema_id = session.scalar(f"SELECT to_regnamespace('{physical(name)}')::oid")
    if schema_id and folded(name) != "dbo" and permitted(session, schema_id, "CONTROL"):
        session.run(f"DROP SCHEMA {physical(name)}")
    elif schema_id or not if_exists:
        raise SqlError(
            15151,
            f"Cannot drop the schema '{name}', because it does not exist or you do not have permission.",
        )
