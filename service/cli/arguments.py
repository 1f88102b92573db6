"""Every command and flag."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, _SubParsersAction
from pathlib import Path

from scrapers import __version__

POINT = "latest, today, a date or time, a Claude Code version (v2.1.215), a dist-tag, installed, or a saved page"
PROGRAM = "a version, an npm dist-tag such as latest, or a path with a slash; default: the installed claude"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="ruledrift",
        description="Watches the rules for Claude Code subagents, and checks your agents against them.",
        epilog="Settings come from RULEDRIFT_… variables and the optional settings file. Start with `ruledrift audit`.",
    )
    parser.add_argument("--version", action="version", version=f"ruledrift {__version__}")
    parser.add_argument("--config", metavar="FILE", help="a TOML settings file")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_watching(commands)
    _add_asking(commands)
    _add_auditing(commands)
    _add_keeping(commands)
    return parser


def _command(
    commands: _SubParsersAction[ArgumentParser], name: str, handler: str, job: str, *, reports: bool = True
) -> ArgumentParser:
    parser = commands.add_parser(name, help=job, description=job)
    parser.set_defaults(handler=handler)
    parser.add_argument("--config", metavar="FILE", default=SUPPRESS, help="a TOML settings file")
    if reports:
        parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _add_watching(commands: _SubParsersAction[ArgumentParser]) -> None:
    serve = _command(commands, "serve", "serve.serve", "run the checks, deliveries, API and pages", reports=False)
    serve.add_argument("--no-checks", action="store_true", help="serve the stored history and fetch nothing")
    _command(
        commands, "check", "check.check", "check once and deliver what is due; exits 1 if unread, 3 if undelivered"
    )
    _command(commands, "demo", "demo.demo", "run the whole pipeline on example pages, with no network")
    _command(commands, "status", "status.status", "show whether the watcher can see and be heard")

    actions = commands.add_parser("alerts", help="test, list, retry and dismiss deliveries").add_subparsers(
        metavar="ACTION", required=True
    )
    _command(actions, "test", "alerts.test", "send a sample to each destination")
    listing = _command(actions, "list", "alerts.list_alerts", "list alerts and their deliveries, newest first")
    listing.add_argument(
        "--limit", type=_positive, help="default: the newest 20, and older ones that were not delivered"
    )
    retry = _command(actions, "retry", "alerts.retry", "send again what has not been delivered")
    retry.add_argument("--to", metavar="DESTINATION", help="also send it what failed or removed destinations missed")
    dismiss = _command(actions, "dismiss", "alerts.dismiss", "give up what has not been delivered")
    for action in (retry, dismiss):
        action.add_argument("alert", nargs="?", metavar="ALERT_ID", help="default: all")


def _add_asking(commands: _SubParsersAction[ArgumentParser]) -> None:
    key_help = "a rule, or a pattern such as 'tools.*'"
    rules = _command(commands, "rules", "rules.rules", "show the rules in force")
    rules.add_argument("key", nargs="?", metavar="KEY", help=key_help)
    rules.add_argument("--at", default="latest", metavar="POINT", help=POINT)

    history = _command(commands, "history", "history.history", "list changes, newest first")
    history.add_argument("key", nargs="?", metavar="KEY", help=key_help)
    history.add_argument("--search", metavar="TEXT", help="only changes that mention this")
    history.add_argument("--since", metavar="DATE")
    history.add_argument("--until", metavar="DATE")
    history.add_argument("--severity", metavar="LEVEL", help="at least this: breaking, notice or info")
    history.add_argument("--kind", help="changed, documented, undocumented, unreadable or statement")
    history.add_argument("--witness", help="page, release or notes")
    history.add_argument("--limit", type=_positive, help="default: 50 as text, else all")
    history.add_argument("--format", type=str.lower, choices=("text", "json", "csv", "markdown"), default="text")

    diff = _command(commands, "diff", "diff.diff", "say whether an upgrade is safe, or what changed between two dates")
    diff.add_argument(
        "points", nargs="*", metavar="POINT", help=f"default: from the pin to the newest release; {POINT}"
    )
    diff.add_argument("--agents", action="append", type=Path, metavar="PATH", help="judge it for this project")
    diff.add_argument("--accept", action="append", default=[], metavar="KEY", help="pass a change that was reviewed")
    diff.add_argument("--base", metavar="REF", help="judge each pin that has moved since this git revision")
    diff.add_argument(
        "--or-last-week", action="store_true", help="for a project with no pin, judge the releases of the last 7 days"
    )
    diff.add_argument("--measure", action="store_true", help="launch the agents on both real releases")
    diff.add_argument("--format", type=str.lower, choices=("text", "json", "markdown", "github"), default="text")
    diff.add_argument("--summary", type=Path, metavar="FILE", help="also add the report to this file, as Markdown")
    diff.add_argument("--all", action="store_true", help="show every change and note of an upgrade, with its quotes")
    _allow_no_sandbox(diff)
    severities = ("breaking", "notice", "info")
    diff.add_argument(
        "--fail-on",
        type=str.lower,
        choices=severities,
        help="breaking: exit 1 if it breaks or is unknown; notice: also if it is for review; info: on any change",
    )

    measure = _command(commands, "measure", "releases.measure", "record what a Claude Code release does")
    measure.add_argument("program", nargs="?", default="", metavar="RELEASE", help=PROGRAM)
    _allow_no_sandbox(measure)
    _command(commands, "drift", "releases.drift", "show where the page and the program disagree, and how late it was")

    extract = _command(commands, "extract", "rules.extract", "read the rules of saved pages; touches no database")
    extract.add_argument("files", nargs="+", type=Path, metavar="FILE")


def _add_auditing(commands: _SubParsersAction[ArgumentParser]) -> None:
    audit = _command(
        commands, "audit", "audit.audit", "check your agents, skills, commands and CLAUDE.md against the rules"
    )
    audit.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: what Claude Code would read here")
    audit.add_argument("--at", metavar="POINT", help=f"{POINT}; or OLD..NEW, for every release of a range")
    audit.add_argument("--measure", nargs="?", const="", metavar="RELEASE", help=f"also try the agents in {PROGRAM}")
    _allow_no_sandbox(audit)
    audit.add_argument("--fix", action="store_true", help="mend the findings whose mend is certain")
    audit.add_argument("--diff", action="store_true", help="only show what --fix would change")
    audit.add_argument("--notes", action="store_true", help="list the notes, which are otherwise only counted")
    audit.add_argument("--allow-empty", action="store_true", help="exit 0 if a path has nothing to check")
    audit.add_argument("--baseline", type=Path, metavar="FILE", help="report only the findings that are not in it")
    audit.add_argument("--write-baseline", type=Path, metavar="FILE", help="accept today's findings")
    audit.add_argument("--format", type=str.lower, choices=("text", "json", "sarif", "github"), default="text")
    levels = ("error", "warning", "note", "never")
    audit.add_argument("--fail-on", type=str.lower, choices=levels, default="error", help="exit 1 from this level up")

    explain = _command(commands, "explain", "explain.explain", "show what one agent really gets")
    explain.add_argument("file", metavar="FILE", help="an agent or a forked skill, by its path or its name")
    explain.add_argument("--at", metavar="POINT", help=POINT)
    explain.add_argument("--measure", nargs="?", const="", metavar="RELEASE", help=f"launch it in {PROGRAM}")
    _allow_no_sandbox(explain)

    job = "as a hook of Claude Code, tell what an update breaks, and audit each file that Claude writes"
    _command(commands, "hook", "hook.hook", job, reports=False)


def _add_keeping(commands: _SubParsersAction[ArgumentParser]) -> None:
    merge = _command(commands, "import", "archive.import_history", "merge in dated captures, a git clone or an export")
    merge.add_argument("source", type=Path, metavar="SOURCE")
    merge.add_argument("in_clone", nargs="?", metavar="PATH_IN_CLONE", help="the page's file, for a git clone")
    merge.add_argument("--path", metavar="PATH_IN_CLONE", help="the same, as a flag")

    export = _command(commands, "export", "archive.export", "write everything, as a backup", reports=False)
    export.add_argument("file", nargs="?", metavar="FILE", help="gzipped if it ends in .gz; default: standard output")
    export.add_argument("-o", "--output", metavar="FILE", help="the same, as a flag")
    export.add_argument("--facts-only", action="store_true", help="only dates, values, section names and links")

    _command(commands, "reparse", "archive.reparse", "rebuild snapshots and changes from the stored pages")


def _allow_no_sandbox(parser: ArgumentParser) -> None:
    parser.add_argument("--no-sandbox", action="store_true", help="run a download even where no sandbox works")


def _positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text[:12]) < 10**9):
        raise ArgumentTypeError("expected a whole number above 0")
    return int(text)
