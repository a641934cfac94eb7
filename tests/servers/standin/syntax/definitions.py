"""The grammar of CREATE, ALTER, DROP and GRANT."""

from ..errors import SqlError, unsupported
from .queries import QueryParser
from .tree import ColumnDefinition, Constraint, Node

_CONSTRAINT_STARTS = ("constraint", "primary", "unique", "check", "foreign")


class DefinitionParser(QueryParser):
    def create(self) -> Node:
        if self.accept("table"):
            path = self.path()
            columns, constraints = self.enclosed(self._table_elements)
            return ("create table", path, columns, constraints, self._options())
        if self.accept("database"):
            return ("create database", self.name(), self.name() if self.accept("collate") else "")
        if self.accept("schema"):
            return ("create schema", self.name(), self.name() if self.accept("authorization") else "")
        if self.accept("view"):
            path, bound, _ = self.path(), bool(self.accept("with schemabinding")), self.expect("as")
            return ("create view", path, bound, self.subquery(), self.source)
        if self.accept("login"):
            name, _, password = (
                self.name(),
                self.expect("with password ="),
                self.take("string", "unicode").text,
            )
            while self.accept(","):
                self._option()
            return ("create login", name, password)
        if self.accept("user"):
            name = self.name()
            return ("create user", name, self.name() if self.accept("for login", "from login") else name)
        if self.accept("function"):
            path, (parameter, _) = (
                self.path(),
                self.enclosed(lambda: (self.take("variable").text, self.data_type())),
            )
            self.expect("returns table with schemabinding as return")
            return ("create function", path, parameter, self.subquery(), self.source)
        if self.accept("security policy"):
            name, _, function = self.path()[-1], self.expect("add filter predicate"), self.path()
            column, _ = self.enclosed(self.name), self.expect("on")
            return ("create policy", name, function, column, self.path())
        if word := self.accept("procedure", "proc", "type", "role", "sequence", "synonym", "partition"):
            raise unsupported(f"CREATE {word.upper()}")
        return self._index()

    def _index(self) -> Node:
        unique, clustered = bool(self.accept("unique")), bool(self._clustering())
        _, name, _, path = self.expect("index"), self.name(), self.expect("on"), self.path()
        keys = self._keys()
        if self.accept("include"):
            self._keys()
        condition = self.condition() if self.accept("where") else None
        self._options()
        return ("create index", path, name, keys, unique, 1 if clustered else 2, condition)

    def alter(self) -> Node:
        start, what = self.position - 1, self.expect("table", "database", "role")
        if what == "role":
            return ("add member", self.name(), self.expect("add member") and self.name())
        if what == "database":
            return self._alter_database("" if self.accept("current") else self.name())
        path = self.path()
        self.accept("with check")
        if switch := self.accept("enable change_tracking", "disable change_tracking"):
            return ("track table", path, switch.startswith("enable"), self._options())
        if switch := self.accept("enable trigger", "disable trigger"):
            return (
                "switch trigger",
                path,
                "" if self.accept("all") else self.name(),
                switch == "enable trigger",
            )
        alteration: Node
        if self.accept("add"):
            alteration = ("add to table", path, *self._table_elements())
        elif self.accept("alter column"):
            alteration = ("alter column", path, self._column([]))
        else:
            alteration = (self.expect("drop column"), path, self.listed(self.name))
        return ("alter table", self.text_since(start), alteration)

    def _tracking_setting(self) -> dict[str, object]:
        if self.accept("auto_cleanup ="):
            return {"auto_cleanup": self.expect("on", "off")}
        self.expect("change_retention =")
        return {"period": self.integer(), "unit": self.expect("minutes", "hours", "days")}

    def backup(self, verb: str) -> Node:
        """Also RESTORE."""
        _, name, _ = self.expect("database"), self.name(), self.expect("to" if verb == "backup" else "from")
        file = self.expect("disk =") and self.take("string", "unicode").text
        known = ("init", "format", "copy_only") if verb == "backup" else ("replace", "keep_cdc", "recovery")
        return (verb, name, file, self.listed(lambda: self.expect(*known)) if self.accept("with") else [])

    def _alter_database(self, name: str) -> Node:
        if self.accept("modify file"):
            return ("modify file", name, dict(self.enclosed_list(self._option)))
        if self.accept("modify"):
            return ("modify database", name, dict(self.enclosed_list(self._option)))
        self.expect("set")
        if self.accept("change_tracking"):
            switch = "" if self.sees("(") else self.expect("=") and self.expect("on", "off")
            settings = self.enclosed_list(self._tracking_setting) if self.sees("(") else []
            return (
                "track database",
                name,
                switch,
                {k: v for setting in settings for k, v in setting.items()},
            )
        if word := self.accept("single_user", "multi_user", "read_only", "read_write"):
            option = ("access" if word.endswith("user") else "updates", word)
        else:
            key = self.expect(
                "allow_snapshot_isolation", "read_committed_snapshot", "recovery", "delayed_durability ="
            )
            option = (key.removesuffix(" ="), self.take("word").key)
        return ("alter database", name, *option, bool(self.accept("with rollback immediate")))

    def drop(self) -> Node:
        what = self.expect("table", "view", "database", "schema", "login", "user")
        if_exists = what != "login" and bool(self.accept("if exists"))
        if what in ("table", "view"):
            return ("drop relation", what, self.listed(self.path), if_exists)
        return (f"drop {what}", self.name(), if_exists)

    def grant(self, verb: str) -> Node:
        permissions = self.listed(self._permission)
        securable, path = "DATABASE", tuple[str, ...]()
        if self.accept("on"):
            securable = (self.accept("schema ::", "object ::", "database ::") or "object").split()[0].upper()
            path = self.path()
        self.expect("to", "from" if verb == "revoke" else "to")
        return (
            "grant",
            verb,
            permissions,
            securable,
            path,
            "public" if self.accept("public") else self.name(),
        )

    def _permission(self) -> str:
        words = [self.take("word").text]
        while self.peek().key not in ("on", "to", "from", ","):
            words.append(self.take("word").text)
        return " ".join(words).upper()

    def _option(self) -> tuple[str, str]:
        key, _, value = (
            self.take("word").key,
            self.expect("="),
            self.take("word", "quoted", "number", "string", "unicode"),
        )
        return key, value.text.lower() + (
            self.accept("kb", "mb", "gb", "%") if value.kind == "number" else ""
        )

    def _options(self) -> dict[str, str]:
        return dict(self.enclosed_list(self._option)) if self.accept("with") else {}

    def _clustering(self) -> bool | None:
        return {"clustered": True, "nonclustered": False}.get(self.accept("clustered", "nonclustered"))

    def _keys(self) -> list[str]:
        return self.enclosed_list(lambda: (self.name(), self.accept("asc", "desc"))[0])

    def _table_elements(self) -> tuple[list[ColumnDefinition], list[Constraint]]:
        columns: list[ColumnDefinition] = []
        constraints: list[Constraint] = []
        while True:
            if self.peek().key in _CONSTRAINT_STARTS:
                constraints.append(self._constraint(self.name() if self.accept("constraint") else "", []))
            else:
                columns.append(self._column(constraints))
            if not self.accept(","):
                return columns, constraints

    def _column(self, constraints: list[Constraint]) -> ColumnDefinition:
        column = ColumnDefinition(self.name())
        if self.accept("as"):
            column.formula = self.scalar()
            self.accept("persisted")
        else:
            column.type = self.data_type()
        while True:
            name = self.name() if self.accept("constraint") else ""
            if self.accept("collate"):
                column.collation = self.take("word").text
            elif nullability := self.accept("null", "not null"):
                if column.nullable is not None:
                    raise SqlError(
                        8150, f"Multiple NULL constraints were specified for column '{column.name}'."
                    )
                column.nullable = nullability == "null"
            elif self.accept("default"):
                column.default, column.default_name = self.scalar(), name
            elif self.accept("masked"):
                column.masked = bool(self._options())
            elif self.accept("identity"):
                seed, step = self.enclosed_list(self.integer) if self.sees("(") else (1, 1)
                column.identity = (seed, step)
            elif self.peek().key in (*_CONSTRAINT_STARTS, "references"):
                constraints.append(self._constraint(name, [column.name]))
            else:
                return column

    def _constraint(self, name: str, columns: list[str]) -> Constraint:
        if kind := self.accept("primary key", "unique"):
            clustered = self._clustering()
            constraint = Constraint(
                kind, name, self._keys() if self.sees("(") or not columns else columns, clustered
            )
            self._options()
            return constraint
        if self.accept("check"):
            return Constraint("check", name, columns, condition=self.enclosed(self.condition))
        if self.accept("foreign key") and self.sees("("):
            columns = self._keys()
        self.expect("references")
        constraint = Constraint("foreign key", name, columns, parent=self.path())
        constraint.parent_columns = self._keys() if self.sees("(") else []
        while event := self.accept("on delete", "on update"):
            constraint.actions += f" {event} {self.expect('cascade', 'set null', 'set default', 'no action')}"
        return constraint
