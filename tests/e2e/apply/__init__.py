"""Mirrors in InnoDB and ColumnStore."""
