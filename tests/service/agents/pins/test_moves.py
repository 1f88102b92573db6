"""`diff --base`: no change of the installed release passes unjudged."""

import json
import os
import random
import shutil

import pytest

from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.pins import (
    AGENT,
    LOOKED_UP,
    PACKAGE,
    READ,
    UNREAD,
    UNRELATED,
    WORKFLOW,
    dockerfile,
    manifest,
    npm_lock,
    pnpm_lock,
    workflow,
)
from tests.support.programs import executable
from tests.support.repositories import commit, git

NEWEST = read_bundle().measurements[-1].release
OLD, NEW = UPGRADE = ("2.1.216", "2.1.217")


@pytest.mark.parametrize("form", READ)
def test_a_bump_of_each_form_is_judged_and_nothing_else_is_raised(project, form):
    project.commit(READ[form](OLD), READ[form](NEW))
    assert project.judged() == [UPGRADE]


def test_with_no_move_it_says_so_and_passes(project):
    project.commit({"Dockerfile": dockerfile(OLD), WORKFLOW: workflow("uses: anthropics/claude-code-action@v1")}, {})
    run = project.gate("--fail-on", "notice")
    assert run.code == 0
    assert "No pin of Claude Code has moved" in run.out
    assert "follows the newest release" in run.out


def test_an_uncommitted_move_is_judged_even_where_at_did_not_move(project):
    project.commit(READ["at"](OLD) | {"Dockerfile": dockerfile(OLD)})
    project.write({"Dockerfile": dockerfile(NEW)})
    run = project.gate("--format", "github", base="HEAD")
    assert run.code == 1
    assert run.out.startswith(f"::error file={AGENT},line=4,title=ruledrift upgrade::{AGENT}:4: loses the Agent tool")

    project.write({".ruledrift.toml": f'[audit]\nat = "{OLD}"\naccept = ["nesting.max_depth@{NEW}"]'})
    assert project.gate(base="HEAD").code == 0


@pytest.mark.parametrize(
    ("before", "after", "judged"),
    [
        pytest.param({"Dockerfile": dockerfile(OLD)}, {"Dockerfile": None}, [(OLD, NEWEST)], id="removed"),
        pytest.param(
            {"Dockerfile": dockerfile(OLD)}, {"Dockerfile": dockerfile("latest")}, [(OLD, NEWEST)], id="freed"
        ),
        pytest.param({}, {"Dockerfile": dockerfile(NEW)}, ["review"], id="first"),
        pytest.param({"Dockerfile": dockerfile("latest")}, {"Dockerfile": dockerfile(NEW)}, ["review"], id="held"),
        pytest.param({"Dockerfile": dockerfile(OLD)}, READ["run"](NEW), [UPGRADE], id="a second"),
        pytest.param({"Dockerfile": dockerfile(OLD)}, READ["run"](OLD), [None], id="a second alike"),
        pytest.param(READ["at"](OLD) | READ["run"](OLD), {".ruledrift.toml": None}, [None], id="needless at"),
        pytest.param(
            {"a/Dockerfile": dockerfile(OLD)},
            {"a/Dockerfile": None, "b/c/package.json": manifest(NEW)},
            [UPGRADE],
            id="bumped and moved",
        ),
        pytest.param(
            {"a/Dockerfile": dockerfile(OLD), "b/Dockerfile": dockerfile(OLD)},
            {"a/Dockerfile": None, "b/Dockerfile": None, "Dockerfile": dockerfile(OLD)},
            [None],
            id="merged",
        ),
        pytest.param(
            {"Dockerfile": dockerfile(NEW) + dockerfile(OLD)},
            {"Dockerfile": dockerfile(NEW) + dockerfile(NEW)},
            [UPGRADE],
            id="a stage catches up",
        ),
        pytest.param(
            {"Dockerfile": dockerfile(OLD)}, {"Dockerfile": dockerfile("$(cat v)")}, ["unknown"], id="computed"
        ),
        pytest.param(
            {"package.json": manifest("~2.0.0")}, {"package.json": manifest("^2.1.0")}, ["unknown"], id="range"
        ),
        pytest.param(
            {"package.json": manifest(OLD)}, {"package.json": manifest(NEW)[:-1]}, ["unknown"], id="no longer parses"
        ),
        pytest.param({"package.json": manifest(OLD)}, {"package.json": "{"}, ["unknown"], id="cut short"),
        pytest.param(READ["npm lock"](OLD), {"package-lock.json": "<<<<<<< ours"}, ["unknown"], id="broken lock"),
        pytest.param({"a/package.json": "{"}, {"a/package.json": "{{"}, [None], id="never a pin"),
        pytest.param(
            READ["npm by packageManager"](OLD), {"pnpm-lock.yaml": pnpm_lock({".": NEW})}, [None], id="unused lock"
        ),
        pytest.param(
            READ["pnpm beside a stale lock"](OLD), {"package-lock.json": npm_lock(NEW)}, ["unknown"], id="either lock"
        ),
        pytest.param({"Dockerfile": dockerfile("1.0.17")}, {"Dockerfile": dockerfile(NEW)}, ["unknown"], id="ancient"),
    ],
)
def test_the_pins_before_are_compared_with_the_pins_after(project, before, after, judged):
    project.commit(before, after)
    assert project.judged() == judged


def test_a_first_pin_is_for_review_which_fails_only_from_notice_on(project):
    project.commit({}, {"Dockerfile": dockerfile(NEW)})
    assert (project.gate().code, project.gate("--fail-on", "notice").code) == (0, 1)
    assert "Dockerfile:2 is a first pin" in project.gate().out


def test_the_line_that_changed_is_named_and_quoted_as_it_is_written(project):
    for version in (OLD, "${{ vars.CC }}"):
        steps = f"run: npm i -g {PACKAGE}@{OLD}", f"run: npm i -g {PACKAGE}@{version}"
        project.commit({WORKFLOW: workflow(*steps, top="name: claude-code review\n")})
    assert f"{WORKFLOW}:8 goes from `{OLD}` to `${{{{ vars.CC }}}}`" in project.gate().out


def test_an_action_that_is_given_a_program_installs_nothing(project):
    step = "uses: anthropics/claude-code-action@v1.0.{}\n        with:\n          path_to_claude_code_executable: /c"
    project.commit(*({WORKFLOW: workflow(step.format(number))} for number in (172, 200)))
    assert project.judged() == [None]


def test_a_linked_dockerfile_is_read_through_its_link(project):
    project.write({"images/old": dockerfile(OLD), "images/new": dockerfile(NEW)})
    (project.root / "Dockerfile").symlink_to("images/old")
    project.commit({}, {"images/old": dockerfile(NEW)})
    assert project.judged() == [UPGRADE]

    project.commit({"images/old": dockerfile(OLD)})
    (project.root / "Dockerfile").unlink()
    (project.root / "Dockerfile").symlink_to("images/new")
    assert project.judged(base="HEAD") == [UPGRADE]


class TestPackages:
    @pytest.fixture(autouse=True)
    def workspace(self, project):
        project.write({AGENT: None})
        for name in "ab":
            project.write({f"{name}/{AGENT}": agent("tools: Read, Agent"), f"{name}/package.json": manifest("^2.1.0")})
        project.commit({"pnpm-lock.yaml": pnpm_lock({"a": OLD, "b": OLD})} | READ["run"](OLD))

    def broken(self, project, *flags):
        return [hit["path"] for answer in project.answers(*flags) for hit in answer["agents"]["hits"]]

    def test_each_has_its_own_entry_in_the_lock_and_only_its_own_agents_are_judged(self, project):
        project.commit({"pnpm-lock.yaml": pnpm_lock({"a": OLD, "b": NEW})})
        assert self.broken(project) == [f"b/{AGENT}"]
        run = project.gate("--agents", "a")
        assert run.code == 0
        assert "b is another project" in run.out

    def test_a_pin_at_the_root_is_judged_for_all_of_them(self, project):
        project.commit(READ["run"](NEW))
        assert self.broken(project) == [f"a/{AGENT}", f"b/{AGENT}"]
        assert self.broken(project, "--agents", "a") == [f"a/{AGENT}"]

    def test_one_that_is_renamed_as_it_is_bumped_is_judged(self, project):
        git("mv", "b", "c")
        project.commit({"pnpm-lock.yaml": pnpm_lock({"a": OLD, "c": NEW})})
        assert f"c/{AGENT}" in self.broken(project)


class TestSubmodule:
    @pytest.fixture(autouse=True)
    def submodule(self, project, write, tmp_path):
        git("init", cwd=write("images/Dockerfile", dockerfile(OLD)).parent)
        commit(tmp_path / "images")
        git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "images", "docker")
        project.commit({})

    def move(self, project, files):
        project.write(files)
        commit(project.root / "docker")
        project.commit({})

    def test_it_is_read_at_both_commits(self, project):
        self.move(project, {"docker/other.txt": "Hello"})
        assert project.judged() == [None]
        self.move(project, {"docker/Dockerfile": dockerfile(NEW), f"docker/{AGENT}": agent()})
        assert project.judged() == [UPGRADE]

    def test_an_edit_in_its_checkout_is_judged(self, project):
        project.write({"docker/Dockerfile": dockerfile(NEW)})
        assert project.judged(base="HEAD") == [UPGRADE]

    def test_one_that_moved_and_is_not_checked_out_is_unknown(self, project):
        self.move(project, {"docker/Dockerfile": dockerfile(NEW)})
        git("submodule", "deinit", "--force", "docker")
        assert project.judged() == ["unknown"]
        assert project.judged(base="HEAD") == [None]


class TestGitFails:
    @pytest.fixture(autouse=True)
    def upgrade(self, project):
        project.commit({"deep/Dockerfile": dockerfile(OLD)}, {"deep/Dockerfile": dockerfile(NEW)})

    @pytest.mark.parametrize("command", ["rev-parse", "ls-tree", "ls-files", "diff-files", "cat-file", "grep"])
    def test_no_command_of_its_can_fail_and_let_the_change_pass(self, project, tmp_path, monkeypatch, command):
        real = shutil.which("git")
        script = f"import os, sys\nif {command!r} in sys.argv: sys.exit(128)\nos.execv({real!r}, sys.argv)"
        monkeypatch.setenv("PATH", f"{executable(tmp_path / 'bin/git', script).parent}:{os.environ['PATH']}")
        run = project.gate()
        assert run.code == 2 or (run.code == 1 and run.out.startswith("UNKNOWN"))

    def test_a_file_that_it_has_lost_is_unknown(self, project):
        blob = git("rev-parse", "HEAD^:deep/Dockerfile")
        (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
        assert project.judged() == ["unknown"]

    @pytest.mark.parametrize(("base", "cause"), [("origin/main", "origin/main"), ("", "--base is empty")])
    def test_a_base_that_is_not_there_is_an_error(self, project, base, cause):
        run = project.gate(base=base)
        assert run.code == 2
        assert cause in run.err


class TestWaivers:
    @pytest.mark.parametrize("key", ["accept", "ignore", "main"])
    @pytest.mark.parametrize("version", UPGRADE)
    def test_a_change_of_the_settings_is_told_with_or_without_an_upgrade(self, project, key, version):
        project.commit({"Dockerfile": dockerfile(OLD)})
        project.commit({"Dockerfile": dockerfile(version), ".ruledrift.toml": f'[audit]\n{key} = ["asks-user"]'})
        said = f"This change also alters `{key}` in .ruledrift.toml: it adds `asks-user`."
        assert said in project.gate().out
        assert said in project.gate("--format", "markdown").out
        assert project.answers()[0]["remarks"] == [said]

    def test_so_is_one_of_the_baseline_of_a_comment_and_of_the_actions_input(self, project):
        project.commit({".ruledrift.toml": '[audit]\nbaseline = "known"', "known": '{"findings": []}'})
        finding = dict.fromkeys(("path", "check", "subject", "excerpt"), "a")
        project.write({"known": json.dumps({"findings": [finding]}), AGENT: agent("# ruledrift: main")})
        project.commit({WORKFLOW: workflow("uses: ./\n        with:\n          accept: model@2.1.217")})
        assert project.answers("--accept", "model@2.1.217")[0]["remarks"] == [
            f"This change also adds a `ruledrift:` comment to {AGENT}.",
            f"This change also alters `accept` in {WORKFLOW}: it adds `model@2.1.217`.",
            "This change also alters the baseline, known.",
        ]


FORMS = [
    *(form for name, form in READ.items() if name != "at"),
    *LOOKED_UP.values(),
    *(lambda v, name=name, text=text: {name: text.replace("#V", v)} for name, text, _ in UNREAD),
]


def files_of(installs):
    """`installs` has a form and a release for each folder. Workflows count only at the root."""
    return {
        name.replace("/workflows/", f"/workflows/{folder}-") if "/workflows/" in name else f"{folder}/{name}": text
        for folder, (form, release) in installs.items()
        for name, text in form(release).items()
    }


@pytest.mark.parametrize("seed", range(6))
def test_no_change_of_the_installed_release_passes_unjudged_and_every_other_change_passes(project, seed):
    chance, releases, folders = random.Random(seed), iter(range(215, 250)), (f"part{n}" for n in range(99))
    installs, files = {}, {}
    project.commit({})
    for _ in range(20):
        before, noise = dict(installs), {}
        step = chance.choice(["bump", "remove", "rename", "rename and bump", "recast and bump", "add", "unrelated"])
        if step == "add" or not installs:
            step, installs[next(folders)] = "add", (chance.choice(FORMS), f"2.1.{next(releases)}")
        elif step == "unrelated":
            name, text = chance.choice([case for case in UNRELATED if PACKAGE not in case[1] and "lock" not in case[0]])
            noise = {f"other/{name}": text.replace("#V", f"2.1.{next(releases)}").replace('claude = "2.1.100"', "")}
            noise = {name: text for name, text in noise.items() if "/workflows/" not in name}
        else:
            folder = chance.choice(list(installs))
            form, release = installs.pop(folder)
            if step != "remove":
                installs[next(folders) if "rename" in step else folder] = (
                    chance.choice(FORMS) if "recast" in step else form,
                    f"2.1.{next(releases)}" if "bump" in step else release,
                )
        project.commit(dict.fromkeys(files) | (files := files_of(installs)) | noise)

        was, now = ({release for _, release in own.values()} for own in (before, installs))
        judged = project.judged()
        story = step, files_of(before), files, judged
        if was == now:
            assert judged == [None], story
        elif was - now:
            (old,), new = was - now, next(iter(now - was), NEWEST)
            assert (old, new) in judged or "unknown" in judged, story
        else:
            assert judged != [None], story
