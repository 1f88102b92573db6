"""Makes the edits that findings carry. It changes nothing else in a file, and writes each whole or not at all."""

from __future__ import annotations

import difflib
import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from service.agents.audit import findings_of
from service.agents.files.paths import absolute, folder_of, is_inside, shown
from service.agents.finding import Edit, Finding
from service.agents.profile.knowledge import Knowledge
from service.agents.workspace import Workspace
from storage.links import is_link

# A file's lines as its definition counts them, each with its own end.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# One mend can bring the next to light: a file that loads again has its other fields checked.
_MAX_ROUNDS = 4


@dataclass(frozen=True)
class Mend:
    """One file's content before and after its edits, and the findings that those mend."""

    path: str
    before: bytes
    after: bytes
    findings: list[Finding]

    @property
    def edits(self) -> list[Edit]:
        return list(dict.fromkeys(edit for finding in self.findings for edit in finding.edits))

    def as_diff(self) -> list[str]:
        before, after = (content.decode(errors="replace").splitlines() for content in (self.before, self.after))
        return list(difflib.unified_diff(before, after, self.path, self.path, lineterm=""))


def mends_for(workspace: Workspace, knowledge: Knowledge) -> tuple[list[Mend], list[str]]:
    """Work out the mends. Also return, in words, why each other file that has edits is left alone."""
    mends: dict[str, Mend] = {}
    left: dict[str, str] = {}
    for _ in range(_MAX_ROUNDS):
        contents = {text.path: text.content for file in workspace.files for text in file.texts}
        by_path: dict[str, list[Finding]] = {}
        for finding in findings_of(workspace, workspace.profiled_files(knowledge))[0]:
            if finding.edits and finding.path not in left:
                by_path.setdefault(finding.path, []).append(finding)
        if not by_path:
            break
        for path, findings in by_path.items():
            try:
                _require_in_project(Path(path), workspace)
                after = _edited(contents[path], [edit for finding in findings for edit in finding.edits])
            except ValueError as reason:
                left[path] = f"{path} was not mended, since {reason}."
                continue
            earlier = mends.get(path, Mend(path, contents[path], after, []))
            mends[path] = Mend(path, earlier.before, after, earlier.findings + findings)
        workspace = workspace.with_contents({path: mend.after for path, mend in mends.items()})
    return list(mends.values()), list(left.values())


def write(mend: Mend) -> None:
    """Replace the file. Raises OSError, and then leaves it as it was."""
    target = Path(mend.path)
    if not os.access(target, os.W_OK):
        raise PermissionError(0, "it is read-only")
    if target.read_bytes() != mend.before:
        raise OSError(0, "it was changed while it was being audited")
    with NamedTemporaryFile(dir=target.parent, prefix=".ruledrift-", delete=False) as copy:
        name = copy.name
    try:
        Path(name).write_bytes(mend.after)
        shutil.copymode(target, name)
        _copy_owner(target, name)
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)


def _copy_owner(source: Path, name: str) -> None:
    """Keep a file its owner's where root mends it, as in a container."""
    with suppress(OSError, AttributeError):
        status = source.stat()
        os.chown(name, status.st_uid, status.st_gid)


def _require_in_project(path: Path, workspace: Workspace) -> None:
    """Raise ValueError for a file that a link leads to, or that lies outside the project or the named folders."""
    if link := next(filter(is_link, (absolute(path), *absolute(path).parents)), None):
        raise ValueError(f"{shown(link)} is a link; name the real path to mend it")
    folders = [workspace.root] if workspace.root else map(folder_of, workspace.paths)
    if not any(is_inside(path, folder) for folder in folders):
        raise ValueError("it lies outside the project")


def _edited(content: bytes, edits: Sequence[Edit]) -> bytes:
    """Return the content with the edits made. Raises ValueError if one of them doesn't find its text."""
    # A definition counts its columns from after the mark.
    mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    lines = dict(enumerate(_LINE.findall(content.removeprefix(mark).decode(errors="surrogateescape")), 1))
    # From the right, so that the columns of the others still hold.
    for edit in sorted(set(edits), key=lambda edit: edit.column, reverse=True):
        changed = edit.applied_to(lines.get(edit.line, ""))
        lines[edit.line] = changed if changed.strip() else ""
    return mark + "".join(lines.values()).encode(errors="surrogateescape")
