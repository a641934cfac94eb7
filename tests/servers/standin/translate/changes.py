"""INSERT, UPDATE and DELETE."""

from ..engine.catalog import Table, Use, require_table
from ..errors import SqlError, unsupported
from ..sqltypes import Value
from ..syntax.tree import Change, Node
from . import queries
from .conversions import convert
from .expressions import condition, scalar
from .scope import Scope


def change(node: Change, scope: Scope, split: bool = False) -> tuple[str, Table]:
    """The statement, and the table that it changes. `split` makes an UPDATE a delete and an insert."""
    scope = scope.nested()
    table = require_table(scope.session, node.target)
    if table.is_view or table.is_system:
        raise unsupported("changes through views")
    if node.where:
        scope.uses.append(Use(table, "SELECT", frozenset({"nolock"})))
    scope.uses.append(Use(table, node.verb.upper(), node.hints))
    if node.verb == "insert":
        return _insert(node, table, scope), table
    target = scope.add(node.target[-1], table.columns)
    joined = queries.source(node.source, scope) if node.source else ""
    where = f" WHERE {condition(node.where, scope)}" if node.where else ""
    columns = writable(table, node.columns)
    if identity := next((column for column in columns if column.identity), None):
        raise SqlError(8102, f"Cannot update identity column '{identity.name}'.")
    values = _stored(node.rows[0], columns, scope) if columns else []
    if not columns:
        return f"DELETE FROM {table.sql} {target.alias}{where}", table
    if split:
        if joined:
            raise unsupported("an UPDATE with FROM whose new keys collide with old ones")
        row = {c.sql: c.sql for c in table.columns if not c.computed}
        row |= {column.sql: value for column, value in zip(columns, values, strict=True)}
        gone = f"DELETE FROM {table.sql} {target.alias}{where} RETURNING {', '.join(row.values())}"
        insert = f"INSERT INTO {table.sql} ({', '.join(row)}) SELECT * FROM gone"
        return f"WITH gone AS ({gone}) {insert} WHERE (SELECT count(*) FROM gone) > 0", table
    assignments = ", ".join(f"{column.sql} = {value}" for column, value in zip(columns, values, strict=True))
    return f"UPDATE {table.sql} {target.alias} SET {assignments}{joined and ' FROM '}{joined}{where}", table


def writable(table: Table, names: list[str]) -> list[Value]:
    columns = [table.column(name) for name in names]
    for at, column in enumerate(columns):
        if column.computed:
            raise SqlError(
                271, f'The column "{column.name}" cannot be modified because it is a computed column.'
            )
        if column in columns[:at]:
            raise SqlError(264, f"The column name '{column.name}' is specified more than once.")
    return columns


def _stored(row: list[Node], columns: list[Value], scope: Scope) -> list[str]:
    return [
        "DEFAULT" if node == ("default",) else convert(scalar(node, scope), column.type, storing=True).sql
        for node, column in zip(row, columns, strict=True)
    ]


def _insert(node: Change, table: Table, scope: Scope) -> str:
    columns = writable(table, node.columns) or [c for c in table.columns if not (c.identity or c.computed)]
    source = queries.query(node.query, scope) if node.query else None
    for width in [len(source.columns)] if source else map(len, node.rows):
        if width != len(columns):
            raise _wrong_width(node, table, too_few=width < len(columns))
    supplied, allowed = any(c.identity for c in columns), scope.session.settings.identity_insert == table.id
    if supplied and not allowed:
        message = f"Cannot insert explicit value for identity column in table '{table.name}'"
        raise SqlError(544, message + " when IDENTITY_INSERT is set to OFF.")
    if allowed and not supplied:
        raise SqlError(545, f"Explicit value must be specified for identity column in table '{table.name}'.")
    if source:
        rows = queries.converted(source, [column.type for column in columns], storing=True)
    else:
        rows = "VALUES " + ", ".join(f"({', '.join(_stored(row, columns, scope))})" for row in node.rows)
    return f"INSERT INTO {table.sql} ({', '.join(column.sql for column in columns)}) {rows}"


def _wrong_width(node: Change, table: Table, too_few: bool) -> SqlError:
    if node.columns:
        number = (120 if too_few else 121) if node.query else (109 if too_few else 110)
        return SqlError(number, "The number of values must match the number of columns in the INSERT.", 15)
    if not too_few and table.identity:
        return SqlError(
            8101, f"An explicit value for the identity column in '{table.name}' needs a column list."
        )
    return SqlError(213, "Column name or number of supplied values does not match table definition.")
