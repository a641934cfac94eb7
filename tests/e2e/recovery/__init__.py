"""Tests of crashes, lost connections, rivals and the journal."""

import pytest

# Here and not in conftest.py, because other folders import these modules before pytest reads that file.
pytest.register_assert_rewrite("tests.e2e.recovery.scene", "tests.e2e.recovery.sweep")
