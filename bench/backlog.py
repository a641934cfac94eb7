"""Targets that all stand at one position, so that every trial catches up with the same changes."""

import contextlib
from collections import Counter
from collections.abc import Callable

from bench.contest import WRONG, Contestant
from bench.measure import Cost
from bench.results import EXACT, Role
from bench.setting import Setting
from tests.e2e.support.database import Database


def same_rows(source: Database, target: Database, table: str) -> str:
    query = f"SELECT * FROM {table}"
    return EXACT if Counter(target.rows(query)) == Counter(source.rows(query)) else WRONG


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

        runs = 1 + setting.method.trials
        self._catch_up = catch_up
        self._waiting = [cleanup.enter_context(server.new_database()) for _ in range(runs)]
        self._latest = self._waiting[-1]
        for target in self._waiting:
            catch_up(target)

    def contestant(self, name: str, judge: Callable[[Database], str]) -> Contestant:
        def catch_up() -> Cost:
            self._latest = self._waiting.pop()
            return self._catch_up(self._latest)

        return Contestant(name, catch_up, lambda: judge(self._latest), Role.OURS)
