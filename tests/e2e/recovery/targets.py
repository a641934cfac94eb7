"""What differs between the three targets: their tables, and the requests by which a load advances."""

import re
from collections.abc import Callable

from tests.e2e.support.proxy import Request, is_bulk

Matcher = Callable[[Request], bool]

CREATE_EVENTS = {
    "clickhouse": "CREATE TABLE events (id Int32, day Date, note String) ENGINE = MergeTree "
    "PARTITION BY intDiv(toDayOfMonth(day), 3) ORDER BY id",
    "mssql": "CREATE TABLE events (id int NOT NULL, day date NOT NULL, note nvarchar(20) NOT NULL)",
    "mariadb": "CREATE TABLE events (id int NOT NULL, day date NOT NULL, note varchar(20) NOT NULL)",
}


def carries(request: Request, text: str) -> bool:
    """In its SQL, its parameters or its rows."""
    return any(
        spelling in part
        for spelling in (text.encode(), text.encode("utf-16-le"))
        for part in (request.message.raw, request.message.payload)
    )


def may_write(sql: str) -> bool:
    return bool(
        re.search(r"\b(CREATE|DROP|TRUNCATE|ALTER|INSERT|UPDATE|DELETE|RENAME|EXCHANGE|COMMIT)\b", sql)
    )


def is_source_read(request: Request) -> bool:
    return bool(re.search(r"(^|; )SELECT \(?[`\[]id[`\]]", request.sql))


def is_source_catalog_read(request: Request) -> bool:
    """A load has seen what the target's journal holds by then, and has claimed nothing."""
    return request.kind == "login" or "system.tables" in request.sql


def is_read_back(request: Request) -> bool:
    return is_source_read(request) and "stage_" in request.sql


def is_stage_drop(request: Request) -> bool:
    return bool(re.search(r"(^|; )DROP TABLE", request.sql))


def is_insert_from_stages(request: Request) -> bool:
    return bool(re.search(r"(INSERT INTO|ATTACH PARTITION) .*FROM \S*stage_", request.sql))


def is_journal_write(request: Request, table: str = "runs") -> bool:
    return bool(re.match(rf"(UPDATE|INSERT INTO) `?waybill`?\.`?{table}\b", request.sql))


def names_state(state: str) -> Matcher:
    """The first request to match is the one that sets the state."""
    return lambda request: is_journal_write(request) and carries(request, state)


def is_chunk_commit(request: Request, earlier: list[Request]) -> bool:
    """Whether this is the request that makes a chunk's rows stay. Only MariaDB needs a second one."""
    before = [each for each in earlier[: request.number - 1] if each.connection == request.connection]
    if request.kind == "query":
        return request.sql == "COMMIT" and is_bulk(before[-1])
    return is_bulk(request) and not (before and before[-1].kind == "query")


def is_commit(request: Request, earlier: list[Request]) -> bool:
    """Whether this is the request that makes the new rows visible."""
    if re.search(r"(EXCHANGE TABLES|RENAME TABLE) .*`events`", request.sql):
        return True
    return request.sql.startswith("COMMIT") and any(
        each.connection == request.connection and is_journal_write(each, "receipts")
        for each in earlier[: request.number]
    )
