"""A minimal Debian in a folder, entered with chroot. It shares the machine's network."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

ENVIRONMENT = {
    "PATH": "/opt/venv/bin:/usr/local/bin:/usr/sbin:/usr/bin",
    "HOME": "/root",
    "DEBIAN_FRONTEND": "noninteractive",
}


def output_of(*command: str | Path, env: dict[str, str] | None = None, expect: int = 0) -> str:
    """Both streams. Another exit code than `expect` fails the test."""
    result = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == expect, result.stdout
    return result.stdout


def bootstrapped() -> Path:
    """This machine's release, made once and never changed."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "waybill" / f"root-{release}"
    if not root.exists():
        unfinished = root.with_suffix(".unfinished")
        output_of("debootstrap", "--variant=minbase", release, unfinished)
        unfinished.rename(root)
    return root


class DebianRoot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        output_of("cp", "--archive", "--no-target-directory", bootstrapped(), folder)
        # What apt needs to reach its mirror from this machine.
        shutil.copytree("/etc/apt/apt.conf.d", folder / "etc/apt/apt.conf.d", dirs_exist_ok=True)
        for name in ("hosts", "resolv.conf"):
            shutil.copy(f"/etc/{name}", folder / "etc")

    def run(self, *command: str, user: str = "root", expect: int = 0) -> str:
        # The mount of /proc ends with the command.
        enter = [
            "unshare",
            f"--mount-proc={self.folder}/proc",
            "chroot",
            f"--userspec={user}",
            str(self.folder),
        ]
        return output_of(*enter, *command, env=ENVIRONMENT, expect=expect)

    def install(self, *packages: str) -> None:
        self.run("apt-get", "update")
        self.run("apt-get", "install", "-y", "--no-install-recommends", *packages)

    def add(self, file: Path, path: str) -> str:
        shutil.copy(file, self.folder / path.removeprefix("/"))
        return path
