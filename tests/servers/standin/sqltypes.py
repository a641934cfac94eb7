"""SQL Server's data types, and the form in which PostgreSQL holds each.

- Dates and times are counts of 100 ns since 0001-01-01, because PostgreSQL's own stop at microseconds.
- A datetimeoffset is that count in UTC plus (offset in minutes + 1000) / 10000.
- Text is bpchar, which compares without trailing spaces. It cannot hold U+0000, so `NUL` takes its place.
- xml and hierarchyid are their text, a spatial value is `SRID;well-known text`.
- A sql_variant is its wire bytes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from .collations import DEFAULT_COLLATION, collation
from .errors import SqlError

MAX = -1
NUL = "\ufdd0"
SECOND = 10**7
MINUTE = 60 * SECOND
DAY = 1440 * MINUTE
DAYS_TO_1900 = 693595
DAYS_TO_10000 = 3652059


class TypeFacts(NamedTuple):
    id: int
    family: str
    storage: str
    size: int
    precision: int = 0
    scale: int = 0


# From the lowest precedence to the highest.
TYPES = {
    "binary": TypeFacts(173, "binary", "bytea", 8000),
    "varbinary": TypeFacts(165, "binary", "bytea", 8000),
    "char": TypeFacts(175, "text", "bpchar", 8000),
    "varchar": TypeFacts(167, "text", "bpchar", 8000),
    "nchar": TypeFacts(239, "text", "bpchar", 8000),
    "nvarchar": TypeFacts(231, "text", "bpchar", 8000),
    "timestamp": TypeFacts(189, "binary", "bytea", 8),
    "image": TypeFacts(34, "binary", "bytea", 16),
    "text": TypeFacts(35, "text", "bpchar", 16),
    "ntext": TypeFacts(99, "text", "bpchar", 16),
    "xml": TypeFacts(241, "document", "text", MAX),
    "hierarchyid": TypeFacts(128, "document", "text", 892),
    "geometry": TypeFacts(129, "document", "text", MAX),
    "geography": TypeFacts(130, "document", "text", MAX),
    "sql_variant": TypeFacts(98, "variant", "bytea", 8016),
    "uniqueidentifier": TypeFacts(36, "guid", "uuid", 16),
    "bit": TypeFacts(104, "integer", "int2", 1, 1),
    "tinyint": TypeFacts(48, "integer", "int2", 1, 3),
    "smallint": TypeFacts(52, "integer", "int2", 2, 5),
    "int": TypeFacts(56, "integer", "int4", 4, 10),
    "bigint": TypeFacts(127, "integer", "int8", 8, 19),
    "smallmoney": TypeFacts(122, "money", "numeric(10,4)", 4, 10, 4),
    "money": TypeFacts(60, "money", "numeric(19,4)", 8, 19, 4),
    "decimal": TypeFacts(106, "decimal", "numeric", 17, 38, 38),
    "numeric": TypeFacts(108, "decimal", "numeric", 17, 38, 38),
    "real": TypeFacts(59, "float", "float4", 4, 24),
    "float": TypeFacts(62, "float", "float8", 8, 53),
    "time": TypeFacts(41, "moment", "int8", 5, 16, 7),
    "date": TypeFacts(40, "moment", "int8", 3, 10),
    "smalldatetime": TypeFacts(58, "moment", "int8", 4, 16),
    "datetime": TypeFacts(61, "moment", "int8", 8, 23, 3),
    "datetime2": TypeFacts(42, "moment", "int8", 8, 27, 7),
    "datetimeoffset": TypeFacts(43, "moment", "numeric", 10, 34, 7),
}
SCALED_TIMES = ("time", "datetime2", "datetimeoffset")
LEGACY_LARGE = ("text", "ntext", "image")
CLR_TYPES = ("hierarchyid", "geometry", "geography")
_SYNONYMS = {"integer": "int", "dec": "decimal", "character": "char", "rowversion": "timestamp"}


@dataclass(frozen=True)
class SqlType:
    name: str
    length: int = 0  # As declared: code units for nchar and nvarchar, otherwise bytes; or MAX.
    precision: int = 0
    scale: int = 0
    collation: str = ""

    @property
    def family(self) -> str:
        return TYPES[self.name].family

    @property
    def is_number(self) -> bool:
        return self.family in ("integer", "money", "decimal", "float")

    @property
    def is_unicode(self) -> bool:
        return self.name in ("nchar", "nvarchar", "ntext")

    @property
    def is_padded(self) -> bool:
        return self.name in ("char", "nchar", "binary")

    @property
    def code_page(self) -> int:
        return 1200 if self.is_unicode else collation(self.collation).code_page

    @property
    def size(self) -> int:
        """The most bytes that a value takes, or MAX."""
        if self.length:
            return self.length * 2 if self.is_unicode and self.length != MAX else self.length
        if self.family == "decimal":
            return (
                5
                if self.precision <= 9
                else 9
                if self.precision <= 19
                else 13
                if self.precision <= 28
                else 17
            )
        shorter = (self.scale < 3) + (self.scale < 5) if self.name in SCALED_TIMES else 0
        return TYPES[self.name].size - shorter

    @property
    def storage(self) -> str:
        if self.family == "decimal":
            return f"numeric({self.precision},{self.scale})"
        return TYPES[self.name].storage

    @property
    def collate(self) -> str:
        return f" COLLATE {collation(self.collation).postgres}" if self.collation else ""

    def collated(self, name: str) -> "SqlType":
        return replace(self, collation=collation(name).name) if self.family == "text" else self


def sql_type(name: str, *arguments: int, default_length: int = 1) -> SqlType:
    """The type that T-SQL spells `name(arguments)`. Text gets the server's collation."""
    name = _SYNONYMS.get(name, name)
    if name == "sysname":
        name, arguments = "nvarchar", (128,)
    if name not in TYPES:
        raise SqlError(2715, f"Cannot find data type {name}.")
    facts = TYPES[name]
    if name in (*LEGACY_LARGE, "timestamp") and not arguments:
        return SqlType(name, 8 if name == "timestamp" else MAX).collated(DEFAULT_COLLATION)
    if facts.family in ("text", "binary") and len(arguments) <= 1:
        length = arguments[0] if arguments else default_length
        limit = 4000 if name.startswith("n") else 8000
        if not (1 <= length <= limit or (length == MAX and "var" in name)):
            raise SqlError(131, f"The size ({length}) given to the type '{name}' is not in 1 to {limit}.", 15)
        return SqlType(name, length).collated(DEFAULT_COLLATION)
    if facts.family == "decimal" and len(arguments) <= 2:
        precision, scale = (*arguments, 0)[:2] if arguments else (18, 0)
        if not (1 <= precision <= 38 and 0 <= scale <= precision):
            raise SqlError(2750, f"Specified precision {precision} or scale {scale} is invalid.")
        return SqlType(name, 0, precision, scale)
    if name in SCALED_TIMES and len(arguments) == 1:
        scale = arguments[0]
        if not 0 <= scale <= 7:
            raise SqlError(1002, f"Specified scale {scale} is invalid.", 15)
        return SqlType(name, 0, facts.precision - 7 + scale - (scale == 0), scale)
    if name == "float" and len(arguments) == 1 and 1 <= arguments[0] <= 53:
        return sql_type("real" if arguments[0] <= 24 else "float")
    if arguments:
        raise SqlError(2716, f"Cannot specify a column width on data type {name}.")
    return SqlType(name, 0, facts.precision, facts.scale)


BIT, INT, BIGINT, FLOAT, SYSNAME = map(sql_type, ("bit", "int", "bigint", "float", "sysname"))


@dataclass(frozen=True)
class Value:
    """A column, or any other expression: its PostgreSQL text and what T-SQL knows about it."""

    sql: str
    type: SqlType
    nullable: bool = True
    name: str = ""
    identity: bool = False
    computed: bool = False
    firmness: int = 0  # Of the collation: 0 from the database, 1 from a column, 2 from a COLLATE clause.
