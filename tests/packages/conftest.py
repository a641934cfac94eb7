"""Tests of what `./dev package` leaves in dist/. `./dev test --packages` runs them, as root."""

import shutil
from collections.abc import Iterator

import pytest

from tests.e2e.conftest import *  # noqa: F403
from tests.packages.debian_root import DebianRoot
from tests.servers.local import CHECKOUT


@pytest.fixture(scope="session", params=["tar.gz", "deb", "whl"])
def installed(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[DebianRoot]:
    """A clean Debian, with one of the packages installed as docs/guides/install.md says."""
    (file,) = (CHECKOUT / "dist").glob(f"*.{request.param}")
    root = DebianRoot(tmp_path_factory.mktemp("root"))
    package = root.add(file, f"/tmp/{file.name}")
    if request.param == "tar.gz":
        root.run("tar", "-xf", package, "-C", "/usr/local", "--strip-components=1")
    elif request.param == "deb":
        root.install(package)
    else:
        root.install("python3-venv")
        root.run("python3", "-m", "venv", "/opt/venv")
        root.run("pip", "install", "--no-index", package)
    yield root
    shutil.rmtree(root.folder)
