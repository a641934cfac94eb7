"""The commands and manifests of streams, their logs and their metrics."""
