"""Sling, which moves rows in Go.

Settings are from docs.slingdata.io, "Environment Variables" and "Target Options": bulk loading, straight into
the target instead of a temporary table, and no added column.
Into SQL Server it loads in bulk only through Microsoft's bcp, and otherwise sends INSERT statements.
"""

import json
from dataclasses import replace

from bench.measure import Cost
from bench.peers.job import Job, environment
from tests.e2e.support.address import Address

SETTINGS = {
    "SLING_DISABLE_TELEMETRY": "true",
    "SLING_DIRECT_INSERT": "true",
    "SLING_LOADED_AT_COLUMN": "false",
}


def url(job: Job, server: Address) -> str:
    if server.scheme == "clickhouse":
        return job.native(server).url
    if server.scheme == "mssql":
        options = {"database": server.database, "encrypt": "disable"}
        return replace(server, scheme="sqlserver", database="", options=options).url
    return server.url


def run(job: Job) -> Cost:
    (program,) = environment("sling").parent.glob(
        "lib/*/site-packages/sling_linux_amd64/bin/sling-linux-amd64"
    )
    program.chmod(0o755)
    command = [program, "run", "--mode=truncate", "--src-conn=SOURCE", "--tgt-conn=TARGET"]
    command += [f"--src-stream={job.table_in(job.source)}", f"--tgt-object={job.table_in(job.target)}"]
    options: dict[str, object] = {"use_bulk": True, "batch_limit": 1_000_000}
    if job.target.scheme == "mssql":
        options["isolation_level"] = "read_committed"  # Babelfish refuses its default, SERIALIZABLE.
    command += ['--src-options={"empty_as_null": false}', f"--tgt-options={json.dumps(options)}"]
    return job.measure(command, {**SETTINGS, "SOURCE": url(job, job.source), "TARGET": url(job, job.target)})
