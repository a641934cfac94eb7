"""Literals, conversions between types, and the type that mixed operands take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..collations import DEFAULT_COLLATION, UTF8
from ..errors import SqlError, unsupported
from ..names import quoted
from ..sqltypes import DAY, DAYS_TO_1900, DAYS_TO_10000, INT, MAX, MINUTE, TYPES, SqlType, Value, sql_type

NULL = Value("NULL", INT)
_PRECEDENCE = list(TYPES)
_OLD_MOMENTS = ("datetime", "smalldatetime")
_MOMENT_RANGES = {
    "datetime": (639905 * DAY, DAYS_TO_10000 * DAY - 1),
    "smalldatetime": (DAYS_TO_1900 * DAY, (DAYS_TO_1900 + 65536) * DAY - 1),
}
_NUMBER_RANGES = {
    "tinyint": (0, 255),
    "smallmoney": ("-214748.3648", "214748.3647"),
    "money": ("-922337203685477.5808", "922337203685477.5807"),
}
_GUID = "^[{]?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}[}]?$"
# As in SQL Server, xml does not keep its spelling: an empty element loses its end tag.
_DOCUMENTS = {
    "xml": r"regexp_replace({}::xml::text, '<(\w+)></\1>', '<\1/>', 'g')",
    "hierarchyid": r"sys.matching({}, '^/(-?\d+(\.-?\d+)*/)*$', 6522, 'hierarchyid')",
}


def literal(value: Any, type: SqlType) -> Value:
    """`value` is in its stored form."""
    text = "\\x" + value.hex() if isinstance(value, bytes) else str(value)
    return Value(f"({'NULL' if value is None else quoted(text)}::{type.storage}{type.collate})", type)


def as_text(value: Value) -> str:
    """For PostgreSQL's string functions, which refuse collations that ignore case."""
    return f'({value.sql}::text COLLATE "C")'


def comparable(value: Value) -> str:
    return f"trunc({value.sql})" if value.type.name == "datetimeoffset" else value.sql


def local_ticks(value: Value) -> str:
    return f"sys.local_ticks({value.sql})" if value.type.name == "datetimeoffset" else value.sql


def sized(name: str, length: int, collation: str = DEFAULT_COLLATION) -> SqlType:
    """varbinary, varchar or nvarchar, of MAX length if no other is enough."""
    fits = length <= (4000 if name == "nvarchar" else 8000)
    return sql_type(name, (length or 1) if fits else MAX).collated(collation)


def decimal_type(whole: int, scale: int) -> SqlType:
    """Gives up fraction digits for whole ones when there are more than 38 in all."""
    scale = min(scale, max(38 - whole, min(scale, 6)))
    return sql_type("numeric", min(38, max(1, whole + scale)), scale)


def common_type(values: Sequence[Value]) -> SqlType:
    types = [value.type for value in values if value.sql != NULL.sql] or [INT]
    highest = max(types, key=lambda type: (_PRECEDENCE.index(type.name), type.scale))
    if highest.family == "decimal":
        exact = [type for type in types if type.is_number]
        whole = max(type.precision - type.scale for type in exact)
        return replace(
            decimal_type(whole, min(38 - whole, max(type.scale for type in exact))), name=highest.name
        )
    if not highest.length or len(set(types)) == 1:
        return highest
    lengths = [type.length for type in types]
    name = "varbinary" if highest.family == "binary" else "nvarchar" if highest.is_unicode else "varchar"
    return sized(name, MAX if MAX in lengths else max(lengths), _common_collation(values))


def _common_collation(values: Sequence[Value]) -> str:
    texts = [value for value in values if value.type.collation]
    firmness = max((value.firmness for value in texts), default=0)
    names = sorted({value.type.collation for value in texts if value.firmness == firmness})
    if len(names) > 1 and firmness:
        raise SqlError(468, f'Cannot resolve the collation conflict between "{names[0]}" and "{names[1]}".')
    return names[0] if names else DEFAULT_COLLATION


def unified(values: Sequence[Value]) -> list[Value]:
    type, firmness = common_type(values), max(value.firmness for value in values)
    return [replace(convert(value, type), firmness=firmness) for value in values]


def convert(value: Value, to: SqlType, explicit: bool = False, storing: bool = False) -> Value:
    """A value that is too long is cut, unless `storing` makes that an error."""
    source = value.type
    if value.sql == NULL.sql:
        return literal(None, to)
    if source == to:
        return value
    if not explicit and source.family != to.family:
        _check_implicit(source, to)
    match to.family:
        case "text":
            sql = _fitted_text(value, _text(value), to, storing)
        case "binary":
            sql = _binary(value, to)
            sql = sql if to.length == MAX else f"sys.fit({sql}, {to.length}, {to.is_padded}, {storing})"
        case "moment":
            sql = _moment(value, to)
        case "document" if source.family == "text" and to.name in _DOCUMENTS:
            sql = _DOCUMENTS[to.name].format(as_text(value))
        case "guid" if source.family == "text":
            sql = f"sys.matching({as_text(value)}, '{_GUID}', 8169, 'uniqueidentifier')"
        case _:
            sql = _number(value, to)
    return Value(f"(({sql})::{to.storage}{to.collate})", to, value.nullable, firmness=value.firmness)


def _check_implicit(source: SqlType, to: SqlType) -> None:
    if (source.family, to.family) == ("text", "binary") or (source.name in _OLD_MOMENTS and to.is_number):
        raise SqlError(257, f"Implicit conversion from data type {source.name} to {to.name} is not allowed.")
    if not {"text", "binary"} & {source.family, to.family} and not (_is_numeric(source) and _is_numeric(to)):
        raise SqlError(206, f"Operand type clash: {source.name} is incompatible with {to.name}")


def _is_numeric(type: SqlType) -> bool:
    return type.is_number or type.name in _OLD_MOMENTS


def _impossible(source: SqlType, to: SqlType) -> SqlError:
    if "binary" in (source.family, to.family) or (_is_numeric(source) and _is_numeric(to)):
        return unsupported(f"conversion from {source.name} to {to.name}")
    return SqlError(529, f"Explicit conversion from data type {source.name} to {to.name} is not allowed.")


def _number(value: Value, to: SqlType) -> str:
    source, sql = value.type, value.sql
    if not to.is_number or not (source.is_number or source.family == "text"):
        raise _impossible(source, to)
    if source.family == "text" and to.family == "integer":
        sql = f"sys.matching(trim({as_text(value)}), '^[-+]?[0-9]*$', 245, '{to.name}')"
        sql = f"regexp_replace({sql}, '^[-+]?$', '0')::numeric"
    elif source.family == "text":
        pattern = "^ *[-+]?[0-9.]+" + ("(e[-+]?[0-9]+)?" if to.family == "float" else "") + " *$"
        sql = f"sys.matching({as_text(value)}, '{pattern}', 8114, '{to.name}')::numeric"
    elif source.family == "float" and to.family != "float":
        sql = f"{sql}::float8::text::numeric"
    if to.name == "bit":
        return f"({sql} <> 0)::int"
    if to.family == "integer" and source.family in ("decimal", "float"):
        sql = f"trunc({sql})"
    if to.name in _NUMBER_RANGES:
        low, high = _NUMBER_RANGES[to.name]
        return f"sys.within(round({sql}::numeric, {to.scale}), {low}, {high}, 220, '{to.name}')"
    return sql


def rounded_ticks(ticks: str, to: SqlType, overflow_error: int = 242) -> str:
    unit = MINUTE if to.name == "smalldatetime" else 10 ** (7 - to.scale)
    if to.name == "date":
        ticks = f"{ticks} / {DAY} * {DAY}"
    elif to.name == "datetime":
        ticks = f"sys.datetime_ticks({ticks})"
    else:
        ticks = f"({ticks} + {unit // 2}) / {unit} * {unit}"
    if to.name == "time":
        return f"({ticks} % {DAY} + {DAY}) % {DAY}"
    low, high = _MOMENT_RANGES.get(to.name, (0, DAYS_TO_10000 * DAY - 1))
    return f"sys.within({ticks}, {low}, {high}, {overflow_error}, '{to.name}')"


def _moment(value: Value, to: SqlType) -> str:
    if value.type.family == "text":
        value = Value(
            f"sys.parse_moment({as_text(value)}, {to.name in _OLD_MOMENTS})", sql_type("datetimeoffset")
        )
    source = value.type
    if source.family != "moment" or {source.name, to.name} == {"date", "time"}:
        raise _impossible(source, to)
    if source.name == to.name == "datetimeoffset":
        return f"{rounded_ticks(f'trunc({value.sql})::int8', to)} + {value.sql} % 1"
    ticks = f"({value.sql} + {DAYS_TO_1900 * DAY})" if source.name == "time" else local_ticks(value)
    return rounded_ticks(ticks, to) + (" + 0.1000" if to.name == "datetimeoffset" else "")


def _binary(value: Value, to: SqlType) -> str:
    source = value.type
    if source.family == "binary":
        return value.sql
    if source.family == "text":
        return f"sys.text_bytes({as_text(value)}, {source.code_page})"
    raise _impossible(source, to)


def _text(value: Value) -> str:
    match value.type.family:
        case "moment":
            return _moment_text(value)
        case "guid":
            return f"upper({value.sql}::text)"
        case "money":
            return f"round({value.sql}, 2)::text"
        case "binary" | "float":
            raise unsupported(f"conversion from {value.type.name} to text")
    return as_text(value)


def _moment_text(value: Value) -> str:
    name, ticks = value.type.name, local_ticks(value)
    if name in _OLD_MOMENTS:
        raise unsupported(f"conversion from {name} to text")
    pattern = {"date": "YYYY-MM-DD", "time": "HH24:MI:SS"}.get(name, "YYYY-MM-DD HH24:MI:SS")
    text = f"sys.moment_text({ticks}, '{pattern}', {value.type.scale})"
    return f"({text} || ' ' || sys.offset_text({value.sql}))" if name == "datetimeoffset" else text


def _fitted_text(value: Value, text: str, to: SqlType, storing: bool) -> str:
    source = value.type
    same_bytes = source.family == "text" and source.code_page == to.code_page
    if source.family == "text" and not same_bytes and to.code_page not in (1200, UTF8):
        text = f"sys.narrowed({text}, {to.code_page})"
    never_longer = (same_bytes or to.is_unicode) and 0 < source.length <= to.length
    if to.length == MAX or (never_longer and not to.is_padded):
        return text
    return f"sys.fit({text}, {to.code_page}, {to.size}, {to.is_padded}, {storing})"
