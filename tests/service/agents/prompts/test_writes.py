"""Which paths a prompt has its reader write."""

import pytest

from service.agents.prompts.text import Prompt
from service.agents.prompts.writes import paths_to_write


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write the plan to `docs/plan.md`, and the list to `out/list.txt`.", ["docs/plan.md", "out/list.txt"]),
        ("You write the specification to docs/spec.md.", ["docs/spec.md"]),
        ("Update `CHANGELOG.md`. Create `.npmrc`.", ["CHANGELOG.md", ".npmrc"]),
        ("Read `src/app.py`, and save your notes in `./notes.md`.", ["notes.md"]),
        ("Save the results to:\n- `out/a.json`", ["out/a.json"]),
        ("Never write to `src/main.py`.", []),
        ("Write it to `out/{name}.md` or `out/<date>.md`.", []),
        ("Write it as described in `docs/style.md`.", []),
        ("Write them under `src/`, and update `maven.compiler.source`.", []),
        ("Write the server in Node.js.", []),
        ("Remind the developer to add it to `.npmrc`.", []),
        ("Check that the keys are stored in `keys.json`, by what is saved in `list.txt`.", []),
    ],
)
def test_a_path_counts_only_where_it_is_to_be_written(text, expected):
    assert [found.path for found in paths_to_write(Prompt(text.split("\n"))) if found.is_whole] == expected


def test_a_path_can_be_meant_in_the_main_checkout():
    found = paths_to_write(Prompt(["Write `a.txt`. Write your status to `b.txt` in the main checkout."]))
    assert [path.is_in_main_checkout for path in found] == [False, True]
