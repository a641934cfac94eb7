"""What a command costs."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

MIB = 2**20
SAMPLE_SECONDS = 0.1
# Colours, boxes, and the folders of a traceback's files.
DECORATION = re.compile(r"\x1b\[[\d;]*m|[\u2500-\u257f^]|(?<=File \")\S*/")


class CommandFailed(Exception):
    pass


class OverTheCap(CommandFailed):
    pass


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float = 0  # User and system, of all threads and child processes. Zero if not measured.
    peak_mib: float = 0  # Resident, of the largest process.
    disk_mib: float = 0  # The most that its temporary files took.
    phases: dict[str, float] = field(default_factory=dict)  # Named parts of the wall time.

    def then(self, later: "Cost") -> "Cost":
        return Cost(
            self.wall_seconds + later.wall_seconds,
            self.cpu_seconds + later.cpu_seconds,
            max(self.peak_mib, later.peak_mib),
            max(self.disk_mib, later.disk_mib),
            self.phases | later.phases,
        )


@contextlib.contextmanager
def sampled(read: Callable[[], float], interval: float = SAMPLE_SECONDS) -> Iterator[list[float]]:
    """Calls `read` on a thread for as long as the block runs."""
    samples, ended = [0.0], threading.Event()

    def sample() -> None:
        while not ended.wait(interval):
            samples.append(read())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        ended.set()
        sampler.join()


def mib_in(folder: Path) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.stat(os.path.join(parent, name)).st_size
    return total / MIB


def measure(
    command: Sequence[str],
    env: Mapping[str, str] | None = None,
    *,
    cap_seconds: float = 3600,
    folder: Path | None = None,
) -> Cost:
    """`folder` becomes the command's working, home and temporary folder, and its size is watched."""
    with tempfile.TemporaryDirectory() as scratch:
        peak, log = Path(scratch, "peak"), Path(scratch, "log")
        places = {"HOME": str(folder), "TMPDIR": str(folder)} if folder else {}
        with log.open("w") as output, sampled(lambda: mib_in(folder) if folder else 0) as disk:
            started = time.monotonic()
            # A direct child would inherit this interpreter's peak memory as its own; time(1) is tiny.
            process = subprocess.Popen(
                ["time", "--format=%M", f"--output={peak}", *command],
                env={**os.environ, **places, **(env or {})},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
            cap = threading.Timer(cap_seconds, os.killpg, (process.pid, signal.SIGKILL))
            cap.start()
            try:
                _, status, usage = os.wait4(process.pid, 0)
            except KeyboardInterrupt:
                os.killpg(process.pid, signal.SIGKILL)
                raise
            finally:
                cap.cancel()
            wall_seconds = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if wall_seconds >= cap_seconds:
            raise OverTheCap
        if process.returncode != 0:
            last_words = " ".join(DECORATION.sub("", log.read_text(errors="replace")).split())[-300:]
            raise CommandFailed(f"{Path(command[0]).name} exited with {process.returncode}: {last_words}")
        return Cost(wall_seconds, usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024, max(disk))


def timed(action: Callable[[], object]) -> Cost:
    """The wall time of something that this process does."""
    started = time.monotonic()
    action()
    return Cost(time.monotonic() - started)
