"""Change data capture: enabling it, its instances, and what ALTER TABLE means for them."""

from dataclasses import replace
from typing import Any

from ..errors import SqlError
from ..names import folded, physical, quoted
from ..sqltypes import INT, Value, sql_type
from ..syntax.statements import parse_batch
from ..syntax.tree import ColumnDefinition, Node
from ..translate.conversions import convert
from . import databases, modules, tables
from .access import permitted
from .catalog import Table, find_table, require_table
from .objects import altered, column_note
from .session import Session

LSN = sql_type("binary", 10)
JOB_DEFAULTS = {
    "capture": {"maxtrans": 500, "maxscans": 10, "continuous": 1, "pollinginterval": 5, "running": True},
    "cleanup": {"retention": 4320, "threshold": 5000},
}
_METADATA = {
    "change_tables": "*",
    "captured_columns": "object_id, column_name, column_id, column_type, column_ordinal, is_computed",
    "index_columns": "*",
    "ddl_history": "*",
    "lsn_time_mapping": "*",
}
_LEADING_COLUMNS = [
    ColumnDefinition("__$start_lsn", LSN, nullable=False),
    ColumnDefinition("__$end_lsn", LSN),
    ColumnDefinition("__$seqval", LSN, nullable=False),
    ColumnDefinition("__$operation", INT, nullable=False),
    ColumnDefinition("__$update_mask", sql_type("varbinary", 128)),
]
_CHANGE_ORDER = [physical(f"__${name}") for name in ("start_lsn", "command_id", "seqval", "operation")]
_ALTERATIONS: dict[str, Any] = {
    "add to table": tables.add_to_table,
    "alter column": tables.alter_column,
    "drop column": tables.drop_column,
}


def require_capture(session: Session, as_owner: bool = True) -> None:
    if as_owner and not permitted(session, 0, "CONTROL"):
        raise SqlError(22904, "Caller is not authorized to initiate the requested action. DBO is required.")
    if not session.database_options().get("cdc"):
        raise SqlError(22901, f"The database '{session.database}' is not enabled for Change Data Capture.")


def _require_sysadmin(session: Session) -> None:
    if not session.is_sa:
        raise SqlError(
            22902, "Caller is not authorized to initiate the requested action. Sysadmin is required."
        )


def enable_database(session: Session) -> None:
    _require_sysadmin(session)
    if session.database_options().get("cdc"):
        return
    if session.scalar(f"SELECT to_regnamespace('{physical('cdc')}')"):
        raise SqlError(22906, "The database cannot be enabled, because a schema named 'cdc' already exists.")
    databases.create_schema(session, "cdc", "dbo")
    for name, columns in _METADATA.items():
        view = parse_batch(f"CREATE VIEW cdc.{name} AS SELECT {columns} FROM sys.cdc_{name}")[0]
        modules.create_view(session, *view[1:])
    databases.save(session, session.database_options() | {"cdc": True})


def disable_database(session: Session) -> None:
    _require_sysadmin(session)
    if session.database_options().get("cdc"):
        session.run(
            f"CALL sys.hold_scans(); DROP SCHEMA {physical('cdc')} CASCADE;"
            "DELETE FROM sys.cdc_change_tables; DELETE FROM sys.cdc_lsn_time_mapping;"
            "DELETE FROM sys.cdc_scans"
        )
        databases.save(session, session.database_options() | {"cdc": False, "jobs": {}})


def find_instance(session: Session, name: str) -> int | None:
    """The id of its change table, if the user may read it."""
    found: int | None = session.scalar(
        f"SELECT object_id FROM sys.cdc_readable WHERE capture_instance = {quoted(name)}"
    )
    return found


def _instances(session: Session, table: Table) -> dict[int, str]:
    query = (
        f"SELECT object_id, capture_instance FROM sys.cdc_change_tables WHERE source_object_id = {table.id}"
    )
    return dict(session.run(query).fetchall())


def _source(session: Session, schema: str, name: str) -> Table:
    require_capture(session)
    if not find_table(session, (schema, name)):
        raise SqlError(22931, f"Source table '{schema}.{name}' does not exist in the current database.")
    return altered(session, (schema, name))


def _column_ids(session: Session, table: Table) -> dict[str, int]:
    return dict(
        session.run(f"SELECT attname, attnum FROM pg_attribute WHERE attrelid = {table.id}").fetchall()
    )


def _captured(column: Value) -> ColumnDefinition:
    type = sql_type("binary", 8) if column.type.name == "timestamp" else column.type
    return ColumnDefinition(column.name, type, type.collation)


def enable_table(
    session: Session,
    schema: str,
    name: str,
    instance: str | None,
    net_changes: int | None,
    role: str | None,
    index: str | None,
    column_list: str | None,
    *_storage: object,
) -> None:
    table, instance = _source(session, schema, name), instance or f"{schema}_{name}"
    if find_instance(session, instance):
        raise SqlError(
            22926, f"The capture instance name '{instance}' already exists in the current database."
        )
    if len(_instances(session, table)) == 2:
        raise SqlError(22962, f"Two capture instances already exist for source table '{schema}.{name}'.")
    columns = table.columns
    if column_list:
        listed = [
            table.column(node[1][0]) for node, _ in parse_batch(f"SELECT {column_list}")[0][1].first.items
        ]
        columns = [column for column in columns if column in listed]
    keys = session.run(
        "SELECT i.name, c.name, key_ordinal, column_id FROM sys.indexes i JOIN sys.index_columns "
        "USING (object_id, index_id) JOIN sys.columns c USING (object_id, column_id) "
        f"WHERE object_id = {table.id} AND is_unique = 1 "
        f"AND {f'i.name = {quoted(index)}' if index else 'is_primary_key = 1'}"
    ).fetchall()
    if not keys and (index or net_changes):
        raise SqlError(22939, "Net changes need a primary key or the name of a unique index.")
    net_changes = bool(keys) if net_changes is None else net_changes
    if net_changes and any(table.column(key[1]) not in columns for key in keys):
        raise SqlError(22932, "The columns that identify a row must be among the captured columns.")

    path, last = ("cdc", f"{instance}_CT"), ColumnDefinition("__$command_id", INT)
    tables.create_table(session, path, [*_LEADING_COLUMNS, *map(_captured, columns), last], [], {})
    changes, ids = require_table(session, path), _column_ids(session, table)
    session.run(
        f"CREATE INDEX ON {changes.sql} ({', '.join(f'{key} NULLS FIRST' for key in _CHANGE_ORDER)});"
        f"CALL sys.start_logging({table.id}::regclass); SELECT sys.log_commands(0, true, false)"
    )
    start, now = session.run("SELECT sys.next_lsn(), sys.getdate()").fetchall()[0]
    index = keys[0][0] if keys else None
    rows: dict[str, list[tuple[object, ...]]] = {
        "change_tables": [(table.id, instance, start, None, int(net_changes), role, index, now)],
        "captured_columns": [
            (c.name, ids[c.sql], c.type.name, at, int(c.computed), 0) for at, c in enumerate(columns, 1)
        ],
        "index_columns": [key[1:] for key in keys],
    }
    for target, values in rows.items():
        for row in values:
            session.postgres.execute(
                f"INSERT INTO sys.cdc_{target} VALUES ({changes.id}{', %s' * len(row)})".encode(), row
            )
    if role:
        session.run(
            f"INSERT INTO sys.users VALUES ('{physical(role)}', {quoted(role)}) ON CONFLICT DO NOTHING"
        )
    if not (options := session.database_options()).get("jobs"):
        databases.save(session, options | {"jobs": JOB_DEFAULTS})


def disable_table(session: Session, schema: str, name: str, instance: str) -> None:
    instances = _instances(session, _source(session, schema, name))
    chosen = [id for id, known in instances.items() if folded(instance) in ("all", folded(known))]
    if not chosen:
        raise SqlError(22960, f"Capture instance '{instance}' has not been enabled for '{schema}.{name}'.")
    for id in chosen:
        session.run(f"CALL sys.drop_instance({id})")


def alter_table(session: Session, text: str, alteration: Node) -> None:
    """Logs the statement for each instance, with what the scan must do to the change table on reaching it."""
    kind, path, *parts = alteration
    before = altered(session, path)
    instances = _instances(session, before)
    ids = _column_ids(session, before) if instances else {}
    _ALTERATIONS[kind](session, path, *parts)
    after = {column.sql: column for column in require_table(session, path).columns} if instances else {}
    for id, instance in instances.items():
        changes, effects, retypes = require_table(session, ("cdc", f"{instance}_CT")), [], False
        captured = session.scalar(
            f"SELECT array_agg(column_id) FROM sys.cdc_captured_columns WHERE object_id = {id}"
        )
        for old in (column for column in before.columns if ids[column.sql] in captured):
            update = (
                "UPDATE sys.cdc_captured_columns SET {} "
                + f"WHERE object_id = {id} AND column_id = {ids[old.sql]}"
            )
            if not (new := after.get(old.sql)):
                effects.append(update.format("is_dropped = 1"))
            elif new.type != old.type:
                retypes, using = True, convert(old, new.type, storing=True).sql
                effects += [
                    f"ALTER TABLE {changes.sql} ALTER {new.sql} TYPE {new.type.storage}{new.type.collate} "
                    f"USING {using}",
                    column_note(changes.sql, replace(new, identity=False)),
                    update.format(f"column_type = '{new.type.name}'"),
                ]
        session.run(
            "INSERT INTO sys.captured_ddl VALUES (txid_current(), sys.log_commands(1, true, false) + 1, "
            f"{id}, {quoted(text)}, {retypes}, {quoted(';'.join(effects))})"
        )
