"""Findings and hits for CI: SARIF, and GitHub's workflow commands."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from scrapers import __version__
from scrapers.facts import Json
from service.agents.audit import Report
from service.agents.baseline import identity
from service.agents.checks import CHECKS
from service.agents.files.paths import absolute, repository_of
from service.agents.finding import Finding, Level
from service.text.printable import for_logs

if TYPE_CHECKING:
    from service.agents.hit import Hit
    from service.agents.workspace import Workspace
    from service.answers.questions import PinNotice

_SARIF_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif(report: Report) -> Json:
    rules = [
        {"id": name, **{part: {"text": check.description} for part in ("shortDescription", "fullDescription", "help")}}
        for name, check in CHECKS.items()
    ]
    run = {
        "tool": {"driver": {"name": "ruledrift", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(_results(report.findings)),
        "properties": {"basis": report.basis.describe(), "skipped": report.skipped, "notes": report.notes},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def annotations_of_findings(findings: Iterable[Finding]) -> Iterator[str]:
    """Yield GitHub's commands, errors first, because it shows only ten of each level."""
    for finding in sorted(findings, key=lambda finding: list(Level).index(finding.level)):
        command = "notice" if finding.level is Level.NOTE else finding.level
        yield _annotation(command, finding.repository_path, finding.line, finding.check, _text(finding))


def annotations_of_hits(hits: Iterable[Hit], workspaces: Sequence[Workspace]) -> Iterator[str]:
    """Yield an error for each line that an upgrade breaks, and then a notice for each that is to review."""
    for hit in sorted(hits, key=lambda hit: not hit.breaks):
        message = f"{hit.effect.rstrip('.')}. {hit.advice} [{hit.key}]"
        path = workspaces[0].from_root(hit.path)
        yield _annotation("error" if hit.breaks else "notice", path, hit.line, "upgrade", message)


def annotations_of_pins(notices: Iterable[PinNotice]) -> Iterator[str]:
    """Yield an error for each line whose release is unknown, and a notice for each of the others."""
    for notice in notices:
        file = absolute(Path(notice.path))
        path = file.relative_to(repository_of(file.parent) or file.parent).as_posix()
        command = "error" if notice.verdict == "unknown" else "notice"
        yield _annotation(command, path, notice.line, "pin", f"{notice.reason} {notice.remedy}".strip())


def _annotation(command: str, path: str, line: int, title: str, message: str) -> str:
    """Write one command. Its message names the place too, since the log has nothing else of those past the tenth."""
    file = _escaped(path).replace(":", "%3A").replace(",", "%2C")
    return f"::{command} file={file},line={line},title=ruledrift {title}::{_escaped(f'{path}:{line}: {message}')}"


def _results(findings: list[Finding]) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    for finding in findings:
        fingerprint = hashlib.sha256(ascii(identity(finding)).encode()).hexdigest()[:16]
        seen[fingerprint] += 1
        path = os.fsencode(finding.repository_path)
        region = {"startLine": finding.line, "startColumn": 1, "endLine": finding.line, "endColumn": finding.end_column}
        yield {
            "ruleId": finding.check,
            "level": finding.level,
            "message": {"text": _text(finding).translate(_SARIF_ESCAPES)},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": quote(path)}, "region": region}}],
            # GitHub's upload adds `primaryLocationLineHash` itself, and warns of any other value.
            "partialFingerprints": {"ruledrift/v1": f"{fingerprint}:{seen[fingerprint]}"},
        }


def _text(finding: Finding) -> str:
    return " ".join(filter(None, [finding.message, finding.fix, finding.url]))


def _escaped(text: str) -> str:
    return for_logs(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
