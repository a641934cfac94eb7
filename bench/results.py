"""What was measured, and the JSON file that keeps it."""

import enum
import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bench.measure import Cost

EXACT = "exact"
DISCARDED = "discarded"
OURS = "waybill"


class Role(enum.StrEnum):
    OURS = "ours"
    PEER = "peer"
    REFERENCE = "reference"  # A floor, or something else that does not do the whole task.


@dataclass
class Entry:
    tool: str
    role: Role
    verdict: str = ""  # What it stored, or why it has no costs.
    costs: list[Cost] = field(default_factory=list)  # Empty unless its result was right.
    staged_mib: float | None = None  # The most that it kept in the target's server beside the target.

    @property
    def wall(self) -> float:
        return statistics.median(cost.wall_seconds for cost in self.costs)

    @property
    def cpu(self) -> float:
        return statistics.median(cost.cpu_seconds for cost in self.costs)

    @property
    def peak_mib(self) -> float:
        return statistics.median(cost.peak_mib for cost in self.costs)


@dataclass
class Task:
    benchmark: str
    name: str
    rows: int
    entries: list[Entry]

    def entry(self, tool: str) -> Entry:
        return next(entry for entry in self.entries if entry.tool == tool)

    @property
    def ours(self) -> Entry:
        return self.entries[0]

    @property
    def peers(self) -> list[Entry]:
        """Those with a time."""
        return [entry for entry in self.entries if entry.role is Role.PEER and entry.costs]

    @property
    def whole(self) -> bool:
        """Whether waybill and the references all have times."""
        return all(entry.costs for entry in self.entries if entry.role is not Role.PEER)


@dataclass
class Results:
    environment: list[str] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)

    def add(self, task: Task) -> None:
        """Replaces an earlier measurement of the same task."""
        tasks = {(each.benchmark, each.name): each for each in [*self.tasks, task]}
        self.tasks = list(tasks.values())

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        tasks = ",\n".join(json.dumps(asdict(task)) for task in self.tasks)
        path.write_text(f'{{"environment": {json.dumps(self.environment)}, "tasks": [\n{tasks}\n]}}\n')

    @classmethod
    def read(cls, path: Path) -> "Results":
        def entry(stored: dict[str, Any]) -> Entry:
            costs = [Cost(**cost) for cost in stored["costs"]]
            return Entry(stored["tool"], Role(stored["role"]), stored["verdict"], costs, stored["staged_mib"])

        stored = json.loads(path.read_text())
        tasks = [Task(**task | {"entries": list(map(entry, task["entries"]))}) for task in stored["tasks"]]
        return cls(stored["environment"], tasks)
