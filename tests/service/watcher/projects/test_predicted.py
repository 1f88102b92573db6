"""The standing of each project, predicted from the bundled recordings."""

import json
import shutil
from pathlib import Path

import pytest

from scrapers.release.recording import digest
from storage.db import marks
from storage.history.recordings import read_bundle
from storage.watch import News
from tests.support.agents import agent
from tests.support.pages import small
from tests.support.projects import BROKEN, SOUND, newly_broken

NEWEST = read_bundle().measurements[-1].release


@pytest.fixture
def project(site, receiver, write):
    site.serve(small())

    def make(name, text=BROKEN, pin="2.1.197"):
        write(f"{name}/.ruledrift.toml", f'[audit]\nat = "{pin}"')
        return write(f"{name}/.claude/agents/lead.md", text)

    return make


def standings(cli):
    return {project["name"]: project["verdict"] for project in cli("status", "--json").json["projects"]}


def test_a_break_is_told_once_and_stands_until_it_is_mended(database_url, project, receiver, env, cli):
    file = project("shop")
    env(AGENTS="shop")
    cli("check")
    file.write_text(BROKEN.replace("tools:", "color: red\ntools:"))
    cli("check")
    (shop,) = cli("status", "--json").json["projects"]
    (hit,) = [hit for hit in shop["hits"] if hit["breaks"]]
    assert (shop["pin"], shop["release"], shop["verdict"]) == ("2.1.197", NEWEST, "breaks")
    assert (hit["path"], hit["line"], bool(hit["advice"] and hit["key"])) == (".claude/agents/lead.md", 5, True)
    assert ".claude/agents/lead.md:5 loses" in cli("status").out

    file.write_text(SOUND)
    cli("check")
    assert (standings(cli), newly_broken(receiver)) == ({"shop": "review"}, ["shop"])


def test_an_accepted_break_ends(project, env, cli, write):
    project("shop")
    env(AGENTS="shop")
    cli("check")
    keys = [hit["key"] for hit in cli("status", "--json").json["projects"][0]["hits"]]
    write("shop/.ruledrift.toml", f'[audit]\nat = "2.1.197"\naccept = {json.dumps(keys)}')
    cli("check")
    assert standings(cli) == {"shop": "review"}


def test_forty_five_projects_with_like_names_are_each_named_once(project, receiver, env, cli, new_server):
    names = [f"team-{number}/{'long-' * 14}name/app" for number in range(45)]
    for name in names:
        project(name)
    chat = new_server()
    env(AGENTS=",".join(names), WEBHOOK_URLS="")
    destinations = [
        f'[destinations.raw]\nurl = "{receiver.url}"',
        f'[destinations.chat]\nurl = "{chat.url}"\nformat = "text"',
    ]
    Path("settings.toml").write_text("\n".join(destinations))
    env(CONFIG="settings.toml")
    for _ in range(2):
        cli("check")
    assert sorted(newly_broken(receiver)) == sorted(names)
    assert max(len(request.body) for request in receiver.requests) < 20_000
    texts = [request.json["text"] for request in chat.requests[1:]]
    assert [name for name in names if not any(name in text for text in texts)] == []
    assert all("/projects/" in text for text in texts)


def test_a_pin_at_or_beyond_the_release_is_no_downgrade(project, receiver, env, cli):
    project("ahead", pin="9.0.0")
    project("level", pin=NEWEST)
    env(AGENTS="ahead,level")
    cli("check")
    assert (standings(cli), receiver.types) == ({"ahead": "clear", "level": "clear"}, ["watcher.started"])


def test_a_pin_older_than_the_history_is_named_as_the_cause(project, env, cli):
    project("shop", pin="1.0.3")
    env(AGENTS="shop")
    cli("check")
    (shop,) = cli("status", "--json").json["projects"]
    assert (shop["pin"], shop["verdict"], "older than the history" in shop["reason"]) == ("1.0.3", "unknown", True)


def test_a_link_to_a_project_is_no_second_one_and_like_paths_are_each_counted(project, receiver, env, cli):
    project("shop")
    project("blog")
    Path("alias").symlink_to("shop")
    env(AGENTS="shop,alias,blog")
    cli("check")
    assert sorted(newly_broken(receiver)) == ["blog", "shop"]
    assert "Each of 2 loses CronCreate" in receiver.events("release.changed")[0]["data"]["agents"]["summary"]


def test_a_root_whose_agents_are_all_in_code_is_listed_beside_its_package(project, env, cli, write):
    project("mono/packages/shop")
    write("mono/.ruledrift.toml", '[audit]\nat = "2.1.197"')
    write("mono/bot.py", "from claude_agent_sdk import AgentDefinition\nAgentDefinition(description='a', prompt='b')")
    env(AGENTS="mono")
    cli("check")
    assert standings(cli) == {"shop": "breaks", "mono": "review"}


@pytest.mark.parametrize("fault", ["missing", "empty", "settings"])
def test_a_project_that_can_not_be_checked_is_a_problem_that_names_nothing(project, receiver, env, cli, write, fault):
    project("blog", SOUND)
    project("elsewhere/shop")
    if fault == "empty":
        Path("shop").mkdir()
    elif fault == "settings":
        project("shop")
        write("shop/.ruledrift.toml", '[audit]\nthe-secret-plan = "x"')
    env(AGENTS="blog,shop")
    cli("check")
    status = cli("status", "--json").json
    assert (status["ok"], standings(cli)) == (False, {"shop": "unknown", "blog": "review"})
    assert "shop" not in str(status["problems"])
    assert "secret" not in str(status)

    shutil.copytree("elsewhere/shop", "shop", dirs_exist_ok=True)
    cli("check")
    assert (cli("status", "--json").json["problems"], newly_broken(receiver)) == ([], ["shop"])


def test_a_package_that_leaves_and_comes_back_is_not_told_again(project, receiver, env, cli):
    project("mono/blog", SOUND)
    project("mono/shop")
    env(AGENTS="mono")
    cli("check")
    shutil.move("mono/shop", "aside")
    cli("check")
    assert "No longer found: shop" in cli("status").out
    shutil.move("aside", "mono/shop")
    cli("check")
    assert (standings(cli)["shop"], newly_broken(receiver)) == ("breaks", ["shop"])


def test_an_export_carries_what_was_told_but_not_the_address(project, receiver, env, cli):
    project("shop")
    env(AGENTS="shop", PUBLIC_URL="https://example.com/watch")
    cli("check")
    address = cli("status", "--json").json["projects_url"]
    assert address.startswith("https://example.com/watch/projects/")
    assert receiver.events("release.changed")[0]["data"]["projects_url"] == address

    cli("export", "all.jsonl")
    assert address.rpartition("/")[2] not in Path("all.jsonl").read_text()
    env(DATABASE_URL="sqlite:///other.db")
    cli("import", "all.jsonl")
    cli("check")
    assert (standings(cli), newly_broken(receiver)) == ({"shop": "breaks"}, ["shop"])


def test_only_the_secret_page_names_a_project_and_nothing_open_has_its_address(project, receiver, env, cli, serve):
    project("nightingale", agent("tools: Read, CronCreate", "The secret plan."))
    env(AGENTS="nightingale,wren")

    def refuse_with_an_echo(_handler, request):
        data = request.json["data"]
        names = [project["name"] for project in data.get("projects", ())]
        return 400, {}, f"refused {data.get('projects_url')} {names}"

    receiver.respond = refuse_with_an_echo
    checked = cli("check")
    path = cli("status", "--json").json["projects_url"]
    token, service = path.rpartition("/")[2], serve("--no-checks")

    page = service.get(path)
    assert ("nightingale" in page.text, "secret plan" in page.text) == (True, False)
    assert page.headers["referrer-policy"] == "no-referrer"
    assert [service.get(other).status_code for other in (path[:-1], "/projects", "/projects/é")] == [404] * 3
    routes = ["/", "/metrics", "/healthz", "/feed.atom", "/openapi.json", "/api/v1/status", "/api/v1/deliveries"]
    shown = [service.get(route).text for route in routes]
    assert [word for word in (token, "nightingale", "wren") if any(word in text for text in shown)] == []
    assert token not in service.log + checked.out + checked.err


@pytest.mark.parametrize("words", ["tools loses CronCreate", "tools was worded otherwise"])
def test_what_release_1_3_told_is_not_told_again(project, receiver, env, cli, rig, write, words):
    project("shop")
    project("blog")
    with rig.installation() as installation, installation.writing() as store:
        told = {"shop": [digest(f".claude/agents/lead.md {words}")], "blog": []}
        marks.save(store.connection, News.mark(store.page), {"told_breaks": told, "is_rehearsing": False})
    env(AGENTS="shop,blog")
    cli("check")
    assert (standings(cli), newly_broken(receiver)) == ({"blog": "breaks", "shop": "breaks"}, ["blog"])

    write("shop/.claude/agents/second.md", BROKEN.replace("helper", "second"))
    cli("check")
    (shop,) = receiver.events()[-1]["data"]["projects"]
    assert shop["files"] == [".claude/agents/second.md:4 loses CronCreate"]
