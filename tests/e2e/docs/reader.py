"""Follows a page as its reader would, with the test's databases in place of those that it names."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from tests.e2e.docs.pages import Block, Page
from tests.e2e.support.database import Database
from tests.e2e.support.waybill import TIMEOUT_SECONDS, waybill_binary
from tests.servers.local import CHECKOUT

EXAMPLE_URL = re.compile(r"\w+://[^@\s]+@([\w.]+)/\w+")
EXAMPLE_DATABASE = re.compile(r"(?<=DATABASE[ =])sales\b|(?<=^  )crm(?=:$)", re.MULTILINE)


class Reader:
    """One shell session in `folder`. `servers` has a database for each host that the page names.

    A YAML block is saved under the name in its first line. SQL runs on db.example. A block that
    never ends, because it follows a stream, is stopped by SIGTERM.
    """

    def __init__(self, page: str, folder: Path, servers: Mapping[str, Database]) -> None:
        self._unread = [block for block in Page(page).blocks if block.language not in ("ini", "text")]
        self._folder = folder
        self._servers = servers
        (folder / "bin").mkdir()
        (folder / "bin/waybill").symlink_to(waybill_binary())
        self.env = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")} | {
            "PATH": f"{folder / 'bin'}:{os.defpath}",
            "PWD": str(folder),
            "PYTHONPATH": str(CHECKOUT / "python"),
        }

    @property
    def unread(self) -> list[str]:
        """The headings whose blocks have not run."""
        return list(dict.fromkeys(block.heading for block in self._unread))

    def follow(self, heading: str, until: Callable[[], bool] = lambda: True) -> str:
        """Runs the blocks under the heading, each of which must succeed, and gives what they printed."""
        blocks = [block for block in self._unread if block.heading == heading]
        assert blocks, f"no example is left under {heading}"
        self._unread = [block for block in self._unread if block not in blocks]
        return "".join(self._run(block, until) for block in blocks)

    def _run(self, block: Block, until: Callable[[], bool]) -> str:
        code = EXAMPLE_URL.sub(lambda url: self._servers[url[1]].url, block.code)
        hosts = {"sales": "db.example", "crm": "maria.example"}
        code = EXAMPLE_DATABASE.sub(lambda name: self._servers[hosts[name[0]]].database, code)
        match block.language:
            case "yaml":
                Path(self.env["PWD"], code.splitlines()[0].removeprefix("# ")).write_text(code)
                return ""
            case "sql":
                self._servers["db.example"].execute(*code.splitlines()[1:])
                return ""
            case "python":
                return self._execute([sys.executable, "-c", code], until if "follow=True" in code else None)
            case "sh" if "--follow" in code:
                return self._execute(["bash", "-c", f"exec {code}"], until)
            case "sh":
                return self._run_and_keep_variables(code)
        raise AssertionError(f"cannot run {block}")

    def _run_and_keep_variables(self, code: str) -> str:
        saved = self._folder / "environment"
        printed = self._execute(
            ["bash", "-euo", "pipefail", "-c", f"{code}env -0 >{shlex.quote(str(saved))}"]
        )
        self.env = dict(entry.split("=", 1) for entry in saved.read_text().split("\0") if entry)
        return printed

    def _execute(self, command: list[str], stop_when: Callable[[], bool] | None = None) -> str:
        output = self._folder / "output"
        with (
            output.open("w") as file,
            subprocess.Popen(
                command, env=self.env, cwd=self.env["PWD"], stdout=file, stderr=file, start_new_session=True
            ) as process,
        ):
            try:
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while stop_when and process.poll() is None and not stop_when():
                    assert time.monotonic() < deadline, output.read_text()
                    time.sleep(0.1)
                if stop_when:
                    assert process.poll() is None, output.read_text()
                    process.terminate()
                assert process.wait(TIMEOUT_SECONDS) == 0, output.read_text()
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return output.read_text()
