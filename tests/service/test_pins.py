"""The release that a project is on, and the move of it that a pull request makes."""

import json
from pathlib import Path

import pytest

from service.agents.files.pins import pins_for
from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.programs import executable, publish, stand_in
from tests.support.repositories import commit, git

AGENT, PACKAGE = ".claude/agents/a.md", "@anthropic-ai/claude-code"
NEWEST = read_bundle().measurements[-1].release


def manifest(version):
    return json.dumps({"devDependencies": {PACKAGE: version}})


def dockerfile(version):
    return f"FROM node\nARG CLAUDE={version}\nRUN npm install -g \\\n  {PACKAGE}@${{CLAUDE}}\n"


@pytest.mark.parametrize(
    "files",
    [
        {".ruledrift.toml": '\ufeff[audit]\r\nat = "2.1.215"\r\n'},
        {"package.json": manifest("2.1.215")},
        {
            "package.json": manifest("^2.1.0"),
            "package-lock.json": json.dumps({"packages": {f"node_modules/{PACKAGE}": {"version": "2.1.215"}}}),
        },
        {"package.json": manifest("^2.1.0"), "yarn.lock": f'"{PACKAGE}@^2.1.0":\n  version "2.1.215"\n'},
        {
            "package.json": manifest("^2.1.0"),
            "pnpm-lock.yaml": f"  '{PACKAGE}':\n    specifier: ^2.1.0\n    version: 2.1.215\n",
        },
        {"mise.toml": f'[tools]\n"npm:{PACKAGE}" = "2.1.215"\n'},
        {".tool-versions": "nodejs 22.1.0\nclaude 2.1.215 # pinned\n"},
        {"Dockerfile": dockerfile("2.1.215")},
        {".devcontainer/Dockerfile": "RUN curl -fsSL https://claude.ai/install.sh | bash -s 2.1.215\n"},
    ],
    ids=lambda files: list(files)[-1],
)
def test_the_pin_is_read_from_where_the_release_is_installed(write, files):
    for name, text in files.items():
        write(name, text)
    assert str(pins_for(Path().absolute()).chosen) == f"v2.1.215, the pin in {list(files)[-1]}"


def test_a_range_with_no_lock_file_is_no_pin(cli, write):
    write(AGENT, agent())
    write("package.json", manifest("^2.1.0"))
    run = cli("diff")
    assert run.code == 2
    assert "`^2.1.0` in package.json is no pin" in run.err


def test_pins_that_disagree_are_named_and_only_at_settles_them(cli, write):
    write(AGENT, agent())
    write("package.json", manifest("2.1.215"))
    write("Dockerfile", dockerfile("2.1.250"))
    assert "The pins disagree" in cli("audit").out
    run = cli("diff")
    assert run.code == 2
    assert "v2.1.215 in package.json" in run.err
    assert "v2.1.250 in Dockerfile" in run.err
    write(".ruledrift.toml", '[audit]\nat = "2.1.250"')
    assert cli("diff", "--json").json["old"]["release"] == "2.1.250"


def test_each_package_is_judged_from_its_own_pin(cli, write):
    for folder, version in ((".", "2.1.340"), ("packages/old", "2.1.215")):
        write(f"{folder}/{AGENT}", agent())
        write(f"{folder}/package.json", manifest(version))
    assert [json.loads(line)["old"]["release"] for line in cli("diff", "--json").out.splitlines()] == [
        "2.1.340",
        "2.1.215",
    ]


def test_a_dist_tag_works_where_latest_does(cli, write, tmp_path, monkeypatch):
    publish(tmp_path / "bin", "2.1.215")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert cli("rules", "--at", "stable", "--json").json["basis"]["release"] == "2.1.215"


def test_installed_works_through_a_version_managers_link(cli, tmp_path, monkeypatch):
    real = stand_in(tmp_path / "versions/claude", "2.1.215")
    shim = f"import os, sys\nassert sys.argv[0].endswith('claude')\nos.execv({str(real)!r}, sys.argv)"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").symlink_to(executable(tmp_path / "manager", shim))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert cli("rules", "--at", "installed", "--json").json["basis"]["release"] == "2.1.215"


class TestBase:
    @pytest.fixture(autouse=True)
    def repository(self, write, tmp_path, monkeypatch):
        write(f"project/{AGENT}", agent("tools: Read, Agent"))
        write("project/.ruledrift.toml", '[audit]\nat = "2.1.216"')
        write("project/Dockerfile", dockerfile("2.1.216"))
        monkeypatch.chdir(tmp_path / "project")
        git("init")
        commit()

    def test_with_no_move_it_says_so_and_passes(self, cli):
        run = cli("diff", "--base", "HEAD", "--fail-on", "notice")
        assert run.code == 0
        assert "No pin of Claude Code has moved" in run.out

    def test_a_pin_that_moved_is_judged_even_where_at_did_not(self, cli, write):
        write("project/Dockerfile", dockerfile("2.1.217"))
        run = cli("diff", "--base", "HEAD", "--fail-on", "breaking", "--format", "github")
        assert run.code == 1
        assert run.out.startswith(f"::error file={AGENT},line=4,title=ruledrift upgrade::{AGENT}:4: loses Agent")

        write("project/.ruledrift.toml", '[audit]\nat = "2.1.216"\naccept = ["nesting.max_depth@2.1.217"]')
        assert cli("diff", "--base", "HEAD", "--fail-on", "breaking").code == 0

    def test_a_pin_that_turns_into_a_range_is_not_passed(self, cli, write):
        write("project/Dockerfile", dockerfile("latest"))
        assert cli("diff", "--base", "HEAD").code == 2

    def test_a_revision_that_is_not_there_is_named(self, cli):
        run = cli("diff", "--base", "origin/main")
        assert run.code == 2
        assert "origin/main" in run.err


class TestPin:
    @pytest.fixture(autouse=True)
    def project(self, write):
        write(".ruledrift.toml", '\ufeff[audit]\r\nat = "2.1.340"\r\n')
        write(AGENT, agent("tools: Read, Write\nmodel: sonnet", "Save what you learn to `out/findings.md`."))

    def test_audit_and_explain_use_it_and_say_so_and_a_flag_beats_it(self, cli):
        pinned = cli("audit", ".")
        assert "a.md:7: warning [report-file]" in pinned.out
        assert "the pin in .ruledrift.toml" in pinned.out
        assert cli("audit", ".", "--at", "2.1.347", "--json").json["findings"] == []
        told = cli("explain", AGENT, "--json").json
        assert "claude-sonnet-5-5" in told["model"]
        assert told["effort"]

    def test_a_bare_diff_goes_from_it_to_the_newest_release_from_any_subfolder(self, cli, monkeypatch):
        monkeypatch.chdir(".claude")
        found = cli("diff", "--json").json
        assert (found["old"]["release"], found["new"]["release"]) == ("2.1.340", NEWEST)
        assert cli("diff", "2.1.357", "latest", "--json").json["new"]["release"] == NEWEST

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            ('database_url = "sqlite:///x"', "it holds only [audit]"),
            ('[destinations.a]\nurl = "http://127.0.0.1:9"', "it holds only [audit]"),
            ('[audit]\nmeasure = "./run"', "it holds only [audit]"),
            ('[audit]\nat = "./claude"', "audit.at"),
            ('[audit]\nat = "installed"', "audit.at"),
            ('[audit]\nbaseline = "../elsewhere.json"', "outside the project"),
        ],
    )
    def test_a_cloned_projects_file_is_not_trusted(self, cli, write, content, cause):
        write(".ruledrift.toml", content)
        run = cli("audit", ".")
        assert run.code == 2
        assert cause in run.err
