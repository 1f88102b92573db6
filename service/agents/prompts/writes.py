"""The paths that a prompt has its reader write."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrapers.text.patterns import has, pattern
from service.agents.prompts.orders import is_order
from service.agents.prompts.text import Prompt

_WRITING = (
    r"writ(?:e|es|ing|ten)|sav(?:e|es|ed|ing)|creat(?:e|es|ing)|stor(?:e|es|ed)|append|output|put|record|log|dump|"
    r"persist|generate|produce|update|edit|modify|overwrite|add|keep|leave|draft"
)
_OTHER = r"read|load|open|see|check|review|follow|use|run|look|find(?= in)|from|consult|described|defined|listed|given"
_VERB = rf"(?i)\b(?:(?P<writing>{_WRITING})|{_OTHER})\b"
# Between the verb and its path: nothing, or the thing to write and then where to.
_LEADS_TO_PATH = (
    r"(?i)(?:^|\b(?:to|in|into|at|as|under|named|called)|\bcode,? and|\bcode,)"
    r"[*:]* +(?:(?:the|a|an|your|new|file|named|called)[*:]* +)*[*\"']*$"
)
_QUOTED_OR_BARE = r"`(?P<quoted>[^`]*)`|(?<![^\s\"'*(])(?P<bare>[\w./${}<>~*\[\]-]+\.[a-z]{1,6})(?![\w/(])"
_FILE = r"^[\w./${}~*@+-]*(?:\.[a-z][a-z\d]{0,4}|(?<![^/])\.[\w.-]+|/[A-Z]\w+|(?:Make|Docker)file)$"
_PLACEHOLDER = r"(?<!\$)\{|[<\[]|YYYY|\bXX|\bNNN"
_ONLY_LOOKS = r"(?i)\b(?:verify|check|confirm) (?:that|whether|if)\b|\bwhat(?:['’]s| is| was) \w+ed\b"
_PROJECT_ROOT = r"^(?:\$\{?CLAUDE_PROJECT_DIR\}?/|\./)"


class WrittenPath(NamedTuple):
    """`is_in_main_checkout` says that the text means that, and not the agent's own worktree."""

    line: int
    path: str
    # False for a folder, and for a path with a placeholder.
    is_whole: bool
    is_in_main_checkout: bool


def paths_to_write(prompt: Prompt) -> Iterator[WrittenPath]:
    """Yield each file that its reader is to write, or the folder for it."""
    for number, line in prompt.orders_with(".", "/"):
        for found in pattern(_QUOTED_OR_BARE).finditer(line):
            path = found["quoted"] or found["bare"] or ""
            is_name = found["bare"] and "/" not in path and not path.endswith((".md", ".txt", ".json"))
            is_open = " " not in path and (path.endswith("/") or has(_PLACEHOLDER, path))
            if is_name or not (is_open or has(_FILE, path)):
                continue
            if _is_to_write(line[: found.start()], prompt.announcement(number)):
                is_in_main_checkout = has(r"^[^.;`]{0,20}\bmain (?:checkout|repo|work)", line[found.end() :])
                yield WrittenPath(number, pattern(_PROJECT_ROOT).sub("", path), not is_open, is_in_main_checkout)


def _is_to_write(before: str, lead_in: str) -> bool:
    """Whether the words before a path in its line order it to be written."""
    sentence = re.split(r"[.!?;] ", re.sub(r"`[^`]*`", "code", before))[-1]
    if not has(r"[^\W\d]", sentence):
        sentence = f"{lead_in} "
    verbs = list(pattern(_VERB).finditer(sentence))
    if not verbs or not verbs[-1]["writing"]:
        return False
    clause = sentence[sentence.rfind(",", 0, verbs[-1].start()) + 1 :]
    if has(_ONLY_LOOKS, clause):
        return False
    return has(_LEADS_TO_PATH, sentence[verbs[-1].end() :]) and is_order(clause, len(clause))
