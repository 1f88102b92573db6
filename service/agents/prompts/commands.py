"""The shell commands that a prompt spells out."""

import re
from collections.abc import Iterator, Sequence

from scrapers.text.patterns import has, pattern
from service.agents.prompts.lines import MAX_LINE, Block, code_blocks, is_forbidding
from service.agents.prompts.orders import is_order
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
_WARNS = r"(?i)[❌🚫✗]|\b(?:bad|wrong|incorrect|never|don't|do not|avoid|forbidden)\b"
_NO_COMMAND = {"comment", "variable_assignment", "variable_assignments", "declaration_command", "function_definition"}


def commands(prompt: Prompt) -> Iterator[tuple[int, str]]:
    """Yield each command that its reader is to run as it stands, with its line."""
    for block in code_blocks(prompt.lines):
        if not _is_warning(prompt, block):
            yield from _in_block(block)
    for number, line in prompt.orders_with("`"):
        for span in pattern(_SPAN).finditer(line):
            is_inline = line[: span.start()].endswith("!")
            if not is_inline and _is_to_run(span[1].strip(), line[: span.start()], prompt.announcement(number)):
                yield from ((number, command) for command in _statements(span[1].removeprefix("$ ")) or ())


def inline_commands(prompt: Prompt) -> Iterator[tuple[int, str]]:
    """Yield the commands that Claude Code itself runs when it starts a skill, each with its line."""
    for number in prompt.numbers_with("!`"):
        yield from ((number, command) for command in pattern(f"!{_SPAN}").findall(prompt.lines[number - 1][:MAX_LINE]))


def _is_warning(prompt: Prompt, block: Block) -> bool:
    """Whether the line before the block says not to do this."""
    _, line = next(prompt.above(block.start), (0, ""))
    return is_forbidding(line) or has(rf"^[\W\d]*(?:{_WARNS.removeprefix('(?i)')})", line.lower())


def _in_block(block: Block) -> Iterator[tuple[int, str]]:
    """Yield the commands of a block. In one with no language, only those of common programs count."""
    if block.language and block.language not in _SHELLS:
        return
    lines, index, is_warned_of = _without_prompt_signs(block.lines), 0, False
    while index < len(lines):
        line, length = lines[index].strip(" \t\\"), 1
        if line.startswith("#"):
            is_warned_of = has(_WARNS, line)
        elif line and (block.language or _starts_with_common_program(line)):
            length, found = _next_statements(lines, index)
            if not is_warned_of:
                yield from ((block.start + index, command) for command in found)
        index += length


def _without_prompt_signs(lines: Sequence[str]) -> list[str]:
    """Return the lines of a block. In the record of a session, only those after a `$` are commands."""
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    lines = [line[indent:MAX_LINE] for line in lines]
    if not any(line.startswith("$ ") for line in lines):
        return lines
    return [line[2:] if line.startswith("$ ") else "" for line in lines]


def _next_statements(lines: Sequence[str], start: int) -> tuple[int, list[str]]:
    """Return how many lines the statement at this one takes, and its commands."""
    for end in range(start + 1, min(start + _MAX_STATEMENT_LINES, len(lines)) + 1):
        source = "\n".join(lines[start:end])
        if source.rstrip().endswith("\\"):
            continue
        # A placeholder is often no valid shell, and its statement must still be passed over whole.
        if _statements(pattern(_PLACEHOLDER).sub("x", source)) is not None:
            return end - start, _statements(source) or []
    return 1, []


def _statements(source: str) -> list[str] | None:
    """Return the commands in shell code, without comments and bare assignments. None if it doesn't parse."""
    # Imported here, because an audit reads no command.
    from service.text.shell import parse_shell

    root = parse_shell(f"{source}\n")
    if root.has_error:
        return None
    nodes = [node for node in root.named_children if node.type != "comment"]
    if all(node.type in _NO_COMMAND for node in nodes):
        return []
    command = source.encode(errors="replace")[nodes[0].start_byte : nodes[-1].end_byte].decode(errors="replace").strip()
    return [] if has(_PLACEHOLDER, command) else [command]


def _is_to_run(code: str, before: str, lead_in: str) -> bool:
    """Whether inline code is a command for the reader, given the words before it in its line."""
    program = re.match(_PROGRAM, code.removeprefix("$ "))
    if program is None:
        return False
    sentence = re.split(r"[.!?] ", pattern(_SPAN).sub("code", before))[-1]
    if not has(r"[^\W\d]", sentence):
        sentence = f"{lead_in} "
    verbs = list(pattern(_RUNS).finditer(sentence))
    # A condition may have a "no" of its own, as in "If there is no lock file, run …".
    clause = sentence[sentence.rfind(",", 0, verbs[-1].start()) + 1 :] if verbs else sentence
    if not is_order(clause, len(clause)) or (verbs and not is_order(clause, clause.rfind(verbs[-1][0]))):
        return False
    if has(_RUNS_NEXT, sentence):
        return True
    if verbs:
        return " " in code or program[1] in _COMMON_PROGRAMS or code.startswith("./")
    # With no "run", it may only be spoken of, as in "the warnings of `go vet`" or "prefer `curl -s`".
    is_whole = _starts_with_common_program(code) or has(r"^for \w+ in .*; do |^\./\S+ ", code)
    return is_whole and not has(_ONLY_FLAGS, code) and (has(_LEADS_TO_COMMAND, sentence) or not sentence.isascii())


def _starts_with_common_program(code: str) -> bool:
    program = re.match(_PROGRAM, code)
    return program is not None and program[1] in _COMMON_PROGRAMS and " " in code
