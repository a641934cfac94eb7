"""dlt, through run_dlt.py."""

import contextlib

from bench.floors import RawTds
from bench.measure import Cost
from bench.peers.job import HERE, Job, environment
from bench.peers.odbc import DRIVER, register_driver

# It does not know Babelfish's error for a missing table, so it must find this one and look for no other.
VERSIONS = (
    "CREATE TABLE _dlt_version (version bigint, engine_version bigint, inserted_at datetimeoffset, "
    "schema_name nvarchar(max), version_hash nvarchar(max), [schema] nvarchar(max))"
)
SETTINGS = {"RUNTIME__DLTHUB_TELEMETRY": "false", "RESTORE_FROM_DESTINATION": "false"}


def run(job: Job) -> Cost:
    variables = {**SETTINGS, "DLT_DATA_DIR": str(job.folder), "SOURCE": job.source.url}
    if job.target.scheme == "mssql":
        with contextlib.closing(RawTds(job.target)) as link:
            link.execute(VERSIONS)
        variables |= register_driver(job.folder)
        variables["TARGET"] = job.target.with_options(driver=DRIVER, Encrypt="no").url
    else:
        variables |= {"TARGET": job.native(job.target).url, "HTTP_PORT": str(job.target.port)}
    return job.measure(
        [environment("dlt") / "python", "-P", HERE / "run_dlt.py", job.dataset.name], variables
    )
