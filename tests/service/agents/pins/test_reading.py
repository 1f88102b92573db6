"""The release that a project is on."""

import json
from pathlib import Path

import pytest

from service.agents.pins.finding import pins_for
from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.pins import AGENT, LOOKED_UP, PACKAGE, READ, SDK, WORKFLOW, dockerfile, manifest, npm_lock, workflow
from tests.support.programs import executable, publish, stand_in

NEWEST = read_bundle().measurements[-1].release
SAVED = {"plain": lambda text: text, "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", READ)
def test_the_pin_is_read_from_where_the_release_is_installed(write, form, saved):
    files = READ[form]("2.1.215")
    for name, text in files.items():
        write(name, SAVED[saved](text))
    pins = pins_for(Path.cwd())
    assert (pins.chosen.release, pins.chosen.source, pins.warnings) == ("2.1.215", list(files)[-1], [])


@pytest.mark.parametrize("form", LOOKED_UP)
def test_an_exact_sdk_or_action_is_read_and_waits_for_its_release(write, form):
    for name, text in LOOKED_UP[form]("0.2.94").items():
        write(name, text)
    pins = pins_for(Path.cwd())
    assert pins.chosen is None
    assert {pin.version for pin in pins.in_use} == {"0.2.94"}


def test_an_action_on_its_major_tag_is_named_as_following_the_newest_release(cli, write):
    write(AGENT, agent())
    write(WORKFLOW, workflow("uses: anthropics/claude-code-action@v1"))
    assert f"@v1` in {WORKFLOW} is no pin: it follows the newest release" in cli("audit").out


def test_a_lock_that_its_range_has_left_behind_pins_nothing(write):
    write("package.json", manifest("^2.1.250"))
    write("package-lock.json", npm_lock("2.1.215"))
    assert pins_for(Path.cwd()).chosen is None


def test_the_projects_own_install_beats_a_workflows_and_of_those_the_oldest_counts(write):
    write(WORKFLOW, workflow(f"run: npm i -g {PACKAGE}@2.1.250"))
    write("package.json", manifest("0.3.216", SDK))
    assert pins_for(Path.cwd()).chosen.release == "2.1.216"
    write("Dockerfile", dockerfile("2.1.299"))
    pins = pins_for(Path.cwd())
    assert pins.chosen.release == "2.1.299"
    assert pins.warnings[0].startswith("The pins disagree")


def test_a_pin_from_before_the_history_doesnt_stop_the_audit(cli, write):
    write(AGENT, agent())
    write(WORKFLOW, workflow(f"run: npm i -g {PACKAGE}@1.0.17"))
    run = cli("audit")
    assert run.code == 0
    assert f"Not judged at v1.0.17, the pin in {WORKFLOW}" in run.out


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
