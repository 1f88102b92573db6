"""The shell commands that a prompt spells out."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from scrapers.text.patterns import has, pattern
from scrapers.text.spelling import fold
from service.agents.prompts.lines import CROSS, MAX_LINE, Block, code_blocks, is_forbidding
from service.agents.prompts.orders import INSISTS, is_order
from service.agents.prompts.text import Prompt

_SHELLS = {"bash", "sh", "shell", "zsh", "console", "shell-session", "terminal"}
_MAX_STATEMENT_LINES = 30
# With one of these first, code is a command even where no "run" stands before it.
_COMMON_PROGRAMS = frozenset(
    """awk aws bash bun bundle bunx cargo cat cd chmod composer cp curl deno diff docker dotnet echo eslint find flutter
    gcloud gh git go gradle grep head helm jest jq kubectl ls make mix mkdir mv mvn mypy node npm npx php pip pip3 pnpm
    poetry psql pytest python python3 rails rake rg rm rspec ruby ruff sed sh source swift tail tar terraform touch tree
    tsc uv uvx vitest wc wget xargs yarn""".split()
)
# `<file>`, `{name}`, `[name]` and `...`, but no redirection, variable, brace expansion, revision or glob.
_PLACEHOLDER = (
    r"(?<!<)<[^\W\d][^<>|;&\n]{0,60}(?<=\S)>|(?<![$%@^{])\{[^\W\d][\w .-]*\}|(?<!\$)\{\{ ?\w+ ?\}\}|"
    r"(?<![\w\]$.*-])\[(?![a-zA-Z0-9]-[a-zA-Z0-9][\]a-zA-Z0-9]-?)[^\W\d][\w ./-]{2,}\](?!\*)|(?<!\S)\.\.\.(?!\S)|…"
)
_SPAN = r"(?<!`)`([^`]+)`(?!`)"
_PROGRAM = r"^(?:[A-Z_]+=\S* +)*((?:[\w.${}~\"-]*/)*[a-z][\w.+-]*)\"?(?: |$)"
_RUNS = r"(?i)\b(?:re-?)?(?:run|runs|running|execute|executes|executing)\b"
_RUNS_NEXT = rf"{_RUNS}(?: the)?(?: command| script)?[*:]* +\**$"
_LEADS_TO_COMMAND = (
    r"(?i)(?:^|[:|→]|\b(?:use|using|with|via|then|and|or|by|try|first|call|check|do)|\bcode ?[,/]?)[*:]*\s*\**$"
)
_ONLY_FLAGS = r"^\S+(?: +-\S*)+(?: ''| \"\")?$"
_OPENS_WITH_WARNING = r"^[\W\d]*(?:bad|wrong|incorrect|never|do not|avoid|forbidden)\b"
_SHOWS_EXAMPLE = r"(?i)\b(?:examples?|like (?:this|these)|such as)\b"
_INDENT = " " * 4
_NO_COMMAND = {"comment", "variable_assignment", "variable_assignments", "declaration_command", "function_definition"}


class Command(NamedTuple):
    """`is_to_run` is false for one that has a placeholder, or that is only shown or spoken of."""

    line: int
    code: str
    is_to_run: bool


def commands(prompt: Prompt) -> Iterator[Command]:
    """Yield each command in the text."""
    for block in (*code_blocks(prompt.lines), *_indented_blocks(prompt)):
        _, above = next(prompt.above(block.start), (0, ""))
        if not (is_forbidding(above) or _warns(above)):
            is_meant = _announces_own_commands(above)
            yield from (found._replace(is_to_run=found.is_to_run and is_meant) for found in _in_block(block))
    for number, line in prompt.orders_with("`"):
        yield from _in_sentences(number, line, prompt.announcement(number))


def inline_commands(prompt: Prompt) -> Iterator[tuple[int, str]]:
    """Yield the commands that Claude Code itself runs when it starts a skill, each with its line."""
    for number in prompt.numbers_with("!`"):
        yield from ((number, command) for command in pattern(f"!{_SPAN}").findall(prompt.lines[number - 1][:MAX_LINE]))


def _indented_blocks(prompt: Prompt) -> Iterator[Block]:
    """Yield the blocks that have no fence, and are set in under an order to run them."""
    for number in prompt.numbers_with(_INDENT):
        is_set_in = number in prompt.prose and prompt.lines[number - 1].startswith(_INDENT)
        if is_set_in and has(_RUNS_NEXT, f"{prompt.lead_in(number)} "):
            onward = prompt.lines[number - 1 : number + _MAX_STATEMENT_LINES]
            yield Block("", number, list(takewhile(lambda line: line.startswith(_INDENT), onward)))


def _warns(text: str) -> bool:
    """Whether a title or a comment says not to do this."""
    words = fold(text[:MAX_LINE])
    return has(CROSS, words) or (has(_OPENS_WITH_WARNING, words) and not has(INSISTS, words))


def _announces_own_commands(line: str) -> bool:
    """Whether the line above a block leaves its commands to the reader, and not to others or as a specimen."""
    sentence = re.split(r"[.!?] ", line)[-1].rstrip(" *:")
    if verb := pattern(_RUNS).search(sentence):
        return _is_order_at(sentence[: verb.end()], verb.start())
    return not has(_SHOWS_EXAMPLE, sentence)


def _in_block(block: Block) -> Iterator[Command]:
    """Yield the commands of a block. In one with no language, only those of common programs count."""
    if block.language and block.language not in _SHELLS:
        return
    lines, index, is_warned_of = _without_prompt_signs(block.lines), 0, False
    while index < len(lines):
        line, length = lines[index].strip(" \t\\"), 1
        if line.startswith("#"):
            is_warned_of = _warns(line)
        elif line and (block.language or _starts_with_common_program(line)):
            length, code = _next_statement(lines, index)
            if code and not is_warned_of and not _warns(line.partition(" #")[2]):
                yield Command(block.start + index, code, not has(_PLACEHOLDER, code))
        index += length


def _in_sentences(number: int, line: str, lead_in: str) -> Iterator[Command]:
    """Yield the commands among the inline code of one line."""
    for span in pattern(_SPAN).finditer(line):
        before, code = line[: span.start()], span[1].strip().removeprefix("$ ")
        if before.endswith("!") or has(rf"^ *{CROSS}", line[span.end() :]):
            continue
        if line.lstrip().startswith("|"):
            # A table's cell can hold a pipe only with a backslash.
            code = code.replace("\\|", "|")
        if _is_to_run(code, before, lead_in):
            if command := _command_in(code):
                yield Command(number, command, not has(_PLACEHOLDER, command))
        elif code in _COMMON_PROGRAMS or (" " in code and has(_PROGRAM, code) and not has(r"^\S+ [=:{(]", code)):
            yield Command(number, code, is_to_run=False)


def _without_prompt_signs(lines: Sequence[str]) -> list[str]:
    """Return the lines of a block. In the record of a session, only those after a `$` are commands."""
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    lines = [line[indent:MAX_LINE] for line in lines]
    if not any(line.startswith("$ ") for line in lines):
        return lines
    return [line[2:] if line.startswith("$ ") else "" for line in lines]


def _next_statement(lines: Sequence[str], start: int) -> tuple[int, str]:
    """Return how many lines the statement at this one takes, and its command, if it has one."""
    for end in range(start + 1, min(start + _MAX_STATEMENT_LINES, len(lines)) + 1):
        source = "\n".join(lines[start:end])
        if not source.rstrip().endswith("\\") and (command := _command_in(source)) is not None:
            return end - start, command
    return 1, ""


def _command_in(source: str) -> str | None:
    """Return shell code without its comments. It is empty for a bare assignment, and None if it doesn't parse."""
    # Imported here, because an audit reads no command.
    from service.text.shell import parse_shell

    # A placeholder is often no valid shell. Letters of its length take its place, so that each position stays.
    parsable = pattern(_PLACEHOLDER).sub(lambda found: "x" * len(found[0].encode(errors="replace")), source)
    root = parse_shell(f"{parsable}\n")
    if root.has_error:
        return None
    nodes = [node for node in root.named_children if node.type != "comment"]
    if all(node.type in _NO_COMMAND for node in nodes):
        return ""
    return source.encode(errors="replace")[nodes[0].start_byte : nodes[-1].end_byte].decode(errors="replace").strip()


def _is_to_run(code: str, before: str, lead_in: str) -> bool:
    """Whether inline code is a command for the reader, given the words before it in its line."""
    program = re.match(_PROGRAM, code)
    if program is None:
        return False
    sentence = re.split(r"[.!?] ", pattern(_SPAN).sub("code", before))[-1]
    if not has(r"[^\W\d]", sentence):
        sentence = f"{lead_in} "
    verbs = list(pattern(_RUNS).finditer(sentence))
    if not _is_order_at(sentence, verbs[-1].start() if verbs else 0):
        return False
    if has(_RUNS_NEXT, sentence):
        return True
    if verbs:
        return " " in code or program[1] in _COMMON_PROGRAMS or code.startswith("./")
    # With no "run", it may only be spoken of, as in "the warnings of `go vet`" or "prefer `curl -s`".
    is_whole = _starts_with_common_program(code) or has(r"^for \w+ in .*; do |^\./\S+ ", code)
    return is_whole and not has(_ONLY_FLAGS, code) and (has(_LEADS_TO_COMMAND, sentence) or not sentence.isascii())


def _is_order_at(sentence: str, verb: int) -> bool:
    """Whether the clause with the verb at this position is for the reader, up to the sentence's end."""
    # A condition may have a "no" of its own, as in "If there is no lock file, run …".
    start = sentence.rfind(",", 0, verb) + 1
    clause = sentence[start:]
    return is_order(clause, verb - start) and is_order(clause, len(clause))


def _starts_with_common_program(code: str) -> bool:
    program = re.match(_PROGRAM, code)
    return program is not None and program[1] in _COMMON_PROGRAMS and " " in code
