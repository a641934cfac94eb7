"""What all definitions share: claiming a name, the right to alter, and dropping and emptying."""

from dataclasses import asdict

from ..errors import SqlError
from ..names import note, quoted
from ..sqltypes import TYPES, Value
from ..syntax.tree import Path
from .access import permitted
from .catalog import Table, find_table, require_table, stored_name
from .session import Session


def claim_name(session: Session, schema: str, name: str) -> None:
    """Tables, views, constraints and triggers share the names of their schema."""
    in_schema = f"schema_id = to_regnamespace('{schema}')::oid"
    if session.scalar(f"SELECT 1 FROM sys.objects WHERE {in_schema} AND name = {quoted(name)}"):
        raise SqlError(2714, f"There is already an object named '{name}' in the database.")


def new_relation(session: Session, path: Path, permission: str) -> str:
    """Checks that a table or view may be created under this name, and gives PostgreSQL's name for it."""
    sql = stored_name(session, path)
    schema = sql.partition(".")[0]
    if schema != "pg_temp":
        if not permitted(session, 0, permission):
            raise SqlError(262, f"{permission} permission denied in database '{session.database}'.", 14)
        schema_id = session.scalar(f"SELECT to_regnamespace('{schema}')::oid")
        if not schema_id or schema == "sys" or not permitted(session, schema_id, "ALTER"):
            message = f'The specified schema name "{("dbo", *path)[-2]}" either does not exist'
            raise SqlError(2760, message + " or you do not have permission to use it.")
        claim_name(session, schema, path[-1])
    return sql


def column_note(relation: str, column: Value, default: str = "", masked: bool = False) -> str:
    facts = note(
        name=column.name,
        type=asdict(column.type),
        type_id=TYPES[column.type.name].id,
        size=column.type.size,
        identity=column.identity,
        computed=column.computed,
        default=default,
        masked=masked,
    )
    return f"COMMENT ON COLUMN {relation}.{column.sql} IS {facts}"


def alterable(session: Session, path: Path, missing_error: int = 4902) -> Table:
    table = find_table(session, path)
    if not table or table.is_view or table.is_system or not _may(session, table, "ALTER"):
        message = (
            f'Cannot find the object "{path[-1]}" because it does not exist or you do not have permissions.'
        )
        raise SqlError(1088 if table else missing_error, message)
    return table


def altered(session: Session, path: Path, missing_error: int = 4902) -> Table:
    """Takes the schema modification lock."""
    session.run(f"LOCK {alterable(session, path, missing_error).sql}")
    return require_table(session, path)


def _may(session: Session, table: Table, permission: str) -> bool:
    return table.is_temporary or permitted(session, table.id, permission)


def _is_referenced(session: Session, table: Table) -> bool:
    return bool(
        session.scalar(f"SELECT 1 FROM pg_constraint WHERE confrelid = {table.id} AND conrelid <> confrelid")
    )


def truncate(session: Session, path: Path) -> None:
    table = alterable(session, path, 4701)
    if _is_referenced(session, table):
        raise SqlError(
            4712,
            f"Cannot truncate table '{table.name}' because a FOREIGN KEY references it.",
        )
    if session.scalar(f"SELECT sys.is_captured({table.id})"):
        raise SqlError(
            4711, f"Cannot truncate table '{table.name}' because it is enabled for Change Data Capture."
        )
    session.run(f"TRUNCATE {table.sql} RESTART IDENTITY; CALL sys.reset_tracking({table.id})")


def cannot_drop(what: str, name: str) -> SqlError:
    return SqlError(
        3701, f"Cannot drop the {what} '{name}', because it does not exist or you do not have permission.", 11
    )


def drop_relation(session: Session, what: str, paths: list[Path], if_exists: bool) -> None:
    for path in paths:
        table = find_table(session, path)
        if not table and if_exists:
            continue
        if not table or table.is_system:
            raise cannot_drop(what, ".".join(path))
        schema_id = session.scalar(f"SELECT relnamespace FROM pg_class WHERE oid = {table.id}")
        if not (_may(session, table, "CONTROL") or permitted(session, schema_id, "ALTER")):
            raise cannot_drop(what, ".".join(path))
        if table.is_view != (what == "view"):
            raise SqlError(
                3705, f"Cannot use DROP {what.upper()} with '{table.name}', which is not a {what}."
            )
        if _is_referenced(session, table):
            raise SqlError(
                3726,
                f"Could not drop object '{table.name}' because it is referenced by a FOREIGN KEY constraint.",
            )
        bound = "SELECT 1 FROM sys.sql_expression_dependencies WHERE is_schema_bound_reference = 1"
        if session.scalar(f"{bound} AND referenced_id = {table.id}"):
            raise SqlError(3729, f"Cannot DROP '{table.name}' because it is being referenced by a view.")
        session.run(f"DROP {what} {'IF EXISTS' * if_exists} {table.sql}; CALL sys.forget_table({table.id})")
