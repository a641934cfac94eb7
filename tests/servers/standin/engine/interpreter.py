"""Runs batches and procedure calls statement by statement, and decides what an error ends."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..errors import CancelledError, SqlError, unsupported
from ..names import folded
from ..sqltypes import INT, MAX, SECOND, SqlType, Value, sql_type
from ..syntax.statements import parse_batch, parse_parameters
from ..syntax.tokens import Tokens
from ..syntax.tree import Node, Path
from ..tds import reply
from ..tds.reader import Reader
from ..tds.requests import Argument
from ..translate.conversions import literal
from ..translate.expressions import condition, scalar
from ..translate.scope import Scope
from . import (
    backups,
    bulk,
    capture,
    constraints,
    data,
    databases,
    modules,
    objects,
    procedures,
    security,
    tables,
    tracking,
)
from .access import require_writable
from .session import Session

# Each takes the session and the parts of its statement.
_DEFINITIONS: dict[str, Callable[..., None]] = {
    "create table": tables.create_table,
    "alter table": capture.alter_table,
    "track table": tracking.set_for_table,
    "create index": constraints.create_index,
    "truncate": objects.truncate,
    "drop relation": objects.drop_relation,
    "create view": modules.create_view,
    "create function": modules.create_function,
    "create policy": modules.create_policy,
    "create trigger": modules.create_trigger,
    "switch trigger": modules.switch_trigger,
    "create schema": databases.create_schema,
    "drop schema": databases.drop_schema,
    "create login": security.create_login,
    "drop login": security.drop_login,
    "create user": security.create_user,
    "drop user": security.drop_user,
    "add member": security.add_member,
    "grant": security.grant,
}
_OUTSIDE_TRANSACTIONS: dict[str, Callable[..., None]] = {
    "create database": databases.create_database,
    "alter database": databases.alter_database,
    "track database": tracking.set_for_database,
    "backup": backups.backup,
    "restore": backups.restore,
    "modify database": databases.modify_database,
    "modify file": databases.modify_file,
    "drop database": databases.drop_database,
}
_ALWAYS_ON = ("ansi_nulls", "ansi_padding", "ansi_warnings", "concat_null_yields_null", "quoted_identifier")
_TEXT = sql_type("nvarchar", MAX)


class _BatchEnded(Exception):
    """RETURN, or an error that has been reported."""

    def __init__(self, failed: bool) -> None:
        self.failed = failed


class Interpreter:
    def __init__(self, session: Session, log: Callable[[str], None]) -> None:
        self.session, self._reply, self._log = session, session.reply, log
        self.bulk_load: bulk.BulkLoad | None = None  # Announced by the last request.
        self._variables: dict[str, Argument] = {}
        self._done_token = reply.DONE
        self._prepared: dict[int, list[Argument]] = {}
        self._handles = itertools.count(1)

    def run_batch(self, sql: str, quiet: bool = False) -> None:
        """`quiet` leaves out the DONE of each statement."""
        self._log(sql)
        self._variables, self._done_token = {}, 0 if quiet else reply.DONE
        self._run_all(parse_batch(sql))

    def run_call(self, name: str, arguments: list[Argument]) -> None:
        self._done_token = reply.DONEPROC
        self._run_all([("remote call", Tokens(name.lstrip(".")).path(), arguments)])

    def load(self, announced: bulk.BulkLoad, rows: Reader) -> None:
        self._done_token = reply.DONE
        self._run_all([("bulk rows", announced, rows)])

    def _run_all(self, statements: list[Node]) -> None:
        try:
            self._run(("block", statements))
        except _BatchEnded as ended:
            if ended.failed:
                self._reply.done(self._done_token or reply.DONE, reply.FAILED)

    def _run(self, statement: Node) -> None:
        session = self.session
        try:
            self._execute(statement)
        except SqlError as error:
            self._log(f"error {error.number}: {error.message}")
            self._reply.message(error)
            xact_abort = session.settings.xact_abort
            if session.depth and error.ends_transaction(xact_abort):
                session.rollback()
            if error.ends_batch(xact_abort):
                raise _BatchEnded(failed=True) from None
            self._reply.done(self._done_token or reply.DONE, reply.FAILED)

    def _done(self, command: str = "", count: int | None = None) -> None:
        self.session.row_count = count or 0
        counted = count is not None and not self.session.settings.nocount
        if self._done_token:
            self._reply.done(self._done_token, reply.COUNTED * counted, command, count or 0)

    def _scope(self) -> Scope:
        return Scope(self.session, self._variables)

    def _evaluate(self, node: Node, type: SqlType | None = None) -> Argument:
        with self.session.statement():
            scope = self._scope()
            value = scalar(node, scope)
            return Argument("", type or value.type, data.evaluate(scope, value, type))

    def _execute(self, statement: Node) -> None:
        session = self.session
        if session.settings.implicit_transactions and not session.depth and _opens_transaction(statement):
            session.begin()
        match statement:
            case ("block", statements):
                for inner in statements:
                    self._run(inner)
            case ("if", test, then, otherwise):
                with session.statement():
                    scope = self._scope()
                    holds = data.evaluate(scope, Value(f"{condition(test, scope)}::int", INT))
                self._run(then if holds else otherwise)
            case ("return",):
                raise _BatchEnded(failed=False)
            case ("declare", name, type):
                self._variables[folded(name)] = Argument(name, type.collated(session.collation), None)
            case ("assign", name, node):
                variable = self._scope().variable(name)
                variable.value = self._evaluate(node, variable.type).value
                self._done("select", 1)
            case ("select", query):
                with session.statement():
                    count = data.select(self._scope(), query)
                self._done("select", count)
            case ("change", change):
                with session.statement():
                    count = data.modify(self._scope(), change)
                self._done(change.verb, count)
            case ("bulk rows", announced, rows):
                with session.statement():
                    count = bulk.load(session, announced, rows)
                self._done("bulk", count)
            case ("execute", result, path, nodes):
                self._execute_procedure(result, path, nodes)
            case ("remote call", path, arguments):
                self._reply.return_status(self._call(path, arguments))
                for ordinal, argument in enumerate(arguments):
                    if argument.output:
                        self._reply.return_value(ordinal, argument)
                self._reply.done(reply.DONEPROC, command="execute")
            case _:
                self._command(statement)
                self._done()

    def _command(self, statement: Node) -> None:
        """Statements that give neither rows nor a count."""
        session = self.session
        match statement:
            case ("begin",):
                session.begin()
            case ("commit",):
                session.commit()
            case ("rollback",):
                session.rollback()
            case ("use", database):
                session.use(database)
            case ("set", options, value):
                self._set(options, value)
            case ("identity insert", path, on):
                self._set_identity_insert(path, on)
            case ("waitfor", delay):
                if session.interrupted.wait(self._evaluate(delay, sql_type("time")).value / SECOND):
                    raise CancelledError
            case ("insert bulk", *parts):
                with session.statement():
                    self.bulk_load = bulk.announce(session, *parts)
            case (kind, *parts) if kind in _OUTSIDE_TRANSACTIONS:
                if session.depth:
                    raise SqlError(
                        226, f"{kind.upper()} statement not allowed within multi-statement transaction."
                    )
                _OUTSIDE_TRANSACTIONS[kind](session, *parts)
            case (kind, *parts):
                with session.statement():
                    require_writable(session)
                    _DEFINITIONS[kind](session, *parts)

    def _set(self, options: list[str], value: Any) -> None:
        for option in options:
            if option in _ALWAYS_ON and not value:
                raise unsupported(f"SET {option.upper()} OFF")
            if hasattr(self.session.settings, option):
                setattr(self.session.settings, option, value)

    def _set_identity_insert(self, path: Path, on: bool) -> None:
        settings = self.session.settings
        with self.session.statement():
            table = objects.alterable(self.session, path, 1088)
            other = settings.identity_insert not in (0, table.id)
            still_on = other and self.session.scalar(
                f"SELECT 1 FROM pg_class WHERE oid = {settings.identity_insert}"
            )
        if not table.identity:
            raise SqlError(8106, f"Table '{table.name}' does not have the identity property.")
        if on and still_on:
            raise SqlError(8107, f"IDENTITY_INSERT is already ON for another table than '{table.name}'.")
        if not still_on:
            settings.identity_insert = table.id if on else 0

    def _execute_procedure(self, result: str, path: Path, nodes: list[tuple[str, Node, bool]]) -> None:
        arguments = [
            replace(
                self._evaluate(node[1], _TEXT) if node[0] == "dynamic" else self._evaluate(node),
                name=name,
                output=output,
            )
            for name, node, output in nodes
        ]
        status = self._call(path, arguments)
        for (_, node, output), argument in zip(nodes, arguments, strict=True):
            if output:
                self._scope().variable(node[1]).value = argument.value
        if result:
            self._scope().variable(result).value = status
        if self._done_token == reply.DONE:
            self._reply.return_status(status)
            self._reply.done(reply.DONEPROC, command="execute")

    def _call(self, path: Path, arguments: list[Argument]) -> int:
        name = folded(path[-1])
        self._log(" ".join([name, *(f"{argument.name}={argument.value!r:.2000}" for argument in arguments)]))
        match name, arguments:
            case "sp_executesql", [text, *rest]:
                self._run_dynamic(text, rest[0] if rest else Argument("", _TEXT, ""), rest[1:])
            case "sp_prepare" | "sp_prepexec", [handle, declarations, text, *values]:
                handle.value = next(self._handles)
                self._prepared[handle.value] = [text, declarations]
                if name == "sp_prepexec":
                    self._run_dynamic(text, declarations, values)
            case "sp_execute" | "sp_unprepare", [handle, *values]:
                if handle.value not in self._prepared:
                    raise SqlError(8179, f"Could not find prepared statement with handle {handle.value}.")
                text, declarations = self._prepared[handle.value]
                if name == "sp_execute":
                    self._run_dynamic(text, declarations, values)
                else:
                    del self._prepared[handle.value]
            case _:
                return procedures.call(self.session, name, arguments)
        return 0

    def _run_dynamic(self, text: Argument, declarations: Argument, arguments: list[Argument]) -> None:
        """The text has its own variables, and its SET options end with it."""
        session = self.session
        if not (text.type.is_unicode and (declarations.type.is_unicode or declarations.value is None)):
            raise SqlError(214, "Procedure expects parameter '@statement' of type 'ntext/nchar/nvarchar'.")
        parameters, statements = parse_parameters(declarations.value or ""), parse_batch(text.value or "")
        if (
            parameters
            and statements
            and statements[0][0] in ("create schema", "create view", "create trigger")
        ):
            raise SqlError(156, f"Incorrect syntax: {statements[0][0].upper()} takes no parameters.", 15)
        bound = procedures.bind("sp_executesql", [name for name, _ in parameters], arguments)
        variables = {}
        for name, type in parameters:
            if folded(name) not in bound:
                raise SqlError(
                    8178, f"The parameterized query expects the parameter '{name}', which was not supplied."
                )
            variables[folded(name)] = self._passed(bound[folded(name)], type.collated(session.collation))
        outer, depth = (self._variables, self._done_token, replace(session.settings)), session.depth
        self._variables, self._done_token = variables, reply.DONEINPROC
        try:
            self._run(("block", statements))
        except _BatchEnded as ended:
            if ended.failed:
                raise
        finally:
            self._variables, self._done_token, session.settings = outer
        for name, argument in bound.items():
            if argument.output:
                argument.value = self._passed(variables[name], argument.type).value
        if session.depth != depth and not session.settings.implicit_transactions:
            raise SqlError(
                266,
                "Transaction count after EXECUTE indicates a mismatching BEGIN or COMMIT.",
            )

    def _passed(self, argument: Argument, type: SqlType) -> Argument:
        if argument.value is None or argument.type == type:
            return Argument(argument.name, type, argument.value)
        with self.session.statement():
            return Argument(
                argument.name,
                type,
                data.evaluate(self._scope(), literal(argument.value, argument.type), type),
            )


def _opens_transaction(statement: Node) -> bool:
    """Under SET IMPLICIT_TRANSACTIONS ON."""
    kind = statement[0]
    return kind in (*_DEFINITIONS, "change", "insert bulk") or (
        kind == "select" and bool(statement[1].first.source)
    )
