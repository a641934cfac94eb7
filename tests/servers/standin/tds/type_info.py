"""TYPE_INFO, and the framing that it gives to values (MS-TDS 2.2.5.4 to 2.2.5.6)."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..collations import code_page_of, collation
from ..errors import ProtocolError, unsupported
from ..sqltypes import CLR_TYPES, LEGACY_LARGE, MAX, SCALED_TIMES, TYPES, SqlType, sql_type
from .reader import Reader
from .values import decoder, encoder

# Types that have a fixed code for NOT NULL and share a code with a length byte otherwise.
_NULLABLE_CODES = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), 0x26),
    **dict.fromkeys(("real", "float"), 0x6D),
    **dict.fromkeys(("smallmoney", "money"), 0x6E),
    **dict.fromkeys(("smalldatetime", "datetime"), 0x6F),
    "bit": 0x68,
}
# A type's code is its system_type_id, except for bit.
_CODES = {name: facts.id for name, facts in TYPES.items()} | {"bit": 0x32}
_NAMES = {code: name for name, code in _CODES.items()}
_LEGACY_LARGE = {0x22: "varbinary", 0x23: "varchar", 0x63: "nvarchar"}
_NULL_TYPE = 0x1F
_PLP_NULL, _PLP_UNKNOWN = 2**64 - 1, 2**64 - 2
_PLP_CHUNK = 8000


@dataclass(frozen=True)
class WireType:
    type: SqlType
    prefix: int  # Bytes of length before each value: 0, 1, 2, 4 or, for chunked values, 8.
    code_page: int = 0


def read_type_info(reader: Reader) -> WireType:
    code = reader.number(1)
    if code == _NULL_TYPE:
        return WireType(sql_type("int"), -1)
    if code in _NULLABLE_CODES.values():
        size = reader.number(1)
        for name, nullable_code in _NULLABLE_CODES.items():
            if nullable_code == code and TYPES[name].size == size:
                return WireType(sql_type(name), 1)
        raise ProtocolError(f"Data type 0x{code:02X} has an invalid length of {size}.")
    if code in _LEGACY_LARGE:
        reader.take(4)
        large = sql_type(_LEGACY_LARGE[code], MAX)
        return WireType(large, 4, code_page_of(reader.take(5)) if large.collation else 0)
    if code not in _NAMES:
        raise ProtocolError(f"Data type 0x{code:02X} is unknown.")
    name = _NAMES[code]
    family = TYPES[name].family
    if name in _NULLABLE_CODES:
        return WireType(sql_type(name), 0)
    if family == "variant":
        reader.take(4)
        return WireType(sql_type(name), 4)
    if family in ("text", "binary"):
        size = reader.number(2)
        length = MAX if size == 0xFFFF else max(1, size // 2 if name.startswith("n") else size)
        code_page = code_page_of(reader.take(5)) if family == "text" else 0
        return WireType(sql_type(name, length), 8 if length == MAX else 2, code_page)
    if family == "decimal":
        return WireType(sql_type(name, *reader.take(3)[1:]), 1)
    if family == "guid" and reader.number(1) != 16:
        raise ProtocolError("A uniqueidentifier has 16 bytes.")
    return WireType(sql_type(name, *reader.take(1 if name in SCALED_TIMES else 0)), 1)


def type_info(type: SqlType, nullable: bool) -> bytes:
    code = _CODES["binary" if type.name == "timestamp" else type.name]
    if type.name in _NULLABLE_CODES:
        return bytes([_NULLABLE_CODES[type.name], type.size] if nullable else [code])
    sorting = collation(type.collation).wire if type.collation else b""
    if type.name in LEGACY_LARGE:  # The last byte is the number of parts in the table's name.
        return struct.pack("<Bi", code, 2**31 - 1) + sorting + b"\0"
    if type.name in CLR_TYPES:  # Of its four names, only that of the type is given.
        return (
            struct.pack("<BhHB", 0xF0, type.size, 0, len(type.name))
            + type.name.encode("utf-16-le")
            + bytes(2)
        )
    if type.name in ("xml", "sql_variant"):
        return bytes([code]) + (b"\0" if type.name == "xml" else struct.pack("<I", 8009))
    if type.length:
        return struct.pack("<Bh", code, type.size) + sorting
    if type.family == "decimal":
        return bytes([code, 17, type.precision, type.scale])
    if type.name in SCALED_TIMES:
        return bytes([code, type.scale])
    return bytes([code, 16] if type.family == "guid" else [code])


def value_reader(wire: WireType, code_page: int) -> Callable[[Reader], Any]:
    """The function raises ValueError for a wrong length and OverflowError for a value out of range."""
    decode, size, prefix = decoder(wire.type, code_page), wire.type.size, wire.prefix
    lengths = range(2, 18) if wire.type.family == "decimal" else range(size, size + 1)
    null = 0 if wire.type.family == "variant" else 256**prefix - 1

    def short(reader: Reader) -> Any:
        length = reader.take(1)[0]
        if length and length not in lengths:
            raise ValueError
        return decode(reader.take(length)) if length else None

    def long(reader: Reader) -> Any:
        length = reader.number(prefix)
        if length == null:
            return None
        if length > size != MAX:
            raise ValueError
        return decode(reader.take(length))

    def chunked(reader: Reader) -> Any:
        total = reader.number(8)
        if total == _PLP_NULL:
            return None
        data = b"".join(iter(lambda: reader.take(reader.number(4)), b""))
        if total not in (_PLP_UNKNOWN, len(data)):
            raise ValueError
        return decode(data)

    readers: dict[int, Callable[[Reader], Any]] = {
        -1: lambda _: None,
        0: lambda reader: decode(reader.take(size)),
        1: short,
        2: long,
        4: long,
        8: chunked,
    }
    return readers[prefix]


def variant_bytes(type: SqlType, value: Any) -> bytes:
    """The base type, its properties and the value (MS-TDS 2.2.5.5.4)."""
    info = type_info(type, nullable=False)
    if type.length:
        properties = info[3:] + info[1:3]
    else:
        properties = info[2:] if type.family in ("decimal", "guid") else info[1:]
    return bytes([info[0], len(properties)]) + properties + encoder(type)(value)


def _refuse(_: Any) -> bytes:
    raise unsupported("sending a value of this type without a cast")


def value_writer(type: SqlType, nullable: bool) -> tuple[Callable[[Any], bytes], bytes]:
    """How to write a value that is not NULL, and the bytes of NULL."""
    if type.name in LEGACY_LARGE or type.family == "document":
        return _refuse, b""
    encode = encoder(type)

    def short(value: Any) -> bytes:
        data = encode(value)
        return len(data).to_bytes(1) + data

    def long(value: Any) -> bytes:
        data = encode(value)
        return len(data).to_bytes(2, "little") + data

    def chunked(value: Any) -> bytes:
        data = encode(value)
        chunks = [data[at : at + _PLP_CHUNK] for at in range(0, len(data), _PLP_CHUNK)]
        framed = [len(chunk).to_bytes(4, "little") + chunk for chunk in chunks]
        return b"".join([len(data).to_bytes(8, "little"), *framed, bytes(4)])

    if type.family == "variant":
        return (lambda value: len(value).to_bytes(4, "little") + value), bytes(4)
    if type.length:
        return (chunked, b"\xff" * 8) if type.length == MAX else (long, b"\xff\xff")
    return (encode if type.name in _NULLABLE_CODES and not nullable else short), b"\0"
