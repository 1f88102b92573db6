"""Every public name of a release can still be imported, and called as it could be then.

A line of a fixture is `module`, `module:name` or `module:name(parameters)`, where `=` marks a default.
"""

import inspect
from pkgutil import resolve_name

import pytest

from tests.support.pages import FIXTURES

LISTS = sorted(FIXTURES.glob("release-*-names.txt"))


def _fault(line):
    name, has_parameters, written = line.removesuffix(")").partition("(")
    try:
        found = resolve_name(name if ":" in name else f"{name}:")
    except (ImportError, AttributeError) as error:
        return str(error)
    return _call_fault(inspect.signature(found), written.split(", ") if written else []) if has_parameters else None


def _call_fault(signature, parameters):
    star = next((index for index, name in enumerate(parameters) if name.startswith("*")), len(parameters))
    positional = [name.rstrip("=") for name in parameters[:star]]
    named = [name for name in parameters if not name.startswith("*")]
    if list(signature.parameters)[: len(positional)] != positional:
        return f"its parameters are now {signature}"
    try:
        signature.bind(*positional, **{name.rstrip("="): None for name in named[star:]})
        signature.bind(**{name: None for name in named if not name.endswith("=")})
    except TypeError as error:
        return str(error)
    return None


@pytest.mark.parametrize("names", LISTS, ids=lambda path: path.stem)
def test_every_released_name_takes_the_calls_that_it_took(names):
    lines = names.read_text().splitlines()
    assert lines
    assert {line: fault for line in lines if (fault := _fault(line))} == {}
