"""The table functions that read changes: cdc.fn_cdc_get_all_changes_*, its net twin, and CHANGETABLE."""

from dataclasses import replace

from ..engine.access import permitted
from ..engine.catalog import Use, require_table
from ..errors import SqlError
from ..names import physical, quoted
from ..sqltypes import BIGINT, SYSNAME, Value, sql_type
from ..syntax.tree import Path
from .conversions import as_text, convert
from .scope import Relation, Scope

_OPERATION, _MASK = physical("__$operation"), physical("__$update_mask")
_LSN, _SEQVAL, _COMMAND = physical("__$start_lsn"), physical("__$seqval"), physical("__$command_id")
_ORDER = f"{_LSN}, {_COMMAND}, {_SEQVAL}, {_OPERATION}"
_ROW_FILTERS = {"all": "'all', 'all update old'", "net": "'all', 'all with mask', 'all with merge'"}
_WHOLE = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


def captured_changes(kind: str, instance: str, arguments: list[Value], scope: Scope) -> Relation:
    """`kind` is all or net."""
    session, function = scope.session, f"cdc.fn_cdc_get_{kind}_changes_"
    wanted = f"capture_instance = {quoted(instance)} AND (supports_net_changes = 1 OR {kind == 'all'})"
    if not session.scalar(f"SELECT 1 FROM sys.cdc_readable WHERE {wanted}"):
        raise SqlError(208, f"Invalid object name '{function}{instance}'.")
    table = require_table(session, ("cdc", f"{instance}_CT"))
    scope.uses.append(Use(table, ""))
    lsn, _, seqval, operation, mask, *columns, _ = table.columns
    # As subqueries, or PostgreSQL would skip the check on seeing a NULL.
    low, high = (f"(SELECT {convert(value, lsn.type).sql})" for value in arguments[:2])
    option = f"lower(trim({as_text(convert(arguments[2], SYSNAME))}))"
    valid = (
        f"{low} BETWEEN sys.min_lsn({quoted(instance)}) AND {high} AND {high} <= sys.max_lsn() "
        f"AND {option} IN ({_ROW_FILTERS[kind]})"
    )
    misleading = (
        f"An insufficient number of arguments were supplied for the procedure or function {function} ... ."
    )
    rows = (
        f"FROM {table.sql} WHERE sys.demand({valid}, 313, '{misleading}') AND {_LSN} BETWEEN {low} AND {high}"
    )
    if kind == "all":
        return Relation(
            f"SELECT * {rows} AND ({_OPERATION} <> 3 OR {option} <> 'all') ORDER BY {_ORDER}",
            [lsn, seqval, operation, mask, *columns],
        )
    keys = session.run(f"SELECT column_name FROM sys.cdc_index_columns WHERE object_id = {table.id}")
    return Relation(
        f"SELECT *, CASE WHEN {_OPERATION} = 1 THEN 1 WHEN {option} = 'all with merge' THEN 5 "
        "WHEN existed THEN 4 ELSE 2 END AS net FROM ("
        f"SELECT *, first_value({_OPERATION}) OVER w <> 2 AS existed, lead(0) OVER w IS NULL AS final, "
        f"sys.any_mask({_MASK}) FILTER (WHERE {option} = 'all with mask') OVER w AS masks {rows} WINDOW w AS "
        f"(PARTITION BY {', '.join(physical(name) for (name,) in keys)} ORDER BY {_ORDER} {_WHOLE})"
        f") r WHERE final AND (existed OR {_OPERATION} <> 1) ORDER BY {_ORDER}",
        [lsn, replace(operation, sql="net"), replace(mask, sql="masks"), *columns],
    )


def changetable(path: Path, since: Value | None, key: list[tuple[str, Value]], scope: Scope) -> Relation:
    """CHANGES has `since`, and VERSION has `key`."""
    session, table = scope.session, require_table(scope.session, path)
    if not permitted(session, table.id, "VIEW CHANGE TRACKING"):
        raise SqlError(
            229, f"The VIEW CHANGE TRACKING permission was denied on the object '{table.name}'.", 14
        )
    if not session.scalar(f"SELECT 1 FROM sys.tracked_tables WHERE source = {table.id}"):
        raise SqlError(22105, f"Change tracking is not enabled on table '{table.name}'.")
    scope.uses.append(Use(table, "SELECT"))
    names = session.scalar(
        "SELECT array_agg(attname::text ORDER BY array_position(indkey, attnum)) "
        "FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey) "
        f"WHERE indrelid = {table.id} AND indisprimary"
    )
    keys = [replace(c, identity=False) for name in names for c in table.columns if c.sql == name]
    version = Value("version", BIGINT, name="SYS_CHANGE_VERSION")
    context = Value("NULL::bytea", sql_type("varbinary", 128), name="SYS_CHANGE_CONTEXT")
    rows = (
        f"FROM sys.commits JOIN sys.tracked_rows USING (xid), populate_record(NULL::{table.sql}, key) k "
        f"WHERE source = {table.id}"
    )
    if since is None:
        pairs = [(table.column(name), value) for name, value in key]
        if sorted(column.sql for column, _ in pairs) != sorted(names):
            raise SqlError(22111, f"The columns must be those of the primary key of '{table.name}'.")
        same = " AND ".join(f"{column.sql} = {convert(value, column.type).sql}" for column, value in pairs)
        latest = f"(SELECT max(version) {rows} AND {same}) AS version"
        return Relation(f"SELECT *, {latest} FROM {table.sql} WHERE {same}", [version, context, *keys])
    listed = ", ".join(names)
    return Relation(
        "SELECT *, CASE WHEN operation = 'D' THEN 'D' WHEN earliest = 'I' THEN 'I' ELSE 'U' END::bpchar "
        "COLLATE sys.ci_as AS net, CASE WHEN only_updated THEN masks END AS updated FROM ("
        f"SELECT {listed}, version, operation, first_value(operation) OVER w AS earliest, "
        "lead(0) OVER w IS NULL AS final, max(version) FILTER (WHERE operation = 'I') OVER w AS created, "
        "bool_and(operation = 'U') OVER w AS only_updated, sys.any_mask(mask) OVER w AS masks "
        f"{rows} AND version > coalesce({convert(since, BIGINT).sql}, 0) "
        f"WINDOW w AS (PARTITION BY {listed} ORDER BY version, command {_WHOLE})) r WHERE final",
        [
            version,
            Value("created", BIGINT, name="SYS_CHANGE_CREATION_VERSION"),
            Value("net", sql_type("nchar", 1), name="SYS_CHANGE_OPERATION"),
            Value("updated", sql_type("varbinary", 4100), name="SYS_CHANGE_COLUMNS"),
            context,
            *keys,
        ],
    )
