"""Runs waybill so that the kernel ends it if it takes too much memory or processor time."""

import resource
from pathlib import Path

from tests.e2e.support.memory import MIB, peak_resident_bytes
from tests.e2e.support.waybill import Argument, Result, Waybill, waybill_binary

MOST_RESIDENT = 256 * MIB
# Stacks, and the room set aside for blocks, count here before they are used.
MOST_DATA = 1024 * MIB
MOST_SECONDS = 20


def is_sanitized(binary: Path) -> bool:
    cache = binary.parent / "CMakeCache.txt"
    return cache.exists() and "WAYBILL_SANITIZE:STRING=\n" not in cache.read_text()


def run_capped(waybill: Waybill, *arguments: Argument, expect: int) -> Result:
    """A sanitizer multiplies both needs, so its builds run without the caps."""
    __tracebackhide__ = True
    if is_sanitized(waybill_binary()):
        return waybill.run(*arguments, expect=expect, timeout=600)
    running = waybill.start(*arguments)
    resource.prlimit(running.process.pid, resource.RLIMIT_DATA, (MOST_DATA, MOST_DATA))
    resource.prlimit(running.process.pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    peak = peak_resident_bytes(running)
    result = running.wait(expect)
    assert peak < MOST_RESIDENT, f"{peak // MIB} MiB were resident"
    assert len(result.output) < 100_000, "the refusal is too long to read"
    return result
