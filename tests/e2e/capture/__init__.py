"""Change data capture and Change Tracking as sources of a stream."""
