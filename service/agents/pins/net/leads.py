"""Reads what leads up to a value on its line: the product's name, or a key."""

import re

from service.agents.pins.net.names import VERSION_WORDS, Name, names_in, words_of

MAX_LEAD = 300

# What stands between a key and the value that it has unless a variable is set.
_FALLBACK = re.compile(r"""\$\{\w+:?[-=]|[\w.]+\s*(?:\|\||\?\?|\bor\b)|[\w.]+\(\s*["']\w+["']\s*,""")
_TYPE = re.compile(r"(?i)(?::\s*&?|\s)(?:str|string|final(?:\[str\])?)(?:\s*\|\s*None)?\s*=")
_INSTALLER = re.compile(r"claude\.ai/install\.\w+[^;&@=]*$")
_NEXT_ENTRY = re.compile(r""",\s*["']?\w+["']?\s*[:=]""")
# With a type, or a call around the value, but no second key.
_ASSIGNMENT = re.compile(r"""["'\]]*\s*(?::[\w\s&|\[\]]+)?[:?]?=(?:[^=@:,;]|\(default=)*""")


def lead_of(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - MAX_LEAD) : found.start()]


def name_leading_to(lead: str) -> Name | None:
    """Return the name that a value follows, if nothing else is named between them."""
    names = list(names_in(lead))
    if not names:
        return None
    name = names[-1]
    if is_installer(lead):
        return name
    without_extras = re.sub(r"^\[[\w,]*\]", "", lead[name.end :])
    between = _FALLBACK.sub("", without_extras)
    if _NEXT_ENTRY.search(between):
        return None
    if words_of(between) <= VERSION_WORDS | {"install"}:
        return name
    return name if name.says_version and _ASSIGNMENT.fullmatch(between) else None


def is_installer(lead: str) -> bool:
    """Whether a value is an argument of Claude Code's installer."""
    return bool(_INSTALLER.search(lead))


def key_before(lead: str) -> str:
    """Return the last word before a value. It is empty for a value that stands alone."""
    untyped = _TYPE.sub("=", _FALLBACK.sub("", lead.removesuffix("v")))
    words = re.findall(r"[A-Za-z_][\w-]*", untyped)
    return words[-1] if words else ""


def is_bound(lead: str) -> bool:
    """Whether a value is tied to the word before it, as in `name@1.0.0`, and doesn't merely follow it."""
    return bool(re.search(r"""[@:=]\s*["'^~v]*$""", lead))


def is_followed_by_words(found: re.Match[str]) -> bool:
    return bool(re.match(r"[.,;:)+]* [A-Za-z(]", found.string[found.end() : found.end() + 10]))


def is_sentence(name: Name, found: re.Match[str]) -> bool:
    """Whether the name and the number are words of a sentence, as in a message or a docstring."""
    is_spaced = re.match(r" (?!\s*[:=?]|-)", name.text[name.end :])
    if not is_spaced or name.says_version or name.is_scoped or is_installer(name.text):
        return False
    is_capitalised = re.fullmatch(r"Claude(?: \w+)*", name.text[name.start : name.end])
    return bool(is_capitalised) or is_followed_by_words(found)
