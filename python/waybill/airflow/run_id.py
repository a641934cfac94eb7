"""The run id of a task: the same for all its retries, and new once it has been cleared."""

import hashlib

from airflow.sdk import Context

# A run id may have 250 bytes, to which a backfill adds the start of each window.
_NAME_BYTES = 100


def run_id_of(context: Context) -> str:
    """It needs no stored state, so every worker arrives at the same."""
    task = context["ti"]
    identity = (
        task.dag_id,
        task.task_id,
        task.run_id,
        task.map_index,
        # The passes of a loop, from Airflow 3.4 on.
        getattr(task, "region_id", None),
        getattr(task, "region_index", None),
        # Retries leave `max_tries` alone, and clearing sets it to the tries so far plus `retries`. The latter
        # may have been lowered meanwhile. The DAG run's `clear_number` would also count other tasks.
        task.max_tries,
        context["task"].retries,
        # A DAG run that is deleted and made again has the same name, and counts its tries from the start.
        (started := context["dag_run"].start_date) and started.timestamp(),
    )
    digest = hashlib.sha256("\n".join(map(str, identity)).encode()).hexdigest()
    name = f"{task.dag_id}.{task.task_id}".encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"airflow:{name}:{digest[:20]}"
