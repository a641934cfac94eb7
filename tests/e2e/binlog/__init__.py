"""Replication from MariaDB's binary log."""

import pytest

pytest.register_assert_rewrite("tests.e2e.binlog.streams")
