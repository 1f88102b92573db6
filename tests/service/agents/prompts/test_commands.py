"""Which commands a prompt spells out."""

import random

import pytest

from service.agents.prompts.commands import commands, inline_commands
from service.agents.prompts.text import Prompt


def read(text):
    return [found.code for found in commands(Prompt(text.split("\n"))) if found.is_to_run]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `npm test`, then `npm run lint`.", ["npm test", "npm run lint"]),
        ("1. Execute `./scripts/check.sh`.", ["./scripts/check.sh"]),
        ("Run `tox`.", ["tox"]),
        ("Run\xa0`make\xa0lint`.", ["make lint"]),
        ("Find the commit with `git bisect run make`.", ["git bisect run make"]),
        ("If there is no lock file, run `npm install`.", ["npm install"]),
        ("Loop with `for f in src/*.py; do python3 $f; done`.", ["for f in src/*.py; do python3 $f; done"]),
        ("Run these:\n- `just fmt --check`\n- `just lint all`", ["just fmt --check", "just lint all"]),
        ("Run `ls src/[a-z]*.py ${HOME} src/*.{ts,tsx}`.", ["ls src/[a-z]*.py ${HOME} src/*.{ts,tsx}"]),
        ("Run `git diff @{u}...HEAD > out.txt`.", ["git diff @{u}...HEAD > out.txt"]),
        ("Don't forget to run `make lint`.", ["make lint"]),
        ("| Count | `ls \\| wc -l` |", ["ls | wc -l"]),
        ("Use `git switch main` ✓ | `git checkout main` ✗", ["git switch main"]),
        ("Tell the user to run `make login`.", []),
        ("Never run `git push`.", []),
        ("Run the tests, but do not use `git stash`.", []),
        ("Things to avoid:\n- `rm -rf build`", []),
        ("Run `pytest <file>` and `cat {name}.txt` and `git show [commit]`.", []),
        ("Run the suite in `tests/unit` with `--verbose`.", []),
        ("You mend the warnings of `go vet`. Use `curl -s` for quiet downloads.", []),
    ],
)
def test_a_command_in_a_sentence(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("```bash\n# Look first\nls docs  # all of them\nNAME=$(date)\nexport A=1\n```", ["ls docs"]),
        ("```sh\ncargo test \\\n  --all\n```", ["cargo test \\\n  --all"]),
        ("```sh\nfor d in a b; do\n  make $d\ndone\nmake\n```", ["for d in a b; do\n  make $d\ndone", "make"]),
        ("```sh\nfor d in a b; do\n  make <target>\ndone\nmake\n```", ["make"]),
        ("```sh\ncat <<EOF\nrm it\nEOF\n```", ["cat <<EOF\nrm it\nEOF"]),
        ("```console\n$ git status\nnothing to commit\n```", ["git status"]),
        ("```\nSummary of the work\ngit log -1\n```", ["git log -1"]),
        ("```bash\n# Bad\nrm -rf .\n# Good\ngit clean -n\n```", ["git clean -n"]),
        ("Never do this:\n```bash\ngit push --force\n```", []),
        ("Don't forget the cache:\n```bash\nmake clean\n```", ["make clean"]),
        ("```bash\n# Clean first, to avoid stale files\nmake clean\n```", ["make clean"]),
        ("Run this to avoid stale files:\n```bash\nmake clean\n```", ["make clean"]),
        ("Then run:\n\n    make clean\n    make all\n\nmake sure of it", ["make clean", "make all"]),
        ("```bash\ngit push --force  # NEVER\n```", []),
        ("Ask the user to run this:\n```bash\nmake login\n```", []),
        ("Warn of scripts like this:\n```bash\nrm -rf $DIR\n```", []),
        ("```python\nprint(1)\n```", []),
    ],
)
def test_the_commands_of_a_block(block, expected):
    assert read(block) == expected


def test_a_skills_inline_command_is_not_the_agents_own():
    prompt = Prompt(["The branch: !`git branch --show-current`"])
    assert (list(commands(prompt)), list(inline_commands(prompt))) == ([], [(1, "git branch --show-current")])


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_read_stands_in_the_text_at_its_line(seed):
    chance = random.Random(seed)
    parts = [
        "```bash",
        "```",
        "Run `",
        "`",
        "git log",
        "ls é",
        " <a>",
        " | wc",
        "'",
        "do",
        "# no",
        "\\",
        "$(",
        ")",
        " ",
    ]
    for _ in range(200):
        lines = ["".join(chance.choices(parts, k=chance.randint(1, 4))) for _ in range(8)]
        for line, command, _ in commands(Prompt(lines)):
            assert command.partition("\n")[0] in lines[line - 1]
