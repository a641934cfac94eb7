"""Tests of MariaDB as a source and as a target."""
