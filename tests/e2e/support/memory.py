"""The resident memory of a process, as the kernel counts it."""

import re
from pathlib import Path

from tests.e2e.support.waybill import Running

MIB = 1 << 20


def peak_resident_bytes(running: Running) -> int:
    """Follows the process to its end. The kernel's mark only rises, so no peak falls between two looks."""
    status, peak = Path(f"/proc/{running.process.pid}/status"), 0
    while not running.ends_within(0.01):
        if found := re.search(r"VmHWM:\s*(\d+) kB", status.read_text()):
            peak = int(found[1]) * 1024
    return peak
