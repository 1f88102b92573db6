"""Turns a witness into an Observation. Knows no database, clock or settings."""

__version__ = "1.4.0"
