"""ingestr, which moves Arrow batches in Go.

Settings are from `ingestr ingest --help`: its default strategy, larger pages, and no added column.
"""

from dataclasses import replace

from bench.measure import Cost
from bench.peers.job import Job, environment
from tests.e2e.support.address import Address


def uri(job: Job, server: Address) -> str:
    if server.scheme == "clickhouse":
        return job.native(server).with_options(http_port=str(server.port), secure="0").url
    if server.scheme == "mssql":
        return server.with_options(encrypt="disable", **{"packet size": "16384"}).url
    return replace(server, scheme="mysql").url


def run(job: Job) -> Cost:
    command = [environment("ingestr") / "ingestr", "ingest", "--yes", "--progress=log", "--no-load-timestamp"]
    command += [f"--source-table={job.table_in(job.source)}", f"--dest-table={job.table_in(job.target)}"]
    decimals = [
        column.with_longest_decimal() for column in job.dataset.columns if "decimal" in column.mssql_type
    ]
    if decimals and job.target.scheme == "mssql":
        command += ["--columns=" + ",".join(f"{column.name}:{column.mssql_type}" for column in decimals)]
    if job.target.scheme == "mssql":
        command += ["--staging-dataset=dbo"]  # Babelfish cannot move a table between schemas.
    uris = {"SOURCE_URI": uri(job, job.source), "DESTINATION_URI": uri(job, job.target)}
    return job.measure([*command, "--page-size=100000"], {**uris, "INGESTR_DISABLE_TELEMETRY": "true"})
