"""Here `waybill` is the Python package, and not the fixture that runs the binary."""

import pytest

from tests.e2e.support.waybill import waybill_binary


@pytest.fixture(autouse=True)
def binary(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("WAYBILL_BINARY", str(waybill_binary()))
