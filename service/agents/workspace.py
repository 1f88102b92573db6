"""The files that are audited together, with the settings of their project."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from scrapers.errors import UsageError, suggestion
from scrapers.release_number import Release
from service.agents.checks import CHECKS
from service.agents.files.code import files_defining_agents
from service.agents.files.definition import Definition, read_definition
from service.agents.files.discovery import FileKind, default_paths, discover
from service.agents.files.hooks import hook_files_beside
from service.agents.files.includes import with_includes
from service.agents.files.inventory import Inventory
from service.agents.files.paths import absolute, folder_of, folders_up_from, relative, repository_of
from service.agents.files.project import project_of
from service.agents.pins.finding import pins_for, pins_in
from service.agents.pins.pin import Pins
from service.agents.profile.profiled import ProfiledFile, Profiler
from service.agents.reliance import Reliance
from service.settings.audit import PROJECT_FILE, UNREAD_PIN, AuditSettings, with_project_file

if TYPE_CHECKING:
    from scrapers.release.program import Program
    from service.agents.files.discovery import Location
    from service.agents.profile.knowledge import Knowledge
    from service.agents.profile.rehearsed import Lines, Rehearsal


@dataclass(frozen=True)
class Workspace:
    """One project's files. `paths` are those that were named, or the working folder."""

    files: list[Definition]
    settings: AuditSettings
    paths: Sequence[Path]
    # The `at` of ruledrift's own settings.
    general_pin: Release | None = None
    # The folders of projects inside it that are judged by themselves.
    inner: Sequence[Path] = ()

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.files)

    @cached_property
    def root(self) -> Path | None:
        """The root of the audited repository, and not of one inside it; or else where the project's own file is."""
        start = Path(os.path.realpath(self.paths[0]))
        own = self.settings.file and Path(os.path.realpath(self.settings.file.parent))
        return repository_of(start if start.is_dir() else start.parent) or own

    @cached_property
    def folder(self) -> Path:
        """The folder from which its pins are looked for."""
        return folder_of(self.paths[0])

    @cached_property
    def pins(self) -> Pins:
        return pins_for(self.folder, self.general_pin)

    @cached_property
    def code_files(self) -> list[str]:
        """The source files that define agents, which can't be checked."""
        # The home folder and the root are no project, and would take minutes to search.
        folders = [path for path in self.paths if os.path.isdir(path) and not _is_home_or_root(path)]
        found = (file for folder in folders for file in files_defining_agents(folder))
        return [file.as_posix() for file in found if not any(map(absolute(file).is_relative_to, self.inner))]

    @property
    def is_project(self) -> bool:
        """Whether there is something to judge here. A root that only holds packages is no project."""
        return bool(self.files or not self.inner or self.code_files)

    @property
    def unreadable(self) -> list[str]:
        """The files, folders and settings that could not be read."""
        settings = (path for file in self.files for path in file.project.unreadable)
        files = (file.path for file in self.files if file.is_unreadable and not file.is_unused_handout)
        return list(dict.fromkeys([*files, *settings]))

    @cached_property
    def hook_files(self) -> list[Definition]:
        """The settings and the plugins' files that have hooks, and that are not among its files."""
        homes = {(file.project.homes, file.location.plugin): file for file in self.files}
        found = (hooks for file in homes.values() for hooks in hook_files_beside(file, self.settings))
        own = {os.path.realpath(file.path) for file in self.files if file.location.kind is FileKind.HOOKS}
        return [file for path, file in {os.path.realpath(file.path): file for file in found}.items() if path not in own]

    def profiled_files(self, knowledge: Knowledge, rehearsal: Rehearsal | None = None) -> list[ProfiledFile]:
        """Return each file on one release, and after them each file with hooks."""
        return list(map(self.profiler(knowledge, rehearsal).profiled, [*self.files, *self.hook_files]))

    def profiler(self, knowledge: Knowledge, rehearsal: Rehearsal | None = None) -> Profiler:
        return Profiler(knowledge, self.inventory, self.settings.sessions, rehearsal, self.reliance_of)

    @cached_property
    def reliance_of(self) -> Callable[[Definition, frozenset[str]], Reliance]:
        """Reads what a file relies on, once however many releases it is judged on."""
        return cache(Reliance)

    def rehearsal(self, program: Program, path: Path, only_lines: Lines | None = None) -> Rehearsal:
        """Have the release launch the project's agents; or only the files with these lines, and those lines' calls."""
        # Imported here, because most runs rehearse nothing.
        from service.agents.profile.rehearsed import rehearse

        files = [file for file in (*self.files, *self.hook_files) if only_lines is None or file.path in only_lines]
        return rehearse(files, self.inventory, self.settings.sessions, program, path, only_lines)

    def with_contents(self, contents: dict[str, bytes]) -> Workspace:
        """Return the workspace as it would be if the files at these paths held these contents."""

        def reread(file: Definition) -> Definition:
            own = (
                read_definition(file.location, self.settings, file.project, contents[file.path])
                if file.path in contents
                else file
            )
            return replace(own, included=tuple(map(reread, file.included)))

        return replace(self, files=list(map(reread, self.files)))

    def from_root(self, path: str) -> str:
        """Name a file from the root, with links resolved. Where there is no root, from the working folder."""
        real, root = Path(os.path.realpath(path)), self.root or Path.cwd()
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else path

    def from_project(self, path: str) -> str:
        """Name a file with nothing of where the project lies on this machine."""
        own, start = absolute(Path(path)), absolute(self.paths[0])
        above = (folder.parent for folder in own.parents if folder.name == ".claude")
        roots = filter(None, (self.root, start if ".claude" not in start.parts else None, *above, start.parent))
        return next((own.relative_to(root).as_posix() for root in roots if root in own.parents), own.name)


def read_workspaces(paths: Sequence[Path], general: AuditSettings) -> list[Workspace]:
    """Read one workspace for each project. A package with its own pin or `.ruledrift.toml` is a project too.

    With no path, read what a session would read here, the user's own folder included.
    """
    if not paths:
        return [_read(discover(default_paths()), general, [Path()], with_user=True)]
    # Most folders share those above them, where looking for a pin may mean parsing every workflow.
    top = cache(partial(project_folder, is_project=cache(_has_pin_or_own_file)))
    named: dict[Path | None, list[Path]] = {}
    for path in paths:
        named.setdefault(top(folder_of(path)) or repository_of(folder_of(path)), []).append(path)
    workspaces = []
    for own_paths in named.values():
        workspaces += _with_packages(own_paths, general, top)
    return workspaces


def settings_at(path: Path, general: AuditSettings) -> AuditSettings:
    """Return the audit's settings for a path: the general ones, under those of its project's own file."""
    settings = with_project_file(general, file) if (file := _project_file(path)) else general
    for entry in settings.ignore:
        if (check := entry.partition(":")[0]) not in {*CHECKS, UNREAD_PIN, "*"}:
            raise UsageError(f"audit.ignore: no check is named {check!r}{suggestion(check, [*CHECKS, UNREAD_PIN])}")
    return settings


def require_files(paths: Sequence[Path], workspaces: Sequence[Workspace]) -> None:
    """Raise UsageError for a path with nothing to check, which would otherwise pass in CI for ever."""
    for path in paths:
        folder = absolute(path)
        files = (file.location.path for workspace in workspaces for file in workspace.files)
        code = (Path(name) for workspace in workspaces for name in workspace.code_files)
        if not any(absolute(file).is_relative_to(folder) for file in chain(files, code)) and not discover([path]):
            raise UsageError(f"{path}: there is no agent, skill, command or CLAUDE.md to check; is the path right?")


def _project_file(path: Path) -> Path | None:
    files = (folder / PROJECT_FILE for folder in folders_up_from(folder_of(path)))
    return next(filter(os.path.lexists, files), None)


def _has_pin_or_own_file(folder: Path) -> bool:
    return os.path.lexists(folder / PROJECT_FILE) or bool(pins_in(folder).exact)


def project_folder(folder: Path, is_project: Callable[[Path], bool] = _has_pin_or_own_file) -> Path | None:
    """Return the nearest folder that has a pin, or ruledrift's own file."""
    above = (own for own in folders_up_from(folder) if ".claude" not in own.parts[-3:])
    return next(filter(is_project, above), None)


def _with_packages(paths: list[Path], general: AuditSettings, top: Callable[[Path], Path | None]) -> list[Workspace]:
    """Read the project at these paths, and apart from it each package in it. `top` finds a folder's project."""
    outer = top(folder_of(paths[0]))
    by_package: dict[Path | None, list[Location]] = {None: []}
    for file in discover(paths):
        own = top(absolute(file.scope))
        is_inner = own and own != outer and any(own.is_relative_to(absolute(path)) for path in paths)
        by_package.setdefault(own if is_inner else None, []).append(file)
    packages = [folder for folder in by_package if folder]
    inner = [_read(by_package[folder], general, [relative(folder)]) for folder in packages]
    return [replace(_read(by_package[None], general, paths), inner=packages), *inner]


def _read(found: list[Location], general: AuditSettings, paths: list[Path], *, with_user: bool = False) -> Workspace:
    settings = settings_at(paths[0], general)
    project = cache(lambda folder, plugin: project_of(folder, plugin, with_user=with_user))
    files = [read_definition(file, settings, project(file.path.parent, file.plugin)) for file in found]
    return Workspace([with_includes(file, settings) for file in files], settings, paths, general.at)


def _is_home_or_root(folder: Path) -> bool:
    return absolute(folder) in {Path.home(), absolute(folder).parent} and repository_of(folder) is None
