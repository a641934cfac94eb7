"""SELECT and its FROM clause. Result columns are called c0, c1 and so on in PostgreSQL."""

import re
import shutil
from dataclasses import replace

from ..engine.catalog import Table, Use, require_table
from ..errors import SqlError
from ..names import folded
from ..sqltypes import BIGINT, INT, SYSNAME, SqlType, Value
from ..syntax.statements import parse_batch
from ..syntax.tree import Node, Ordering, Path, Query, Select
from . import change_functions, expressions
from .conversions import NULL, common_type, convert
from .scope import Relation, Scope


def query(node: Query, scope: Scope) -> Relation:
    for name, body in node.common_tables:
        table = query(body, scope)
        scope.named_tables[folded(name)] = Relation(f"({table.sql})", table.columns)
    return _combined(node, scope) if node.rest else _select(node.first, node.order, scope.nested())


def single_column(node: Query, scope: Scope) -> tuple[str, Value]:
    result = query(node, scope)
    if len(result.columns) != 1:
        raise SqlError(116, "Only one expression can be specified in the select list of a subquery.")
    return result.sql, result.columns[0]


def converted(relation: Relation, types: list[SqlType], storing: bool = False) -> str:
    pairs = zip(relation.columns, types, strict=True)
    values = [convert(column, type, storing=storing) for column, type in pairs]
    return f"SELECT {_listed(values)} FROM ({relation.sql}) q"


def _listed(values: list[Value]) -> str:
    return ", ".join(f"{value.sql} AS c{at}" for at, value in enumerate(values))


def _outputs(values: list[Value]) -> list[Value]:
    """A bare NULL stays one, so that it can still take any type."""
    return [
        value if value.sql == NULL.sql else replace(value, sql=f"c{at}") for at, value in enumerate(values)
    ]


def _merged(rows: list[list[Value]]) -> list[Value]:
    if len({len(row) for row in rows}) > 1:
        raise SqlError(205, "All combined queries or rows must have an equal number of expressions.")
    return [
        Value(f"c{at}", common_type(column), any(value.nullable for value in column), column[0].name)
        for at, column in enumerate(zip(*rows, strict=True))
    ]


def _combined(node: Query, scope: Scope) -> Relation:
    operators, selects = zip(("", node.first), *node.rest, strict=True)
    branches = [_select(select, [], scope.nested()) for select in selects]
    columns = _merged([branch.columns for branch in branches])
    types = [column.type for column in columns]
    sql = " ".join(
        f"{word} {converted(branch, types)}" for word, branch in zip(operators, branches, strict=True)
    )
    return Relation(sql + _order_by(node.order, columns, scope.nested()), columns)


def _select(select: Select, order: Ordering, scope: Scope) -> Relation:
    tail = f" FROM {source(select.source, scope)}" if select.source else ""
    values: list[Value] = []
    for item, alias in select.items:
        if item[0] != "*":
            value = expressions.scalar(item, scope)
            values.append(replace(value, name=alias or (value.name if item[0] == "column" else "")))
        elif columns := scope.columns(item[1]):
            values += columns
        else:
            raise SqlError(263, "Must specify table to select from.")
    if select.where:
        tail += f" WHERE {expressions.condition(select.where, scope)}"
    if select.group:
        tail += " GROUP BY " + ", ".join(expressions.scalar(key, scope).sql for key in select.group)
    if select.having:
        tail += f" HAVING {expressions.condition(select.having, scope)}"
    tail += _order_by(order, values, scope)
    if select.top:
        tail += f" LIMIT {convert(expressions.scalar(select.top, scope), BIGINT).sql}"
    return Relation(f"SELECT {'DISTINCT ' * select.distinct}{_listed(values)}{tail}", _outputs(values))


def _order_by(order: Ordering, outputs: list[Value], scope: Scope) -> str:
    keys, names = [], [folded(output.name) for output in outputs]
    for node, descending in order:
        match node:
            case ("number", position):
                key = position
            case ("column", (name,)) if folded(name) in names:
                key = str(names.index(folded(name)) + 1)
            case _:
                key = expressions.scalar(node, scope).sql
        keys.append(expressions.sort_key(key, descending))
    return " ORDER BY " + ", ".join(keys) if keys else ""


def source(node: Node, scope: Scope) -> str:
    """Adds the names of a FROM clause to `scope`."""
    match node:
        case ("table", path, alias, hints):
            return _table(path, alias or path[-1], hints, scope)
        case ("derived", body, alias):
            return _derived(query(body, scope), alias, scope)
        case ("function", path, arguments, alias):
            relation = _table_function(path, [expressions.scalar(value, scope) for value in arguments], scope)
            return _derived(relation, alias or path[-1], scope)
        case ("changetable", path, since, key, alias):
            values = [(name, expressions.scalar(value, scope)) for name, value in key]
            since = since and expressions.scalar(since, scope)
            return _derived(change_functions.changetable(path, since, values, scope), alias, scope)
    _, kind, left, right, on = node
    left_sql, middle, right_sql = source(left, scope), len(scope.sources), source(right, scope)
    test = expressions.condition(on, scope) if on else "true"
    side = kind.split()[0].replace("CROSS", "INNER")
    for joined in scope.sources[middle:] if side == "LEFT" else []:
        joined.columns = [replace(column, nullable=True) for column in joined.columns]
    return f"({left_sql} {side} JOIN {'LATERAL ' * kind.endswith('APPLY')}{right_sql} ON {test})"


def _table(path: Path, name: str, hints: frozenset[str], scope: Scope) -> str:
    if len(path) == 1 and (relation := scope.named_tables.get(folded(path[0]))):
        return f"{relation.sql} {scope.add(name, relation.columns).alias}"
    table = require_table(scope.session, path)
    scope.uses.append(Use(table, "SELECT", hints))
    if definition := table.facts.get("definition"):
        inside = Scope(scope.session, aliases=scope.aliases)
        relation = query(parse_batch(definition)[0][3], inside)
        scope.uses += [replace(use, permission="") for use in inside.uses]
        return _derived(relation, name, scope)
    rows = f"(SELECT * FROM {table.sql} {_filter(table, scope)})" if "policy" in table.facts else table.sql
    return f"{rows} {scope.add(name, table.columns).alias}"


def _filter(table: Table, scope: Scope) -> str:
    """An alias and a WHERE clause that apply the table's security policy."""
    policy, inside = table.facts["policy"], Scope(scope.session, aliases=scope.aliases)
    _, _, parameter, body, _ = parse_batch(policy["function"])[0]
    row = inside.add("", table.columns)
    inside.arguments = {folded(parameter): inside.column((policy["column"],))}
    return f"{row.alias} WHERE EXISTS ({query(body, inside).sql})"


def _derived(relation: Relation, alias: str, scope: Scope) -> str:
    names = [column.name for column in relation.columns]
    if "" in names:
        raise SqlError(8155, f"No column name was specified for a column of '{alias}'.")
    columns = [replace(c, sql=f"c{at}", name=names[at]) for at, c in enumerate(relation.columns)]
    typed = converted(relation, [column.type for column in columns])
    return f"({typed}) {scope.add(alias, columns).alias}"


def _table_function(path: Path, arguments: list[Value], scope: Scope) -> Relation:
    match [*map(folded, path)], arguments:
        case [*_, "cdc", name], [_, _, _] if found := re.fullmatch("fn_cdc_get_(all|net)_changes_(.+)", name):
            return change_functions.captured_changes(found[1], found[2], arguments, scope)
        case ["sys", "dm_os_volume_stats"], [database, file]:
            if not scope.session.is_sa:
                raise SqlError(
                    300, "VIEW SERVER PERFORMANCE STATE permission was denied on object 'server'.", 14
                )
            disk = shutil.disk_usage(scope.session.cluster.directory)
            values = [
                replace(convert(database, INT), name="database_id"),
                replace(convert(file, INT), name="file_id"),
                Value("'/'::bpchar", SYSNAME, name="volume_mount_point"),
                Value(f"{disk.total}::int8", BIGINT, name="total_bytes"),
                Value(f"{disk.free}::int8", BIGINT, name="available_bytes"),
            ]
            return Relation(f"SELECT {_listed(values)}", _outputs(values))
    raise SqlError(208, f"Invalid object name '{'.'.join(path)}'.")
