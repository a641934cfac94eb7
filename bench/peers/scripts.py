"""What someone would write by hand in Python, on the fastest libraries."""

import contextlib
import sys

from bench.measure import Cost
from bench.peers.job import HERE, Job
from bench.peers.odbc import connection_string
from bench.peers.stage import STAGE, through_stage
from bench.relay import mended


def mssql_python(job: Job) -> Cost:
    command = [sys.executable, "-P", HERE / "run_mssql_python.py", job.dataset.name, STAGE]
    with mended(job.target) if job.babelfish else contextlib.nullcontext(job.target) as target:
        variables = {"SOURCE": job.source.url, "TARGET": connection_string(target)}
        return through_stage(job, lambda: job.measure(command, variables))


def connectorx(job: Job) -> Cost:
    command = [sys.executable, "-P", HERE / "run_connectorx.py", job.dataset.name]
    return job.measure(command, {"SOURCE": job.source.url, "TARGET": job.target.url})
