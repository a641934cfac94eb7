"""Programs that the benchmarks build or install once for each version of their sources."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.contest import note
from bench.measure import CommandFailed

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "waybill"


def cached(
    name: str, sources: Sequence[Path], commands: Callable[[Path], Sequence[Sequence[object]]]
) -> Path:
    """The folder that the commands have filled. They run beside the first source."""
    digest = hashlib.sha256(sys.version.encode() + b"".join(source.read_bytes() for source in sources))
    folder = CACHE / f"bench-{name}-{digest.hexdigest()[:12]}"
    if (folder / "complete").exists():
        return folder
    note(f"Installing {name} into {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for command in commands(folder):
        words = list(map(str, command))
        if not shutil.which(words[0]):
            raise CommandFailed(f"installing {name} needs {words[0]}")
        done = subprocess.run(words, cwd=sources[0].parent, capture_output=True, text=True)
        if done.returncode != 0:
            raise CommandFailed(f"{name} did not install: {' '.join(done.stderr.split())[-300:]}")
    (folder / "complete").touch()
    return folder
