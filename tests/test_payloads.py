"""Programs read these keys. `fixtures/payload-keys.txt` has each one with the release that first had it."""

import os
import re

import pytest

from tests.support.agents import agent
from tests.support.pages import EXAMPLE, FIXTURES, UNREADABLE, edited, small, with_tool_removed
from tests.support.pins import dockerfile
from tests.support.programs import publish, stand_in
from tests.support.repositories import commit, git

# Objects whose keys are data: rules, paths, tools, checks.
MAPS = re.compile(
    r"(^|\.)(rules|stale|unmeasured|tried|effects|since|members_since|value|before|after|skipped|kinds|missing|"
    r"documented|last_value|checks_by_outcome|varies|carried|between)$|^(rules|extract|GET /rules)\.measured$|"
    r"disagreements\[\]\.measured$"
)


def keys(value, path):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    if MAPS.search(path) and path not in {"rules"}:
        return {key for item in value.values() for key in keys(item, f"{path}.*")}
    return {key for name, item in value.items() for key in {f"{path}.{name}", *keys(item, f"{path}.{name}")}}


def answers_from_the_bundle(cli, write):
    write("project/.claude/agents/a.md", agent("tools: Read, Agent, AskUserQuestion", "Ask the user first."))
    for point in ("latest", "2026-06-14", "2025-12-20", "2026-06-18", "v2.1.215"):
        yield "rules", cli("rules", "--at", point, "--json").json
    yield "extract", cli("extract", write("page.md", EXAMPLE), "--json").json
    yield "history", cli("history", "--json").json
    yield "diff", cli("diff", "v2.1.216", "v2.1.217", "--agents", "project", "--json").json
    git("init", cwd="project")
    commit("project")
    first_pin = write("project/Dockerfile", dockerfile("2.1.216"))
    yield "diff", cli("diff", "--base", "HEAD", "--agents", "project", "--json").json
    first_pin.unlink()
    yield "drift", cli("drift", "--json").json
    yield "audit", cli("audit", "project", "--json", "--measure", stand_in(write("claude", ""))).json
    yield "audit", cli("audit", "project", "--json", "--at", "2.1.216..2.1.217").json
    yield "explain", cli("explain", "project/.claude/agents/a.md", "--json").json


def answers_of_a_watcher(cli, env, site, receiver, tmp_path):
    env(AGENTS="project", SETTLE="1h", DIGEST=0, CHANGELOG_URL="off")
    site.serve(status=500)
    for _ in range(3):
        cli("check")
    cli("import", tmp_path / "2026-01-01.md")
    removed = with_tool_removed("Read", small(5))
    for page in (small(5), removed, small(5), small(5), removed, removed, UNREADABLE, small(8)):
        site.serve(page)
        yield "check", cli("check", "--json").json
        yield "status", cli("status", "--json").json
    env(MEASURE=tmp_path / "claude")
    for version, does in (("9.0.0", {}), ("9.0.1", {"depth": 1}), *[("9.0.2", {"fault": "crashes"})] * 3):
        publish(tmp_path / "registry", version, **does)
        stand_in(tmp_path / "claude", version, **does)
        cli("check")
    yield "status", cli("status", "--json").json
    yield "measure", cli("measure", stand_in(tmp_path / "claude"), "--json").json
    yield "drift", cli("drift", "--json").json
    for action in ("test", "list", "retry", "dismiss"):
        yield f"alerts {action}", cli("alerts", action, "--json").json
    yield "import", cli("import", tmp_path / "2026-01-01.md", "--json").json
    yield "reparse", cli("reparse", "--json").json
    yield from ((event["type"].replace(".", " "), event) for event in receiver.events())


def answers_of_the_api(service):
    token = {"authorization": "Bearer sesame"}
    for route in ("rules", "changes", "diff?from=2026-01-01", "drift", "versions", "status", "deliveries"):
        yield f"GET /{route.partition('?')[0]}", service.get(f"/api/v1/{route}", headers=token).json()
    for route in ("check", "deliveries/retry", "deliveries/dismiss"):
        yield f"POST /{route}", service.post(f"/api/v1/{route}", headers=token).json()
    yield "GET /healthz", service.get("/healthz").json()


@pytest.mark.journey
def test_every_key_of_every_answer_and_webhook_is_pinned(
    cli, env, write, new_server, receiver, serve, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", f"{tmp_path / 'registry'}{os.pathsep}{os.environ['PATH']}")
    answers = list(answers_from_the_bundle(cli, write))
    site = new_server()
    env(URL=f"{site.url}/sub-agents.md", API_TOKEN="sesame")
    write("2026-01-01.md", edited("At most 20", "At most 30", page=small(5)))
    answers += answers_of_a_watcher(cli, env, site, receiver, tmp_path)
    env(MEASURE="")
    answers += answers_of_the_api(serve())

    found = {key for name, answer in answers for key in keys(answer, name)}
    pinned = {line.partition(" ")[2] for line in (FIXTURES / "payload-keys.txt").read_text().splitlines()}
    assert sorted(pinned - found) == [], "a released key is gone"
    assert sorted(found - pinned) == [], "pin these new keys"
