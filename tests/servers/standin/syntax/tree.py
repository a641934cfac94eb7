"""Syntax trees. They are cached and shared between sessions, so nothing changes them after parsing."""

from dataclasses import dataclass, field
from typing import Any

from ..sqltypes import SqlType

# An expression, a table source or a statement: its kind, then its parts.
Node = tuple[Any, ...]
Path = tuple[str, ...]
Ordering = list[tuple[Node, bool]]  # Each key, and whether it descends.


@dataclass
class Select:
    distinct: bool = False
    top: Node | None = None
    items: list[tuple[Node, str]] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    source: Node | None = None
    where: Node | None = None
    group: list[Node] = field(default_factory=list)
    having: Node | None = None


@dataclass
class Query:
    first: Select
    rest: list[tuple[str, Select]] = field(default_factory=list)  # With UNION, EXCEPT and the like.
    order: Ordering = field(default_factory=list)
    common_tables: list[tuple[str, "Query"]] = field(default_factory=list)


@dataclass
class Change:
    """An INSERT, UPDATE or DELETE."""

    verb: str
    target: Path
    hints: frozenset[str]
    columns: list[str] = field(default_factory=list)
    rows: list[list[Node]] = field(default_factory=list)  # For UPDATE, one row of new values.
    query: Query | None = None
    source: Node | None = None  # What an UPDATE joins its table with.
    where: Node | None = None


@dataclass
class Constraint:
    kind: str
    name: str
    columns: list[str]
    clustered: bool | None = None
    condition: Node | None = None
    parent: Path = ()
    parent_columns: list[str] = field(default_factory=list)
    actions: str = ""


@dataclass
class ColumnDefinition:
    name: str
    type: SqlType | None = None
    collation: str = ""
    nullable: bool | None = None
    default: Node | None = None
    default_name: str = ""
    identity: tuple[int, int] | None = None
    formula: Node | None = None
    masked: bool = False
