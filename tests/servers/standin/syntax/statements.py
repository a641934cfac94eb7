"""The grammar of batches and of the statements in them."""

from dataclasses import replace
from functools import lru_cache

from ..errors import SqlError, unsupported
from ..sqltypes import SqlType
from .definitions import DefinitionParser
from .tree import Change, Node

_ALONE_IN_BATCH = ("create schema", "create view", "create trigger")
_ISOLATION = ("read uncommitted", "read committed", "repeatable read", "serializable", "snapshot")
_BULK_HINTS = (
    "tablock",
    "keep_nulls",
    "check_constraints",
    "fire_triggers",
    "allow_encrypted_value_modifications",
)
_SWITCHES = (
    *(
        "xact_abort",
        "nocount",
        "fmtonly",
        "implicit_transactions",
        "ansi_nulls",
        "ansi_padding",
        "ansi_warnings",
    ),
    *(
        "ansi_null_dflt_on",
        "arithabort",
        "concat_null_yields_null",
        "quoted_identifier",
        "numeric_roundabort",
    ),
    *("cursor_close_on_commit", "no_browsetable"),
)


@lru_cache(maxsize=512)
def parse_batch(sql: str) -> list[Node]:
    parser = StatementParser(sql)
    statements = parser.statements()
    parser.take("end")
    if len(statements) > 1 and any(statement[0] == "insert bulk" for statement in statements):
        raise SqlError(428, "Insert bulk cannot be used in a multi-statement batch.")
    if len(statements) > 1 and statements[0][0] in _ALONE_IN_BATCH:
        raise SqlError(156, f"Incorrect syntax: {statements[0][0].upper()} must be alone in its batch.", 15)
    return statements


@lru_cache(maxsize=512)
def parse_parameters(text: str) -> list[tuple[str, SqlType]]:
    """The second argument of sp_executesql."""
    parser = StatementParser(text)
    parameters = parser.listed(parser.parameter) if text.strip() else []
    parser.take("end")
    return parameters


class StatementParser(DefinitionParser):
    def statements(self) -> list[Node]:
        statements = []
        while self.peek().kind != "end" and not self.sees("end"):
            if not self.accept(";"):
                statements.append(self._statement())
        return statements

    def parameter(self) -> tuple[str, SqlType]:
        name, _, type = self.take("variable").text, self.accept("as"), self.data_type()
        self.accept("output", "out")
        return name, type

    def _statement(self) -> Node:
        if self.position and (phrase := self.accept(*_ALONE_IN_BATCH)):
            raise SqlError(111, f"'{phrase.upper()}' must be the first statement in a query batch.", 15)
        if self.sees("select"):
            return ("select", self.query())
        if self.accept("with"):
            common_tables = self.listed(self.common_table)
            if not self.accept("insert"):
                return ("select", replace(self.query(), common_tables=common_tables))
            change = self._change("insert")
            if not change.query:
                raise unsupported("WITH before VALUES")
            return ("change", replace(change, query=replace(change.query, common_tables=common_tables)))
        if self.sees_name() and not self.position and self.peek().key not in ("throw", "enable", "disable"):
            return self._execute()
        verb = self.take("word").key
        match verb:
            case "insert" if self.accept("bulk"):
                return self._insert_bulk()
            case "insert" | "update" | "delete":
                return ("change", self._change(verb))
            case "create":
                return self._trigger() if self.accept("trigger") else self.create()
            case "alter":
                return self.alter()
            case "drop":
                return self.drop()
            case "grant" | "revoke" | "deny":
                return self.grant(verb)
            case "backup" | "restore":
                return self.backup(verb)
            case "truncate":
                return ("truncate", self.expect("table") and self.path())
            case "enable" | "disable":
                self.expect("trigger")
                name = "" if self.accept("all") else self.path()[-1]
                return ("switch trigger", self.expect("on") and self.path(), name, verb == "enable")
            case "begin" if not self.accept("transaction", "tran"):
                if self.sees("try"):
                    raise unsupported("TRY and CATCH")
                return ("block", (self.statements() or self.expect("select"), self.expect("end"))[0])
            case "commit" | "rollback":
                self.accept("transaction", "tran", "work")
                return (verb,)
            case "begin" | "return":
                return (verb,)
            case "if":
                condition, then = self.condition(), self._statement()
                return (
                    "if",
                    condition,
                    then,
                    self._statement() if self.accept("else", "; else") else ("block", []),
                )
            case "declare":
                return (
                    "block",
                    [statement for group in self.listed(self._declaration) for statement in group],
                )
            case "set":
                return self._set()
            case "exec" | "execute":
                return self._execute()
            case "use":
                return ("use", self.name())
            case "waitfor":
                return ("waitfor", self.expect("delay") and self.primary())
            case "merge" | "while" | "save" | "dbcc" | "kill" | "print" | "throw" | "raiserror":
                raise unsupported(f"statements that start with {verb.upper()}")
        self.position -= 1
        raise self.error()

    def _change(self, verb: str) -> Change:
        if verb != "update":
            self.accept("into" if verb == "insert" else "from")
        change = Change(verb, self.path(), self.hints())
        if verb == "insert":
            change.columns = self.enclosed_list(self.name) if self.sees("(") else []
        elif verb == "update":
            self.expect("set")
            pairs = self.listed(lambda: (self.path()[-1], self.expect("=") and self.value_or_default()))
            change.columns, change.rows = [name for name, _ in pairs], [[tuple(value) for _, value in pairs]]
        if self.sees("output"):
            raise unsupported("the OUTPUT clause")
        if verb == "update" and self.accept("from"):
            change.source = self.sources()
        if verb != "insert":
            change.where = self.condition() if self.accept("where") else None
        elif self.accept("values"):
            change.rows = self.rows()
            if len(change.rows) > 1000:
                raise SqlError(10738, "The number of row value expressions exceeds the maximum of 1000.", 15)
        else:
            change.query = self.query()
        return change

    def _insert_bulk(self) -> Node:
        path, columns = self.path(), self.enclosed_list(lambda: self._column([]))
        return (
            "insert bulk",
            path,
            columns,
            self.enclosed_list(self._bulk_hint) if self.accept("with") else [],
        )

    def _bulk_hint(self) -> str:
        if hint := self.accept("rows_per_batch =", "kilobytes_per_batch ="):
            self.integer()
        elif hint := self.accept("order"):
            self._keys()
        return hint or self.expect(*_BULK_HINTS)

    def _trigger(self) -> Node:
        name, _, path = self.path()[-1], self.expect("on"), self.path()
        instead = self.expect("after", "for", "instead of") == "instead of"
        events = self.listed(lambda: self.expect("insert", "update", "delete"))
        self.expect("as")
        return ("create trigger", path, name, instead, events, self.statements())

    def _declaration(self) -> list[Node]:
        name, type = self.parameter()
        return [("declare", name, type), *([("assign", name, self.scalar())] if self.accept("=") else [])]

    def _set(self) -> Node:
        if self.peek().kind == "variable":
            return ("assign", self.take("variable").text, self.expect("=") and self.scalar())
        if self.accept("transaction isolation level"):
            return ("set", ["isolation"], self.expect(*_ISOLATION))
        if self.accept("identity_insert"):
            return ("identity insert", self.path(), self.expect("on", "off") == "on")
        if option := self.accept("lock_timeout", "textsize", "rowcount", "datefirst"):
            return ("set", [option], self.integer())
        if option := self.accept("dateformat", "language", "deadlock_priority"):
            return ("set", [option], self.name() if self.sees_name() else self.integer())
        return ("set", self.listed(lambda: self.expect(*_SWITCHES)), self.expect("on", "off") == "on")

    def _execute(self) -> Node:
        if self.sees("("):
            return ("execute", "", ("sp_executesql",), [("", ("dynamic", self.enclosed(self.scalar)), False)])
        result = ""
        if self.peek().kind == "variable":
            result, _ = self.take("variable").text, self.expect("=")
        path = self.path()
        has_arguments = self.peek().kind not in ("end", "word", "symbol") or self.peek().key in ("-", "null")
        return ("execute", result, path, self.listed(self._argument) if has_arguments else [])

    def _argument(self) -> tuple[str, Node, bool]:
        """A constant or a variable: EXEC takes no expressions."""
        name = ""
        if self.peek().kind == "variable" and self.peek(1).key == "=":
            name, _ = self.take("variable").text, self.expect("=")
        value: Node
        if self.accept("-"):
            value = ("negate", ("number", self.take("number").text))
        elif self.sees_name():
            value = ("unicode", self.name())
        elif self.accept("null"):
            value = ("null",)
        else:
            value = self.take("number", "string", "unicode", "binary", "variable")[:2]
        return name, value, bool(self.accept("output", "out"))
