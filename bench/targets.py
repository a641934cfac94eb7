"""Goals, each of which is a ratio between figures of one task."""

from collections.abc import Iterator
from dataclasses import dataclass

from bench.results import Task

NEAR_THE_FLOOR = 1.15
LEANER = 5


@dataclass(frozen=True)
class Target:
    goal: str
    figure: str
    met: bool | None  # None if there was nothing to compare with.


def at_most(goal: str, ratio: float, limit: float) -> Target:
    return Target(f"{goal}: at most {limit:g}", f"{ratio:.2f}", ratio <= limit)


def against_peers(task: Task, goal: str, figure: str, least: float) -> Iterator[Target]:
    """The best peer's `wall` or `cpu` over waybill's."""
    goal = f"{goal}: at least {least:g}"
    if not task.peers:
        yield Target(goal, "no peer has a time", None)
        return
    best = min(task.peers, key=lambda peer: getattr(peer, figure))
    ratio = getattr(best, figure) / getattr(task.ours, figure)
    yield Target(goal, f"{ratio:.2f} ({best.tool})", ratio >= least)


def leanest(task: Task) -> Iterator[Target]:
    return against_peers(task, "The leanest peer's CPU over waybill's", "cpu", LEANER)


def faster_or_at_the_floor(task: Task, factor: float, floor: str) -> Target:
    (faster,) = against_peers(task, "The fastest peer's time over waybill's", "wall", factor)
    near = at_most(
        f"waybill's over that of the {floor}", task.ours.wall / task.entry(floor).wall, NEAR_THE_FLOOR
    )
    return Target(
        f"{faster.goal}, or {near.goal}", f"{faster.figure}, {near.figure}", bool(faster.met or near.met)
    )
