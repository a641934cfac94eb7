"""The end-to-end loads as an SVG bar chart: wall time on the left, client CPU on the right."""

from collections.abc import Iterator, Sequence
from html import escape

from bench.results import Entry, Results, Role, Task

COLOURS = {Role.OURS: "#0b62c4", Role.PEER: "#d9822b", Role.REFERENCE: "#9aa3ad"}
PANELS = {"wall": "Wall time, s", "cpu": "Client CPU, s"}
LEFT, TOP, PANEL, LONGEST_BAR, BAR, GROUP = 90, 70, 400, 210, 17, 66


def text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-weight="{weight}">{escape(words)}</text>'


def shown(task: Task, figure: str) -> list[Entry]:
    """waybill, the floor if it has this figure, and the best peer."""
    best = sorted(task.peers, key=lambda peer: getattr(peer, figure))[:1]
    return [entry for entry in task.entries if entry.role is not Role.PEER and getattr(entry, figure)] + best


def panel(tasks: Sequence[Task], figure: str, left: int) -> Iterator[str]:
    longest = max(getattr(entry, figure) for task in tasks for entry in shown(task, figure))
    yield text(left, TOP - 14, PANELS[figure], "bold")
    for group, task in enumerate(tasks):
        for place, entry in enumerate(shown(task, figure)):
            seconds, top = getattr(entry, figure), TOP + group * GROUP + place * BAR
            width = LONGEST_BAR * seconds / longest
            box = f'x="{left}" y="{top}" width="{width:.1f}" height="{BAR - 3}"'
            yield f'<rect {box} fill="{COLOURS[entry.role]}"/>'
            yield text(left + width + 6, top + 11, f"{seconds:.2f} {entry.tool}")


def svg(results: Results) -> str | None:
    """None if no load has been measured."""
    tasks = [task for task in results.tasks if task.benchmark == "load" and task.whole]
    if not tasks:
        return None
    width, height = LEFT + PANEL * len(PANELS), TOP + GROUP * len(tasks)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(
            12,
            24,
            "ClickHouse to SQL Server, beside the best peer whose result was right. Shorter is better.",
            "bold",
        ),
        *(text(12, TOP + group * GROUP + 11, task.name, "bold") for group, task in enumerate(tasks)),
    ]
    for number, figure in enumerate(PANELS):
        lines += panel(tasks, figure, LEFT + number * PANEL)
    return "\n".join([*lines, "</svg>\n"])
