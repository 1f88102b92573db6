"""What a file says of the release that it installs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from pathlib import Path

from scrapers.release_number import RELEASE_PATTERN, Release
from scrapers.text.phrasing import clip, series
from service.agents.files.paths import shown

# The SDK on npm has shared its last number with the release that it bundles since 0.2.0.
_NPM_SDK_IN_STEP = re.compile(r"0\.[23]\.(\d+)")
_NAME = re.compile(r"(?i)claude[-_](?:code|agent)|claude\.ai")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_TAG_OR_RANGE = re.compile(r"[A-Za-z][\w./-]*|[\d\s.,^~<>=!*|xXv-]+")
# A number in a range that is no upper bound, and is not excluded.
_LOWER_BOUND = re.compile(r"(?:^|[\s,|])(?:[\^~]=?|>=?|==?)?v?(\d+(?:\.\d+)*)")


class Product(StrEnum):
    """Claude Code, or something that brings a release of it along. The value is the name that installs it."""

    CLAUDE_CODE = "@anthropic-ai/claude-code"
    NPM_SDK = "@anthropic-ai/claude-agent-sdk"
    PYPI_SDK = "claude-agent-sdk"
    ACTION = "anthropics/claude-code-action"
    ACTION_BASE = "anthropics/claude-code-action/base-action"
    BASE_ACTION = "anthropics/claude-code-base-action"


ON_NPM = (Product.CLAUDE_CODE, Product.NPM_SDK)
ACTIONS = (Product.ACTION, Product.ACTION_BASE, Product.BASE_ACTION)


class Role(Enum):
    """How much a pin says about the project's release."""

    # The `at` of the settings, which settles any disagreement.
    AT = auto()
    # It installs Claude Code for the project.
    MAIN = auto()
    # It installs a release for one use, as a workflow or an SDK does.
    SIDE = auto()
    # Something else overrules it, so it installs nothing.
    UNUSED = auto()


@dataclass(frozen=True)
class Pin:
    """A version that a file asks for, exact or not. The `at` of ruledrift's own settings has no file."""

    file: Path | None
    written: str
    product: Product = Product.CLAUDE_CODE
    role: Role = Role.MAIN
    # For a range: the version that its lock file gives.
    locked: str | None = None
    lock: Path | None = None
    # Other files that the reader took into account, such as a catalogue of versions.
    also_in: tuple[Path, ...] = ()
    looked_up: Release | None = None

    @property
    def version(self) -> str | None:
        """The product's exact version. None if the pin doesn't hold it to one."""
        return exact_version(self.locked or self.written)

    @property
    def release(self) -> Release | None:
        """The release that it installs. None if it is not exact, or if that has to be looked up."""
        if self.version is None:
            return None
        if self.product is Product.CLAUDE_CODE:
            return Release.parse(self.version)
        if self.product is Product.NPM_SDK and (in_step := _NPM_SDK_IN_STEP.fullmatch(self.version)):
            return Release(f"2.1.{in_step[1]}")
        return self.looked_up

    @property
    def is_floating(self) -> bool:
        """Whether it follows a tag or a range, rather than a version or something that only a build would tell."""
        return self.version is None and bool(_TAG_OR_RANGE.fullmatch(self.written))

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.file, self.lock, *self.also_in) if path]

    @property
    def source(self) -> str:
        return shown(self.lock or self.file) if self.file else "the settings file"

    @property
    def name(self) -> str:
        """What it asks for, as a report quotes it."""
        version = clip(self.locked or self.written.lstrip("="), 60)
        return f"`{version}`" if self.product is Product.CLAUDE_CODE else f"`{self.product}@{version}`"

    def line_in(self, text: str, other_text: str = "") -> int:
        """Return the line that most likely has it, as not every parser tells. A line that `other_text` lacks wins."""
        lines, unchanged = text.split("\n"), set(other_text.split("\n"))
        version = re.compile(rf"(?<![\d.]){re.escape(self.version or self.written)}(?!\d)")

        def likelihood(row: int) -> tuple[bool, ...]:
            line = lines[row]
            has_name, is_below_name = (bool(_NAME.search(own)) for own in (line, lines[row - 1]))
            is_code = not line.lstrip().startswith("#")
            has_version = bool(version.search(line)) and (has_name or not self.is_floating)
            return is_code and has_version, is_code and line not in unchanged, is_code and has_name, is_below_name

        return max(range(len(lines)), key=likelihood) + 1

    def __str__(self) -> str:
        through = "" if self.product is Product.CLAUDE_CODE else f" ({self.name})"
        return f"v{self.release}, the pin in {self.source}{through}"


@dataclass(frozen=True)
class Unreadable:
    """A file that may hold a pin, and why it can't be read."""

    file: Path
    cause: str

    def __str__(self) -> str:
        return f"No pin could be read from {shown(self.file)}: {self.cause}."


@dataclass(frozen=True)
class Pins:
    """All that some files say of the release."""

    found: tuple[Pin, ...] = ()
    unreadable: tuple[Unreadable, ...] = ()

    @property
    def in_use(self) -> list[Pin]:
        return [pin for pin in self.found if pin.role is not Role.UNUSED]

    @property
    def exact(self) -> list[Pin]:
        return [pin for pin in self.in_use if pin.release]

    @property
    def to_look_up(self) -> list[Pin]:
        """The exact pins whose release only the pinned product itself names."""
        return [pin for pin in self.in_use if pin.version and pin.release is None]

    @property
    def disagree(self) -> bool:
        return len({pin.release for pin in self.exact}) > 1

    @property
    def chosen(self) -> Pin | None:
        """The pin that the project is judged at. None if there is none, or if only an `at` could settle them."""
        at, main, side = ([pin for pin in self.exact if pin.role is role] for role in (Role.AT, Role.MAIN, Role.SIDE))
        if at:
            return at[0]
        if main:
            return main[0] if len({pin.release for pin in main}) == 1 else None
        # Workflows and SDKs each have their own release. The oldest has the most ahead of it.
        return oldest(side)

    @property
    def warnings(self) -> list[str]:
        said = list(map(str, self.unreadable))
        if self.disagree:
            places = dict.fromkeys(f"v{pin.release} in {pin.source}" for pin in self.exact)
            said.append(f"The pins disagree: {series(list(places))}.")
        sources: dict[tuple[str, str], dict[str, None]] = {}
        for pin in self.in_use:
            if pin.release is None:
                sources.setdefault((pin.name, why_no_release(pin)), {})[pin.source] = None
        return said + [f"{name} in {series(list(files), 3)} {why}." for (name, why), files in sources.items()]


def why_no_release(pin: Pin) -> str:
    """Say why a pin names no release, in words that go on from its name."""
    if pin.version:
        return "has a release that only `diff --measure` looks up"
    if not pin.is_floating:
        return "is no pin that can be read: only an install would tell its release"
    if pin.product in ACTIONS and pin.written not in {"v1", "main"}:
        return "is no pin: it follows that tag or branch"
    if pin.product in ACTIONS or pin.written == "latest":
        return "is no pin: it follows the newest release"
    return "is no pin: no lock file says which release it is"


def oldest(pins: list[Pin]) -> Pin | None:
    return min(pins, key=lambda pin: pin.release or Release("0"), default=None)


def exact_version(written: str) -> str | None:
    """Return the version or the commit that is written, if it is just one."""
    bare = written.strip().lstrip("=").strip()
    if _COMMIT.fullmatch(bare):
        return bare
    return Release.parse(bare)


def is_left_behind(locked: str, wanted: str) -> bool:
    """Whether a range asks for more than its lock file has, so that an install would not keep to the lock."""
    if not re.fullmatch(RELEASE_PATTERN, locked):
        return False
    without_spaces = re.sub(r"([<>=!~^])\s+|\s-\s.*", r"\1", wanted)
    bounds = [Release(number) for number in _LOWER_BOUND.findall(without_spaces)]
    return bool(bounds) and Release(locked) < min(bounds)
