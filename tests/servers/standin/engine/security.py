"""Logins, users, role members and GRANT. sql/security.sql works out what they permit."""

from ..errors import SqlError
from ..names import physical, quoted
from ..syntax.tree import Path
from .access import permitted
from .catalog import find_table
from .session import Session, password_hash

_ON_OBJECTS = {
    "SELECT",
    "INSERT",
    "UPDATE",
    "DELETE",
    "REFERENCES",
    "ALTER",
    "CONTROL",
    "VIEW DEFINITION",
    "VIEW CHANGE TRACKING",
    "EXECUTE",
}
_ON_DATABASE = {
    "CONNECT",
    "UNMASK",
    "CREATE TABLE",
    "CREATE VIEW",
    "CREATE SCHEMA",
    "ALTER ANY SCHEMA",
    "VIEW DATABASE STATE",
}


def _require(allowed: bool) -> None:
    if not allowed:
        raise SqlError(15247, "User does not have permission to perform this action.")


def _not_found(what: str, name: str) -> SqlError:
    return SqlError(
        15151, f"Cannot find the {what} '{name}', because it does not exist or you do not have permission."
    )


def _has_login(session: Session, name: str) -> bool:
    return bool(session.scalar(f"SELECT to_regrole('{physical(name)}')"))


def _has_user(session: Session, name: str) -> bool:
    return bool(session.scalar(f"SELECT 1 FROM sys.users WHERE principal = '{physical(name)}'"))


def _principal(session: Session, name: str) -> str:
    if not _has_user(session, name):
        raise _not_found("user", name)
    return quoted(physical(name))


def create_login(session: Session, name: str, password: str) -> None:
    _require(session.is_sa)
    if _has_login(session, name):
        raise SqlError(15025, f"The server principal '{name}' already exists.")
    session.run(
        f"CREATE ROLE {physical(name)}; COMMENT ON ROLE {physical(name)} IS '{password_hash(password)}'"
    )


def drop_login(session: Session, name: str, _if_exists: bool) -> None:
    if not (session.is_sa and _has_login(session, name)):
        raise _not_found("login", name)
    session.run(f"DROP ROLE {physical(name)}")


def create_user(session: Session, name: str, login: str) -> None:
    _require(permitted(session, 0, "CONTROL"))
    if not _has_login(session, login):
        raise SqlError(15007, f"'{login}' is not a valid login or you do not have permission.")
    if _has_user(session, name):
        raise SqlError(15023, f"User, group, or role '{name}' already exists in the current database.")
    session.run(f"INSERT INTO sys.users VALUES ('{physical(name)}', {quoted(name)}, '{physical(login)}')")


def drop_user(session: Session, name: str, if_exists: bool) -> None:
    _require(permitted(session, 0, "CONTROL"))
    if not if_exists or _has_user(session, name):
        principal = _principal(session, name)
        session.run(
            ";".join(
                f"DELETE FROM sys.{table} WHERE principal = {principal}"
                for table in ("users", "members", "grants")
            )
        )


def add_member(session: Session, role: str, member: str) -> None:
    _require(permitted(session, 0, "CONTROL"))
    row = f"{_principal(session, role)}, {_principal(session, member)}"
    session.run(f"INSERT INTO sys.members VALUES ({row}) ON CONFLICT DO NOTHING")


def grant(
    session: Session,
    verb: str,
    permissions: list[str],
    kind: str,
    path: Path,
    user: str,
    as_owner: bool = False,
) -> None:
    """Also revokes and denies."""
    securable: int | None = 0
    if kind == "SCHEMA":
        securable = session.scalar(f"SELECT to_regnamespace('{physical(path[0])}')::oid")
    elif kind == "OBJECT":
        table = find_table(session, path)
        securable = table.id if table else None
    if securable is None or not (as_owner or permitted(session, securable, "CONTROL")):
        raise _not_found(kind.lower(), ".".join(path))
    principal = _principal(session, user)
    for permission in permissions:
        if permission not in (_ON_OBJECTS if securable else _ON_OBJECTS | _ON_DATABASE):
            raise SqlError(102, f"Incorrect syntax near '{permission}'.", 15)
        key = f"{principal}, {securable}, '{permission}'"
        session.run(f"DELETE FROM sys.grants WHERE (principal, securable, permission) = ({key})")
        if verb != "revoke":
            session.run(f"INSERT INTO sys.grants VALUES ({key}, {verb == 'deny'})")
