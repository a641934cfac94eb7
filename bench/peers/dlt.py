"""dlt, through run_dlt.py."""

from dataclasses import replace

from bench.measure import Cost
from bench.peers.job import HERE, Job, environment
from bench.peers.odbc import DRIVER, register_driver
from tests.e2e.support.address import Address


def odbc_url(server: Address, scheme: str) -> str:
    return replace(server, scheme=scheme).with_options(driver=DRIVER, Encrypt="no").url


def run(job: Job) -> Cost:
    source, target = job.source, job.target
    if source.scheme == "clickhouse":
        urls = {"SOURCE": source.url, "TARGET": odbc_url(target, "mssql")}
    else:
        reflected = odbc_url(source, "mssql+pyodbc")
        if source.scheme == "mariadb":
            reflected = replace(source, scheme="mysql+pymysql").url
        urls = {
            "SOURCE": reflected,
            "CONNECTORX": source.url.replace("mariadb://", "mysql://"),
            "TARGET": job.native(target).with_options(http_port=str(target.port), secure="0").url,
        }
    command = [environment("dlt") / "python", "-P", HERE / "run_dlt.py", job.dataset.name]
    return job.measure(command, {**urls, **register_driver(job.folder), "RUNTIME__DLTHUB_TELEMETRY": "false"})
