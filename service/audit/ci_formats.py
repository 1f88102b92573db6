"""An audit's findings for CI: SARIF, and GitHub's workflow commands."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from scrapers import __version__
from scrapers.snapshot import Json
from service.audit.auditing import Report
from service.audit.findings import CHECKS, Finding, Level
from service.printable import printable


def sarif(report: Report) -> Json:
    rules = [
        {"id": name, **{part: {"text": check.description} for part in ("shortDescription", "fullDescription", "help")}}
        for name, check in CHECKS.items()
    ]
    run = {
        "tool": {"driver": {"name": "ruledrift", "version": __version__, "rules": rules}},
        "results": list(_results(report.findings)),
        "properties": {"basis": report.basis.describe(), "skipped": report.skipped},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def github(report: Report) -> Iterator[str]:
    """Errors first, because GitHub shows only ten of each level."""
    for finding in sorted(report.findings, key=lambda finding: list(Level).index(finding.level)):
        command = "notice" if finding.level is Level.NOTE else finding.level
        file = _escaped(_relative(finding.path)).replace(":", "%3A").replace(",", "%2C")
        yield f"::{command} file={file},line={finding.line},title=ruledrift {finding.check}::{_escaped(_text(finding))}"


def _results(findings: list[Finding]) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    for finding in findings:
        # Without the line number, so that a finding keeps its identity when the file is edited above it.
        path = os.fsencode(_relative(finding.path))
        identity = hashlib.sha256(path + f"|{finding.check}|{finding.message}".encode()).hexdigest()[:16]
        seen[identity] += 1
        region = {"startLine": finding.line, "startColumn": 1, "endLine": finding.line + 1, "endColumn": 1}
        yield {
            "ruleId": finding.check,
            "level": finding.level,
            "message": {"text": _text(finding).replace("[", "\\[").replace("]", "\\]")},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": quote(path)}, "region": region}}],
            "partialFingerprints": {"primaryLocationLineHash": f"{identity}:{seen[identity]}"},
        }


def _text(finding: Finding) -> str:
    return " ".join(filter(None, [finding.message, finding.fix, finding.url]))


def _relative(path: str) -> str:
    """To the working directory, which in CI is the repository."""
    absolute = Path(path).absolute()
    return absolute.relative_to(Path.cwd()).as_posix() if absolute.is_relative_to(Path.cwd()) else path


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
