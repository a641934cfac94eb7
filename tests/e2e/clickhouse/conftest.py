"""Fixtures for loads into ClickHouse."""

from tests.e2e.clickhouse.copies import copies  # noqa: F401
from tests.e2e.clickhouse.days import days  # noqa: F401
