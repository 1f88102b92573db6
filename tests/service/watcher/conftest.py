import os

import pytest

from tests.support.pages import small
from tests.support.programs import publish, stand_in


@pytest.fixture
def release(site, receiver, env, tmp_path, monkeypatch):
    """Replaces the watched program with another release, which npm has too."""
    site.serve(small())
    env(MEASURE=tmp_path / "claude", BUNDLED_HISTORY="false", SANDBOX="false")
    monkeypatch.setenv("PATH", f"{tmp_path / 'registry'}{os.pathsep}{os.environ['PATH']}")

    def install(version, **does):
        if not (tmp_path / f"registry/{version}.tgz").exists():
            publish(tmp_path / "registry", version, **does)
        stand_in(tmp_path / "next", version, **does).replace(tmp_path / "claude")

    return install


@pytest.fixture
def watch(release, cli):
    def check(version, **does):
        release(version, **does)
        return ", ".join(cli("check", "--json").json["release"].split(", ")[:-1]) or "no news"

    return check
