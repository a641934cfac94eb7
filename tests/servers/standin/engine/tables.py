"""CREATE TABLE, and adding, altering and dropping columns."""

import secrets
from dataclasses import replace

from ..errors import SqlError
from ..names import folded, note, physical
from ..sqltypes import Value
from ..syntax.tree import ColumnDefinition, Constraint, Path
from ..translate.conversions import convert
from ..translate.expressions import scalar
from ..translate.scope import Scope
from .catalog import Table, require_table
from .constraints import add_constraint, constraint_name, default_name_of, row_scope
from .objects import altered, column_note, new_relation
from .session import Session


def create_table(
    session: Session,
    path: Path,
    columns: list[ColumnDefinition],
    constraints: list[Constraint],
    options: dict[str, str],
) -> None:
    sql = new_relation(session, path, "CREATE TABLE")
    facts = note(name=path[-1], compression=options.get("data_compression"))
    session.run(f"CREATE TABLE {sql} (); COMMENT ON TABLE {sql} IS {facts}")
    _add(session, path, Table(0, path[-1], sql, [], False, {}), columns, constraints)


def add_to_table(
    session: Session, path: Path, columns: list[ColumnDefinition], constraints: list[Constraint]
) -> None:
    table = altered(session, path)
    required = any(c.nullable is False and not (c.default or c.identity or c.formula) for c in columns)
    if required and session.scalar(f"SELECT 1 FROM {table.sql} LIMIT 1"):
        raise SqlError(
            4901, "ALTER TABLE only allows columns to be added that can contain nulls or have a DEFAULT."
        )
    _add(session, path, table, columns, constraints)


def _add(
    session: Session, path: Path, table: Table, columns: list[ColumnDefinition], constraints: list[Constraint]
) -> None:
    keys = {folded(name) for key in constraints if key.kind == "primary key" for name in key.columns}
    known, commands = list(table.columns), []
    for definition in columns:
        if any(folded(column.name) == folded(definition.name) for column in known):
            raise SqlError(
                2705, f"Column name '{definition.name}' in table '{table.name}' is specified more than once."
            )
        if len(known) == 1024:
            raise SqlError(1702, f"Table '{table.name}' exceeds the maximum of 1024 columns.")
        if definition.nullable is None and (definition.identity or folded(definition.name) in keys):
            definition = replace(definition, nullable=False)
        column, sql = _new_column(session, table, definition, known)
        known.append(column)
        commands.append(sql)
    if sum(column.identity for column in known) > 1:
        raise SqlError(2744, f"Multiple identity columns specified for table '{table.name}'.")
    if sum(c.type.size for c in known if not c.computed and "var" not in c.type.name) > 8053:
        raise SqlError(1701, f"The minimum row size of table '{table.name}' would exceed 8060 bytes.")
    session.run(";".join(commands))
    for constraint in sorted(constraints, key=lambda c: (c.kind == "foreign key", not c.clustered)):
        add_constraint(session, require_table(session, path), constraint)


def declared(session: Session, definition: ColumnDefinition) -> Value:
    assert definition.type
    if definition.collation and not definition.type.collation:
        raise SqlError(447, f"Expression type {definition.type.name} is invalid for COLLATE clause.")
    inherited = definition.collation.lower() in ("", "database_default")
    type = definition.type.collated(session.collation if inherited else definition.collation)
    nullable, identity = definition.nullable is not False, bool(definition.identity)
    return Value(physical(definition.name), type, nullable, definition.name, identity, firmness=1)


def _new_column(
    session: Session, table: Table, definition: ColumnDefinition, known: list[Value]
) -> tuple[Value, str]:
    before = filling = after = default_name = ""
    if definition.formula:
        formula = scalar(definition.formula, row_scope(session, known))
        column = Value(
            physical(definition.name),
            formula.type,
            definition.nullable is not False,
            definition.name,
            computed=True,
        )
        filling = f"GENERATED ALWAYS AS ({formula.sql}) STORED"
    else:
        column = declared(session, definition)
    if definition.identity:
        if column.nullable or column.type.scale or column.type.family not in ("integer", "decimal"):
            raise SqlError(
                2749, f"Identity column '{column.name}' must be of an integer type and not nullable."
            )
        sequence, (seed, step) = f"{table.schema}.identity_{secrets.token_hex(8)}", definition.identity
        limits = f"MINVALUE {-(2**63)} MAXVALUE {2**63 - 1}"
        before = f"CREATE SEQUENCE {sequence} START {seed} INCREMENT {step} {limits};"
        filling = f"DEFAULT nextval('{sequence}')"
        after = f"ALTER SEQUENCE {sequence} OWNED BY {table.sql}.{column.sql};"
    elif column.type.name == "timestamp":
        filling = "DEFAULT int8send(txid_current())"
    elif definition.default:
        default_name = constraint_name(session, table, "DF", definition.default_name)
        default = convert(scalar(definition.default, Scope(session)), column.type, storing=True).sql
        if column.nullable:  # Rows that are already there get NULL.
            after = f"ALTER TABLE {table.sql} ALTER {column.sql} SET DEFAULT {default};"
        else:
            filling = f"DEFAULT {default}"
    shape = f"{column.type.storage}{column.type.collate} {'' if column.nullable else 'NOT NULL'} {filling}"
    after += column_note(table.sql, column, default_name, definition.masked)
    return column, f"{before} ALTER TABLE {table.sql} ADD {column.sql} {shape}; {after}"


def _refuse_if_depended_on(session: Session, table: Table, column: Value) -> None:
    if session.scalar(
        "SELECT 1 FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid "
        f"WHERE refobjid = {table.id} AND attname = '{column.sql}'"
    ) and not (column.identity or column.computed):
        raise SqlError(5074, f"An object is dependent on column '{column.name}'.")


def alter_column(session: Session, path: Path, definition: ColumnDefinition) -> None:
    table = altered(session, path)
    old = table.column(definition.name)
    new = replace(declared(session, definition), name=old.name, identity=old.identity)
    if new.type.name != old.type.name:
        _refuse_if_depended_on(session, table, old)
    using = convert(old, new.type, storing=True).sql
    session.run(
        f"ALTER TABLE {table.sql} ALTER {new.sql} TYPE {new.type.storage}{new.type.collate} USING {using}, "
        f"ALTER {new.sql} {'DROP' if new.nullable else 'SET'} NOT NULL;"
        + column_note(table.sql, new, default_name_of(session, table, old))
    )


def drop_column(session: Session, path: Path, names: list[str]) -> None:
    table = altered(session, path)
    if len(names) == len(table.columns):
        raise SqlError(4923, f"A table must have at least one data column: '{table.name}'.")
    for column in map(table.column, names):
        _refuse_if_depended_on(session, table, column)
        session.run(f"ALTER TABLE {table.sql} DROP {column.sql}")


def follow_identity(session: Session, table: Table) -> None:
    """After explicit identity values, generated ones continue above the largest."""
    if column := table.identity:
        sequence = session.scalar(f"SELECT pg_get_serial_sequence('{table.sql}', '{column.sql}')")
        largest = f"(SELECT max({column.sql})::int8 FROM {table.sql})"
        session.run(f"SELECT setval('{sequence}', {largest}) FROM {sequence} WHERE last_value <= {largest}")
