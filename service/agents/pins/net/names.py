"""Tells the names of Claude Code and its SDK from those of the many other things that have "claude" in theirs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

_NAME = re.compile(
    r"(?i)claude(?P<code>[-_. ]?(?:code|cli))?(?P<carrier>[-_. ]?(?:agent[-_. ]?)?sdk|(?:-base)?-action)?"
    # The managed setting that holds an install back.
    r"|requiredMaximum(?=Version)"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# What a version's key is made of, when the key doesn't say whose version it is.
VERSION_WORDS = frozenset(
    "version versions ver v tag ref rev revision release releases pin pins pinned lock locked default value "
    "specifier ensure current target expected required".split()
)
# What may stand beside the product's name without making it the name of something else.
_SIDE_WORDS = VERSION_WORDS | frozenset(
    "anthropic anthropics ai npm pypi pip py python ts node pkg package bin binary native cli agent base action image "
    "download install installer setup update upgrade class overlay runtime x amd arm aarch linux darwin win musl "
    "sh ps nix rb txt json yaml yml toml env exe tgz git".split()
)
# What a key can be made of without naming another package.
_NEUTRAL_WORDS = VERSION_WORDS | frozenset(
    "cc cli agent new stable pkg package pkgver image install installer s sh cmd args kwargs build with env vars "
    "variables config options".split()
)


@dataclass(frozen=True)
class Name:
    """One place where a text names the product."""

    text: str
    start: int
    end: int
    is_bare: bool
    # Whether it is the SDK or the action, whose numbers are their own.
    is_carrier: bool

    @property
    def is_official(self) -> bool:
        """Whether it can be nothing else, whatever its number."""
        return self.is_carrier or self.is_scoped

    @property
    def is_scoped(self) -> bool:
        return bool(re.search(r"(?i)anthropic(?:-ai|s)(?:/|%2f)(?:claude-code/-/)?$", self.text[: self.start]))

    @property
    def says_version(self) -> bool:
        """Whether it is a key such as `CLAUDE_VERSION`."""
        return not VERSION_WORDS.isdisjoint(words_of(self.text[self.start : self.end]))

    def takes(self, number: str) -> bool:
        """Whether the number can be this product's. Plugins and wrappers are called claude-code too."""
        return self.is_official or (self.says_version and not self.is_bare) or is_like_a_release(number)


def names_in(text: str) -> Iterator[Name]:
    """Yield each name of the product that is not a part of a longer one, such as `claude-code-router`."""
    for found in _NAME.finditer(text):
        before, after = text[: found.start()], text[found.end() :]
        prefix, suffix = re.split(r"%2[fF]|[^\w-]", before)[-1], re.split(r"[^\w./-]", after)[0]
        is_bare = not (found["code"] or found["carrier"])
        says_version = not VERSION_WORDS.isdisjoint(words_of(suffix))
        if not are_side_words(suffix) or not (says_version or are_side_words(prefix)):
            continue
        if not words_of(prefix).isdisjoint({"min", "minimum"}):
            # A floor installs nothing.
            continue
        is_in_another_scope = re.search(r"@(?!anthropic-ai/)[\w.-]+/$", before)
        # On npm, `claude` is another package. `.claude` is the folder of a project's files.
        is_another_claude = (
            is_bare and not says_version and re.search(r"\b(?:p?npm|npx|yarn)[ :][^#]*$|(?<!\w)\.$", before)
        )
        if not (is_in_another_scope or is_another_claude):
            yield Name(text, found.start(), found.end() + len(suffix), is_bare, bool(found["carrier"]))


def name_of_whole(phrase: str) -> Name | None:
    """Return the product if the phrase is about nothing else: "Install Claude Code", not "Hooks for Claude Code"."""
    for name in names_in(phrase):
        before, after = re.split(r"[^\w -]", phrase[: name.start])[-1], re.split(r"[^\w -]", phrase[name.end :])[0]
        if are_side_words(f"{before} {after}"):
            return name
    return None


def is_like_a_release(number: str) -> bool:
    """Whether a number is of today's major version or the next."""
    return bool(re.fullmatch(r"[23]\.\d\.\d+", number))


def is_telling(number: str) -> bool:
    """Whether a number is likely a release by itself. Claude Code has them almost daily, and few others do."""
    return is_like_a_release(number) and len(number.rpartition(".")[2]) == 3


def is_plain_key(key: str) -> bool:
    """Whether a key says that it holds a version, and not whose."""
    return words_of(key) <= VERSION_WORDS


def names_nothing_else(key: str) -> bool:
    """Whether a key leaves it open that its value is the product's version."""
    words = words_of(key)
    is_its_version = {"claude", "code", "version"} <= words and words.isdisjoint({"min", "minimum"})
    return is_its_version or words <= _NEUTRAL_WORDS or ("code" in words and any(names_in(key)))


def words_of(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}


def are_side_words(text: str) -> bool:
    return words_of(text) <= _SIDE_WORDS
