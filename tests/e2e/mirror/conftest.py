"""Fixtures for mirrors and change logs in ClickHouse."""

from tests.e2e.mirror.streams import stream  # noqa: F401
