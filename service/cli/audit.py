"""`audit` and `explain`."""

from argparse import Namespace
from collections import Counter
from itertools import groupby
from pathlib import Path

from scrapers.errors import UsageError
from service.audit import auditing, ci_formats, explaining
from service.audit.auditing import Report
from service.audit.definition import Definition
from service.audit.discovery import default_paths
from service.audit.explaining import Explanation
from service.audit.findings import Finding, Level
from service.audit.toolbox import known_tools
from service.cli.common import Points, settings_for
from service.cli.terminal import Part, labelled, level, say, table
from service.settings import AuditSettings
from storage.records import dumps
from storage.times import counted

_KEPT: dict[bool | None, Part] = {True: ("kept", "green"), False: ("lost", "red"), None: ("unknown", "yellow")}


def audit(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        agents = auditing.read_agents(arguments.paths or default_paths(), points.settings.audit)
        side, known = points.side(arguments.at), known_tools(points.store)
    report = auditing.audit(agents, side, known)
    layout = "json" if arguments.json else arguments.format
    if layout in {"json", "sarif"}:
        print(dumps(report if layout == "json" else ci_formats.sarif(report)))
    else:
        if layout == "github":
            for command in ci_formats.github(report):
                print(command)
        else:
            show_findings(report.findings)
        _show_totals(report)
    return int(arguments.fail_on != "never" and any(f.level.reaches(Level(arguments.fail_on)) for f in report.findings))


def show_findings(findings: list[Finding]) -> None:
    """Neighbours that share a fix and a rule give them once."""
    for (_, fix, rule, url, quote), alike in groupby(findings, lambda f: (f.path, f.fix, f.rule, f.url, f.quote)):
        for finding in alike:
            say(
                (f"{finding.path}:{finding.line}: ", "bold"),
                level(finding.level),
                f" [{finding.check}] {finding.message}",
            )
        say(f"Fix: {fix}", indent=4)
        if url:
            say((f"Rule {rule}: {url}", "dim"), indent=4)
        if quote:
            say((f"“{quote}”", "dim"), indent=4)
        say()


def _show_totals(report: Report) -> None:
    counts = Counter(finding.level for finding in report.findings)
    found = ", ".join(counted(counts[name], name) for name in Level if counts[name]) or "no findings"
    suppressed = f" ({report.suppressed} suppressed)" if report.suppressed else ""
    if report.files:
        say((f"{counted(report.files, 'file')} checked: {found}{suppressed}.", "bold"))
    else:
        say(("No agent definitions were found. Name a file, a folder or a repository.", "bold"))
    for check, why in report.skipped.items():
        say(f"Skipped {check}: {why}.")
    say((report.basis.describe(), "dim"))


def explain(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        agent = _agent(arguments.file, points.settings.audit)
        explanation = explaining.explain(agent, points.side(arguments.at), known_tools(points.store))
    if arguments.json:
        print(dumps(explanation))
    else:
        _show_explanation(explanation)
    return int(bool(explanation.problems))


def _agent(name: str, settings: AuditSettings) -> Definition | str:
    path = Path(name)
    if name.capitalize() in explaining.BUILT_IN_AGENTS and not path.is_file():
        return name.capitalize()
    if path.is_dir():
        raise UsageError(f"{name} is a folder; explain takes one file, and audit takes folders")
    named = [] if path.exists() else [a for a in auditing.read_agents(default_paths(), settings) if a.name == name]
    return (named or auditing.read_agents([path], settings))[0]


def _show_explanation(found: Explanation) -> None:
    say((found.name, "bold"), f" ({found.role})")
    for problem in found.problems:
        say(("Problem: ", "bold red"), problem)
    if found.problems and not found.tools:
        return
    say()
    alike = groupby(found.tools, lambda fate: (fate.foreground, fate.background, fate.reason))
    rows = [
        [", ".join(f.tool for f in fates), _KEPT[fore], _KEPT[back], why.removeprefix("is ")]
        for (fore, back, why), fates in alike
    ]
    if rows:
        table(("Tools", "Foreground", "Background", "Why"), rows, wrapping="Tools")
    else:
        say("No tools are listed.")
    say()
    facts = {
        "Runs": found.runs,
        "Model": found.model,
        "Permission mode": found.permission_mode,
        "Permission prompts": found.permission_prompts,
        "Starts with": ", ".join(found.inherits),
        "Does not get": ", ".join(found.does_not_inherit),
    }
    labelled(facts)
    say()
    for note in [*found.notes, found.basis.describe()]:
        say((note, "dim"))
