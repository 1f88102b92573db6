"""Turns a page into a Snapshot. Knows no database, clock or settings."""
