"""Turns Python arguments into a command line that holds no secret."""

import os
import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

from waybill.errors import UsageError
from waybill.options import Stop

# A variable's name or a connection id. Anything else may hold a password, even if it is no valid URL.
_NAME = re.compile(r"[A-Za-z0-9_.-]+")


def _text_of(name: str, value: object) -> str:
    match value:
        case date():
            text = value.isoformat()
        case timedelta():
            text = f"PT{value.total_seconds():.3f}S"
        case str() | os.PathLike():
            text = os.fspath(value)
        case int():
            text = str(value)
        case _:
            raise UsageError(f"{name} cannot be of type {type(value).__name__}")
    if not text or "\0" in text:
        raise UsageError(f"{name} cannot be empty or hold a NUL character")
    # The binary refuses this too, but only once every user of the machine could have seen it.
    if "://" in text:
        raise UsageError(f"a URL does not belong in {name}; check the order of the arguments")
    return text


def _flags_of(name: str, value: object) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if value is True:
        yield flag
    elif value is not None and value is not False:
        for item in value if isinstance(value, list | tuple) else [value]:
            # In one word, so that a value which starts with a dash stays a value.
            yield f"{flag}={_text_of(name, item)}"


class Invocation:
    """One call of the binary. `options` are its flags, but for `env` and `stop`."""

    def __init__(self, command: str, options: Mapping[str, Any]) -> None:
        flags = dict(options)
        self.stop: Stop | None = flags.pop("stop", None)
        self.variables: dict[str, str] = dict(flags.pop("env", None) or {})
        self.words = [*command.split(), "--format=json"]
        for name, value in flags.items():
            self.words.extend(_flags_of(name, value))
        self.words.append("--")

    def add(self, name: str, value: object) -> "Invocation":
        """Appends a positional argument."""
        self.words.append(_text_of(name, value))
        return self

    def add_route(self, source: object, table: object, target: object, target_table: object) -> "Invocation":
        self._add_connection("source", source)
        self.add("table", table)
        self._add_connection("target", target)
        return self if target_table is None else self.add("target_table", target_table)

    def add_job(self, job: object, table: object, target: object, target_table: object) -> "Invocation":
        """A manifest alone, or a route."""
        if table is None and target is None and target_table is None:
            return self.add("manifest", job)
        return self.add_route(job, table, target, target_table)

    def _add_connection(self, side: str, connection: object) -> None:
        if not isinstance(connection, str) or "\0" in connection:
            raise UsageError(
                f"{side} must be a URL, the name of a variable that holds one, or a connection id"
            )
        if not _NAME.fullmatch(connection):
            variable = f"WAYBILL_{side.upper()}_ARGUMENT"
            self.variables[variable], connection = connection, variable
        self.words.append(connection)
