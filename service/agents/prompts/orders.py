"""What a prompt tells its reader to do with tools and files."""

import re
from collections.abc import Collection, Iterator

from scrapers.text.patterns import has, pattern
from scrapers.text.spelling import fold
from service.agents.prompts.text import Prompt

_NAME = r"(?:mcp__[\w-]+|[A-Z][A-Za-z]+)"
_MARKED = rf"[`*\"']{{0,3}}{_NAME}(?:\(\))?[`*\"']{{0,3}}"
_USES = (
    r"(?:\b(?P<verb>(?i:use|using|utili[sz]e|leverage|consult|call|invoke|run|via|with|through)) |^[\s>*+\d.)-]*?)"
    r"(?:the |your |an? )?(?:built-in )?"
    rf"(?P<names>{_MARKED}(?:(?:,? (?:and|or) |, | ?/ ?){_MARKED})*)(?![\w.-]*\w)"
    r"(?P<after> tools?\b| (?:to|for|on|with|first|the)\b|[.:](?!\S))?"
)
# Two negations make an order.
INSISTS = r"\b(?:not|never) (?:forget|hesitate|fail|neglect|skip)\b"
_WITHDRAWN = rf"(?!{INSISTS})\b(?:not|never|no|avoid|without|instead of|rather than|unable|refuses? to)\b[^.;:]*$"
# Before an order: it is withdrawn, or is somebody else's.
NOT_AN_ORDER = (
    rf"{_WITHDRAWN}|"
    r"\b(?:tell|ask|remind|advise|instruct) (?:the )?(?:user|developer|author|person|human|them) to\b[^.;,]*$|"
    r"\b(?:orchestrator|parent|caller|main (?:conversation|agent|session)|user|(?:other|each|that|those) agents?)"
    r"(?: \w+){0,2} $|\b(?:if|when) you $"
)
_OPTIONAL = (
    r"\b(?:if|when|where)\b[^.,;]{0,40}\b(?:available|have|enabled|provided|connected|installed)|\botherwise\b|e\.g\."
)
_COINED = r"[a-z][A-Z]"
_REPORT = r"(?i)(?<![\w{}<>\[\]$*.-])((?:report|summary|findings|analysis)[\w{}<>\[\]$*.-]{0,80}\.md)\b"
_WRITES = (
    r"\b(?:writ(?:e|ing|ten)|sav(?:e|ed|ing)|creat(?:e|ing)|output|stor(?:e|ed)|generate|produce|put|record|dump)\b"
)
_READS = r"\b(?:read|load|open|from|see|check|review|not|never|no)\b[^.;,]{0,50}$"
_PATH = r"[\w./${}<>\[\]~*-]{0,120}(?:\w|[}>\]])(?:\.(?:md|json|jsonl|ya?ml|txt|csv|html|xml|log|toml)\b|/(?![\w{<]))"
# The place belongs to the thing, and not to the saving, in "what you found in" and "a reply that points to".
_THING_AND_PLACE = (
    r"(?:(?:[\w'/-]+ ){0,6}?(?<!points )(?<!refers )(?<!links )(?:to|into)|"
    r"(?:(?!(?:that|what|which|by) )[\w'/-]+ ){0,6}?(?:in|at|as|under))"
)
# An order that starts its clause: "Save the review to `a.md`", "and write it to a file", "Create `a.md`".
_SAVES = (
    r"(?:^[\W\d]*|[.:,;] |\b(?:and|then|always|must|should) )"
    rf"(?:(?:write|save|store|append|persist|output) {_THING_AND_PLACE}:? "
    rf"(?:(?:the |a )?(?:new )?(?:file|folder|directory):? )?(?:{_PATH}|(?:a|the) (?:\w+ )?file\b|disk\b)|"
    rf"(?:write|save|create) (?:the |a )?(?:new )?(?:file(?: called| named)?:? )?{_PATH})"
)


def tools_to_use(prompt: Prompt, known: Collection[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each order to use a tool: its line, and the tools of which any one will do."""
    for number, line in prompt.orders_with("mcp__", *known):
        for found in pattern(_USES).finditer(line):
            names = pattern(_NAME).findall(found["names"])
            tools = [name for name in names if _is_tool(name, found, known)]
            if not tools or not is_order(line, found.start()) or has(_OPTIONAL, fold(line)):
                continue
            if not has(r" or |/", found["names"]):
                yield from ((number, [tool]) for tool in tools)
            elif tools == names:
                yield number, tools


def mention_of(prompt: Prompt, tool: str) -> int | None:
    """Return the first line that names the tool. A name like Read is too common a word.

    A text that rules the tool out anywhere has none, since its other mentions then only say why.
    """
    if not (has(_COINED, tool) or tool.startswith("mcp__")):
        return None
    lines = {number: prompt.lines[number - 1] for number in prompt.numbers_with(tool)}
    if any(prompt.is_bad_example(number) or is_negated(line, line.find(tool)) for number, line in lines.items()):
        return None
    return next((number for number, line in lines.items() if is_order(line, line.find(tool))), None)


def is_order(line: str, position: int) -> bool:
    """Whether what starts at this position of the line is for its reader to do."""
    return not has(NOT_AN_ORDER, _words_before(line, position))


def is_negated(line: str, position: int) -> bool:
    """Whether what starts at this position of the line is not to be done, by anyone."""
    return has(_WITHDRAWN, _words_before(line, position))


def _words_before(line: str, position: int) -> str:
    return fold(line[max(position - 300, 0) : position]).replace("*", "")


def _is_tool(name: str, found: re.Match[str], known: Collection[str]) -> bool:
    """Whether a name in an order means a tool. One that is a word too, such as Write, needs the sentence to show it."""
    verb, after = (found["verb"] or "").lower(), found["after"] or ""
    if not verb:
        # As the verb of an order: "WebFetch the URL".
        return after in {" the", " for"} and name in known and has(_COINED, name)
    if name.startswith("mcp__") or ("tool" in after and name in known):
        return True
    if name not in known or name in {"Task", "Agent", "PowerShell"}:
        return False
    is_means = verb not in {"with", "through", "run"} or has(r"(?i)\b(?:run|execute)\b", found.string[: found.start()])
    return has(_COINED, name) or (is_means and bool(after or "`" in found["names"]))


def reports_to_write(prompt: Prompt) -> Iterator[tuple[int, str]]:
    """Yield each order to write a file that Claude Code takes for a report: its line, and the file's name."""
    for number, line in prompt.orders_with(".md"):
        for found in pattern(_REPORT).finditer(line):
            before = fold(f"{prompt.lead_in(number)} {line[: found.start()]}")
            verbs = list(pattern(_WRITES).finditer(before))
            if not verbs or has(_READS, before[verbs[-1].end() :]):
                continue
            if not has(NOT_AN_ORDER, before[: verbs[-1].start()]):
                yield number, found[1]


def is_report_file(name: str) -> bool:
    return pattern(_REPORT).fullmatch(name) is not None


def files_to_save(prompt: Prompt) -> Iterator[int]:
    """Yield the lines that order a file to be saved."""
    for number, line in prompt.orders_with("write ", "save ", "store ", "append ", "persist ", "output ", "create "):
        words = fold(line).replace("*", "")
        found = pattern(_SAVES).search(words)
        if not found or has(_OPTIONAL, words) or has(NOT_AN_ORDER, words[: found.start() + 1]):
            continue
        is_example = has(r"(?i)\bexample", prompt.lead_in(number))
        if not is_example:
            yield number


def shows_commands(prompt: Prompt) -> bool:
    """Whether it has a block of shell code, or an order to run something."""
    return (
        pattern(r"(?im)^\s*```(?:bash|sh|shell|zsh|console)\b|\b(?:run|execute) (?:`|the \w*\s?tests?\b)").search(
            prompt.text
        )
        is not None
    )
