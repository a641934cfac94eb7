"""Each database's types with their hardest values, and how a client that we did not write reads them."""

import struct
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import Any

from tests.e2e.support.database import Database

UUID = "00112233-4455-6677-8899-aabbccddeeff"
TEXTS = ["", "NULL", "\\N", " a\t\r\n'\"\\ ", "żółć 漢字 😀"]
LONG_TEXT = "é漢" * 9000
BYTES = ["", "00", "ff00fe5c4e090a0000"]


@dataclass(frozen=True)
class Sample:
    """A column type, and values of it written as `meaning` is: bytes in hex, times in UTC, the rest plain."""

    type: str
    meaning: str
    values: Sequence[str]


def integers(type_name: str, bits: int, *, signed: bool = True) -> Sample:
    least, greatest = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return Sample(type_name, "number", [str(least), str(greatest), "1"])


def decimals(type_name: str, precision: int, scale: int) -> Sample:
    nines = "9" * (precision - scale) + "." + "9" * scale
    return Sample(type_name, "number", [nines, "-" + nines, "0." + "0" * (scale - 1) + "1", "0"])


FLOATS = ["0.1", "-3.4028234e38", "1.17549435e-38", "16777216"]
DOUBLES = ["0.1", "-1.7976931348623157e308", "2.2250738585072014e-308", "0.30000000000000004"]
DATES = ["1900-01-01", "1969-12-31", "2024-02-29", "2299-12-31"]
STAMPS = ["1900-01-01 00:00:00", "1969-12-31 23:59:59.999999", "2026-03-29 02:30:00.000001"]
CLOCKS = ["00:00:00", "23:59:59.999999", "12:00:00.5"]

# Every database can hold all of these with no option.
SAMPLES = {
    "clickhouse": [
        Sample("Bool", "number", ["0", "1"]),
        *(integers(f"Int{bits}", bits) for bits in (8, 16, 32, 64)),
        *(integers(f"UInt{bits}", bits, signed=False) for bits in (8, 16, 32, 64)),
        *(Sample(name, "number", ["9" * 38, "0"]) for name in ("Int128", "UInt128", "Int256", "UInt256")),
        decimals("Decimal(9, 2)", 9, 2),
        decimals("Decimal(18, 6)", 18, 6),
        decimals("Decimal(38, 10)", 38, 10),
        decimals("Decimal(76, 10)", 38, 10),
        Sample("Float32", "float32", FLOATS),
        Sample("Float64", "float64", DOUBLES),
        Sample("Date", "time", ["1970-01-01", "2149-06-06"]),
        Sample("Date32", "time", DATES),
        Sample("DateTime('Asia/Tokyo')", "time", ["1970-01-01 00:00:00", "2106-02-07 06:28:15"]),
        Sample("DateTime64(6, 'UTC')", "time", STAMPS),
        Sample("Time64(6)", "clock", CLOCKS),
        Sample("UUID", "uuid", [UUID, str(uuid.UUID(int=0)), str(uuid.UUID(int=2**128 - 1))]),
        Sample("String", "text", [*TEXTS, LONG_TEXT]),
        Sample("LowCardinality(Nullable(String))", "text", TEXTS),
        Sample("FixedString(6)", "text", ["", "ab", "漢字"]),
        Sample("Enum8('it''s' = -1, 'NULL' = 2)", "text", ["it's", "NULL"]),
        Sample("IPv4", "text", ["0.0.0.0", "255.255.255.255"]),
        Sample("IPv6", "text", ["::", "2001:db8::1"]),
    ],
    "mssql": [
        Sample("bit", "number", ["0", "1"]),
        integers("tinyint", 8, signed=False),
        integers("smallint", 16),
        integers("int", 32),
        integers("bigint", 64),
        decimals("decimal(9,2)", 9, 2),
        decimals("numeric(19,4)", 19, 4),
        decimals("decimal(38,10)", 38, 10),
        Sample("smallmoney", "number", ["-214748.3648", "214748.3647"]),
        Sample("money", "number", ["-922337203685477.5808", "922337203685477.5807", "0.0001"]),
        Sample("real", "float32", FLOATS),
        Sample("float", "float64", DOUBLES),
        Sample("date", "time", DATES),
        Sample("smalldatetime", "time", ["1900-01-01 00:00:00", "2079-06-06 23:59:00"]),
        Sample("datetime", "time", ["2026-09-10 12:00:00.123", "1900-01-01 23:59:59.997"]),
        Sample("datetime2(0)", "time", ["1969-12-31 23:59:59"]),
        Sample("datetime2(7)", "time", STAMPS),
        Sample("datetimeoffset(6)", "time", STAMPS),
        Sample("time(0)", "clock", ["23:59:59"]),
        Sample("time(7)", "clock", CLOCKS),
        Sample("uniqueidentifier", "uuid", [UUID, str(uuid.UUID(int=2**128 - 1))]),
        Sample("char(4)", "text", ["ab  ", "    ", "é€ÿz"]),
        Sample("varchar(6)", "text", ["", "NULL", "é€ÿ€€ "]),
        Sample("varchar(6) COLLATE Cyrillic_General_CI_AS", "text", ["Привет"]),
        Sample("varchar(max)", "text", ["", "é" * 9000]),
        Sample("nchar(3)", "text", ["漢字 "]),
        Sample("nvarchar(12)", "text", TEXTS),
        Sample("nvarchar(max)", "text", [*TEXTS, LONG_TEXT]),
        Sample("binary(4)", "bytes", ["00000000", "ff010000"]),
        Sample("varbinary(9)", "bytes", BYTES),
        Sample("varbinary(max)", "bytes", [*BYTES, "fe00" * 9000]),
    ],
    "mariadb": [
        *(
            integers(name + ("" if signed else " UNSIGNED"), bits, signed=signed)
            for name, bits in {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}.items()
            for signed in (True, False)
        ),
        Sample("TINYINT(1)", "number", ["0", "1", "-7"]),
        Sample("BIT(1)", "number", ["0", "1"]),
        integers("BIT(64)", 64, signed=False),
        Sample("YEAR", "number", ["0", "1901", "2155"]),
        decimals("DECIMAL(9,2)", 9, 2),
        decimals("DECIMAL(38,10)", 38, 10),
        decimals("DECIMAL(65,10)", 38, 10),
        Sample("FLOAT", "float32", FLOATS),
        Sample("DOUBLE", "float64", DOUBLES),
        Sample("DATE", "time", DATES),
        Sample("DATETIME", "time", ["1969-12-31 23:59:59"]),
        Sample("DATETIME(6)", "time", STAMPS),
        Sample("TIMESTAMP(3)", "time", ["1970-01-01 00:00:01", "2038-01-19 03:14:07.999"]),
        Sample("TIME(6)", "clock", CLOCKS),
        Sample("UUID", "uuid", [UUID, str(uuid.UUID(int=0))]),
        Sample("CHAR(4)", "text", ["", "ab", "😀😀😀😀"]),
        Sample("VARCHAR(10)", "text", [*TEXTS, "😀" * 10]),
        Sample("VARCHAR(6) CHARACTER SET cp1251", "text", ["Привет"]),
        Sample("VARCHAR(3) CHARACTER SET latin1", "text", ["é€ "]),
        Sample("VARCHAR(2) CHARACTER SET sjis", "text", ["漢字"]),
        Sample("MEDIUMTEXT", "text", [*TEXTS, LONG_TEXT]),
        Sample("JSON", "text", ['{"a":  [1.50, "é"]}', "null"]),
        Sample("ENUM('it''s','NULL','2')", "text", ["it's", "NULL", "2"]),
        Sample("SET('a','b')", "text", ["", "a,b"]),
        Sample("INET6", "text", ["::", "2001:db8::1"]),
        Sample("BINARY(16)", "bytes", ["ff01" + "00" * 14]),
        Sample("VARBINARY(9)", "bytes", BYTES),
        Sample("MEDIUMBLOB", "bytes", [*BYTES, "fe00" * 9000]),
    ],
}


def literal(kind: str, sample: Sample, value: str | None) -> str:
    if value is None:
        return "NULL"
    if sample.meaning == "bytes":
        return f"0x{value}" if kind == "mssql" else f"unhex('{value}')"
    if kind == "mariadb" and sample.meaning == "number":
        return value
    if kind == "clickhouse" and sample.type.startswith("DateTime("):
        return f"toDateTime('{value}', 'UTC')"
    quoted = value.replace("'", "''")
    if kind == "mssql" and sample.type.startswith("datetimeoffset"):
        return f"CAST('{quoted}' AS {sample.type})"
    return f"N'{quoted}'" if kind == "mssql" else "'" + quoted.replace("\\", "\\\\") + "'"


def create(database: Database, table: str, samples: Sequence[Sample]) -> None:
    """With the key `id`, and a column `c<position>` that takes NULL for each sample."""
    if database.kind == "clickhouse":
        types = [s.type if "Nullable" in s.type else f"Nullable({s.type})" for s in samples]
        key, ending = "Int32", "ENGINE = MergeTree ORDER BY id"
    else:
        types, key, ending = [f"{sample.type} NULL" for sample in samples], "int NOT NULL PRIMARY KEY", ""
    columns = ", ".join(f"c{position} {name}" for position, name in enumerate(types))
    database.execute(f"CREATE TABLE {table} (id {key}, {columns}) {ending}")


def quiet(target: Database) -> list[str]:
    """The flags for reading a route's target, which in SQL Server allows no snapshots."""
    return ["--quiet-source"] * (target.kind == "mssql")


def padded(samples: Sequence[Sample]) -> list[list[str | None]]:
    """Each sample's values, and then NULL for the remaining rows, of which there is at least one."""
    rows = max(len(sample.values) for sample in samples) + 1
    return [[*sample.values, *[None] * (rows - len(sample.values))] for sample in samples]


def fill(database: Database, table: str, samples: Sequence[Sample]) -> None:
    create(database, table, samples)
    for number, row in enumerate(zip(*padded(samples), strict=True)):
        values = ", ".join(literal(database.kind, *cell) for cell in zip(samples, row, strict=True))
        database.execute(f"INSERT INTO {table} VALUES ({number}, {values})")


def reading(kind: str, meaning: str, column: str, stored_type: str) -> str:
    """An expression whose value the client does not round, shift or decode."""
    if kind == "clickhouse":
        if meaning == "bytes":
            return f"hex({column})"
        if "DateTime" in stored_type:
            return f"toString({column}, 'UTC')"
        return column if meaning.startswith("float") or "Bool" in stored_type else f"toString({column})"
    if kind == "mssql":
        return column
    if meaning.startswith("float"):
        return f"CAST({column} AS DOUBLE)"
    if meaning == "number":
        return f"CAST({column} + 0 AS CHAR)"
    return column if meaning == "bytes" else f"CAST({column} AS CHAR)"


def meant(meaning: str, value: Any) -> object:
    """One form for a value, whichever client gave it."""
    if value is None:
        return None
    if meaning == "number":
        return Decimal(value)
    if meaning.startswith("float"):
        return struct.pack("f" if meaning == "float32" else "d", float(value))
    if meaning == "bytes":
        return bytes.fromhex(value) if isinstance(value, str) else bytes(value)
    if meaning == "time":
        moment = datetime.fromisoformat(str(value))
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    if meaning == "clock":
        return time.fromisoformat(str(value))
    return uuid.UUID(str(value)) if meaning == "uuid" else value


def expected(samples: Sequence[Sample]) -> dict[str, list[object]]:
    return {
        sample.type: [meant(sample.meaning, value) for value in values]
        for sample, values in zip(samples, padded(samples), strict=True)
    }


def stored(database: Database, table: str, samples: Sequence[Sample]) -> dict[str, list[object]]:
    """By the type of each column's sample, in the order of `id`."""
    described = database.rows(f"DESCRIBE {table}") if database.kind == "clickhouse" else []
    types = {name: type_name for name, type_name, *_ in described}
    readings = [
        reading(database.kind, sample.meaning, f"c{position}", types.get(f"c{position}", ""))
        for position, sample in enumerate(samples)
    ]
    columns = zip(*database.rows(f"SELECT {', '.join(readings)} FROM {table} ORDER BY id"), strict=True)
    return {
        sample.type: [meant(sample.meaning, value) for value in values]
        for sample, values in zip(samples, columns, strict=True)
    }
