"""Errors that a person can act on."""


class RuledriftError(Exception):
    """Base of every expected failure. The message names the cause and holds no secret."""


class PageError(RuledriftError):
    """The bytes are not a page that rules can be read from."""
