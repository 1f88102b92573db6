"""Turns a page into a Snapshot. Knows no database, clock or settings."""

__version__ = "1.0.0"
