"""The limits of docs/limits.md, under a cap on memory and time."""
