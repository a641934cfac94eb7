"""pip builds the checkout, or says what is missing. Each build takes minutes."""

import os
import sys
from pathlib import Path

import pytest

from tests.packages.debian_root import output_of
from tests.servers.local import CHECKOUT

APT_LINE = " ".join(
    ["sudo apt-get install", *(CHECKOUT / "packaging/build-packages.txt").read_text().split()]
)


@pytest.fixture
def programs(tmp_path: Path) -> Path:
    """The bin folder of a new virtual environment."""
    output_of(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv/bin"


@pytest.fixture
def clone(tmp_path: Path) -> Path:
    """The last commit, as a new user has it."""
    output_of("git", "clone", CHECKOUT, tmp_path / "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize(
    ("setting", "missing"),
    [
        ({"CXX": "/absent/c++"}, "a C++ compiler"),
        (
            {"CMAKE_ARGS": "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"},
            "fmt, cli11",
        ),
    ],
)
def test_what_is_missing_is_said_once(
    programs: Path, clone: Path, setting: dict[str, str], missing: str
) -> None:
    output = output_of(programs / "pip", "install", clone, env=os.environ | setting, expect=1)
    assert output.count("CMake Error") == 1
    assert f"waybill cannot be built without {missing}." in output
    assert APT_LINE in output


@pytest.mark.parametrize("scheme", ["", "git+file://"], ids=["path", "git"])
def test_it_is_built(programs: Path, clone: Path, scheme: str) -> None:
    output_of(programs / "pip", "install", f"{scheme}{clone}")
    script = "import importlib.metadata, waybill; print(importlib.metadata.version('waybill-db'))"
    version = output_of(programs / "python", "-c", script).strip()
    assert output_of(programs / "waybill", "--version").startswith(f"waybill {version} (")
