"""Finds the commands of a script that install Claude Code or its SDK."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scrapers.release_number import RELEASE_PATTERN
from service.agents.pins.pin import Pin, Product, Role
from service.agents.pins.readers.python import asked_of_sdk
from service.agents.pins.readers.shell import Shell

_SHELLS = {"sh", "bash", "zsh", "ash", "dash"}
_ONLY_PRINT = {"echo", "printf"}
_NODE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "volta"}
_NODE_RUNNERS = {"npx", "bunx", "pnpx", "dlx", "exec", "x"}
_PYTHON_MANAGERS = {"pip", "pip3", "pipx", "uv", "uvx", "poetry", "pdm"}
_SYSTEM_MANAGERS = {"apt", "apt-get", "apk", "dnf", "yum"}
_INSTALLING = {"install", "i", "add", "--with"}

_NPM_PACKAGE = re.compile(rf"({Product.CLAUDE_CODE}|{Product.NPM_SDK})(?:@(.*))?")
# A distribution adds a revision of its own, as in `2.1.250-1` and `2.1.250-r1`.
_SYSTEM_PACKAGE = re.compile(rf"claude-code(?:[=~-]({RELEASE_PATTERN})(?:-.*)?|=(.+))?")
_DOWNLOAD = re.compile(r"\S+/(?:claude-code-releases|anthropics/claude-code/releases/download)/([^/]+)/.*", re.DOTALL)
_INSTALLER = "claude.ai/install.sh"
_MAX_NESTING = 3


@dataclass
class Installs:
    """Reads the scripts of one file in order, since one may run the installer that an earlier one saved."""

    file: Path
    role: Role
    _installer_names: set[str] = field(default_factory=set)

    def in_script(self, script: str, variables: Mapping[str, str], depth: int = 0) -> Iterator[Pin]:
        if not (self._installer_names or any("claude" in text.lower() for text in (script, *variables.values()))):
            return
        shell = Shell(variables)
        has_installer_as_input = False
        for words in shell.commands(script):
            if not words or words[0] in _ONLY_PRINT:
                continue
            if has_installer_as_input and words[0] == ">":
                self._installer_names.add(posixpath.basename(words[1]))
            yield from self.in_command(words, has_installer_as_input=has_installer_as_input)
            if depth < _MAX_NESTING and (inner := _script_given_to_shell(words)):
                yield from self.in_script(inner, shell.variables, depth + 1)
            has_installer_as_input = _fetches_installer(words)

    def in_command(self, words: list[str], *, has_installer_as_input: bool = False) -> Iterator[Pin]:
        if _fetches_installer(words):
            self._installer_names.update(map(posixpath.basename, words[1:]))
        if (arguments := self._arguments_of_installer(words, has_installer_as_input)) is not None:
            yield self._pin(next((word for word in arguments if not word.startswith("-")), ""))
        for product, version in _packages_in(words):
            yield self._pin(version, product)

    def _arguments_of_installer(self, words: list[str], has_installer_as_input: bool) -> list[str] | None:
        """Return what the command gives to Claude Code's installer. None if it doesn't run that."""
        names = list(map(posixpath.basename, words))
        if names[:2] == ["claude", "install"]:
            return words[2:]
        if names[0] in self._installer_names:
            return words[1:]
        shell = next((index for index, name in enumerate(names) if name in _SHELLS), None)
        if shell is None:
            return None
        script = next((index for index in range(shell + 1, len(words)) if not words[index].startswith("-")), None)
        if has_installer_as_input and (
            script is None or any(re.fullmatch(r"-\w*s\w*", word) for word in words[shell:])
        ):
            return words[shell + 1 :]
        if script and (names[script] in self._installer_names or _is_installer_in_place(words[script])):
            return words[script + 1 :]
        return None

    def _pin(self, version: str, product: Product = Product.CLAUDE_CODE) -> Pin:
        role = self.role if product is Product.CLAUDE_CODE else Role.SIDE
        return Pin(self.file, version or "latest", product, role)


def _packages_in(words: list[str]) -> Iterator[tuple[Product, str]]:
    """Yield each product that a package manager's command installs or that a command downloads, with its version."""
    names = set(map(posixpath.basename, words))
    is_install = bool(names & _INSTALLING)
    # One variable may hold several packages.
    arguments = [part for word in words for part in ([word] if "$" in word else word.split())]
    for word in arguments:
        if download := _DOWNLOAD.fullmatch(word):
            yield Product.CLAUDE_CODE, download[1]
        elif package := _NPM_PACKAGE.fullmatch(word):
            # With no version, `npx` runs the project's own.
            if (is_install and names & _NODE_MANAGERS) or (package[2] and names & _NODE_RUNNERS):
                yield Product(package[1]), package[2] or ""
        elif is_install and names & _SYSTEM_MANAGERS and (package := _SYSTEM_PACKAGE.fullmatch(word)):
            yield Product.CLAUDE_CODE, package[1] or package[2] or ""
        elif is_install and names & _PYTHON_MANAGERS and (version := asked_of_sdk(word)):
            yield Product.PYPI_SDK, version


def _fetches_installer(words: list[str]) -> bool:
    return any(re.fullmatch(rf"\S*{re.escape(_INSTALLER)}", word) for word in words)


def _is_installer_in_place(word: str) -> bool:
    """Whether the word is the installer itself, as `<(curl …)` and `$(curl …)` are."""
    return word.startswith(("<(", "$(")) and _INSTALLER in word


def _script_given_to_shell(words: list[str]) -> str | None:
    """Return the script in a command such as `bash -lc SCRIPT` or `su node -c SCRIPT`."""
    if {*_SHELLS, "su", "runuser"}.isdisjoint(map(posixpath.basename, words)):
        return None
    return next((words[index + 1] for index, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c", word)), None)
