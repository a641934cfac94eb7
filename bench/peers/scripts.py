"""What someone would write by hand in Python, on the fastest libraries."""

import contextlib
import sys
from dataclasses import replace

from bench.floors import RawTds, publication
from bench.measure import Cost, timed
from bench.peers.job import HERE, Job
from bench.peers.odbc import connection_string

STAGE = "stage"


def mssql_python(job: Job) -> Cost:
    with contextlib.closing(RawTds(job.target)) as link:
        create_stage(link, job)
        command = [sys.executable, "-P", HERE / "run_mssql_python.py", job.dataset.name, STAGE]
        staged = job.measure(command, {"SOURCE": job.source.url, "TARGET": connection_string(job.target)})
        return staged.then(publish(link, job, "*"))


def create_stage(link: RawTds, job: Job) -> None:
    columns = [replace(column.with_longest_decimal(), nullable=True) for column in job.dataset.columns]
    link.execute(replace(job.dataset, name=STAGE, columns=columns).ddl_for("mssql"))


def publish(link: RawTds, job: Job, values: str, condition: str = "") -> Cost:
    statement = publication(job.dataset, [f"SELECT {values} FROM {STAGE}{condition}"])
    seconds = timed(lambda: link.execute(statement)).wall_seconds
    return Cost(seconds, phases={"publish": seconds})


def connectorx(job: Job) -> Cost:
    command = [sys.executable, "-P", HERE / "run_connectorx.py", job.dataset.name]
    return job.measure(command, {"SOURCE": job.source.url, "TARGET": job.target.url})
