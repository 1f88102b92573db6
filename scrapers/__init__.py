"""Turns a page into a Snapshot. Knows no database, clock or settings."""

from scrapers import compat

__version__ = "1.1.0"

compat.install()
