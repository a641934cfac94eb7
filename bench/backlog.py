"""Targets that all stand at one position, so that every trial catches up with the same changes."""

import contextlib
from collections import Counter
from collections.abc import Callable

from bench.contest import EXACT, Contestant
from bench.measure import Cost
from bench.setting import Setting
from tests.e2e.support.database import Database


def same_rows(source: Database, target: Database, table: str) -> str:
    query = f"SELECT * FROM {table}"
    return EXACT if Counter(target.rows(query)) == Counter(source.rows(query)) else "WRONG"


class Backlog:
    """Takes a snapshot into a new database for each run that the method will make."""

    def __init__(
        self,
        setting: Setting,
        cleanup: contextlib.ExitStack,
        source: Database,
        table: str,
        server: Database,
        *options: str,
    ) -> None:
        def catch_up(target: Database) -> Cost:
            pipeline = ["--pipeline", target.database] * ("log" in options)
            return setting.waybill("replicate", source, table, target, *options, *pipeline)

        runs = setting.method.warm_ups + setting.method.trials
        self._catch_up = catch_up
        self._waiting = [cleanup.enter_context(server.new_database()) for _ in range(runs)]
        self._last = self._waiting[0]
        for target in self._waiting:
            catch_up(target)

    def contestant(self, name: str, judge: Callable[[Database], str]) -> Contestant:
        return Contestant(name, lambda: self._catch_up(self._waiting.pop()), lambda: judge(self._last))


def report_rate(contestant: Contestant, changes: int) -> None:
    if contestant.costs:
        cost = contestant.median()
        print(
            f"- {contestant.name}: {changes / cost.wall_seconds:,.0f} changes a second, "
            f"{changes / cost.cpu_seconds:,.0f} per second of client CPU",
            flush=True,
        )
