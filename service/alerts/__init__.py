"""Deciding what to announce, and getting it there."""
