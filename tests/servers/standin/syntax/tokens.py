"""Splits T-SQL into tokens, and walks over them."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ..errors import SqlError

T = TypeVar("T")

_RESERVED_WORDS = """
add all alter and any as asc authorization backup begin between break browse bulk by cascade case check
checkpoint close clustered coalesce collate column commit compute constraint contains containstable continue
convert create cross current current_date current_time current_timestamp current_user cursor database dbcc
deallocate declare default delete deny desc distinct distributed double drop else end errlvl escape except
exec execute exists exit external fetch file fillfactor for foreign freetext freetexttable from full
function goto grant group having holdlock identity identity_insert identitycol if in index inner insert
intersect into is join key kill left like lineno merge national nocheck nonclustered not null nullif of off
offsets on open opendatasource openquery openrowset openxml option or order outer over percent pivot plan
primary print proc procedure public raiserror read readtext reconfigure references replication restore
restrict return revert revoke right rollback rowcount rowguidcol rule save schema select session_user set
setuser shutdown some statistics system_user table tablesample textsize then to top tran transaction trigger
truncate try_convert tsequal union unique unpivot update updatetext use user values varying view waitfor
when where while with writetext
"""
RESERVED = frozenset(_RESERVED_WORDS.split())
_TOKEN = re.compile(
    r"""(?P<space>\s+|--[^\n]*|/\*.*?\*/)
    |(?P<unicode>N'[^']*(?:''[^']*)*')|(?P<string>'[^']*(?:''[^']*)*')
    |(?P<quoted>\[[^\]]*(?:\]\][^\]]*)*\]|"[^"]*(?:""[^"]*)*")
    |(?P<binary>0[xX][0-9a-fA-F]*)|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<variable>@[\w@\#$]+)|(?P<word>[\w\#][\w@\#$]*)
    |(?P<symbol><>|!=|<=|>=|::|.)""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str  # Without quotes.
    key: str  # Of words and symbols, the text in lower case; otherwise empty.
    span: tuple[int, int] = (0, 0)


def _tokens(sql: str) -> list[Token]:
    tokens = []
    for match in _TOKEN.finditer(sql):
        kind, text = match.lastgroup or "", match[0]
        if kind in ("unicode", "string", "quoted"):
            text = text[2 if kind == "unicode" else 1 : -1].replace(text[-1] * 2, text[-1])
        if kind in ("word", "quoted") and len(text.encode("utf-16-le")) > 256:
            raise SqlError(103, f"The identifier that starts with '{text[:128]}' is too long.", 15)
        if kind == "quoted" and not text:
            raise SqlError(1038, "An object or column name is missing or empty.", 15)
        if kind != "space":
            tokens.append(Token(kind, text, text.lower() if kind in ("word", "symbol") else "", match.span()))
    return tokens


class Tokens:
    def __init__(self, sql: str) -> None:
        self.source = sql
        self._tokens = _tokens(sql)
        self.position = 0

    def peek(self, ahead: int = 0) -> Token:
        at = self.position + ahead
        return self._tokens[at] if at < len(self._tokens) else Token("end", "", "")

    def take(self, *kinds: str) -> Token:
        token = self.peek()
        if token.kind not in kinds:
            raise self.error()
        self.position += 1
        return token

    def text_since(self, position: int) -> str:
        return self.source[self._tokens[position].span[0] : self.peek(-1).span[1]]

    def sees(self, phrase: str) -> bool:
        return all(self.peek(ahead).key == key for ahead, key in enumerate(phrase.split()))

    def accept(self, *phrases: str) -> str:
        """Consumes and returns the first of the phrases that comes next, if any does."""
        for phrase in phrases:
            if self.sees(phrase):
                self.position += len(phrase.split())
                return phrase
        return ""

    def expect(self, *phrases: str) -> str:
        if phrase := self.accept(*phrases):
            return phrase
        raise self.error()

    def error(self) -> SqlError:
        token = self.peek() if self.peek().kind != "end" else self.peek(-1)
        if token.key in RESERVED:
            return SqlError(156, f"Incorrect syntax near the keyword '{token.text}'.", 15)
        return SqlError(102, f"Incorrect syntax near '{token.text}'.", 15)

    def sees_name(self) -> bool:
        return self.peek().kind in ("word", "quoted") and self.peek().key not in RESERVED

    def name(self) -> str:
        if not self.sees_name():
            raise self.error()
        return self.take("word", "quoted").text

    def path(self) -> tuple[str, ...]:
        """A dotted name. A part that is left out, as in `db..t`, is empty."""
        parts = [self.name()]
        while self.sees(".") and not self.sees(". *"):
            self.expect(".")
            parts.append("" if self.sees(".") else self.name())
        return tuple(parts)

    def integer(self) -> int:
        sign = -1 if self.accept("-") else 1
        if not self.peek().text.isdigit():
            raise self.error()
        return sign * int(self.take("number").text)

    def listed(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, item: Callable[[], T]) -> T:
        self.expect("(")
        result = item()
        self.expect(")")
        return result

    def enclosed_list(self, item: Callable[[], T]) -> list[T]:
        return self.enclosed(lambda: self.listed(item))
