"""Tools that take turns at one task."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pytds

from bench.measure import CommandFailed, Cost, OverTheCap, sampled
from bench.results import Entry, Role

WRONG = "WRONG"
STAGE_SAMPLE_SECONDS = 0.25


@dataclass
class Contestant:
    name: str
    run: Callable[[], Cost]
    judge: Callable[[], str]  # Of its last run: EXACT, DISCARDED, or WRONG and what is wrong.
    role: Role = Role.PEER
    first_run: Callable[[], Cost] | None = None  # Instead of `run`, for a warm-up that differs.


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Method:
    trials: int
    cap_seconds: float  # For one run of a peer.
    slow_factor: float  # A peer whose warm-up takes this many times the best peer's has no trials.
    over_the_cap: dict[str, str] = field(default_factory=dict)  # The task in which each peer was stopped.

    def hold(
        self,
        task: str,
        contestants: Sequence[Contestant],
        reset: Callable[[], None],
        staged_mib: Callable[[], float] | None,
    ) -> list[Entry]:
        """They take turns, so that drift affects all. Warm-ups are judged, and so is waybill's last trial."""
        pairs = [(contestant, Entry(contestant.name, contestant.role)) for contestant in contestants]

        def attempt(contestant: Contestant, entry: Entry, trial: int) -> None:
            reset()
            try:
                if trial == 0:
                    with sampled(staged_mib or (lambda: 0), STAGE_SAMPLE_SECONDS) as staged:
                        cost = (contestant.first_run or contestant.run)()
                    entry.staged_mib = max(staged) if staged_mib else None
                else:
                    cost = contestant.run()
            except OverTheCap:
                self.over_the_cap[entry.tool] = task
                entry.costs, entry.verdict = [], f"stopped after {self.cap_seconds:g} s"
            except (CommandFailed, pytds.Error) as failure:
                entry.costs, entry.verdict = [], f"FAILED: {failure}"
            else:
                if trial == 0 or (trial == self.trials and entry.role is Role.OURS):
                    entry.verdict = contestant.judge()
                earlier = entry.costs if trial > 1 else []
                entry.costs = [] if entry.verdict.startswith(WRONG) else [*earlier, cost]
            figures = "".join(
                f"{last.wall_seconds:.2f} s, CPU {last.cpu_seconds:.2f} s, " for last in entry.costs[-1:]
            )
            note(
                f"{task}: {entry.tool}, {f'trial {trial}' if trial else 'warm-up'}: {figures}{entry.verdict}"
            )

        for contestant, entry in pairs:
            if entry.tool in self.over_the_cap:
                entry.verdict = f"not run, since it was stopped on {self.over_the_cap[entry.tool]}"
            else:
                attempt(contestant, entry, 0)
        peers = [entry for _, entry in pairs if entry.role is Role.PEER and entry.costs]
        slow = [entry for entry in peers if self.is_slow(entry, peers)]
        for trial in range(1, self.trials + 1):
            for contestant, entry in pairs:
                if entry.costs and entry not in slow:
                    attempt(contestant, entry, trial)
        return [entry for _, entry in pairs]

    def is_slow(self, entry: Entry, peers: Sequence[Entry]) -> bool:
        """Never the fastest or the leanest, which are what the targets refer to."""
        is_leanest = entry.cpu == min(peer.cpu for peer in peers)
        return not is_leanest and entry.wall > self.slow_factor * min(peer.wall for peer in peers)
