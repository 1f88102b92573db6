"""Agent definitions against a Snapshot."""
