"""Tests of the dbt commands."""
