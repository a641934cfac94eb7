"""Passwords that are awkward in a URL work, and are found in nothing that waybill prints or stores."""

import base64
import contextlib
from urllib.parse import quote

import pytest

from tests.e2e.hostile.work import LOADS, LOG, REFRESH, STREAMS, each
from tests.e2e.support.clickhouse import AWKWARD_PASSWORD
from tests.e2e.support.proxy import Cut, is_bulk
from tests.e2e.support.sql_server import Flavour

ENCODED = quote(AWKWARD_PASSWORD, safe="")


@contextlib.contextmanager
def awkward_login(database):
    if database.kind == "clickhouse":
        database.url_as("awkward")
        yield database.address.with_login("awkward", AWKWARD_PASSWORD)
    elif database.kind == "mariadb":
        with database.new_login() as login:
            database.rows(f"GRANT ALL ON *.* TO {login.user} IDENTIFIED BY %s", AWKWARD_PASSWORD)
            yield login.with_login(login.user, AWKWARD_PASSWORD)
    else:
        name = f"{database.database}_owner"
        database.execute(f"CREATE LOGIN {name} WITH PASSWORD = '{AWKWARD_PASSWORD}'")
        if database.flavour == Flavour.BABELFISH:  # It has no members in db_owner.
            database.execute(f"ALTER SERVER ROLE sysadmin ADD MEMBER {name}")
        else:
            database.execute(f"CREATE USER {name} FOR LOGIN {name}", f"ALTER ROLE db_owner ADD MEMBER {name}")
        try:
            yield database.address.with_login(name, AWKWARD_PASSWORD)
        finally:
            database.empty()
            database.execute(f"DROP USER IF EXISTS {name}", f"DROP LOGIN {name}")


def stored_in(database):
    """Other tests share the journals of ClickHouse and MariaDB, and drop their stages at any time."""
    tables = [name for name in database.tables("waybill") if not any(map(str.isdigit, name))]
    return [str(database.rows(f"SELECT * FROM waybill.{database.quote(name)}")) for name in tables]


@each(LOADS[1], STREAMS[0], soak=[LOADS[0], LOADS[2], STREAMS[1], LOG, REFRESH])
def test_the_password_is_nowhere_after_success_and_failure(work, waybill, new_proxy, tmp_path):
    """The fixture `waybill` searches stdout and stderr. This adds files, journals and the SQL sent."""
    kept = tmp_path / "kept"

    def run(name, expect):
        metrics = ["--metrics-file", kept / name / "metrics", "--log-format", "json"] * work.job.is_stream
        result = work.run("--output-dir", kept / name, "--format", "json", *metrics, expect=None)
        assert (result.code == 0) == (expect == "success"), result

    with awkward_login(work.source) as reader, awkward_login(work.target) as writer:
        source, target = new_proxy(reader), new_proxy(writer)
        work.reader, work.writer = source.address, target.address
        work.begin()
        work.add("second")
        run("done", "success")
        assert work.published() == work.rows
        for command in work.inspections():
            waybill.run(*command, "--format", "json")

        work.add("third")
        target.before = lambda request: Cut() if is_bulk(request) else None
        run("cut", "failure")
        target.before = None
        for side, proxy in (("reader", source), ("writer", target)):
            setattr(work, side, proxy.address.with_login("nobody", AWKWARD_PASSWORD))
            run(f"refused-{side}", "failure")
            for command in work.inspections():
                waybill.run(*command, "--format", "md", expect=None)
            setattr(work, side, proxy.address)

        texts = [path.read_text() for path in kept.glob("*/*")]
        assert len(texts) >= 4
        texts += stored_in(work.source) + stored_in(work.target) + source.statements() + target.statements()
        texts += [path.read_text() for path in tmp_path.glob("waybill-*.std*")]
        source.reset()
        target.reset()
    basic = base64.b64encode(f"awkward:{AWKWARD_PASSWORD}".encode()).decode()
    for spelling in (AWKWARD_PASSWORD, ENCODED, basic, AWKWARD_PASSWORD.encode().hex()):
        assert spelling not in "\n".join(texts)


@pytest.mark.parametrize("kind", ["clickhouse", "mssql", "mariadb"])
def test_each_way_to_give_an_awkward_password(waybill, request, kind):
    with awkward_login(request.getfixturevalue(kind)) as login:
        parts = {"TYPE": kind, "HOST": login.host, "PORT": str(login.port), "DATABASE": login.database}
        parts |= {"USERNAME": login.user, "PASSWORD": AWKWARD_PASSWORD}
        waybill.run("ping", login.url)
        waybill.run("ping", "db", env={f"DPONE_CONN_DB_{key}": value for key, value in parts.items()})
        waybill.run("ping", "db", env={"AIRFLOW_CONN_DB": login.url})
        # Typed raw, it can be read in two ways.
        raw = waybill.run("ping", login.url.replace(ENCODED, AWKWARD_PASSWORD), expect=None)
        assert raw.code != 0 and "%" in raw.stderr, raw
