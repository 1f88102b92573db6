"""Text for people. Nothing here reads markup, so the page's text stays text; colour goes to terminals only."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from shutil import get_terminal_size
from typing import TYPE_CHECKING

from service.text.printable import for_logs

if TYPE_CHECKING:
    # rich takes long to import, and piped lines don't need it.
    from rich.console import Console
    from rich.text import Text

Part = str | tuple[str, str]

LEVEL_STYLES = {"breaking": "bold red", "error": "bold red", "notice": "yellow", "warning": "yellow"}
VERDICT_STYLES = {"breaks": "bold red", "unknown": "bold yellow", "review": "bold yellow", "clear": "bold green"}


@cache
def console() -> Console:
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, width=get_terminal_size((120, 24)).columns)


def level(name: str, width: int = 0) -> Part:
    return f"{name:<{width}}", LEVEL_STYLES.get(name, "dim")


def say(*parts: Part, indent: int = 0) -> None:
    """Print one line. It is wrapped only on a terminal, so that piped output can be searched."""
    if (sys.stdout.isatty() or "FORCE_COLOR" in os.environ) and console().is_terminal:
        from rich.padding import Padding

        console().print(Padding(_text(*parts), (0, 0, 0, indent), expand=False))
    else:
        print(" " * indent + for_logs("".join(part if isinstance(part, str) else part[0] for part in parts)))


def table(
    headers: Sequence[str], rows: Iterable[Sequence[Part]], *, wrapping: set[str], show_header: bool = True
) -> None:
    """Print a table. Only the columns named in `wrapping` give way on a narrow screen."""
    from rich import box
    from rich.table import Column, Table

    columns = [Column(header, no_wrap=header not in wrapping, overflow="fold") for header in headers]
    layout = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=show_header)
    for row in rows:
        layout.add_row(*map(_text, row))
    with console().capture() as captured:
        console().print(layout)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def labelled(values: Mapping[str, str]) -> None:
    """Print each value beside its label. An empty one is left out."""
    rows = [((label, "bold"), value) for label, value in values.items() if value]
    table(("label", "value"), rows, wrapping={"value"}, show_header=False)


def _text(*parts: Part) -> Text:
    from rich.text import Text

    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((for_logs(text), style) for text, style in pairs))
