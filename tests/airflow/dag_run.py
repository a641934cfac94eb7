"""What a user does to one DAG run, through Airflow's REST API."""

from typing import Any

from tests.airflow.cluster import Airflow

DAY = ("2026-03-01T00:00:00Z", "2026-03-02T00:00:00Z")


class DagRun:
    """Triggers a run whose data interval is DAY."""

    def __init__(self, airflow: Airflow, dag_id: str) -> None:
        self._airflow = airflow
        self._api = airflow.api
        self._dag = f"/dags/{dag_id}"
        self._dag_id = dag_id
        self._run = f"{self._dag}/dagRuns/day"
        self._api("PATCH", self._dag, {"is_paused": False})
        times = {"logical_date": DAY[0], "data_interval_start": DAY[0], "data_interval_end": DAY[1]}
        self._api("POST", f"{self._dag}/dagRuns", {"dag_run_id": "day", **times})

    def finish(self) -> str:
        """Waits for the run's end, and gives its state."""
        self._airflow.wait_for(f"the end of {self._dag_id}", lambda: self._state() in ("success", "failed"))
        return self._state()

    def tasks(self, task_id: str) -> list[dict[str, Any]]:
        tasks = self._api("GET", f"{self._run}/taskInstances")["task_instances"]
        return sorted((task for task in tasks if task["task_id"] == task_id), key=lambda t: t["map_index"])

    def events(self) -> dict[str, list[dict[str, Any]]]:
        """The extras of the asset events that this DAG has emitted, oldest first, by asset."""
        events: dict[str, list[dict[str, Any]]] = {}
        query = f"source_dag_id={self._dag_id}&order_by=timestamp"
        for event in self._api("GET", f"/assets/events?{query}")["asset_events"]:
            events.setdefault(event["name"], []).append(event["extra"])
        return events

    def clear(self, task: str | tuple[str, int]) -> None:
        """A task, or one index of a mapped task."""
        choice = {"dag_run_id": "day", "task_ids": [task], "only_failed": False, "dry_run": False}
        assert self._api("POST", f"{self._dag}/clearTaskInstances", choice)["total_entries"] == 1

    def mark_failed(self, task_id: str) -> None:
        self._api("PATCH", f"{self._run}/taskInstances/{task_id}", {"new_state": "failed"})

    def delete(self) -> None:
        self._api("DELETE", self._run)

    def _state(self) -> str:
        state: str = self._api("GET", self._run)["state"]
        return state
