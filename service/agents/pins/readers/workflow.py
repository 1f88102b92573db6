"""The steps of a GitHub workflow or a composite action: uses of Claude Code's action, and `run` lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from scrapers.facts import Json
from service.agents.files.json_files import table_in
from service.agents.pins.pin import ACTIONS, Pin, Product, Role
from service.agents.pins.readers.formats import parse_yaml, tables_in, texts_by_name
from service.agents.pins.readers.installs import Installs
from service.agents.pins.trees import Tree

_EXPRESSION = re.compile(r"\$\{\{(.{0,500}?)\}\}")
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
    # Given a program, the action installs none.
    has_program = table_in(step, "with").get("path_to_claude_code_executable")
    return Pin(path, ref, Product(action.lower()), Role.UNUSED if has_program else Role.SIDE)


def _run_by(steps: list[Json], path: Path, inputs: dict[str, str], of_job: dict[str, str]) -> Iterator[Pin]:
    installs = Installs(path, Role.SIDE)
    for step in steps:
        if isinstance(script := step.get("run"), str):
            variables = _with_variables(of_job, step, inputs)
            yield from installs.in_script(_evaluated(script, variables, inputs), variables)


def _input_defaults(workflow: Json) -> dict[str, str]:
    owners = [workflow, *tables_in(workflow.get("on"))]
    inputs = {name: declared for owner in owners for name, declared in table_in(owner, "inputs").items()}
    return texts_by_name({name: table_in(inputs, name).get("default") for name in inputs})


def _with_variables(outer: dict[str, str], owner: Json, inputs: dict[str, str]) -> dict[str, str]:
    """Return the variables with those that a workflow, a job or a step adds."""
    own = texts_by_name(table_in(owner, "env"))
    return outer | {name: _evaluated(value, outer, inputs) for name, value in own.items()}


def _evaluated(text: str, variables: dict[str, str], inputs: dict[str, str]) -> str:
    """Put in each `${{ … }}`. One that only a run would tell becomes a shell variable that nothing sets."""
    contexts = {"env": variables, "inputs": inputs, "github.event.inputs": inputs}

    def value_of(expression: re.Match[str]) -> str:
        for operand in map(str.strip, expression[1].split("||")):
            context, _, name = operand.rpartition(".")
            if re.fullmatch(r"'[^']*'", operand):
                return operand[1:-1]
            if value := contexts.get(context, {}).get(name):
                return value
        return "${" + re.sub(r"\W+", "_", expression[1].strip()) + "}"

    return _EXPRESSION.sub(value_of, text)[:_MAX_VALUE]
