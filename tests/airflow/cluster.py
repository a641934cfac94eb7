"""A real Airflow on loopback: PostgreSQL, Redis, an API server, a scheduler and two Celery workers."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet

from tests.e2e.support.address import Address
from tests.e2e.support.waybill import waybill_binary
from tests.servers.local import CHECKOUT, Process, birth_of, free_port, is_listening
from tests.servers.standin.cluster import running_cluster

WAIT_SECONDS = 400
WORKERS = ("worker-1", "worker-2")

# Metrics and traces are off by default, and Airflow 3 sends no usage data.
SETTINGS = {
    "core.executor": "CeleryExecutor",
    "core.load_examples": "false",
    "core.simple_auth_manager_all_admins": "true",
    "core.hostname_callable": "socket.gethostname",
    "core.dagbag_import_timeout": "300",
    "api.host": "127.0.0.1",
    "api.workers": "1",
    "celery.worker_concurrency": "1",
    "celery.sync_parallelism": "1",
    "celery.operation_timeout": "60",
    "dag_processor.dag_file_processor_timeout": "300",
    "scheduler.scheduler_idle_sleep_time": "2",
    "scheduler.use_job_schedule": "false",
    "scheduler.task_instance_heartbeat_timeout": "30",
    "scheduler.task_instance_heartbeat_timeout_detection_interval": "5",
    "workers.min_heartbeat_interval": "3",
    "workers.execution_api_timeout": "60",
}


class Airflow:
    """Each part has a folder of its own, with its own copy of the DAGs. Workers cannot reach the database."""

    def __init__(self, folder: Path, database_url: str) -> None:
        self.folder = folder
        self._programs = Path(os.environ["WAYBILL_TEST_AIRFLOW"]) / "bin"
        self._database_url = database_url
        self._api_port, self._redis_port = free_port(0), free_port(0)
        self._url = f"http://127.0.0.1:{self._api_port}"
        self._headers = {"Content-Type": "application/json"}
        self._http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._redis_password = secrets.token_hex()
        redis = f"redis://:{self._redis_password}@127.0.0.1:{self._redis_port}"
        self._settings = SETTINGS | {
            "api.port": str(self._api_port),
            "api.base_url": self._url,
            "api_auth.jwt_secret": secrets.token_hex(),
            "core.fernet_key": Fernet.generate_key().decode(),
            "core.execution_api_server_url": f"{self._url}/execution/",
            "celery.broker_url": f"{redis}/0",
            "celery.result_backend": f"{redis}/1",
        }

    def start(self) -> None:
        redis = [
            "--bind",
            "127.0.0.1",
            "--port",
            str(self._redis_port),
            "--requirepass",
            self._redis_password,
        ]
        self._spawn("redis", "redis-server", *redis, "--save", "")
        for name, *command in (("migrate", "db", "migrate"), ("parse", "dags", "reserialize")):
            assert self._spawn_airflow(name, *command).wait() == 0, self._output(name).read_text()
            del self._processes[name]
            shutil.rmtree(self.folder / name)
        self._spawn_airflow("api", "api-server")
        self._spawn_airflow("scheduler", "scheduler", "--skip-serve-logs")
        self.start_workers()
        self.wait_for("the API server", lambda: is_listening(self._api_port))
        self._headers["Authorization"] = "Bearer " + self._request("GET", "/auth/token")["access_token"]
        assert self.api("GET", "/importErrors")["import_errors"] == []

    def start_workers(self) -> None:
        """Those that are not running."""
        alone = ["--skip-serve-logs", "--without-mingle", "--without-gossip"]
        for name in set(WORKERS) - set(self._processes):
            self._spawn_airflow(name, "celery", "worker", "--celery-hostname", name, *alone)
        self.wait_for(
            "the workers", lambda: all(" ready." in self._output(name).read_text() for name in WORKERS)
        )

    def wait_for(self, what: str, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain for {what}; see {self.folder}"
            for name, process in self._processes.items():
                assert process.poll() is None, f"{name} has ended: {self._output(name).read_text()[-4000:]}"
            time.sleep(2)

    def kill(self, name: str) -> None:
        """SIGKILL for the part's process group. A running task has a group of its own, and is spared."""
        process = self._processes.pop(name)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def close(self) -> None:
        for name in reversed(list(self._processes)):
            self.kill(name)

    def loaders(self) -> dict[Process, str]:
        """The waybill processes that our workers have started, with each one's worker."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "exe").readlink() == waybill_binary():
                    home = (entry / "cwd").readlink()
                    if home.parent == self.folder:
                        found[Process(int(entry.name), birth_of(int(entry.name)))] = home.name
        return found

    def task_logs(self) -> str:
        return "".join(log.read_text() for log in self.folder.glob("worker-*/logs/**/*.log"))

    def api(self, method: str, path: str, body: object = None) -> Any:
        return self._request(method, "/api/v2" + path, body)

    def connect(self, conn_id: str, address: Address) -> None:
        """Stores the connection in Airflow's database."""
        connection = {
            "connection_id": conn_id,
            "conn_type": address.scheme.replace("mariadb", "mysql"),
            "host": address.host,
            "port": address.port,
            "login": address.user,
            "password": address.password,
            "schema": address.database,
            "extra": json.dumps(address.options),
        }
        action = {"action": "create", "entities": [connection], "action_on_existence": "overwrite"}
        assert not self.api("PATCH", "/connections", {"actions": [action]})["create"]["errors"]

    def _request(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, self._headers, method=method)
        with self._http.open(request, timeout=WAIT_SECONDS) as response:
            return json.loads(response.read() or "null")

    def _output(self, name: str) -> Path:
        return self.folder / f"{name}.out"

    def _spawn_airflow(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        home = self.folder / name
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(CHECKOUT / "tests/airflow/dags", home / "dags")
        shutil.copy(CHECKOUT / "examples/airflow_dag.py", home / "dags")
        settings = self._settings | (
            {} if name in WORKERS else {"database.sql_alchemy_conn": self._database_url}
        )
        variables = {"AIRFLOW__" + key.upper().replace(".", "__"): value for key, value in settings.items()}
        variables |= {
            "AIRFLOW_HOME": str(home),
            "PYTHONPATH": str(CHECKOUT / "python"),
            "WAYBILL_BINARY": str(waybill_binary()),
            # It must not outrank Airflow's connection of that name.
            "WAREHOUSE_HOST": "127.0.0.1:1",
        }
        return self._spawn(name, str(self._programs / "airflow"), *arguments, **variables)

    def _spawn(self, name: str, *command: str, **variables: str) -> subprocess.Popen[bytes]:
        home = self.folder / name
        home.mkdir(exist_ok=True)
        path = f"{self._programs}:{os.environ['PATH']}"
        with self._output(name).open("wb") as output:
            process = self._processes[name] = subprocess.Popen(
                command,
                cwd=home,
                env={"PATH": path, "HOME": str(home), "TMPDIR": str(home), **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        return process


@contextlib.contextmanager
def running_airflow(folder: Path, database_folder: Path) -> Iterator[Airflow]:
    with running_cluster(database_folder, secrets.token_hex()) as postgres:
        with postgres.connect("postgres") as admin:
            admin.execute(b"CREATE DATABASE airflow")
        url = f"postgresql+psycopg2://standin@/airflow?host={postgres.directory}"
        with contextlib.closing(Airflow(folder, url)) as airflow:
            airflow.start()
            yield airflow
