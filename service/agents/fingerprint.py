"""A digest of all in a project that a verdict rests on, so that an unchanged project is not judged again."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from service.agents.files.definition import Definition
from service.agents.files.hooks import hooks_in
from service.agents.files.project import Project
from service.agents.workspace import Workspace


def fingerprint_of(workspace: Workspace) -> str:
    digest = hashlib.sha256()
    for part in _parts(workspace):
        digest.update(ascii(part).encode())
    return digest.hexdigest()


def _parts(workspace: Workspace) -> Iterator[object]:
    yield workspace.settings, workspace.code_files
    files = [*workspace.files, *workspace.hook_files]
    for file in files:
        yield from _parts_of_file(file)
    for project in dict.fromkeys(file.project for file in files):
        yield _parts_of_settings(project)


def _parts_of_file(file: Definition) -> Iterator[object]:
    yield file.location
    for text in file.texts:
        yield text.path, text.problem, hashlib.sha256(text.content).hexdigest()
    for hook in hooks_in(file):
        # These are read from the hook's scripts, which are not among the project's files.
        yield sorted(hook.named_fields), hook.may_approve


def _parts_of_settings(project: Project) -> object:
    return project, [layer.long_rules for layer in project.layers]
