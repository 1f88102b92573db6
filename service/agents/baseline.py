"""The findings that a project has accepted, so that only new ones are reported."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from scrapers.errors import UsageError
from service.agents.files.json_files import read_json
from service.agents.finding import Finding

MAX_BYTES = 100 * 2**20
_PARTS = ("path", "check", "subject", "excerpt")


def identity(finding: Finding) -> tuple[str, ...]:
    """Return what a finding is known by. That has no line number, so that it survives edits elsewhere in the file."""
    return finding.repository_path, finding.check, finding.subject, finding.excerpt


def write_baseline(path: Path, findings: Sequence[Finding]) -> None:
    """Write one finding to a line, in order, so that a diff of the file can be read."""
    lines = (json.dumps(dict(zip(_PARTS, found, strict=True))) for found in sorted(map(identity, findings)))
    if len(text := '{"findings": [\n' + ",\n".join(lines) + "\n]}\n") > MAX_BYTES:
        raise UsageError(
            f"{path} would be larger than the limit of {MAX_BYTES // 2**20} MB; use `ignore` for some checks"
        )
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def new_findings(findings: Sequence[Finding], path: Path | None) -> list[Finding]:
    """Return the findings that the baseline at this path doesn't have."""
    if path is None:
        return list(findings)
    accepted, new = _read(path), []
    for finding in findings:
        accepted[known_as := identity(finding)] -= 1
        if accepted[known_as] < 0:
            new.append(finding)
    return new


def _read(path: Path) -> Counter[tuple[str, ...]]:
    if not path.is_file():
        raise UsageError(f"{path}: no such file; make it with --write-baseline")
    try:
        return Counter(tuple(str(entry[part]) for part in _PARTS) for entry in read_json(path, MAX_BYTES)["findings"])
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except (KeyError, TypeError):
        raise UsageError(f"{path} is not a baseline; make one with --write-baseline") from None
