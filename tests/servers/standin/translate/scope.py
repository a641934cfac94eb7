"""What names mean at one place in a statement, and which tables the whole statement uses."""

from dataclasses import dataclass, field, replace
from itertools import count

from ..engine.catalog import Use
from ..engine.session import Session
from ..errors import SqlError
from ..names import folded
from ..sqltypes import Value
from ..syntax.tree import Path
from ..tds.requests import Argument


@dataclass
class Relation:
    """A table or a query as PostgreSQL text. Each column's `sql` is its bare name there."""

    sql: str
    columns: list[Value]


@dataclass
class Source:
    name: str
    alias: str
    columns: list[Value]


@dataclass
class Scope:
    session: Session
    variables: dict[str, Argument] = field(default_factory=dict)
    named_tables: dict[str, Relation] = field(default_factory=dict)  # A trigger's, and those of WITH.
    arguments: dict[str, Value] = field(default_factory=dict)  # Of an inline function.
    uses: list[Use] = field(default_factory=list)
    aliases: "count[int]" = field(default_factory=count)
    sources: list[Source] = field(default_factory=list)
    outer: "Scope | None" = None

    def nested(self) -> "Scope":
        return replace(self, sources=[], outer=self)

    def add(self, name: str, columns: list[Value]) -> Source:
        if name and any(source.name == folded(name) for source in self.sources):
            raise SqlError(
                1011, f"The correlation name '{name}' is specified multiple times in a FROM clause."
            )
        alias = f"t{next(self.aliases)}"
        qualified = [replace(column, sql=f"{alias}.{column.sql}") for column in columns]
        self.sources.append(Source(folded(name), alias, qualified))
        return self.sources[-1]

    def columns(self, qualifier: Path) -> list[Value]:
        wanted = folded(qualifier[-1]) if qualifier else None
        return [
            column for source in self.sources if wanted in (None, source.name) for column in source.columns
        ]

    def column(self, path: Path) -> Value:
        candidates, name = self.columns(path[:-1]), folded(path[-1])
        matches = [column for column in candidates if folded(column.name) == name]
        if len(matches) > 1:
            raise SqlError(209, f"Ambiguous column name '{path[-1]}'.")
        if matches:
            return replace(matches[0], name=path[-1])
        if self.outer and not (path[:-1] and candidates):
            return self.outer.column(path)
        if path[:-1] and not candidates:
            raise SqlError(4104, f'The multi-part identifier "{".".join(path)}" could not be bound.')
        raise SqlError(207, f"Invalid column name '{path[-1]}'.")

    def variable(self, name: str) -> Argument:
        if folded(name) not in self.variables:
            raise SqlError(137, f'Must declare the scalar variable "{name}".', 15)
        return self.variables[folded(name)]
