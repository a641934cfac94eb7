"""Replaces a SQL Server table's rows at once, for peers that can only add rows."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from bench.floors import RawTds, publication
from bench.measure import Cost, timed
from bench.peers.job import Job

STAGE = "stage"


def through_stage(job: Job, fill: Callable[[], Cost], select: str = "", *, create: bool = True) -> Cost:
    """The peer is charged for `fill` and for the publication, but not for this connection or the CREATE."""
    dataset = job.dataset
    columns = [replace(column.with_longest_decimal(), nullable=True) for column in dataset.columns]
    statement = publication(dataset, [select or f"SELECT {dataset.names} FROM {STAGE}"])
    with contextlib.closing(RawTds(job.target)) as link:
        if create:
            link.execute(replace(dataset, name=STAGE, columns=columns).ddl_for("mssql"))
        filled = fill()
        seconds = timed(lambda: link.execute(statement)).wall_seconds
    return filled.then(Cost(seconds, phases={"publish": seconds}))
