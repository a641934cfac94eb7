"""The program in this folder, standing before a server."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from bench.cache import cached
from tests.e2e.support.address import Address

HERE = Path(__file__).resolve().parent


@contextlib.contextmanager
def relay(server: Address, *mode: str) -> Iterator[tuple[Address, IO[bytes]]]:
    """The address to use instead of the server's, and what the relay prints."""
    folder = cached(
        "relay",
        [HERE / "main.cpp", *sorted(HERE.glob("*.h"))],
        lambda folder: [["g++", "-std=c++20", "-O2", "-pthread", "main.cpp", "-o", folder / "relay"]],
    )
    command = [str(folder / "relay"), server.host, str(server.port), *mode]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield replace(server, host="127.0.0.1", port=int(process.stdout.readline())), process.stdout
        finally:
            process.kill()


@contextlib.contextmanager
def delayed(server: Address, milliseconds: int) -> Iterator[Address]:
    with relay(server, "delay", str(milliseconds)) as (address, _):
        yield address


@contextlib.contextmanager
def recorded(server: Address, folder: Path) -> Iterator[Address]:
    with relay(server, "record", str(folder)) as (address, _):
        yield address


@contextlib.contextmanager
def mended(server: Address) -> Iterator[Address]:
    """Babelfish as mssql-python's bulk copy can use it."""
    with relay(server, "mend") as (address, _):
        yield address


@contextlib.contextmanager
def discarding(server: Address) -> Iterator[tuple[Address, Callable[[], int]]]:
    """A TDS sink, and a function that tells how many rows it has discarded since the last call."""
    with relay(server, "discard") as (address, counts):
        os.set_blocking(counts.fileno(), False)
        yield address, lambda: sum(map(int, (counts.read() or b"").split()))
