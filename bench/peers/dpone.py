"""dpone, with the full refresh of its docs/source-sink guides, and bulk inserts into ClickHouse over HTTP."""

import json
import shutil

from bench.measure import CommandFailed, Cost
from bench.peers.job import Job, environment
from bench.peers.odbc import register_driver
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse


def variables(job: Job, name: str, server: Address) -> dict[str, str]:
    port = job.native(server).port if server.scheme == "clickhouse" else server.port
    fields = {"HOST": server.host, "PORT": str(port), "DATABASE": server.database, "ENCRYPT": "no"}
    fields |= {"USERNAME": server.user, "PASSWORD": server.password}
    return {f"DPONE_CONN_{name.upper()}_{field}": value for field, value in fields.items()}


def endpoint(job: Job, name: str, server: Address) -> dict[str, object]:
    schema, table = job.table_in(server).split(".")
    kind = server.scheme.replace("mariadb", "mysql")
    return {
        "type": kind,
        "connection_type": "env",
        "connection_id": name,
        "table": {"schema": schema, "name": table},
    }


def run(job: Job) -> Cost:
    if "mssql" in (job.source.scheme, job.target.scheme) and not shutil.which("bcp"):
        raise CommandFailed("it needs Microsoft's bcp, which is not installed")
    if job.target.scheme == "clickhouse":  # It takes any types but its own for a breaking change.
        ClickHouse(job.target).execute(f"DROP TABLE {job.dataset.name} SYNC")
    bulk = {"clickhouse_bulk": {"mode": "http", "http": {"port": job.target.port}}}
    manifest = {
        "name": "bench",
        "runtime": {"compatibility": {"legacy_runtime_connections": "explicit_only"}},
        "source": endpoint(job, "origin", job.source)
        | {"options": {"batch_size": 100_000, "export_format": "csv"}},
        "sink": endpoint(job, "goal", job.target)
        | {
            "strategy": {"mode": "full_refresh"},
            "options": bulk if job.target.scheme == "clickhouse" else {},
        },
    }
    (job.folder / "bench.yaml").write_text(json.dumps(manifest))
    env = (
        variables(job, "origin", job.source)
        | variables(job, "goal", job.target)
        | register_driver(job.folder)
    )
    return job.measure([environment("dpone") / "dpone", "run", "bench.yaml"], env)
