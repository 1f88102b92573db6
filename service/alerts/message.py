"""A message in plain text, ready for any chat format to lay out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeVar

from scrapers.text.phrasing import counted

T = TypeVar("T")


@dataclass(frozen=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True)
class Paragraph:
    """One change in a message, under the heading of its `group`."""

    group: str
    headline: str
    lines: tuple[str, ...]
    link: Link | None


@dataclass(frozen=True)
class Message:
    """An alert for people, all of it plain text. `items` come most important first."""

    title: str
    notes: tuple[str, ...]
    links: tuple[Link, ...]
    is_urgent: bool = False
    items: tuple[Paragraph, ...] = ()
    omitted: int = 0
    # Shows what is left out.
    command: str = ""

    @property
    def groups(self) -> list[tuple[str, list[Paragraph]]]:
        order = list(dict.fromkeys(item.group for item in self.items))
        items = sorted(self.items, key=lambda item: order.index(item.group))
        return [(group, list(members)) for group, members in groupby(items, key=lambda item: item.group)]

    @property
    def footer(self) -> str:
        how = f" To see all, run `{self.command}`." if self.command else ""
        return f"{counted(self.omitted, 'more change')} not shown.{how}" if self.omitted else ""

    def fitted(self, lay_out: Callable[[Message], T], fits: Callable[[T], bool]) -> T:
        """Lay it out with as many whole items as fit, dropping the least important."""
        message = self
        while not fits(result := lay_out(message)) and message.items:
            message = replace(message, items=message.items[:-1], omitted=message.omitted + 1)
        return result

    def as_text(self) -> str:
        """Return everything below the title."""
        blocks = ["\n".join(self.notes)]
        for group, items in self.groups:
            blocks.append(group.upper())
            for item in items:
                lines = [f"• {item.headline}", *item.lines]
                if item.link:
                    lines.append(item.link.url)
                blocks.append("\n  ".join(lines))
        links = "\n".join(f"{link.label}: {link.url}" for link in self.links)
        blocks.append(f"{self.footer} {links}".strip())
        return "\n\n".join(filter(None, blocks))
