"""A version of Claude Code that changes where no reader looks."""

import pytest

from tests.support.pins import PACKAGE, SDK, UNREAD, UNRELATED, WORKFLOW, dockerfile, manifest, workflow

MAKEFILE = "CLAUDE_CODE_VERSION = {}\n".format
AT = '[audit]\nat = "{}"\n'.format


def bump(project, name, text):
    project.commit({name: text.replace("#V", "2.1.216")}, {name: text.replace("#V", "2.1.217")})


@pytest.mark.parametrize(("name", "text", "line"), UNREAD, ids=[name for name, *_ in UNREAD])
def test_a_version_that_changes_in_any_other_file_is_unknown_and_its_line_is_named(project, name, text, line):
    bump(project, name, text)
    (answer,) = project.answers()
    assert answer["verdict"] == "unknown"
    assert [(pin["path"], pin["line"]) for pin in answer["pins"]] == [(name, line)]


@pytest.mark.parametrize(("name", "text"), UNRELATED, ids=[name for name, _ in UNRELATED])
def test_the_version_of_something_else_passes_and_so_does_prose(project, name, text):
    bump(project, name, text)
    assert project.judged() == [None]


def test_the_report_says_how_to_settle_it_in_each_format(project):
    project.commit({"ci/Makefile": MAKEFILE("2.1.216")}, {"ci/Makefile": MAKEFILE("2.1.217")})
    for layout in ("text", "markdown", "github"):
        run = project.gate("--format", layout)
        assert run.code == 1
        assert "ci/Makefile:1 changes the version of Claude Code or its SDK from 2.1.216 to 2.1.217" in run.out
        assert "Move `at` in .ruledrift.toml with it" in run.out
        assert "or add `unread-pin:ci/Makefile` to `ignore`" in run.out
    assert run.out.startswith("::error file=ci/Makefile,line=1,")


def test_ignore_settles_it_and_the_report_says_so(project):
    settings = '[audit]\nignore = ["unread-pin:Makefile"]'
    project.commit({"Makefile": MAKEFILE("2.1.216")}, {"Makefile": MAKEFILE("2.1.217"), ".ruledrift.toml": settings})
    run = project.gate()
    assert run.code == 0
    assert "Not judged, as `ignore` asks: the change in Makefile" in run.out
    assert "alters `ignore` in .ruledrift.toml: it adds `unread-pin:Makefile`" in run.out


def test_an_ignore_of_all_checks_leaves_the_net_in_place(project):
    project.commit({"Makefile": MAKEFILE("2.1.216"), ".ruledrift.toml": '[audit]\nignore = ["*"]'})
    project.commit({"Makefile": MAKEFILE("2.1.217")})
    assert project.judged() == ["unknown"]


@pytest.mark.parametrize(
    ("at_before", "at_after", "judged"),
    [
        ("2.1.216", "2.1.217", [("2.1.216", "2.1.217")]),
        (None, "2.1.217", [("2.1.216", "2.1.217")]),
        ("2.1.217", "2.1.217", [("2.1.216", "2.1.217")]),
        ("2.1.216", "2.1.216", ["unknown"]),
        ("2.1.214", "2.1.215", ["unknown", ("2.1.214", "2.1.215")]),
    ],
)
def test_only_an_at_that_moves_to_the_same_release_settles_it(project, at_before, at_after, judged):
    project.commit({"Makefile": MAKEFILE("2.1.216"), ".ruledrift.toml": at_before and AT(at_before)})
    project.commit({"Makefile": MAKEFILE("2.1.217"), ".ruledrift.toml": AT(at_after)})
    assert project.judged() == judged


def test_an_at_doesnt_vouch_for_an_sdk_that_goes_elsewhere_and_a_first_one_starts_from_the_sdk(project):
    project.commit({"deno.json": f'"npm:{SDK}@0.3.216"'}, {"deno.json": f'"npm:{SDK}@0.3.217"'})
    project.write({".ruledrift.toml": AT("2.1.217")})
    assert project.judged() == [("2.1.216", "2.1.217")]
    project.write({".ruledrift.toml": AT("2.1.215")})
    assert project.judged() == ["unknown"]


def test_a_number_that_tells_no_release_needs_an_at_that_moves(project):
    project.commit({"setup.py": 'needs=["claude-agent-sdk==0.2.94"]', ".ruledrift.toml": AT("2.1.216")})
    project.commit({"setup.py": 'needs=["claude-agent-sdk==0.2.143"]'})
    assert project.judged() == ["unknown"]
    project.write({".ruledrift.toml": AT("2.1.217")})
    assert project.judged() == [("2.1.216", "2.1.217")]
    assert "`at` speaks for the change in setup.py" in project.gate().out


def test_the_entry_for_ignore_works_as_it_is_printed(project):
    bump(project, "app/[id]/Makefile", MAKEFILE("#V"))
    entry = project.answers()[0]["pins"][0]["remedy"].split("`")[-4]
    project.write({".ruledrift.toml": f'[audit]\nignore = ["{entry}"]'})
    assert project.gate().code == 0


def test_a_plain_version_that_one_file_installs_says_nothing_of_a_lock_files(project):
    project.write({"get.nix": f'url = "{PACKAGE}@${{version}}";'})
    bump(project, "package-lock.json", '{\n "node_modules/yargs": {\n  "version": "#V"\n }\n}')
    assert project.judged() == [None]


def test_a_variable_after_the_full_name_counts_with_any_number(project):
    uses = f'url = "/{PACKAGE}/-/claude-code-${{version}}.tgz";\nfile = "claude-code-${{version}}";'
    project.commit(*({"a.nix": f'version = "{version}";\n{uses}'} for version in ("1.0.81", "1.0.83")))
    assert project.judged() == ["unknown"]


def test_a_binary_package_or_lock_that_changes_is_unknown(project):
    project.commit({"vendor/claude-code-2.1.216.tgz": b"\0"})
    project.commit({"vendor/claude-code-2.1.216.tgz": None, "vendor/claude-code-2.1.217.tgz": b"\0"})
    assert project.judged() == ["unknown"]
    project.commit({"package.json": manifest("^2.1.0"), "bun.lockb": b"\0a"}, {"bun.lockb": b"\0b"})
    assert project.judged() == ["unknown"]


def test_a_line_that_moves_as_a_pin_does_is_judged_with_it(project):
    project.commit(*({"Makefile": MAKEFILE(v), "Dockerfile": dockerfile(v)} for v in ("2.1.216", "2.1.217")))
    assert project.judged() == [("2.1.216", "2.1.217")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("compose.yaml", "services:\n  a:\n    build:\n      args:\n        CC: #V\n"),
        ("compose.yaml", "services:\n  a:\n    build:\n      args:\n        NODE: 22\n        VERSION: #V\n"),
        (WORKFLOW, workflow("uses: ./build\n        with:\n          VERSION: #V")),
        ("build.sh", "docker build --build-arg VERSION=#V .\n"),
        ("wanted", "#V\n"),
    ],
)
def test_a_value_that_another_file_installs_is_seen(project, name, text):
    installs = (f"RUN npm i -g {PACKAGE}@{version}\n" for version in ("$CC", "${VERSION}", "$(cat wanted)"))
    project.write({"Dockerfile": "FROM node\nARG CC\nARG VERSION\n" + "".join(installs)})
    bump(project, name, text)
    assert project.judged() == ["unknown"]
    bump(project, "Makefile", "VERSION = #V\n")
    assert project.judged() == [None]


def test_a_file_that_is_renamed_passes_and_one_that_loses_or_gains_its_version_doesnt(project):
    project.commit({"a.mk": MAKEFILE("2.1.216")}, {"a.mk": None, "b.mk": MAKEFILE("2.1.216")})
    assert project.judged() == [None]
    for version in ("latest", "2.1.217"):
        project.commit({"b.mk": MAKEFILE(version)})
        assert project.judged() == ["unknown"]


def test_a_new_fixture_a_binary_file_and_an_untracked_file_pass(project):
    project.commit(
        {}, {"tests/init.json": '{"claude_code_version": "2.1.216"}', "a.png": b"\0claude-code@2.1.216", "a.py": ""}
    )
    project.write({"notes.mk": MAKEFILE("2.1.217")})
    run = project.gate("--json")
    assert (run.json["verdict"], run.err) == (None, "")


def test_a_script_that_windows_saved_as_utf_16_is_read(project):
    project.commit(*({"get.ps1": f"npm i -g {PACKAGE}@{v}\r\n".encode("utf-16")} for v in ("2.1.216", "2.1.217")))
    assert project.judged() == ["unknown"]
