"""The steps of a GitHub workflow or a composite action: uses of Claude Code's action, and `run` lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scrapers.facts import Json
from service.agents.files.json_files import table_in
from service.agents.pins.pin import ACTIONS, Pin, Product, Role
from service.agents.pins.readers.formats import parse_yaml, tables_in, texts_by_name
from service.agents.pins.readers.installs import Installs
from service.agents.pins.trees import Tree

_EXPRESSION = re.compile(r"\$\{\{(.{0,500}?)\}\}")
# For the shell's parser, an expression that only a run would tell becomes a variable that nothing sets.
_STAND_IN = re.compile(r"\$\{expression_((?:[0-9a-f]{2})+)\}")
_MAX_VALUE = 100_000


def read(path: Path, tree: Tree) -> Iterator[Pin]:
    workflow = tree.parsed(path, parse_yaml)
    inputs = _input_defaults(workflow)
    of_workflow = _with_variables({}, workflow, inputs)
    for job in (*tables_in(workflow.get("jobs")), table_in(workflow, "runs")):
        steps = tables_in(job.get("steps"))
        yield from filter(None, (_used_by(step, path) for step in steps))
        yield from _run_by(steps, path, inputs, _with_variables(of_workflow, job, inputs))


def _used_by(step: Json, path: Path) -> Pin | None:
    action, _, ref = texts_by_name(step).get("uses", "").strip().partition("@")
    if action.lower() not in ACTIONS:
        return None
    # Given a program, the action installs none. An expression may turn out to be empty.
    program = texts_by_name(table_in(step, "with")).get("path_to_claude_code_executable", "")
    has_program = bool(_EXPRESSION.sub("", program).strip())
    return Pin(path, ref, Product(action.lower()), Role.UNUSED if has_program else Role.SIDE)


def _run_by(steps: list[Json], path: Path, inputs: dict[str, str], of_job: dict[str, str]) -> Iterator[Pin]:
    installs = Installs(path, Role.SIDE)
    for step in steps:
        if isinstance(script := step.get("run"), str):
            variables = _with_variables(of_job, step, inputs)
            for pin in installs.in_script(_evaluated(script, variables, inputs), variables):
                written = _STAND_IN.sub(lambda found: bytes.fromhex(found[1]).decode(errors="replace"), pin.written)
                yield replace(pin, written=written)


def _input_defaults(workflow: Json) -> dict[str, str]:
    owners = [workflow, *tables_in(workflow.get("on"))]
    inputs = {name: declared for owner in owners for name, declared in table_in(owner, "inputs").items()}
    return texts_by_name({name: table_in(inputs, name).get("default") for name in inputs})


def _with_variables(outer: dict[str, str], owner: Json, inputs: dict[str, str]) -> dict[str, str]:
    """Return the variables with those that a workflow, a job or a step adds."""
    own = texts_by_name(table_in(owner, "env"))
    return outer | {name: _evaluated(value, outer, inputs) for name, value in own.items()}


def _evaluated(text: str, variables: dict[str, str], inputs: dict[str, str]) -> str:
    """Put in each `${{ … }}`. Of several alternatives, the first that has a value counts."""
    contexts = {"env": variables, "inputs": inputs, "github.event.inputs": inputs}

    def value_of(expression: re.Match[str]) -> str:
        for operand in map(str.strip, expression[1].split("||")):
            context, _, name = operand.rpartition(".")
            if re.fullmatch(r"'[^']*'", operand):
                return operand[1:-1]
            if value := contexts.get(context, {}).get(name):
                return value
        return "${expression_" + expression[0].encode(errors="replace").hex() + "}"

    return _EXPRESSION.sub(value_of, text)[:_MAX_VALUE]
