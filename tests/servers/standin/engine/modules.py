"""Views, triggers and security policies: objects that hold T-SQL."""

from dataclasses import replace

from ..errors import SqlError, unsupported
from ..names import note, physical, quoted
from ..syntax.tree import Node, Path, Query
from ..translate import queries
from ..translate.changes import change
from ..translate.expressions import condition
from ..translate.scope import Relation, Scope
from .catalog import stored_name
from .objects import altered, claim_name, column_note, new_relation
from .session import Session

_EVENTS = {
    "insert": "NEW TABLE inserted",
    "delete": "OLD TABLE deleted",
    "update": "NEW TABLE inserted OLD TABLE deleted",
}


def create_view(session: Session, path: Path, bound: bool, body: Query, definition: str) -> None:
    """PostgreSQL gets only the view's shape. Each use expands its text, so its tables stay droppable."""
    sql, scope = new_relation(session, path, "CREATE VIEW"), Scope(session)
    columns = [replace(c, sql=physical(c.name)) for c in queries.query(body, scope).columns]
    if not all(column.name for column in columns):
        raise SqlError(4511, "Create View failed because no column name was specified for a column.")
    references = sorted({use.table.id for use in scope.uses})
    facts = note(
        name=path[-1],
        definition=definition,
        bound=bound,
        references=references,
    )
    shape = ", ".join(f"NULL::{column.type.storage} AS {column.sql}" for column in columns)
    notes = ";".join(column_note(sql, column) for column in columns)
    session.run(f"CREATE VIEW {sql} AS SELECT {shape}; COMMENT ON VIEW {sql} IS {facts}; {notes}")


def create_function(session: Session, path: Path, _parameter: str, _body: Query, definition: str) -> None:
    """An inline function of one parameter, which only a security policy can call."""
    sql = new_relation(session, path, "CREATE FUNCTION")
    session.run(f"INSERT INTO sys.predicate_functions VALUES ({quoted(sql)}, {quoted(definition)})")


def create_policy(session: Session, name: str, function: Path, column: str, path: Path) -> None:
    table = altered(session, path)
    stored = quoted(stored_name(session, function))
    source = f"SELECT definition FROM sys.predicate_functions WHERE name = {stored}"
    policy = {"name": name, "function": session.scalar(source), "column": column}
    session.run(f"COMMENT ON TABLE {table.sql} IS {note(**table.facts, policy=policy)}")


def create_trigger(
    session: Session, path: Path, name: str, instead: bool, events: list[str], body: list[Node]
) -> None:
    """Becomes a PostgreSQL trigger for each event. INSTEAD OF runs once a row, and then skips the row."""
    table = altered(session, path, 8197)
    claim_name(session, table.schema, name)
    for event in events:
        stored, tables = f"{physical(name)}_{event}", {}
        for alias, row, absent_in in (("inserted", "NEW", "delete"), ("deleted", "OLD", "insert")):
            rows = f"(SELECT {row}.*)" if instead else alias
            tables[alias] = Relation(
                f"(TABLE {table.sql} LIMIT 0)" if event == absent_in else rows, table.columns
            )
        code = f"BEGIN {_procedural(('block', body), Scope(session, named_tables=tables))} RETURN NULL; END"
        function = f"sys.trigger_{table.id}{stored}()"
        running = "coalesce(current_setting('standin.trigger', true), '')"
        timing = f"{'BEFORE' if instead else 'AFTER'} {event} ON {table.sql}"
        timing += " FOR EACH ROW" if instead else f" REFERENCING {_EVENTS[event]}"
        session.run(
            f"CREATE OR REPLACE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql AS {quoted(code)};"
            # As in SQL Server by default, a trigger does not fire itself.
            f"CREATE TRIGGER {stored} {timing} WHEN ({running} NOT IN ('all_skipped', '{stored}')) "
            f"EXECUTE FUNCTION {function}; ALTER FUNCTION {function} SET standin.trigger = '{stored}'"
        )
    session.run(f"COMMENT ON TRIGGER {physical(name)}_{events[0]} ON {table.sql} IS {note(name=name)}")


def _procedural(statement: Node, scope: Scope) -> str:
    match statement:
        case ("block", statements):
            return " ".join(_procedural(inner, scope) for inner in statements)
        case ("if", test, then, otherwise):
            branches = f"THEN {_procedural(then, scope)} ELSE {_procedural(otherwise, scope)}"
            return f"IF {condition(test, scope)} {branches} END IF;"
        case ("change", node):
            return change(node, scope)[0] + ";"
        case ("select", query):
            return f"PERFORM FROM ({queries.query(query, scope).sql}) q;"
        case ("return",):
            return "RETURN NULL;"
        case ("set", ["nocount"], _):
            return ""
    raise unsupported(f"'{statement[0]}' in a trigger")


def _triggers(session: Session, name: str) -> list[tuple[str, int, str]]:
    """The PostgreSQL triggers behind one trigger, or behind all, each with its table's id and name."""
    query = "SELECT tgname, tgrelid, tgrelid::regclass::text FROM pg_trigger WHERE starts_with(tgname, '{}')"
    return session.run(query.format(physical(name) if name else "_")).fetchall()


def switch_trigger(session: Session, path: Path, name: str, enable: bool) -> None:
    table = altered(session, path, 1088)
    triggers = [stored for stored, owner, _ in _triggers(session, name) if owner == table.id]
    if name and not triggers:
        raise SqlError(1088, f'Cannot find the object "{name}" because it does not exist.')
    for stored in triggers:
        session.run(f"ALTER TABLE {table.sql} {'ENABLE' if enable else 'DISABLE'} TRIGGER {stored}")
