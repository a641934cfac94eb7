"""Replication from MariaDB's binary log."""
