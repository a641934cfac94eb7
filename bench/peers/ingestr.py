"""ingestr, which moves Arrow batches in Go.

Settings are from `ingestr ingest --help`: larger pages, and no added column.
"""

from collections.abc import Iterator
from dataclasses import replace

from bench.measure import Cost
from bench.peers.job import Job, environment
from bench.peers.stage import STAGE, through_stage
from tests.e2e.support.address import Address


def uri(job: Job, server: Address) -> str:
    if server.scheme == "clickhouse":
        return job.native(server).with_options(http_port=str(server.port), secure="0").url
    if server.scheme == "mssql":
        return server.with_options(encrypt="disable", **{"packet size": "16384"}).url
    return replace(server, scheme="mysql").url


def overrides(job: Job) -> Iterator[str]:
    """Bounded strings, which load faster, and decimals that arrive right."""
    for column in job.dataset.columns:
        kind = column.with_longest_decimal().mssql_type
        if kind.startswith(("decimal", "nvarchar")) and "max" not in kind:
            yield f"{column.name}:{kind.replace('nvarchar', 'varchar')}"
        elif kind.startswith("datetime2"):
            yield f"{column.name}:timestamp_ntz"


def run(job: Job) -> Cost:
    command = [environment("ingestr") / "ingestr", "ingest", "--yes", "--progress=log", "--no-load-timestamp"]
    command += [f"--source-table={job.table_in(job.source)}", "--page-size=100000"]
    variables = {"SOURCE_URI": uri(job, job.source), "DESTINATION_URI": uri(job, job.target)}
    variables["INGESTR_DISABLE_TELEMETRY"] = "true"
    if job.target.scheme != "mssql":
        return job.measure([*command, f"--dest-table={job.table_in(job.target)}"], variables)
    # Its `replace` swaps tables by statements that Babelfish lacks.
    command += [f"--dest-table=dbo.{STAGE}", "--incremental-strategy=append"]
    command += ["--columns=" + ",".join(overrides(job))]
    return through_stage(job, lambda: job.measure(command, variables), create=False)
