"""Scalar expressions and conditions."""

from dataclasses import replace
from decimal import Decimal

from .. import collations
from ..errors import SqlError, unsupported
from ..names import quoted
from ..sqltypes import BIGINT, FLOAT, INT, MAX, NUL, SqlType, Value, sql_type
from ..syntax.tree import Node
from ..tds.type_info import variant_bytes
from . import queries
from .conversions import (
    NULL,
    as_text,
    common_type,
    comparable,
    convert,
    decimal_type,
    literal,
    sized,
    unified,
)
from .functions import call, dateadd, global_variable, text_of
from .scope import Scope


def scalar(node: Node, scope: Scope) -> Value:
    match node:
        case ("null",):
            return NULL
        case ("number" | "string" | "unicode" | "binary" as kind, text):
            return replace(_constant(kind, text, scope.session.collation), nullable=False)
        case ("variable", name) if name.startswith("@@"):
            return global_variable(name.lower(), scope.session)
        case ("variable", name) if name.lower() in scope.arguments:
            return scope.arguments[name.lower()]
        case ("variable", name):
            variable = scope.variable(name)
            return literal(variable.value, variable.type)
        case ("column", path):
            return scope.column(path)
        case ("negate", operand):
            value = scalar(operand, scope)
            if not value.type.is_number or value.type.name == "bit":
                raise _invalid_operand(value.type, "minus")
            return Value(f"(-{value.sql})", value.type, value.nullable)
        case ("arithmetic", operator, left, right):
            return _arithmetic(operator, scalar(left, scope), scalar(right, scope))
        case ("collate", operand, name):
            value = scalar(operand, scope)
            if not value.type.collation:
                raise SqlError(447, f"Expression type {value.type.name} is invalid for COLLATE clause.")
            name = (
                scope.session.collation if name.lower() in ("database_default", "catalog_default") else name
            )
            return replace(convert(value, value.type.collated(name)), name="", firmness=2)
        case ("cast", operand, type) if type.family == "variant":
            value = scalar(operand, scope)  # Must be a constant.
            stored = scope.session.scalar(f"SELECT {value.sql}")
            return literal(None if stored is None else variant_bytes(value.type, stored), type)
        case ("cast", operand, type):
            value = scalar(operand, scope)
            type = type.collated(value.type.collation or scope.session.collation)
            return Value(convert(value, type, explicit=True).sql, type, firmness=value.firmness)
        case ("case", branches, otherwise):
            *results, last = unified([scalar(result, scope) for _, result in [*branches, (None, otherwise)]])
            arms = [
                f"WHEN {condition(b[0], scope)} THEN {r.sql}" for b, r in zip(branches, results, strict=True)
            ]
            nullable = any(result.nullable for result in (*results, last))
            return Value(
                f"(CASE {' '.join(arms)} ELSE {last.sql} END)", last.type, nullable, firmness=last.firmness
            )
        case ("subquery", query):
            sql, column = queries.single_column(query, scope)
            return Value(f"({sql})", column.type, firmness=column.firmness)
        case ("aggregate", name, arguments, distinct):
            return _aggregate(name, arguments, distinct, scope)
        case ("call", "dateadd", [("column", (part,)), number, start]):
            return dateadd(part.lower(), scalar(number, scope), scalar(start, scope))
        case ("call", name, arguments):
            return call(name, [scalar(argument, scope) for argument in arguments], scope.session)
    raise SqlError(102, f"Incorrect syntax near '{node[0]}'.", 15)


def condition(node: Node, scope: Scope) -> str:
    match node:
        case ("and" | "or" as word, operands):
            return "(" + f" {word} ".join(condition(operand, scope) for operand in operands) + ")"
        case ("not", operand):
            return f"(NOT {condition(operand, scope)})"
        case ("is null", operand):
            return f"({scalar(operand, scope).sql} IS NULL)"
        case ("exists", query):
            return f"EXISTS ({queries.query(query, scope).sql})"
        case ("compare", operator, *operands):
            left, right = _compared([scalar(operand, scope) for operand in operands])
            return f"({left} {operator} {right})"
        case ("in", operand, items):
            left, *others = _compared([scalar(item, scope) for item in (operand, *items)])
            return f"({left} IN ({', '.join(others)}))"
        case ("in query", operand, query):
            sql, column = queries.single_column(query, scope)
            left, right = _compared([scalar(operand, scope), column])
            return f"({left} IN (SELECT {right} FROM ({sql}) q))"
        case ("like", operand, pattern, escape):
            text, wildcards = unified([text_of(scalar(operand, scope)), text_of(scalar(pattern, scope))])
            matches = "~*" if "_CI_" in text.type.collation else "~"
            regex = f"sys.like_regex({as_text(wildcards)}, {quoted(escape)})"
            return f'({text.sql}::text COLLATE "und-x-icu" {matches} {regex} COLLATE "und-x-icu")'
    raise AssertionError(node)


def sort_key(sql: str, descending: bool) -> str:
    return sql + (" DESC NULLS LAST" if descending else " NULLS FIRST")


def _compared(values: list[Value]) -> list[str]:
    if all(value.type.family in ("integer", "decimal", "money") for value in values):
        return [value.sql for value in values]
    return [comparable(value) for value in unified(values)]


def _invalid_operand(type: SqlType, operator: str) -> SqlError:
    return SqlError(8117, f"Operand data type {type.name} is invalid for {operator} operator.")


def _constant(kind: str, text: str, collation: str) -> Value:
    if kind == "binary":
        data = bytes.fromhex("0" * (len(text) % 2) + text[2:])
        return literal(data, sized("varbinary", len(data)))
    if kind == "unicode":
        return literal(
            text.replace("\0", NUL), sized("nvarchar", len(text.encode("utf-16-le")) // 2, collation)
        )
    if kind == "string":
        code_page = collations.collation(collation).code_page
        data = collations.encode(text, code_page)
        return literal(
            collations.decode(data, code_page).replace("\0", NUL), sized("varchar", len(data), collation)
        )
    if "e" in text.lower():
        return literal(text, FLOAT)
    if text.isdigit() and int(text) < 2**31:
        return literal(text, INT)
    whole, _, fraction = text.lstrip("0").partition(".")
    if len(whole + fraction) > 38:
        raise SqlError(1007, f"The number '{text}' is out of the range for numeric representation.", 15)
    return literal(Decimal(text), decimal_type(len(whole), len(fraction)))


def _arithmetic(operator: str, left: Value, right: Value) -> Value:
    type = common_type([left, right])
    if type.length and operator == "+":
        lengths = (left.type.length, right.type.length)
        name = "varbinary" if type.family == "binary" else "nvarchar" if type.is_unicode else "varchar"
        length = MAX if MAX in lengths else min(sum(lengths), 4000 if type.is_unicode else 8000)
        first, second = unified([left, right])
        joined = f"(({first.sql} || {second.sql})::{type.storage}{type.collate})"
        whole = Value(joined, replace(type, name=name, length=MAX), firmness=first.firmness)
        return convert(whole, replace(whole.type, length=length))
    if type.name in ("datetime", "smalldatetime"):
        raise unsupported("arithmetic on datetime")
    if not type.is_number or type.name == "bit":
        raise _invalid_operand(type, operator)
    if type.family == "decimal":
        left, right = (value if value.type.is_number else convert(value, type) for value in (left, right))
        type = _decimal_result(operator, left.type, right.type)
        sql = f"{left.sql}::numeric(99,50) {operator} {right.sql}"
        sql = f"trunc({sql}, {type.scale})" if operator == "/" else sql
    else:
        sql = f"{convert(left, type).sql} {operator} {convert(right, type).sql}"
    if type.name == "tinyint":
        sql = f"sys.within({sql}, 0, 255, 8115, 'tinyint')"
    return Value(f"({sql})::{type.storage}", type)


def _decimal_result(operator: str, left: SqlType, right: SqlType) -> SqlType:
    left_whole, right_whole = left.precision - left.scale, right.precision - right.scale
    if operator == "*":
        return decimal_type(left_whole + right_whole + 1, left.scale + right.scale)
    if operator == "/":
        return decimal_type(left_whole + right.scale, max(6, left.scale + right.precision + 1))
    whole = max(left_whole, right_whole)
    scale = min(38 - whole, max(left.scale, right.scale))
    return decimal_type(min(whole + 1, 38 - scale), scale)


def _aggregate(name: str, arguments: list[Node], distinct: bool, scope: Scope) -> Value:
    if len(arguments) != 1:
        raise SqlError(174, f"The {name} function requires 1 argument(s).", 15)
    counting = name in ("count", "count_big")
    value = Value("*", INT) if counting and arguments[0] == ("*",) else scalar(arguments[0], scope)
    type, operand = value.type, ("DISTINCT " if distinct else "") + value.sql
    if counting:
        type = INT if name == "count" else BIGINT
        return Value(f"(count({operand}))::{type.storage}", type)
    if type.name == "bit" or (name == "sum" and not type.is_number):
        raise _invalid_operand(type, name)
    if type.family == "binary":
        return Value(f"decode({name}(encode({value.sql}, 'hex') COLLATE \"C\"), 'hex')", type)
    if type.family == "guid":
        raise unsupported(f"{name.upper()} of {type.name}")
    sql = f"{name}({operand})"
    if name == "sum":
        wider = {"float": FLOAT, "money": sql_type("money"), "decimal": sql_type("decimal", 38, type.scale)}
        type = wider.get(type.family, BIGINT if type == BIGINT else INT)
    return Value(f"({sql})::{type.storage}", type, firmness=value.firmness)
