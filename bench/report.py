"""Results as Markdown."""

import inspect
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bench.catalog import BENCHMARKS
from bench.results import Entry, Results, Task
from bench.targets import Target

OUTCOMES = {True: "met", False: "**missed**", None: "not measured"}


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def median_and_range(values: Sequence[float]) -> str:
    middle = statistics.median(values)
    digits = 3 if middle < 1 else 2 if middle < 10 else 1
    spread = f" ({min(values):.{digits}f}-{max(values):.{digits}f})" * (len(values) > 1)
    return f"{middle:.{digits}f}{spread}" if middle else ""


def staging(entry: Entry) -> str:
    places = {"on disk": max(cost.disk_mib for cost in entry.costs), "in the server": entry.staged_mib or 0}
    return ", ".join(f"{mib:.0f} {place}" for place, mib in places.items() if mib >= 1)


def remarks(entry: Entry) -> str:
    phases = [
        f"{name} {statistics.median(cost.phases[name] for cost in entry.costs):.2f}"
        for name in entry.costs[0].phases
    ]
    return ", ".join([entry.verdict, *["one run"] * (len(entry.costs) == 1), *phases])


def costs_table(tasks: Sequence[Task]) -> Iterator[str]:
    yield row("Task", "Tool", "Wall, s", "Client CPU, s", "Peak RSS, MiB", "Staging, MiB", "Result")
    yield "|---|---|--:|--:|--:|--:|---|"
    for task in tasks:
        for number, entry in enumerate(entry for entry in task.entries if entry.costs):
            yield row(
                "" if number else f"{task.name} ({task.rows:,} rows)",
                entry.tool,
                median_and_range([cost.wall_seconds for cost in entry.costs]),
                median_and_range([cost.cpu_seconds for cost in entry.costs]),
                f"{entry.peak_mib:.0f}" if entry.peak_mib else "",
                staging(entry),
                remarks(entry),
            )


def without_a_time(tasks: Sequence[Task]) -> Iterator[str]:
    where = defaultdict(list)
    for task in tasks:
        for entry in task.entries:
            if not entry.costs:
                where[entry.tool, entry.verdict].append(task.name)
    for (tool, verdict), names in sorted(where.items()):
        yield f"- {tool} has no time for {'; '.join(names)}: `{verdict.replace('`', '')}`"


def targets_of(task: Task) -> list[Target]:
    if not hasattr(module := BENCHMARKS[task.benchmark].module, "targets"):
        return []
    return list(module.targets(task)) if task.whole else [Target("Every run ends well", "see below", False)]


def targets_table(tasks: Sequence[Task]) -> Iterator[str]:
    judged = [(target, task) for task in tasks for target in targets_of(task)]
    if judged:
        yield row("Target", "Task", "Measured", "Outcome")
        yield "|---|---|--:|---|"
    for goal in dict.fromkeys(target.goal for target, _ in judged):
        for number, (target, task) in enumerate(pair for pair in judged if pair[0].goal == goal):
            yield row("" if number else goal, task.name, target.figure, OUTCOMES[target.met])


def markdown(results: Results) -> str:
    outcomes = [target.met for task in results.tasks for target in targets_of(task)]
    tally = "- Targets: " + ", ".join(f"{outcomes.count(met)} {word}" for met, word in OUTCOMES.items())
    blocks = [[*(f"- {line}" for line in results.environment), tally]]
    for name, benchmark in BENCHMARKS.items():
        if tasks := [task for task in results.tasks if task.benchmark == name]:
            purpose = " ".join((inspect.getdoc(benchmark.module) or "").split())
            blocks += [[f"### {benchmark.title}"], [f"`./dev bench {name}`. {purpose}"]]
            blocks += [list(part(tasks)) for part in (targets_table, costs_table, without_a_time)]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
