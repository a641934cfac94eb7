"""A server's URL in parts."""

from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

DEFAULT_PORTS = {"clickhouse": 8123, "mssql": 1433, "sqlserver": 1433, "mariadb": 3306, "mysql": 3306}


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str
    password: str = field(repr=False)
    host: str
    port: int
    database: str
    options: dict[str, str]

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = urlsplit(url)
        return cls(
            scheme=parts.scheme,
            user=unquote(parts.username or ""),
            password=unquote(parts.password or ""),
            host=parts.hostname or "",
            port=parts.port or DEFAULT_PORTS[parts.scheme],
            database=unquote(parts.path.removeprefix("/")),
            options=dict(parse_qsl(parts.query)),
        )

    @property
    def url(self) -> str:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}"
        host = f"[{self.host}]" if ":" in self.host else self.host
        query = f"?{urlencode(self.options, safe='/', quote_via=quote)}" if self.options else ""
        return f"{self.scheme}://{login}@{host}:{self.port}/{quote(self.database, safe='')}{query}"

    def with_options(self, **options: str) -> Self:
        return replace(self, options=self.options | options)

    def with_login(self, user: str, password: str) -> Self:
        return replace(self, user=user, password=password)

    def with_database(self, database: str) -> Self:
        return replace(self, database=database)
