"""Tools that take turns at one task, and the table of their costs."""

import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bench.measure import CommandFailed, Cost, median_and_range

EXACT = "exact"
OURS = "waybill"


@dataclass
class Contestant:
    name: str
    run: Callable[[], Cost]
    judge: Callable[[], str]  # EXACT, or what is wrong with the result of its last run.
    costs: list[Cost] = field(default_factory=list)  # Empty if any run failed.
    verdict: str = ""

    def median(self) -> Cost:
        return Cost(
            statistics.median(cost.wall_seconds for cost in self.costs),
            statistics.median(cost.cpu_seconds for cost in self.costs),
            statistics.median(cost.peak_mib for cost in self.costs),
        )


@dataclass(frozen=True)
class Method:
    scale: float
    warm_ups: int
    trials: int

    def hold(
        self, task: str, contestants: Sequence[Contestant], reset: Callable[[], None] = lambda: None
    ) -> None:
        """They take turns, so that drift affects all. The result of each one's last trial is judged."""
        for trial in range(1 - self.warm_ups, self.trials + 1):
            for contestant in (unfinished for unfinished in contestants if not unfinished.verdict):
                note(f"{task}: {contestant.name}, {f'trial {trial}' if trial > 0 else 'warm-up'}")
                reset()
                try:
                    cost = contestant.run()
                except CommandFailed as failure:
                    contestant.costs, contestant.verdict = [], f"FAILED: {failure}"
                    continue
                if trial > 0:
                    contestant.costs.append(cost)
                if trial == self.trials:
                    contestant.verdict = contestant.judge()


def note(text: str) -> None:
    print(text, file=sys.stderr)


def report(results: Mapping[str, Sequence[Contestant]]) -> bool:
    """Prints each task's contestants, of which waybill is the first. Returns whether it was always exact."""
    print("| Task | Tool | Wall, s | Client CPU, s | Peak RSS, MiB | Wall and CPU over waybill's | Result |")
    print("|---|---|--:|--:|--:|--:|---|")
    for task, contestants in results.items():
        ours = contestants[0]
        for contestant in contestants:
            figures = ["-"] * 4
            if costs := contestant.costs:
                figures[:3] = [
                    median_and_range([cost.wall_seconds for cost in costs], 2),
                    median_and_range([cost.cpu_seconds for cost in costs], 3),
                    f"{contestant.median().peak_mib:.0f}",
                ]
            if costs and ours.costs and contestant is not ours:
                theirs, base = contestant.median(), ours.median()
                wall, cpu = theirs.wall_seconds / base.wall_seconds, theirs.cpu_seconds / base.cpu_seconds
                figures[3] = f"{wall:.2f}, {cpu:.1f}"
            print(f"| {' | '.join([task, contestant.name, *figures, contestant.verdict])} |")
    print(flush=True)
    return all(contestants[0].verdict == EXACT for contestants in results.values())


def report_growth(task: str, rows: int, cost: Cost) -> None:
    print(
        f"- {task}, {rows:,} rows: waybill's peak RSS is {cost.peak_mib:.0f} MiB; "
        f"wall {cost.wall_seconds:.1f} s, client CPU {cost.cpu_seconds:.2f} s",
        flush=True,
    )
