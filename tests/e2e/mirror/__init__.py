"""Tests of ClickHouse as a target."""
