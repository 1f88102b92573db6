"""Finds the variables that stand where the product's version does, since a number may be given to one elsewhere."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from service.agents.pins.git import Repository
from service.agents.pins.net.leads import is_installer, lead_of, name_leading_to
from service.agents.pins.net.names import Name
from service.agents.pins.net.prose import is_prose

# The file that `$(cat …)` reads, or a variable as shells, make, templates, format strings and `+` have one.
_VARIABLE = re.compile(
    r"\$\((?:(?:shell )?cat |< ?)([\w./-]+)"
    r"""|(?:\$[{(]*|[#%]?\{+|(?<=@)["']\s*\+)\s*(?:[\w-]*\.)*([A-Za-z_][\w-]*)"""
)
# For git, so that it hands over few lines of a repository that speaks of Claude everywhere.
_MAY_USE_ONE = r"claude[-_a-z/]*[@=:/]+[\"' v+]*[$%{#]|claude\.ai/install.*[$]"
_MAX_LINE = 2000

# Each variable or file, with the surest name after which it stands.
Variables = dict[str, Name]


def variables_in(lines: Iterable[str]) -> Variables:
    variables: Variables = {}
    for line in lines:
        if len(line) > _MAX_LINE or "claude" not in line.lower():
            continue
        for found in _VARIABLE.finditer(line):
            lead = lead_of(found)
            name = name_leading_to(lead)
            # After a bare name, a variable is more often an argument or a path.
            if name and (not name.is_bare or name.says_version or is_installer(lead)):
                variable = PurePath(found[1]).name if found[1] else found[2]
                if name.is_official or variable not in variables:
                    variables[variable] = name
    return variables


def variables_of(repository: Repository) -> Variables:
    """Return those of all tracked files."""
    lines = repository.lines_matching(_MAY_USE_ONE)
    return variables_in(line for name, line in lines if not is_prose(PurePath(name)))
