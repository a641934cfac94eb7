"""Each package on a clean Debian: the main job, and all that is loaded at run time and not linked."""

import json
import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.proxy import FaultProxy
from tests.e2e.support.sql_server import SqlServer
from tests.packages.debian_root import DebianRoot
from tests.servers.local import CHECKOUT

VERSION = re.findall(r"project\(waybill VERSION (\S+)", (CHECKOUT / "CMakeLists.txt").read_text())[0]


def waybill(root: DebianRoot, *arguments: str, expect: int = 0) -> str:
    return root.run("waybill", *arguments, user="65534:65534", expect=expect)


def prefix_of(root: DebianRoot) -> Path:
    return root.folder / Path(root.run("which", "waybill").strip()).parents[1].relative_to("/")


def test_the_main_job(installed: DebianRoot, clickhouse: ClickHouse, mssql: SqlServer) -> None:
    clickhouse.execute(
        "CREATE TABLE orders ENGINE = MergeTree ORDER BY id AS SELECT toInt32(number) AS id,"
        " toDecimal64(number, 2) / 4 AS amount, concat('заказ ', toString(number)) AS note FROM numbers(5000)"
    )
    waybill(installed, "copy", clickhouse.url, "orders", mssql.url)
    expected = [(n, Decimal(n) / 4, f"заказ {n}") for n in range(5000)]
    assert mssql.rows("SELECT id, amount, note FROM orders ORDER BY id") == expected


def test_time_zones_and_code_pages(installed: DebianRoot, clickhouse: ClickHouse, mssql: SqlServer) -> None:
    clickhouse.execute(
        "CREATE TABLE t ENGINE = MergeTree ORDER BY at AS"
        " SELECT toDateTime('2026-07-01 12:00:00', 'UTC') AS at, 'café €' AS note"
    )
    mssql.execute("CREATE TABLE t (at datetime2(0), note varchar(20) COLLATE SQL_Latin1_General_CP1_CI_AS)")
    waybill(installed, "copy", clickhouse.url, "t", mssql.url, "--timezone", "Europe/Berlin")
    assert mssql.rows("SELECT at, note FROM t") == [(datetime(2026, 7, 1, 14), "café €")]


def test_a_login_that_needs_a_plugin(installed: DebianRoot, mariadb: MariaDb) -> None:
    mariadb.execute("INSTALL PLUGIN IF NOT EXISTS ed25519 SONAME 'auth_ed25519'")
    with mariadb.new_login() as login:
        mariadb.execute(f"ALTER USER {login.user} IDENTIFIED VIA ed25519 USING PASSWORD('{login.password}')")
        mariadb.execute(f"GRANT SELECT ON {login.database}.* TO {login.user}")
        assert "MariaDB" in waybill(installed, "ping", login.url)


def test_the_systems_certificates_are_trusted(
    installed: DebianRoot,
    clickhouse_https: FaultProxy,
    mssql: SqlServer,
    stand_in_ca: Path,
    mariadb: MariaDb,
    mariadb_ca: Path,
) -> None:
    https = Address.parse(clickhouse_https.url)
    certificates = [Path(https.options.pop("ca")), stand_in_ca, mariadb_ca]
    urls = [address.with_options(tls="verify").url for address in (https, mssql.address, mariadb.address)]
    installed.install("ca-certificates")
    for url in urls:
        assert "certificate" in waybill(installed, "ping", url, expect=1)
    for number, (url, certificate) in enumerate(zip(urls, certificates, strict=True)):
        # One at a time, since they share a subject.
        added = installed.add(certificate, f"/usr/local/share/ca-certificates/test-{number}.crt")
        installed.run("update-ca-certificates")
        waybill(installed, "ping", url)
        installed.run("rm", added)


def test_what_comes_with_the_program(installed: DebianRoot) -> None:
    assert waybill(installed, "--version").startswith(f"waybill {VERSION} ")
    share = prefix_of(installed) / "share"
    for pattern in (
        "man/man1/waybill.1*",
        "bash-completion/completions/waybill",
        "zsh/*/_waybill",
        "fish/vendor_completions.d/waybill.fish",
    ):
        (file,) = share.glob(pattern)
        assert file.stat().st_size > 1000
    assert json.loads((share / "waybill/manifest.schema.json").read_text())["title"] == "waybill manifest"


@pytest.mark.parametrize("installed", ["tar.gz", "whl"], indirect=True)
def test_bundled_libraries_are_used_and_accounted_for(installed: DebianRoot) -> None:
    prefix = prefix_of(installed)
    found = dict(re.findall(r"(\S+) => (\S+)", installed.run("sh", "-c", 'ldd "$(which waybill)"')))
    bundled = {name for name, path in found.items() if "/libexec/waybill/" in path}
    assert {name.split(".")[0] for name in found.keys() - bundled} <= {
        "libc", "libm", "libresolv", "libstdc++", "libgcc_s"
    }  # fmt: skip
    licences = prefix / "share/doc/waybill/bundled"
    assert {line.split()[0] for line in (licences / "sources.tsv").read_text().splitlines()} == bundled
    assert "LGPL" in (licences / "libmariadb3.copyright").read_text()


@pytest.mark.parametrize("installed", ["whl"], indirect=True)
def test_the_python_package(installed: DebianRoot, clickhouse: ClickHouse, mssql: SqlServer) -> None:
    clickhouse.execute("CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT toInt32(7) AS n")
    script = f"import waybill; waybill.copy({clickhouse.url!r}, 't', {mssql.url!r})"
    # As on a worker whose environment was never activated.
    installed.run("env", "PATH=/usr/bin", "/opt/venv/bin/python", "-c", script)
    assert mssql.rows("SELECT n FROM t") == [(7,)]
