"""The grammar of expressions and SELECT. T-SQL has no boolean values, so conditions are kept apart."""

from collections.abc import Callable

from ..errors import SqlError
from ..sqltypes import CLR_TYPES, MAX, SqlType, sql_type
from .tokens import Tokens
from .tree import Node, Ordering, Query, Select

_CONDITIONS = ("and", "or", "not", "compare", "is null", "like", "in", "in query", "exists")
_HINTS = (
    *("nolock", "readuncommitted", "readcommitted", "readcommittedlock", "repeatableread", "serializable"),
    *("holdlock", "tablock", "tablockx", "rowlock", "paglock", "updlock"),
)
_JOINS = {
    "join": "INNER",
    "inner join": "INNER",
    "cross join": "CROSS",
    "cross apply": "CROSS APPLY",
    "left join": "LEFT",
    "left outer join": "LEFT",
}


class QueryParser(Tokens):
    def data_type(self, default_length: int = 1) -> SqlType:
        name = "float" if self.accept("double precision") else self.name().lower()
        sizes = (
            self.enclosed_list(lambda: MAX if self.accept("max") else self.integer())
            if self.sees("(")
            else []
        )
        return sql_type(name, *sizes, default_length=default_length)

    def condition(self) -> Node:
        return self._as_condition(self._disjunction())

    def scalar(self) -> Node:
        return self._as_scalar(self._sum())

    def _as_condition(self, node: Node) -> Node:
        if node[0] not in _CONDITIONS:
            raise SqlError(
                4145, "An expression of non-boolean type specified where a condition is expected.", 15
            )
        return node

    def _as_scalar(self, node: Node) -> Node:
        if node[0] in _CONDITIONS:
            raise self.error()
        return node

    def _logical(self, word: str, operand: Callable[[], Node]) -> Node:
        nodes = [operand()]
        while self.accept(word):
            nodes.append(operand())
        return (word, [self._as_condition(node) for node in nodes]) if len(nodes) > 1 else nodes[0]

    def _disjunction(self) -> Node:
        return self._logical("or", lambda: self._logical("and", self._predicate))

    def _predicate(self) -> Node:
        if self.accept("not"):
            return ("not", self._as_condition(self._predicate()))
        if self.accept("exists"):
            return ("exists", self.enclosed(self.subquery))
        left = self._sum()
        if operator := self.accept("=", "<>", "!=", "<=", ">=", "<", ">"):
            return ("compare", operator, self._as_scalar(left), self.scalar())
        test = self.accept(
            "is null", "is not null", "like", "not like", "in", "not in", "between", "not between"
        )
        if not test:
            return left
        self._as_scalar(left)
        node: Node
        if test.endswith("null"):
            node = ("is null", left)
        elif test.endswith("like"):
            node = (
                "like",
                left,
                self.scalar(),
                self.take("string", "unicode").text if self.accept("escape") else "",
            )
        elif test.endswith("between"):
            low, _, high = self.scalar(), self.expect("and"), self.scalar()
            node = ("and", [("compare", ">=", left, low), ("compare", "<=", left, high)])
        elif self.sees("( select"):
            node = ("in query", left, self.enclosed(self.subquery))
        else:
            node = ("in", left, self.enclosed_list(self.scalar))
        return ("not", node) if "not" in test else node

    def _arithmetic(self, operators: str, operand: Callable[[], Node]) -> Node:
        node = operand()
        while operator := self.accept(*operators):
            node = ("arithmetic", operator, self._as_scalar(node), self._as_scalar(operand()))
        return node

    def _sum(self) -> Node:
        return self._arithmetic("+-", lambda: self._arithmetic("*/%", self._factor))

    def _factor(self) -> Node:
        if sign := self.accept("-", "+"):
            operand = self._as_scalar(self._factor())
            return ("negate", operand) if sign == "-" else operand
        node = self.primary()
        return ("collate", node, self.take("word").text) if self.accept("collate") else node

    def primary(self) -> Node:
        token = self.peek()
        if token.kind in ("number", "string", "unicode", "binary", "variable"):
            return (token.kind, self.take(token.kind).text)
        if self.accept("null"):
            return ("null",)
        if self.sees("( select"):
            return ("subquery", self.enclosed(self.subquery))
        if self.sees("("):
            return self.enclosed(self._disjunction)
        if self.accept("case"):
            return self._case()
        if self.accept("cast (", "iif ("):
            node = self._iif() if token.key == "iif" else self._cast()
            self.expect(")")
            return node
        if token.kind == "word" and self.peek(1).key == "(" and (self.sees_name() or token.key == "coalesce"):
            return self._call()
        if self.sees("sys .") and self.peek(3).key == "(":
            self.expect("sys .")
            _, name, arguments = self._call()
            return ("call", f"sys.{name}", arguments)
        path = self.path()
        if path[0].lower() in CLR_TYPES and self.accept("::"):
            return ("call", f"{path[0]}::{self.name()}".lower(), self.enclosed_list(self.scalar))
        if self.accept("( )") or path[-1] == "STSrid":
            return ("call", f".{path[-1].lower()}", [("column", path[:-1])])
        return ("column", path)

    def _iif(self) -> Node:
        condition, _, then = self.condition(), self.expect(","), self.scalar()
        self.expect(",")
        return ("case", [(condition, then)], self.scalar())

    def _cast(self) -> Node:
        value, _, type = self.scalar(), self.expect("as"), self.data_type(30)
        return ("cast", value, type)

    def _case(self) -> Node:
        subject = None if self.sees("when") else self.scalar()
        branches: list[tuple[Node, Node]] = []
        while self.accept("when") if branches else self.expect("when"):
            test = ("compare", "=", subject, self.scalar()) if subject else self.condition()
            self.expect("then")
            branches.append((test, self.scalar()))
        otherwise = self.scalar() if self.accept("else") else ("null",)
        self.expect("end")
        return ("case", branches, otherwise)

    def _call(self) -> Node:
        name = self.take("word").key
        self.expect("(")
        distinct = bool(self.accept("distinct"))
        arguments = (
            [] if self.sees(")") else self.listed(lambda: ("*",) if self.accept("*") else self.scalar())
        )
        self.expect(")")
        if name in ("count", "count_big", "sum", "min", "max"):
            return ("aggregate", name, arguments, distinct)
        return ("call", name, arguments)

    def subquery(self) -> Query:
        query = self.query()
        if query.order and not query.first.top:
            raise SqlError(
                1033, "The ORDER BY clause is invalid in views, derived tables and subqueries.", 15
            )
        return query

    def common_table(self) -> tuple[str, Query]:
        name, _ = self.name(), self.expect("as")
        return name, self.enclosed(self.subquery)

    def query(self) -> Query:
        query = Query(self._select())
        while operator := self.accept("union all", "union", "except", "intersect"):
            query.rest.append((operator, self._select()))
        query.order = self._ordering()
        return query

    def _ordering(self) -> Ordering:
        if not self.accept("order by"):
            return []
        return self.listed(lambda: (self.scalar(), self.accept("asc", "desc") == "desc"))

    def _select(self) -> Select:
        self.expect("select")
        select = Select(distinct=self.accept("distinct", "all") == "distinct")
        if self.accept("top"):
            select.top = self.primary() if self.sees("(") else ("number", self.take("number").text)
        select.items = self.listed(lambda: self._item(select))
        if select.variables and len(select.variables) != len(select.items):
            raise SqlError(141, "A SELECT that assigns to a variable must not also retrieve data.", 15)
        select.source = self.sources() if self.accept("from") else None
        select.where = self.condition() if self.accept("where") else None
        select.group = self.listed(self.scalar) if self.accept("group by") else []
        select.having = self.condition() if self.accept("having") else None
        return select

    def _item(self, select: Select) -> tuple[Node, str]:
        if self.accept("*"):
            return ("*", ()), ""
        if self.peek().kind == "variable" and self.peek(1).key == "=":
            select.variables.append(self.take("variable").text)
            self.expect("=")
            return self.scalar(), ""
        node = self.scalar()
        if node[0] == "column" and self.accept(". *"):
            return ("*", node[1]), ""
        return node, self._alias()

    def _alias(self) -> str:
        if self.accept("as") or self.sees_name():
            return self.take("string").text if self.peek().kind == "string" else self.name()
        return ""

    def hints(self) -> frozenset[str]:
        return frozenset(self.enclosed_list(lambda: self.expect(*_HINTS)) if self.accept("with") else ())

    def rows(self) -> list[list[Node]]:
        return self.listed(lambda: self.enclosed_list(self.value_or_default))

    def value_or_default(self) -> Node:
        return ("default",) if self.accept("default") else self.scalar()

    def sources(self) -> Node:
        node, *others = self.listed(self._joined)
        for other in others:
            node = ("join", "CROSS", node, other, None)
        return node

    def _joined(self) -> Node:
        node = self._source()
        while join := self.accept(*_JOINS):
            right, condition = self._source(), None
            if not join.startswith("cross"):
                self.expect("on")
                condition = self.condition()
            node = ("join", _JOINS[join], node, right, condition)
        return node

    def _changetable(self) -> Node:
        changes, path, _ = self.expect("changes", "version") == "changes", self.path(), self.expect(",")
        since, key = None, []
        if changes:
            since = ("null",) if self.accept("null") else self.take("number", "variable")[:2]
        else:
            names, _, values = (
                self.enclosed_list(self.name),
                self.expect(","),
                self.enclosed_list(self.scalar),
            )
            key = list(zip(names, values, strict=False))
        self.expect(")")
        if not (alias := self._alias()):
            raise SqlError(22104, "A table returned by the CHANGETABLE function must be aliased.")
        return ("changetable", path, since, key, alias)

    def _source(self) -> Node:
        if self.accept("changetable ("):
            return self._changetable()
        if self.accept("("):
            body = self.subquery()
            self.expect(")")
            self.accept("as")
            return ("derived", body, self.name())
        path = self.path()
        if self.sees("("):
            return ("function", path, self.enclosed_list(self.scalar), self._alias())
        return ("table", path, self._alias(), self.hints())
