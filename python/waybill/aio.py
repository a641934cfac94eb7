"""For asyncio: `await waybill.aio.call(waybill.copy, source, table, target)`."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


async def call(
    command: Callable[Arguments, Returned], /, *arguments: Arguments.args, **options: Arguments.kwargs
) -> Returned:
    """Runs a command in a thread. Cancelling stops the process, and waits until it has cleaned up."""
    stop = options["stop"] = options.get("stop") or threading.Event()
    if not isinstance(stop, threading.Event):
        raise TypeError("stop must be a threading.Event here, since cancelling sets it")
    running = asyncio.ensure_future(asyncio.to_thread(command, *arguments, **options))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        with contextlib.suppress(Exception):
            await running
        raise
