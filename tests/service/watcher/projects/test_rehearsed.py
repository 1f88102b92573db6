"""The standing of each project while releases come and go, with a stand-in for the program."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from storage.db import marks
from storage.watch import begun_mark
from tests.support.agents import agent
from tests.support.notes import changelog
from tests.support.projects import newly_broken
from tests.support.servers import eventually

pytestmark = pytest.mark.journey

LEAD = agent("tools: Read, Agent", "The secret plan.")


def listed(cli):
    return {project["name"]: project for project in cli("status", "--json").json["projects"]}


def test_serve_gives_each_project_its_rehearsed_verdict_in_one_alert(release, receiver, serve, env, write, site):
    write("shop/.claude/agents/lead.md", LEAD)
    write("blog/.claude/agents/reader.md", agent("tools: Read"))
    env(AGENTS="shop,blog", INTERVAL="0.5s")
    site.changelog = changelog({"9.0.2": ["Added a font"], "9.0.1": ["Added a theme"], "9.0.0": ["Added subagents"]})
    release("9.0.0", depth=5)
    service = serve()
    eventually(lambda: "measured v9.0.0" in service.log)
    release("9.0.1", depth=1)
    (event,) = eventually(lambda: receiver.events("release.changed"))
    shop, blog = event["data"]["projects"]
    assert (shop["name"], shop["verdict"], shop["rehearsed"]) == ("shop", "breaks", True)
    assert shop["files"] == [".claude/agents/lead.md:4 loses the Agent tool"]
    assert (blog["name"], blog["verdict"]) == ("blog", "clear")
    assert "secret" not in str(event)


@pytest.mark.parametrize("pin", ["", 'at = "9.0.0"'])
def test_a_told_break_stands_on_later_releases_though_its_line_moves(watch, receiver, env, write, cli, pin):
    write("shop/.ruledrift.toml", f"[audit]\n{pin}")
    env(AGENTS=write("shop/.claude/agents/lead.md", LEAD).parents[2])
    watch("9.0.0", depth=5)
    watch("9.0.1", depth=1)
    write("shop/.claude/agents/lead.md", agent("color: red\ntools: Read, Agent"))
    watch("9.0.2", depth=1)
    shop = listed(cli)["shop"]
    assert (shop["release"], shop["verdict"], shop["hits"][0]["line"]) == ("9.0.2", "breaks", 5)
    assert len(receiver.events("release.changed")) == 1

    watch("9.0.3", depth=5)
    assert listed(cli)["shop"]["verdict"] != "breaks"


def test_a_file_that_was_away_while_releases_passed_is_judged_on_them(watch, receiver, env, write, cli):
    write("shop/.claude/agents/reader.md", agent("tools: Read").replace("helper", "reader"))
    file = write("shop/.claude/agents/lead.md", LEAD)
    env(AGENTS="shop")
    watch("9.0.0", depth=5)
    file.rename("aside.md")
    watch("9.0.1", depth=1)
    watch("9.0.2", depth=1)
    for _ in range(2):
        Path("aside.md").rename(file)
        cli("check")
        assert (listed(cli)["shop"]["verdict"], newly_broken(receiver)) == ("breaks", ["shop"])
        file.rename("aside.md")
        cli("check")


def test_an_old_break_follows_its_renamed_file_and_is_told_again_if_its_mend_is_undone(
    watch, receiver, env, write, cli
):
    file = write("shop/.claude/agents/lead.md", LEAD)
    env(AGENTS="shop")
    for version, depth in (("9.0.0", 5), ("9.0.1", 1), ("9.0.2", 1)):
        watch(version, depth=depth)
    file = file.rename(file.with_name("chief.md"))
    for text, breaks, times_told in ((LEAD, True, 1), (agent("tools: Read"), False, 1), (LEAD, True, 2)):
        file.write_text(text)
        cli("check")
        assert (listed(cli)["shop"]["verdict"] == "breaks", len(newly_broken(receiver))) == (breaks, times_told)


def test_a_project_that_was_away_is_judged_on_all_that_it_missed(watch, receiver, env, write, cli):
    write("shop/.claude/agents/lead.md", LEAD)
    env(AGENTS="shop")
    watch("9.0.0", depth=5)
    shutil.move("shop", "aside")
    watch("9.0.1", depth=1)
    watch("9.0.2", depth=1)
    assert (cli("status", "--json").json["ok"], listed(cli)["shop"]["verdict"]) == (False, "unknown")

    shutil.move("aside", "shop")
    cli("check")
    told = receiver.events()[-1]["data"]
    assert (told["from_release"], told["to_release"], told["severity"]) == ("9.0.0", "9.0.2", "breaking")
    assert newly_broken(receiver) == ["shop"]


@pytest.mark.parametrize("fault", ["no download", "killed"])
def test_a_rehearsal_that_fails_is_predicted_and_made_up_for(watch, release, receiver, env, write, cli, rig, fault):
    write("shop/.claude/agents/lead.md", LEAD)
    env(AGENTS="shop")
    watch("9.0.0", depth=5)
    package = Path("registry/9.0.0.tgz")
    content = package.read_bytes()
    if fault == "no download":
        package.unlink()
    else:
        with rig.installation() as installation, installation.database.write() as connection:
            marks.save(connection, begun_mark("rehearsal"), content=True)
    watch("9.0.1", depth=1)
    assert (listed(cli)["shop"]["rehearsed"], newly_broken(receiver)) == (False, ["shop"])
    assert "a prediction stands in" in cli("status").out

    package.write_bytes(content)
    cli("check")
    assert (listed(cli)["shop"]["rehearsed"], newly_broken(receiver)) == (True, ["shop"])


def test_a_release_that_can_not_be_recorded_leaves_no_project_clear(watch, release, env, write, cli):
    write("blog/.claude/agents/reader.md", agent("tools: Read"))
    env(AGENTS="blog")
    watch("9.0.0")
    release("9.0.1", fault="crashes")
    cli("check")
    assert (listed(cli)["blog"]["release"], listed(cli)["blog"]["verdict"]) == ("9.0.1", "unknown")


def test_a_project_that_can_not_be_read_costs_the_others_nothing_and_thirty_fit_a_message(watch, receiver, env, write):
    names = [f"project-{number}" for number in range(29)]
    for name in names:
        write(f"{name}/.claude/agents/a.md", agent("tools: Read, Agent" if name == names[-1] else "tools: Read"))
    env(AGENTS=",".join(["missing", *names]), WEBHOOK_FORMAT="text")
    watch("9.0.0", depth=5)
    Path("registry/9.0.0.tgz").unlink()
    watch("9.0.1", depth=1)
    text = receiver.requests[-1].json["text"]
    assert text.startswith("Breaking: v9.0.1 breaks project-28\nproject-28: breaks")
    assert [name for name in ("missing: unknown", *names) if name not in text] == []


# What each release takes from subagents, and the tool that each project's one agent lists.
LACKS = {"9.0.0": [], "9.0.1": ["Bash"], "9.0.2": ["Bash"], "9.0.3": ["Bash", "Read"]}
NEEDS = {"floating": "Bash", "pinned": "Bash", "reader": "Read"}


@pytest.mark.parametrize("seed", range(2))
def test_through_releases_restarts_rollbacks_and_absences_each_break_is_told_once(
    database_url, release, receiver, serve, env, write, cli, seed
):
    for name, tool in NEEDS.items():
        write(f"{name}/.claude/agents/a.md", agent(f"tools: {tool}, Agent"))
    write("pinned/.ruledrift.toml", '[audit]\nat = "9.0.0"')
    env(AGENTS=",".join(NEEDS), INTERVAL="0.5s")
    chance, away, broken, expected = random.Random(seed), set(), set(), Counter()

    def has_settled(version):
        found = listed(cli)
        is_judged = [found[name]["release"] == version and "could not" not in found[name]["reason"] for name in found]
        return len(found) == len(NEEDS) and dict(zip(found, is_judged, strict=True)) == {
            name: name not in away for name in NEEDS
        }

    release("9.0.0")
    service = serve()
    eventually(lambda: has_settled("9.0.0"))
    later = list(LACKS)[1:]
    for version in [*chance.sample(later, 2), "9.0.0", *chance.choices(later, k=2), "9.0.3"]:
        if leaving := chance.choice([None, *sorted(NEEDS.keys() - away)]):
            shutil.move(leaving, f"{leaving}-aside")
            away.add(leaving)
        release(version, removed=["AskUserQuestion", *LACKS[version]])
        if chance.random() < 0.5:
            service.stop()
            service = serve()
        eventually(lambda: cli("status", "--json").json["release"] == version)  # noqa: B023
        for name in [name for name in sorted(away) if version == "9.0.3" or chance.random() < 0.5]:
            shutil.move(f"{name}-aside", name)
            away.remove(name)
        eventually(lambda: has_settled(version))  # noqa: B023

        breaking = {name for name, tool in NEEDS.items() if tool in LACKS[version]} - away
        expected.update(breaking - broken)
        broken = breaking | (broken & away)
        assert {name for name, project in listed(cli).items() if project["verdict"] == "breaks"} == breaking

    eventually(lambda: not cli("status", "--json").json["undelivered"])
    # A delivery that a restart cut short may come twice, under one id.
    receiver.requests[:] = {request.headers["webhook-id"]: request for request in receiver.requests}.values()
    assert Counter(newly_broken(receiver)) == expected
