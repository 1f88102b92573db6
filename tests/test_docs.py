"""The manual names everything that the product has, and its examples work."""

import json
import re
import shlex
import subprocess
from argparse import _SubParsersAction
from pathlib import Path

import httpx
import pytest

from scrapers.page.read import read_document
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.claims import NUMBER, Claim, OneValue, number
from scrapers.page.reading.remarks import settle
from scrapers.page.reading.sentences import sentences_of
from scrapers.rules import RULES
from scrapers.rules.rule import Rule, falls
from service.agents.checks import CHECKS
from service.cli.arguments import build_parser
from service.settings import load_settings
from service.settings.audit import AUDIT_KEYS
from service.settings.destinations import DESTINATION_KEYS
from service.settings.loading import PREFIX, READERS
from tests.support.processes import COMMAND

ROOT = Path(__file__).parent.parent
DOCS = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
README = (ROOT / "README.md").read_text(encoding="utf-8")
MANUAL = "\n".join(DOCS.values())


def missing(names, text):
    return [name for name in names if not re.search(rf"{re.escape(name)}(?![\w-])", text)]


def first_column(text):
    cells = re.findall(r"(?m)^\| (`[^|]+)", text)
    return set(re.findall(r"`([^`]+)`", " ".join(cells)))


def example(text, language):
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def commands_and_flags(parser):
    yield parser.prog
    for action in parser._actions:
        yield from set(action.option_strings) - {"-h", "--help"}
        if isinstance(action, _SubParsersAction):
            for command in action.choices.values():
                yield from commands_and_flags(command)


def test_every_setting_has_a_row_and_no_other_does():
    variables = {PREFIX + key.upper() for key in (*READERS, "config")}
    assert first_column(DOCS["settings"]) == variables | set(DESTINATION_KEYS)
    assert missing([f"{key} =" for key in AUDIT_KEYS], DOCS["ci"]) == []


def test_every_command_and_flag_is_named():
    assert missing(commands_and_flags(build_parser()), MANUAL) == []


def test_every_rule_has_a_row_and_no_other_does():
    assert {name for name in first_column(DOCS["rules"]) if "." in name} == set(RULES)


def test_every_audit_check_has_a_row():
    assert set(CHECKS) <= first_column(DOCS["audit"])


def test_every_route_and_metric_is_named(serve):
    url = serve("--no-checks").url
    assert missing(httpx.get(f"{url}/openapi.json").json()["paths"], MANUAL) == []
    assert missing(re.findall(r"(?m)^ruledrift_\w+", httpx.get(f"{url}/metrics").text), DOCS["operating"]) == []


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("command", "shown"), re.findall(r"(?ms)^\$ ruledrift (.*?)\n(.*?)(?=^\$ |^```)", README))
def test_the_readme_shows_what_its_commands_print(started, cli, monkeypatch, command, shown):
    monkeypatch.chdir(ROOT)
    printed = " ".join(cli(*command.split()).out.split())
    assert [part for part in re.split("[…\n]", shown) if " ".join(part.split()) not in printed] == []


def test_the_documented_backup_keeps_the_last_one_if_the_export_fails(write):
    (command,) = re.findall(r"(?m)^docker exec ruledrift ruledrift (export .*)", DOCS["operating"])
    backup = write("backup.jsonl.gz", "good")
    failed = subprocess.run(f"{shlex.join(COMMAND)} {command}", shell=True, capture_output=True)
    assert (failed.returncode, backup.read_text()) == (1, "good")


def test_the_example_payload_has_the_fields_of_a_real_one(cli):
    shown, real = json.loads(example(DOCS["alerts"], "json")), cli("demo", "--json").json
    assert shown["data"].keys() == real["data"].keys()
    assert shown["data"]["changes"][0].keys() == real["data"]["changes"][0].keys()


def test_the_example_settings_file_loads(write):
    settings = load_settings({}, str(write("ruledrift.toml", example(DOCS["settings"], "toml"))))
    assert [(d.name, d.format) for d in settings.destinations] == [("on-call", "slack"), ("platform", "json")]
    assert settings.warnings == ()


def test_the_example_rule_reads_a_page():
    tools = {tool.__name__: tool for tool in (Rule, Claim, OneValue, Anchor, number, falls)}
    rule = eval(example(DOCS["architecture"], "python"), {**tools, "NUMBER": NUMBER})
    page = read_document("A subagent is stopped after ten minutes. Before v2.1.5, it was stopped after 5 minutes.")
    assert settle(rule.read(sentences_of(page, ""))).value == 10
