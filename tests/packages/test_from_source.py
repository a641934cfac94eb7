"""pip builds the checkout, or says what is missing. The build takes minutes unless ccache has it."""

import os
import sys
from pathlib import Path

import pytest

from tests.packages.debian_root import output_of
from tests.servers.local import CHECKOUT

APT_LINE = " ".join(
    ["sudo apt-get install", *(CHECKOUT / "packaging/build-packages.txt").read_text().split()]
)


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The bin folder of a new virtual environment."""
    folder = tmp_path_factory.mktemp("venv")
    output_of(sys.executable, "-m", "venv", folder)
    return folder / "bin"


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
def test_what_is_missing_is_said_once(programs: Path, setting: dict[str, str], missing: str) -> None:
    output = output_of(programs / "pip", "install", CHECKOUT, env=os.environ | setting, expect=1)
    assert output.count("CMake Error") == 1
    assert f"waybill cannot be built without {missing}." in output
    assert APT_LINE in output


def test_a_git_url(programs: Path) -> None:
    output_of(programs / "pip", "install", f"git+{CHECKOUT.as_uri()}")
    script = "import importlib.metadata, waybill; print(importlib.metadata.version('waybill-db'))"
    version = output_of(programs / "python", "-c", script).strip()
    assert output_of(programs / "waybill", "--version").startswith(f"waybill {version} (")
