"""Injects one fault into a load, runs the same command again, and checks every promise."""

import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from itertools import product

from tests.e2e.recovery.reader import Reader
from tests.e2e.recovery.scene import LATER, NEW, OLD, WINDOW, Command, Row, Scene, Window, replaced
from tests.e2e.support.proxy import Cut, FaultProxy, Request, Stall
from tests.e2e.support.waybill import Result, Running

# A tear is a cut in the middle of a payload, and an outage one after which the server stays unreachable.
KINDS = ("cut", "kill", "tear", "stall", "outage")
# On a busy machine a short time-out can end the load before the request that is to stall.
STALL_TIMEOUTS = ("500ms", "2s", "8s")
# Someone else writes these between the fault and the rerun: one outside WINDOW, and one inside.
FOREIGN: list[Row] = [(201, date(2026, 3, 1), "foreign"), (202, date(2026, 3, 4), "foreign")]


@dataclass(frozen=True)
class Variant:
    window: Window | None
    target_exists: bool = True
    journal_exists: bool = True
    run_id: bool = False
    parallelism: int = 1


VARIANTS = {
    "full": Variant(None),
    "window": Variant(WINDOW, run_id=True, parallelism=2),
    "created": Variant(None, target_exists=False, run_id=True),
}
FIRST_LOAD = Variant(WINDOW, journal_exists=False)


@dataclass(frozen=True, order=True)
class Position:
    """Names a request by its text and not its number, which depends on how the threads interleave."""

    server: str  # "source" or "target".
    request: str
    occurrence: int
    side: str  # "before" or "after".


def signature(request: Request) -> str:
    """Without what differs from load to load: keys, names of databases, times and other numbers."""
    text = request.message.payload.decode(errors="replace") if request.kind == "prepare" else request.sql
    return request.kind + " " + re.sub(r"(?i)[0-9a-f][0-9a-f-]{7,}|\d+", "*", text)


def sides(request: str) -> tuple[str, ...]:
    """MariaDB does not answer these two."""
    return ("before",) if request in ("quit ", "close ") else ("before", "after")


def positions_of(proxies: dict[str, FaultProxy]) -> list[Position]:
    return sorted(
        Position(server, request, occurrence, side)
        for server, proxy in proxies.items()
        for request, count in Counter(map(signature, proxy.requests)).items()
        for occurrence, side in product(range(1, count + 1), sides(request))
    )


def run_with_fault(
    proxy: FaultProxy, kind: str, position: Position, start: Callable[[], Running]
) -> tuple[Result, bool]:
    """Also tells whether the command made the request."""
    watch = getattr(proxy, position.side)
    lock = threading.Lock()
    seen = 0
    running: Running

    def hook(request: Request) -> Cut | Stall | None:
        nonlocal seen
        if watch:
            watch(request)
        with lock:
            if signature(request) != position.request or (seen := seen + 1) != position.occurrence:
                return None
        if kind == "outage":
            proxy.refusing = True
            proxy.cut_all()
        elif kind == "kill":
            running.process.kill()
        elif kind == "tear":
            # Not within an HTTP head, which would end the ClickHouse test server.
            message = request.response or request.message
            return Cut(len(message.raw) - (len(message.payload) + 1) // 2)
        return Stall() if kind == "stall" else Cut()

    setattr(proxy, position.side, hook)
    with lock:
        running = start()
    return running.wait(expect=None), seen >= position.occurrence


class Sweep:
    def __init__(self, scene: Scene, variant: Variant) -> None:
        self._scene = scene
        self._variant = variant
        self._old = OLD if variant.target_exists else None
        self._new = replaced(self._old or [], variant.window)
        self._proxies = {"source": scene.source, "target": scene.target}
        self._reader = Reader(scene.target_database)
        self._trials = 0
        self._source_has_changed = False

        if variant.journal_exists and not scene.journal.exists():
            scene.run(self._job())
        self._reset()
        result = scene.waybill.run(*self._job())
        self.seconds = result.seconds
        self.positions = positions_of(self._proxies)
        self._check(result)

    def inject(self, kind: str, position: Position) -> bool:
        """False if the load did not make the request this time, as when another thread did that work."""
        for timeout in STALL_TIMEOUTS if kind == "stall" else (None, None):
            self._reset()
            if self._run_with_fault(kind, position, timeout):
                return True
        return False

    def kill_after(self, seconds: float) -> bool:
        """False if the load had ended by then."""
        self._reset()
        running = self._scene.waybill.start(*self._job())
        time.sleep(seconds)
        result = running.kill()
        self._check(result)
        return result.code < 0

    def _job(self, timeout: str | None = None) -> Command:
        variant = self._variant
        run_id = ["--run-id", f"night {self._trials}"] if variant.run_id else []
        return self._scene.job(
            *run_id,
            window=variant.window,
            parallelism=variant.parallelism,
            timeout=timeout,
            lock_timeout=timeout or "60s",
        )

    def _reset(self) -> None:
        scene = self._scene
        self._trials += 1
        scene.heal()
        if not self._variant.journal_exists:
            scene.journal.drop()
        if self._variant.target_exists:
            scene.refill_target()
        else:
            scene.target_database.execute("DROP TABLE IF EXISTS events")
        if self._source_has_changed:
            scene.change_source(NEW)
            self._source_has_changed = False
        self._earlier_runs = len(scene.runs())
        self._earlier_receipts = scene.receipts()
        self._reader.take()
        scene.target.after = self._reader

    def _run_with_fault(self, kind: str, position: Position, timeout: str | None) -> bool:
        result, reached = run_with_fault(
            self._proxies[position.server],
            kind,
            position,
            lambda: self._scene.waybill.start(*self._job(timeout)),
        )
        self._check(result)
        return reached

    def _check(self, result: Result) -> None:
        scene, old, new = self._scene, self._old, self._new
        scene.heal()
        assert result.code in (0, 1, -9), result
        claim = "unknown" if result.code < 0 else result.json["waybill"]["target_state"]
        assert result.code != 0 or claim == "published", result
        rows = scene.rows()
        allowed = {"unchanged": (old,), "published": (new,), "unknown": (old, new)}
        assert rows in allowed[claim], result
        seen = self._reader.take()
        assert seen in ([old], [new], [old, new]), f"a reader saw {seen}; {result}"

        loads = 1
        if result.code != 0 or self._leaves_cleanup_to_the_next_load(result):
            new, loads = self._rerun(rows)
        scene.assert_settled(new, receipts=self._earlier_receipts + loads)
        assert scene.journal.receipts()[-1] == (len(replaced([], self._variant.window)),)
        assert scene.target_database.tables() == ["events"]

    def _leaves_cleanup_to_the_next_load(self, result: Result) -> bool:
        return any("for a later run to drop" in warning for warning in result.json["waybill"]["warnings"])

    def _rerun(self, rows: list[Row] | None) -> tuple[list[Row], int]:
        """Gives what the target must hold afterwards, and how many loads must have published.

        Both tables change first, so that a load that is applied again, or to a stale copy, shows.
        """
        scene, window = self._scene, self._variant.window
        was_published = rows == self._new
        # A run that stored its success is over, so the same command is then a new load.
        is_new_load = not self._variant.run_id and scene.runs()[self._earlier_runs :] == [("succeeded",)]
        scene.change_source()
        self._source_has_changed = True
        if rows is not None:
            scene.target_database.insert("events", FOREIGN)
            rows = sorted(rows + FOREIGN)

        self._reader.take()
        scene.target.after = self._reader
        recovery = scene.run(self._job())["recovery"]
        if was_published and not is_new_load:
            assert rows and recovery in ("finished", "already_published")
            expected = rows
        else:
            assert recovery in ("none", "reextract_required", "resumed")
            expected = replaced(rows or [], window, NEW if recovery == "resumed" else LATER)
        assert self._reader.take() in ([expected], [rows, expected])
        return expected, 1 + is_new_load
