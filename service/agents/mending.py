"""Makes the edits that findings carry. It changes nothing else in a file, and writes each whole or not at all."""

from __future__ import annotations

import difflib
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from service.agents.audit import findings_of
from service.agents.checks.finding import Edit, Finding
from service.agents.files.paths import folder_of, is_inside
from service.agents.profile.knowledge import Knowledge
from service.agents.workspace import Workspace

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
        for path, own in by_path.items():
            if not any(is_inside(Path(path), folder) for folder in _folders_of(workspace)):
                left[path] = f"{path} was not mended, since it lies outside the project."
            elif (after := _edited(contents[path], [edit for finding in own for edit in finding.edits])) is None:
                left[path] = f"{path} was not mended, since its text is not where it was expected."
            else:
                earlier = mends.get(path, Mend(path, contents[path], after, []))
                mends[path] = Mend(path, earlier.before, after, earlier.findings + own)
        workspace = workspace.with_contents({path: mend.after for path, mend in mends.items()})
    return list(mends.values()), list(left.values())


def write(mend: Mend) -> None:
    """Replace the file, or the one that it links to. Raises OSError, and then leaves it as it was."""
    target = Path(os.path.realpath(mend.path))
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


def _folders_of(workspace: Workspace) -> list[Path]:
    """Return the project's root, or where it has none, the folders that were named."""
    if workspace.root:
        return [workspace.root]
    return [folder_of(path) for path in workspace.paths]


def _edited(content: bytes, edits: Sequence[Edit]) -> bytes | None:
    """Return the content with the edits made. None if one of them doesn't find its text."""
    lines = _LINE.findall(content.decode(errors="surrogateescape"))
    # From the right, so that the columns of the others still hold.
    for edit in sorted(set(edits), key=lambda edit: (edit.line, edit.column), reverse=True):
        line = "".join(lines[edit.line - 1 : edit.line])
        whole = rf"(?<![\w(:-]){re.escape(edit.old)}(?![\w-])" if edit.old[-1].isalnum() else re.escape(edit.old)
        found = re.compile(whole).search(line, edit.column) or re.compile(re.escape(edit.old)).match(line, edit.column)
        if found is None:
            return None
        rest = line[found.end() :] if edit.new else line[found.end() :].lstrip(" \t")
        changed = line[: found.start()] + edit.new + rest
        lines[edit.line - 1] = changed if changed.strip() else ""
    return "".join(lines).encode(errors="surrogateescape")
