"""Runs SELECT, INSERT, UPDATE and DELETE, and evaluates expressions. Callers open the statement."""

from collections.abc import Generator
from contextlib import closing
from functools import cache
from itertools import chain, islice
from typing import Any, cast

from ..errors import CancelledError, SqlError
from ..sqltypes import SqlType, Value
from ..syntax.tree import Change, Query
from ..translate import queries
from ..translate.changes import change
from ..translate.conversions import convert
from ..translate.scope import Scope
from .access import admit
from .catalog import Table
from .tables import follow_identity

_ROWS_AT_ONCE = 2000


def _fetched(value: Value) -> str:
    """A real is widened first, because its shortest text need not read back exactly as a double."""
    return f"{value.sql}::float8" if value.type.name == "real" else value.sql


def evaluate(scope: Scope, value: Value, type: SqlType | None = None) -> Any:
    admit(scope.session, scope.uses)
    return scope.session.scalar(f"SELECT {_fetched(convert(value, type or value.type))}")


def select(scope: Scope, query: Query) -> int:
    session, result = scope.session, queries.query(query, scope)
    if session.settings.fmtonly:
        session.reply.columns(result.columns)
        return 0
    admit(session, scope.uses)
    if query.first.variables:
        return _assign(scope, query)
    sql, count = f"SELECT {', '.join(map(_fetched, result.columns))} FROM ({result.sql}) q", 0
    sql += f" LIMIT {session.settings.rowcount or 'ALL'}"
    stream = cast(
        Generator[Any, None, None], session.postgres.cursor().stream(sql.encode(), size=_ROWS_AT_ONCE)
    )
    with session.interruptible(), closing(stream):
        # The first row is awaited so that a statement which fails at once sends no columns.
        rows = chain(list(islice(stream, 1)), stream)
        session.reply.columns(result.columns)
        while block := list(islice(rows, _ROWS_AT_ONCE)):
            if session.interrupted.is_set():
                raise CancelledError
            session.reply.rows(block)
            count += len(block)
    return count


def _assign(scope: Scope, query: Query) -> int:
    """Row by row, because `SELECT @list = @list + name` reads what the row before it assigned."""
    variables = [scope.variable(name) for name in query.first.variables]

    @cache
    def rows(sql: str) -> list[Any]:
        return scope.session.run(sql).fetchall()

    def current_rows() -> list[Any]:
        result = queries.query(query, Scope(scope.session, scope.variables))
        return rows(queries.converted(result, [variable.type for variable in variables]))

    count = len(current_rows())
    for at in range(count):
        for row in current_rows()[at : at + 1]:
            for variable, value in zip(variables, row, strict=True):
                variable.value = value
    return count


def _update(scope: Scope, node: Change, sql: str, table: Table) -> int:
    """PostgreSQL checks keys row by row, so `SET id = id + 1` may have to be a delete and an insert."""
    session = scope.session
    session.run("SAVEPOINT in_place")
    try:
        return session.run(sql).rowcount
    except SqlError as error:
        if error.number not in (2601, 2627):
            raise
        session.run("ROLLBACK TO in_place")
        if session.scalar(f"SELECT 1 FROM pg_trigger WHERE tgrelid = {table.id} AND tgname NOT LIKE 'LOG %'"):
            raise
    return session.run(change(node, scope, split=True)[0]).rowcount


def modify(scope: Scope, node: Change) -> int:
    session = scope.session
    sql, table = change(node, scope)
    admit(session, scope.uses)
    count = _update(scope, node, sql, table) if node.verb == "update" else session.run(sql).rowcount
    if session.settings.identity_insert == table.id:
        follow_identity(session, table)
    return count
