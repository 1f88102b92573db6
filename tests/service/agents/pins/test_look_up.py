"""The release that an SDK or the action brings along, looked up by the real git and pip from stand-ins on loopback."""

import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.pins import LOOKED_UP, SDK, WORKFLOW, manifest, workflow
from tests.support.programs import publish
from tests.support.repositories import commit, git

UPGRADE = ("9.0.0", "9.0.1")
SDK_RELEASES = {"0.2.94": "9.0.0", "0.2.95": "9.0.0", "0.2.143": "9.0.1", "0.1.0": None}


@pytest.fixture(autouse=True)
def releases(tmp_path, monkeypatch, env):
    for version, depth in zip(UPGRADE, (3, 1), strict=True):
        publish(tmp_path / "bin", version, depth=depth)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}")
    env(SANDBOX="false")


@pytest.fixture
def github(new_server, tmp_path, write, monkeypatch):
    """Serves the action's repository by git's own HTTP backend. Gives the commit of each tag."""
    source, commits = tmp_path / "github/anthropics/claude-code-action", {}
    source.mkdir(parents=True)
    git("init", cwd=source)
    for tag, name, text in (
        ("v1.0.172", "action.yml", 'run: |\n  CLAUDE_CODE_VERSION="9.0.0"\n  echo bun 1.3.6\n'),
        ("v1.0.200", "src/entrypoints/run.ts", 'const claudeCodeVersion = "9.0.1";\n'),
    ):
        write(source / name, text)
        commit(source)
        git("tag", tag, cwd=source)
        commits[tag] = git("rev-parse", "HEAD", cwd=source)

    def respond(_, request):
        path, _, query = request.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(tmp_path / "github"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REQUEST_METHOD": "POST" if request.body else "GET",
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        done = subprocess.run(["git", "http-backend"], env=variables, input=request.body, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body

    server = new_server()
    server.respond, server.commits = respond, commits
    write("home/.gitconfig", f'[url "{server.url}/"]\ninsteadOf = https://github.com/\n')
    return server


def wheel(version, release):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        info = f"claude_agent_sdk-{version}.dist-info"
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: claude-agent-sdk\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        if release:
            archive.writestr("claude_agent_sdk/_cli_version.py", f'raise SystemExit\n__cli_version__ = "{release}"\n')
    return content.getvalue()


@pytest.fixture
def index(new_server, monkeypatch):
    files = {f"claude_agent_sdk-{v}-py3-none-any.whl": wheel(v, release) for v, release in SDK_RELEASES.items()}
    files["claude_agent_sdk-0.2.150.tar.gz"] = b"pip would have to run this"
    page = "".join(f'<a href="/{name}">{name}</a>' for name in files)
    server = new_server()
    server.respond = lambda _, request: (200, {"content-type": "text/html"}, files.get(request.path[1:], page))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", server.url.replace("//", "//me:sesame@") + "/simple")
    return server


def using(ref):
    return {WORKFLOW: workflow(f"uses: anthropics/claude-code-action@{ref}")}


@pytest.mark.parametrize("form", LOOKED_UP)
def test_without_measure_nothing_is_fetched_and_the_verdict_is_unknown(project, github, index, form):
    project.commit(*map(LOOKED_UP[form], ("0.2.94", "0.2.143")))
    run = project.gate()
    assert run.code == 1
    assert run.out.startswith("UNKNOWN")
    assert "Add --measure" in run.out
    assert github.requests == index.requests == []


@pytest.mark.journey
def test_the_action_has_the_release_that_its_source_names_at_a_tag_or_a_commit(project, github):
    project.commit(using("v1.0.172"), using(f"{github.commits['v1.0.200']} # v1.0.200"))
    (answer,) = project.answers("--measure")
    assert (answer["verdict"], answer["old"]["release"], answer["new"]["release"]) == ("breaks", *UPGRADE)


def test_a_tag_that_becomes_its_own_commit_is_clear(project, github):
    project.commit(using("v1.0.172"), using(github.commits["v1.0.172"]))
    assert project.judged("--measure") == ["clear"]


def test_a_tag_that_cant_be_fetched_is_unknown(project, github):
    project.commit(using("v1.0.172"), using("v1.0.999"))
    run = project.gate("--measure")
    assert run.code == 1
    assert "git could not fetch anthropics/claude-code-action at v1.0.999" in run.out


@pytest.mark.journey
def test_the_sdk_on_pypi_has_the_release_in_its_wheel_and_agents_in_code_are_named(project, index):
    project.write({"main.py": "from claude_agent_sdk import AgentDefinition\n"})
    project.commit(*map(LOOKED_UP["uv"], ("0.2.94", "0.2.143")))
    (answer,) = project.answers("--measure")
    assert (answer["old"]["release"], answer["new"]["release"]) == UPGRADE
    for own in (answer, *project.answers()):
        assert "the agents that are defined in code, in main.py" in own["not_checked"]


@pytest.mark.parametrize(("version", "verdict"), [("0.2.95", "clear"), ("0.1.0", "unknown"), ("0.2.150", "unknown")])
def test_a_wheel_with_the_same_release_is_clear_and_no_source_package_is_fetched(project, index, version, verdict):
    project.commit(*map(LOOKED_UP["requirements"], ("0.2.94", version)))
    run = project.gate("--measure", "--json")
    assert run.json["verdict"] == verdict
    assert "sesame" not in run.out + run.err
    assert not any(request.path.endswith(".tar.gz") for request in index.requests)


@pytest.mark.journey
def test_the_sdk_on_npm_is_looked_up_where_it_has_no_formula(project, write, tmp_path):
    for version, name, text in (
        ("0.1.77", "cli.js", "#!/usr/bin/env node\n// Version: 9.0.0\n"),
        ("0.4.1", "package.json", json.dumps({"claudeCodeVersion": "9.0.1"})),
    ):
        with tarfile.open(tmp_path / f"bin/{version}.tgz", "w:gz") as package:
            package.add(write("packed", text), f"package/{name}")
        project.commit({"package.json": manifest(version, SDK)})
    assert project.judged() == ["unknown"]
    assert project.judged("--measure") == [UPGRADE]


@pytest.mark.journey
def test_a_bare_diff_starts_from_such_a_pin_only_once_it_is_looked_up(project, github, cli):
    project.write(using("v1.0.172"))
    offline = cli("diff", "--json", "--fail-on", "breaking")
    assert (offline.code, offline.json["verdict"]) == (1, "unknown")
    measured = cli("diff", "--json", "--measure").json
    assert (measured["old"]["release"], measured["new"]["release"]) == UPGRADE
