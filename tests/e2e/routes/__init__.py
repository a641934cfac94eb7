"""Tests that run on every pair of source and target."""
