"""Built-in functions and @@ variables."""

from dataclasses import replace
from typing import NamedTuple

from ..collations import DEFAULT_COLLATION
from ..engine.session import Session
from ..errors import SqlError, unsupported
from ..sqltypes import BIGINT, BIT, DAY, INT, MAX, MINUTE, SECOND, SYSNAME, SqlType, Value, sql_type
from .conversions import (
    NULL,
    as_text,
    common_type,
    convert,
    literal,
    local_ticks,
    rounded_ticks,
    unified,
)

VERSION = "16.0.1000.6"
_SERVER_PROPERTIES = {
    "productversion": VERSION,
    "productmajorversion": "16",
    "productlevel": "RTM",
    "edition": "Developer Edition (64-bit)",
    "engineedition": "3",
    "ishadrenabled": "0",
    "servername": "stand-in",
    "collation": DEFAULT_COLLATION,
}
_NOW = "sys.ticks(clock_timestamp()::timestamp)"
_TEXT = sql_type("nvarchar", MAX)
_LSN, _MASK, _DATETIME = sql_type("binary", 10), sql_type("varbinary", MAX), sql_type("datetime")


class Template(NamedTuple):
    """A function that is PostgreSQL text with its arguments filled in."""

    sql: str
    result: SqlType
    parameters: tuple[SqlType, ...] = ()


def _lookup(column: str, view: str, key: str, type: SqlType, result: SqlType) -> Template:
    value = "{0}::bpchar COLLATE sys.ci_as" if type.collation else "{0}"
    return Template(f"SELECT {column} FROM sys.{view} lookup WHERE lookup.{key} = {value}", result, (type,))


_CASES = "".join(f" WHEN '{name}' THEN '{value}'" for name, value in _SERVER_PROPERTIES.items())
_THIS_DATABASE = 'FROM sys.databases WHERE sys.physical(name::text COLLATE "C") = current_database()'
_APPLOCKS = "FROM sys.applocks WHERE key = sys.applock_key({1})"
_ORDINAL = (
    "SELECT column_ordinal FROM sys.cdc_readable JOIN sys.cdc_captured_columns USING (object_id) "
    "WHERE capture_instance = {0}::bpchar COLLATE sys.ci_as AND column_name = {1}::bpchar COLLATE sys.ci_as"
)
# By name and number of arguments.
_TEMPLATES = {
    ("db_name", 0): Template(f"SELECT name {_THIS_DATABASE}", SYSNAME),
    ("db_id", 0): Template(f"SELECT database_id {_THIS_DATABASE}", INT),
    ("user_name", 0): Template("current_setting('standin.user_name')", SYSNAME),
    ("schema_name", 0): Template("'dbo'", SYSNAME),
    ("schema_name", 1): _lookup("name", "schemas", "schema_id", INT, SYSNAME),
    ("schema_id", 1): _lookup("schema_id", "schemas", "name", _TEXT, INT),
    ("type_name", 1): _lookup("name", "types", "user_type_id", INT, SYSNAME),
    ("object_id", 1): Template("SELECT sys.object_id({0})", INT, (_TEXT,)),
    ("object_id", 2): Template("SELECT sys.object_id({0}, {1}::bpchar)", INT, (_TEXT, _TEXT)),
    ("has_perms_by_name", 3): Template("sys.has_perms_by_name({0}, {1}, {2})", INT, (_TEXT,) * 3),
    ("has_perms_by_name", 5): Template("sys.has_perms_by_name({0}, {1}, {2})", INT, (_TEXT,) * 5),
    ("object_name", 1): _lookup("name", "objects", "object_id", INT, SYSNAME),
    ("object_schema_name", 1): _lookup(
        "s.name", "schemas s, sys.objects", "schema_id = s.schema_id AND object_id", INT, SYSNAME
    ),
    ("object_definition", 1): Template(
        "SELECT note->>'definition' FROM sys.relations WHERE id = {0} "
        "AND sys.permitted(id, 'VIEW DEFINITION')",
        _TEXT,
        (INT,),
    ),
    ("databasepropertyex", 2): Template(
        "SELECT CASE lower({1}) WHEN 'maxsizeinbytes' THEN sys.database_note()->>'quota' "
        "WHEN 'updateability' THEN CASE is_read_only WHEN 1 THEN 'READ_ONLY' ELSE 'READ_WRITE' END END "
        f"{_THIS_DATABASE} AND name = {{0}}::bpchar COLLATE sys.ci_as",
        SYSNAME,
        (_TEXT, _TEXT),
    ),
    ("objectproperty", 2): Template("sys.object_property({0}, lower({1}))::int", INT, (INT, _TEXT)),
    ("collationproperty", 2): Template(
        "SELECT code_page FROM sys.code_pages WHERE collation_key = lower({0}) AND lower({1}) = 'codepage'",
        INT,
        (_TEXT, _TEXT),
    ),
    ("serverproperty", 1): Template(f"CASE lower({{0}}){_CASES} END", SYSNAME, (_TEXT,)),
    ("fileproperty", 2): Template(
        "SELECT CASE f.type WHEN 0 THEN f.size ELSE 64 END FROM sys.database_files f "
        "WHERE f.name = {0}::bpchar COLLATE sys.ci_as AND lower({1}) = 'spaceused'",
        INT,
        (_TEXT, _TEXT),
    ),
    ("applock_test", 4): Template(
        f"(NOT EXISTS (SELECT {_APPLOCKS} AND NOT mine "
        "AND (mode <> 'Shared' OR lower({2}) <> 'shared')))::int",
        sql_type("smallint"),
        (_TEXT,) * 4,
    ),
    ("sysutcdatetime", 0): Template(_NOW, sql_type("datetime2")),
    ("sysdatetime", 0): Template(_NOW, sql_type("datetime2")),
    ("getdate", 0): Template("sys.getdate()", _DATETIME),
    ("getutcdate", 0): Template("sys.getdate()", _DATETIME),
    ("db_id", 1): _lookup("database_id", "databases", "name", _TEXT, INT),
    ("columnproperty", 3): Template(
        "SELECT column_id FROM sys.columns lookup WHERE lookup.object_id = {0} "
        "AND lookup.name = {1}::bpchar COLLATE sys.ci_as AND lower({2}) = 'columnid'",
        INT,
        (INT, _TEXT, _TEXT),
    ),
    ("sys.fn_cdc_get_min_lsn", 1): Template("sys.min_lsn({0})", _LSN, (_TEXT,)),
    ("sys.fn_cdc_get_max_lsn", 0): Template("sys.max_lsn()", _LSN),
    ("sys.fn_cdc_increment_lsn", 1): Template("sys.lsn_plus({0}, 1)", _LSN, (_LSN,)),
    ("sys.fn_cdc_decrement_lsn", 1): Template("sys.lsn_plus({0}, -1)", _LSN, (_LSN,)),
    ("sys.fn_cdc_map_lsn_to_time", 1): _lookup(
        "tran_end_time", "cdc_lsn_time_mapping", "start_lsn", _LSN, _DATETIME
    ),
    ("sys.fn_cdc_map_time_to_lsn", 2): Template("sys.time_to_lsn(lower({0}), {1})", _LSN, (_TEXT, _DATETIME)),
    ("sys.fn_cdc_is_bit_set", 2): Template("sys.in_mask({0}, {1})", BIT, (INT, _MASK)),
    ("sys.fn_cdc_get_column_ordinal", 2): Template(_ORDINAL, INT, (_TEXT, _TEXT)),
    ("sys.fn_cdc_has_column_changed", 3): Template(
        f"sys.in_mask(({_ORDINAL}), {{2}})", BIT, (_TEXT, _TEXT, _MASK)
    ),
    ("change_tracking_current_version", 0): Template("sys.current_version()", BIGINT),
    ("change_tracking_min_valid_version", 1): _lookup(
        "min_valid_version", "change_tracking_tables", "object_id", INT, BIGINT
    ),
    ("change_tracking_is_column_in_mask", 2): Template(
        "coalesce(sys.in_mask({0}, {1}), 1)", INT, (INT, _MASK)
    ),
    ("len", 1): Template("sys.byte_count(rtrim({0}), 1200) / 2", INT, (_TEXT,)),
    ("charindex", 2): Template("strpos({1}, {0})", INT, (_TEXT, _TEXT)),
    ("substring", 3): Template("substr({0}, {1}, {2})", _TEXT, (_TEXT, INT, INT)),
    (".stsrid", 1): Template("split_part({0}, ';', 1)", INT, (_TEXT,)),
    (".astextzm", 1): Template("split_part({0}, ';', 2)", _TEXT, (_TEXT,)),
    **{
        (f"{name}::stgeomfromtext", 2): Template(
            r"{1} || ';' || sys.matching({0}, '^[A-Z]+ (EMPTY|\(.*\))$', 6522, 'spatial')",
            sql_type(name),
            (_TEXT, INT),
        )
        for name in ("geometry", "geography")
    },
    ("quotename", 1): Template("'[' || replace({0}, ']', ']]') || ']'", sql_type("nvarchar", 258), (_TEXT,)),
}


def global_variable(name: str, session: Session) -> Value:
    values: dict[str, tuple[object, SqlType]] = {
        "@@version": (f"SQL Server stand-in on PostgreSQL - {VERSION}", sql_type("nvarchar", 300)),
        "@@servername": (_SERVER_PROPERTIES["servername"], SYSNAME),
        "@@spid": (session.spid, sql_type("smallint")),
        "@@trancount": (session.depth, INT),
        "@@rowcount": (session.row_count, INT),
        "@@lock_timeout": (session.settings.lock_timeout, INT),
        "@@options": (session.settings.options, INT),
        "@@max_precision": (38, sql_type("tinyint")),
    }
    if name not in values:
        raise SqlError(137, f'Must declare the scalar variable "{name}".', 15)
    return replace(literal(*values[name]), nullable=False)


def text_of(value: Value) -> Value:
    return (
        value
        if value.type.collation
        else convert(value, _TEXT if value.type.family == "document" else sql_type("varchar", 60))
    )


def call(name: str, arguments: list[Value], session: Session) -> Value:
    match name, arguments:
        case "isnull", [value, fallback]:
            type = fallback.type if value.sql == NULL.sql else value.type
            sql = f"coalesce({convert(value, type).sql}, {convert(fallback, type).sql})"
            return Value(sql, type, value.nullable and fallback.nullable, firmness=value.firmness)
        case "coalesce", [_, _, *_]:
            return Value(
                f"coalesce({', '.join(value.sql for value in unified(arguments))})", common_type(arguments)
            )
        case "concat", [_, _, *_]:
            parts = unified([text_of(value) for value in arguments])
            type = replace(
                parts[0].type, name="nvarchar" if parts[0].type.is_unicode else "varchar", length=MAX
            )
            return Value(f"(concat({', '.join(map(as_text, parts))})::bpchar{type.collate})", type, False)
        case "upper" | "lower" | "rtrim" | "ltrim", [value]:
            text = text_of(value)
            type = replace(text.type, name="nvarchar" if text.type.is_unicode else "varchar")
            sql = f'{name}({text.sql}::text COLLATE "und-x-icu")'
            return Value(f"({sql}::bpchar{type.collate})", type, firmness=text.firmness)
        case "datalength", [value]:
            return _datalength(value)
    if (name, len(arguments)) in _TEMPLATES:
        return _filled(_TEMPLATES[name, len(arguments)], arguments, session)
    raise SqlError(
        195, f"'{name}' with {len(arguments)} argument(s) is not a function that the stand-in knows.", 15
    )


def _filled(template: Template, arguments: list[Value], session: Session) -> Value:
    pairs = zip(arguments, template.parameters, strict=True)
    sql = template.sql.format(*(as_text(text_of(v)) if t.collation else convert(v, t).sql for v, t in pairs))
    type = template.result.collated(session.collation)
    return Value(f"(({sql})::{type.storage}{type.collate})", type)


def _datalength(value: Value) -> Value:
    type = BIGINT if value.type.length == MAX else INT
    if value.type.collation:
        sql = f"sys.byte_count({as_text(value)}, {value.type.code_page})"
    elif value.type.length:
        sql = f"length({value.sql})"
    else:
        sql = f"CASE WHEN {value.sql} IS NOT NULL THEN {value.type.size} END"
    return Value(f"({sql})::{type.storage}", type)


_TICKS = {
    "day": DAY,
    "hour": 60 * MINUTE,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": 10**4,
    "microsecond": 10,
}


def dateadd(part: str, number: Value, start: Value) -> Value:
    if part not in _TICKS:
        raise unsupported(f"the date part {part}")
    start = start if start.type.family == "moment" else convert(start, sql_type("datetime"))
    ticks = local_ticks(start)
    moved = f"({ticks} + {convert(number, INT).sql}::int8 * {_TICKS[part]})"
    return Value(f"({rounded_ticks(moved, start.type, 517)} + ({start.sql} - {ticks}))", start.type)
