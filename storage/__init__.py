"""Snapshots over time. Knows no HTTP."""
