import pytest

from tests.support.agents import agent
from tests.support.pages import small, with_tool_removed
from tests.support.processes import imported_by
from tests.support.servers import eventually

pytestmark = pytest.mark.usefixtures("started")

AGENT = ".claude/agents/helper.md"


def test_what_the_audit_knows_is_kept_only_while_the_history_stays_the_same(rig, found, monkeypatch):
    monkeypatch.setattr("service.cli.knowledge_cache._SETTLED_SECONDS", 0)
    content = agent("tools: Read, Bash")
    rig.check(small(), days=400)
    assert [found(content) for _ in range(2)] == [[], []]
    rig.check(with_tool_removed("Bash"))
    assert [found(content) for _ in range(2)] == [["removed-tool warning 4"]] * 2


def test_an_audit_that_finds_its_knowledge_kept_loads_no_database(write):
    write(AGENT, agent())
    eventually(lambda: "sqlalchemy" not in imported_by("audit"))
