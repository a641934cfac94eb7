"""Values between their wire bytes, without framing, and the stored forms that sqltypes.py describes."""

import math
import struct
from collections.abc import Callable
from decimal import Context, Decimal
from typing import Any
from uuid import UUID

from .. import collations
from ..sqltypes import DAY, DAYS_TO_1900, DAYS_TO_10000, MINUTE, NUL, SECOND, SqlType

_EXACT = Context(prec=60)
_DAYS_TO_1753 = 639905
_INTEGERS = {"bit": "<?", "tinyint": "<B", "smallint": "<h", "int": "<i", "bigint": "<q"}
_FLOATS = {"real": "<f", "float": "<d"}


def _within(number: int, low: int, end: int) -> int:
    if not low <= number < end:
        raise OverflowError
    return number


def _unsigned(data: bytes) -> int:
    return int.from_bytes(data, "little")


def decoder(type: SqlType, code_page: int) -> Callable[[bytes], Any]:
    """`code_page` is that of the bytes of char and varchar. Raises OverflowError for impossible values."""
    unit = 10 ** (7 - type.scale) if type.family == "moment" else 0
    limit, scale, signed = 10**type.precision, type.scale, type.name != "tinyint"

    def floating(data: bytes) -> float:
        number: float = struct.unpack(_FLOATS[type.name], data)[0]
        if not math.isfinite(number):
            raise OverflowError
        return number

    def decimal(data: bytes) -> Decimal:
        magnitude = _within(_unsigned(data[1:]), 0, limit)
        return _EXACT.scaleb(magnitude if _within(data[0], 0, 2) else -magnitude, -scale)

    def money(data: bytes) -> Decimal:
        return _EXACT.scaleb(int.from_bytes(data[4:] + data[:4], "little", signed=True), -4)

    def date(data: bytes) -> int:
        return _within(_unsigned(data), 0, DAYS_TO_10000) * DAY

    def time(data: bytes) -> int:
        return _within(_unsigned(data) * unit, 0, DAY)

    def datetime2(data: bytes) -> int:
        return date(data[-3:]) + time(data[:-3])

    def datetimeoffset(data: bytes) -> Decimal:
        utc, offset = datetime2(data[:-2]), _within(struct.unpack("<h", data[-2:])[0], -840, 841)
        _within(utc + offset * MINUTE, 0, DAYS_TO_10000 * DAY)
        return _EXACT.scaleb(utc * 10000 + offset + 1000, -4)

    def datetime(data: bytes) -> int:
        days, ticks = struct.unpack("<iI", data)
        days = _within(days + DAYS_TO_1900, _DAYS_TO_1753, DAYS_TO_10000)
        return days * DAY + (_within(ticks, 0, 300 * 86400) * SECOND + 150) // 300

    def smalldatetime(data: bytes) -> int:
        return (_unsigned(data[:2]) + DAYS_TO_1900) * DAY + _within(_unsigned(data[2:]), 0, 1440) * MINUTE

    def unicode(data: bytes) -> str:
        return data.decode("utf-16-le").replace("\0", NUL)

    decoders: dict[str, Callable[[bytes], Any]] = {
        "bit": lambda data: int(data != b"\0"),
        "integer": lambda data: int.from_bytes(data, "little", signed=signed),
        "float": floating,
        "decimal": decimal,
        "money": money,
        "date": date,
        "time": time,
        "datetime2": datetime2,
        "datetimeoffset": datetimeoffset,
        "datetime": datetime,
        "smalldatetime": smalldatetime,
        "guid": lambda data: UUID(bytes_le=data),
        "nchar": unicode,
        "nvarchar": unicode,
        "text": lambda data: collations.decode(data, code_page).replace("\0", NUL),
        "binary": bytes,
        "variant": bytes,
    }
    return decoders.get(type.name) or decoders[type.family]


def encoder(type: SqlType) -> Callable[[Any], bytes]:
    if layout := (_INTEGERS | _FLOATS).get(type.name):
        return struct.Struct(layout).pack
    unit = 10 ** (7 - type.scale) if type.family == "moment" else 0
    size, scale = type.size, type.scale
    time_size = size - {"datetime2": 3, "datetimeoffset": 5}.get(type.name, 0)
    code_page = type.code_page if type.collation else 0

    def decimal(value: Decimal) -> bytes:
        """Like the real server, sends only as many groups of four bytes as the value needs."""
        magnitude = abs(int(_EXACT.scaleb(value, scale)))
        return bytes([value >= 0]) + magnitude.to_bytes(
            (magnitude.bit_length() + 31) // 32 * 4 or 4, "little"
        )

    def money(value: Decimal) -> bytes:
        data = int(_EXACT.scaleb(value, 4)).to_bytes(size, "little", signed=True)
        return data[4:] + data[:4]

    def datetime2(ticks: int) -> bytes:
        return (ticks % DAY // unit).to_bytes(time_size, "little") + (ticks // DAY).to_bytes(3, "little")

    def datetimeoffset(value: Decimal) -> bytes:
        utc, offset = divmod(int(_EXACT.scaleb(value, 4)), 10000)
        return datetime2(utc) + struct.pack("<h", offset - 1000)

    def datetime(ticks: int) -> bytes:
        return struct.pack("<iI", ticks // DAY - DAYS_TO_1900, (ticks % DAY * 300 + SECOND // 2) // SECOND)

    def unicode(text: str) -> bytes:
        return text.replace(NUL, "\0").encode("utf-16-le")

    encoders: dict[str, Callable[[Any], bytes]] = {
        "decimal": decimal,
        "money": money,
        "date": lambda ticks: (ticks // DAY).to_bytes(3, "little"),
        "time": lambda ticks: (ticks // unit).to_bytes(size, "little"),
        "datetime2": datetime2,
        "datetimeoffset": datetimeoffset,
        "datetime": datetime,
        "smalldatetime": lambda ticks: struct.pack("<HH", ticks // DAY - DAYS_TO_1900, ticks % DAY // MINUTE),
        "guid": lambda guid: guid.bytes_le,
        "nchar": unicode,
        "nvarchar": unicode,
        "text": lambda text: collations.encode(text.replace(NUL, "\0"), code_page),
        "binary": bytes,
        "variant": bytes,
    }
    return encoders.get(type.name) or encoders[type.family]
