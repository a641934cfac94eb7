"""Runs the waybill binary."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from tests.servers.local import CHECKOUT

TIMEOUT_SECONDS = 120
SANITIZER_REPORT = re.compile(r"(?:Address|Leak|Thread|UndefinedBehavior)Sanitizer|:\d+: runtime error: ")
URL_PASSWORD = re.compile(r"://[^:/@\s]*:([^@\s]+)@")
# A shorter password could be part of any message by chance.
SHORTEST_CHECKED_PASSWORD = 6

Argument = str | int | Path


def waybill_binary() -> Path:
    return Path(os.environ.get("WAYBILL_BINARY") or CHECKOUT / "build/waybill").resolve()


@dataclass(frozen=True)
class Result:
    code: int  # The exit code, or minus the signal that ended the process.
    stdout: str
    stderr: str
    seconds: float

    @property
    def json(self) -> Any:
        """What `--format json` printed."""
        return json.loads(self.stdout)

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def __str__(self) -> str:
        return f"exit code {self.code}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"


class Running:
    """A waybill process. Its output goes to files, so that it never blocks on a pipe."""

    def __init__(self, command: list[str], env: dict[str, str], stem: Path, secrets: set[str]) -> None:
        self._stdout = stem.with_suffix(".stdout")
        self._stderr = stem.with_suffix(".stderr")
        self._secrets = secrets
        self._started = time.monotonic()
        self.result: Result | None = None
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                command, env=env, cwd=stem.parent, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    @property
    def stderr_so_far(self) -> str:
        return self._stderr.read_text(errors="replace")

    def ends_within(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return not self.is_running

    def wait_for_stderr(self, text: str, timeout: float = TIMEOUT_SECONDS) -> None:
        deadline = time.monotonic() + timeout
        while self.is_running and time.monotonic() < deadline and text not in self.stderr_so_far:
            time.sleep(0.01)
        assert text in self.stderr_so_far

    def send(self, number: signal.Signals) -> None:
        self.process.send_signal(number)

    def kill(self) -> Result:
        self.process.kill()
        return self.wait(expect=None)

    def wait(self, expect: int | None = 0, timeout: float = TIMEOUT_SECONDS) -> Result:
        """Fails the test on an exit code other than `expect` (None: any), a leaked secret or a hang."""
        __tracebackhide__ = True
        try:
            code = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"waybill was still running after {timeout} s: {self.kill()}") from None
        stdout = self._stdout.read_text(errors="replace")
        result = self.result = Result(code, stdout, self.stderr_so_far, time.monotonic() - self._started)
        assert not SANITIZER_REPORT.search(result.stderr), f"a sanitizer reported: {result}"
        assert not any(secret in result.output for secret in self._secrets), f"a password leaked: {result}"
        assert expect in (None, code), f"expected exit code {expect}, got {result}"
        return result


class Waybill:
    """Runs waybill in `folder`, with `env` added to an environment free of connections and proxies.

    Output is searched for `secrets`, and for the password of any URL in the arguments or the environment.
    """

    def __init__(self, folder: Path, secrets: Iterable[str]) -> None:
        self.folder = folder
        self.secrets = set(secrets)
        self.env: dict[str, str] = {}
        self._processes: list[Running] = []

    def start(self, *arguments: Argument, env: Mapping[str, str] | None = None) -> Running:
        command = [str(waybill_binary()), *map(str, arguments)]
        added = {**self.env, **(env or {})}
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("DPONE_", "WAYBILL_", "AIRFLOW_CONN_"))
            and not name.lower().endswith(("_proxy", "_host"))
            and "://" not in value
        }
        passwords = self.secrets | set(
            map(unquote, URL_PASSWORD.findall(" ".join([*command, *added.values()])))
        )
        secrets = {
            spelling
            for password in passwords
            if len(password) >= SHORTEST_CHECKED_PASSWORD
            for spelling in (password, quote(password, safe=""))
        }
        stem = self.folder / f"waybill-{len(self._processes) + 1}"
        self._processes.append(Running(command, inherited | added, stem, secrets))
        return self._processes[-1]

    def run(
        self,
        *arguments: Argument,
        expect: int | None = 0,
        env: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Result:
        """Runs to the end, with the checks of Running.wait."""
        __tracebackhide__ = True
        return self.start(*arguments, env=env).wait(expect, timeout)

    def json(self, *arguments: Argument, expect: int | None = 0, env: Mapping[str, str] | None = None) -> Any:
        """Runs to the end with `--format json`, and returns the report."""
        __tracebackhide__ = True
        return self.run(*arguments, "--format", "json", expect=expect, env=env).json

    def close(self) -> None:
        """Kills what still runs, and checks the output of whatever the test did not wait for."""
        unfinished = [running for running in self._processes if running.result is None]
        for running in unfinished:
            running.process.kill()
        for running in unfinished:
            running.wait(expect=None)
