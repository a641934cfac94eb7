"""Runs the binary as its supervisor: passes on its messages, stops it, and reads how it ended."""

import contextlib
import functools
import importlib.metadata
import json
import logging
import os
import selectors
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from waybill import errors
from waybill.invocation import Invocation
from waybill.options import Stop
from waybill.results import Json, Result

log = logging.getLogger("waybill")

POLL_SECONDS = 0.1
# How long a process that was asked to stop may take before it is killed.
STOP_SECONDS = 30

_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
_ERRORS_BY_EXIT_CODE: dict[int, type[errors.WaybillError]] = {
    1: errors.FailedError,
    2: errors.UsageError,
    3: errors.TransientError,
    4: errors.BlockedError,
    130: errors.InterruptError,
}
_FAILURES_BY_KIND: dict[str | None, type[errors.WaybillError]] = {
    "value": errors.UnfitValueError,
    "transient": errors.TransientError,
    "lock_timeout": errors.LockTimeoutError,
}

AnyResult = TypeVar("AnyResult", bound=Result)


@functools.cache
def _installed_binary() -> str:
    """The wheel's own, whose folder need not be on the PATH of a worker."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("waybill-db") or ():
            if file.parts[-2:] == ("bin", "waybill"):
                return str(file.locate())
    return "waybill"


@dataclass
class Outcome:
    exit_code: int = 0
    report: Json | None = None
    error_records: list[Json] = field(default_factory=list)

    def error(self, result: Result | None = None) -> errors.WaybillError:
        kind = _ERRORS_BY_EXIT_CODE.get(self.exit_code, errors.CrashError)
        messages = [record["message"] for record in self.error_records]
        if kind is errors.FailedError and self.error_records:
            kind = _FAILURES_BY_KIND.get(self.error_records[-1].get("kind"), kind)
        if kind is errors.CrashError or not messages:
            code = self.exit_code
            messages.append(
                f"waybill was killed by signal {-code}" if code < 0 else f"waybill exited with {code}"
            )
        return kind("\n".join(messages), self.exit_code, result)

    def result(self, read: Callable[[Json], AnyResult], is_answer: bool = False) -> AnyResult:
        """Raises unless the command succeeded, or its report `is_answer` whatever the exit code."""
        result = None if self.report is None else read(self.report)
        if result is None or not (self.exit_code == 0 or is_answer):
            raise self.error(result)
        return result


class _Supervisor:
    """Standard input is the lifeline: the binary stops on a byte from it, and when it closes."""

    def __init__(self, process: subprocess.Popen[bytes], selector: selectors.BaseSelector) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._lifeline = process.stdin
        self._selector = selector
        self._stdout = bytearray()
        self._stderr = bytearray()
        self._error_records: list[Json] = []
        self._deadline: float | None = None
        selector.register(process.stdout, selectors.EVENT_READ, self._stdout)
        selector.register(process.stderr, selectors.EVENT_READ, self._stderr)

    def ask_to_stop(self) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + STOP_SECONDS
            with contextlib.suppress(BrokenPipeError):
                self._lifeline.write(b"\n")

    def wait(self, stop: Stop | None) -> Outcome:
        while self._selector.get_map():
            if stop is not None and stop.is_set():
                self.ask_to_stop()
            if self._deadline is not None and time.monotonic() > self._deadline:
                self._process.kill()
            for key, _ in self._selector.select(POLL_SECONDS):
                if data := os.read(key.fd, 1 << 16):
                    key.data.extend(data)
                else:
                    self._selector.unregister(key.fileobj)
            *lines, self._stderr[:] = self._stderr.split(b"\n")
            for line in lines:
                self._pass_on(line.decode(errors="replace"))
        outcome = Outcome(self._process.wait(), None, self._error_records)
        # A process that was killed may have left half a report.
        with contextlib.suppress(ValueError):
            outcome.report = json.loads(self._stdout)
        return outcome

    def _pass_on(self, line: str) -> None:
        try:
            record = json.loads(line)
            level, message = _LEVELS[record["level"]], record["message"]
        except (ValueError, LookupError, TypeError):
            # Not the binary's own, but such as the dynamic linker's.
            record, level, message = {"message": line}, logging.ERROR, line
        if level == logging.ERROR:
            self._error_records.append(record)
        log.log(level, "%s", message)


def execute(invocation: Invocation) -> Outcome:
    """The process has ended when this returns or raises."""
    environment = {**os.environ, **invocation.variables, "WAYBILL_SUPERVISED": "1"}
    binary = environment.get("WAYBILL_BINARY") or _installed_binary()
    log.debug("running %s", [binary, *invocation.words])
    try:
        # In a session of its own, no signal for our process group cuts its cleanup short.
        process = subprocess.Popen(
            [binary, *invocation.words],
            env=environment,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise errors.CrashError(
            f"{binary} cannot be started: {error.strerror}; install waybill-db, or set WAYBILL_BINARY"
        ) from None
    with process, selectors.DefaultSelector() as selector:
        supervisor = _Supervisor(process, selector)
        try:
            return supervisor.wait(invocation.stop)
        except BaseException:
            try:
                supervisor.ask_to_stop()
                supervisor.wait(None)
            finally:
                # For a second KeyboardInterrupt.
                process.kill()
                process.wait()
            raise


log.addHandler(logging.NullHandler())
