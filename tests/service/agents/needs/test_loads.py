from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


def test_a_file_that_stops_loading_has_that_hit_alone(write, hits):
    write(AGENT, agent("hooks: []\nmodel: haiku"))
    assert hits("2.1.250", "2.1.358") == ["loads breaks 4"]


def test_a_file_that_loads_again_shows_its_errors_and_breaks_nothing(write, upgrade):
    write(AGENT, "\ufeff" + agent("tools: Read, AskUserQuestion", "Ask the user for a name."))
    answer = upgrade("2.1.215", "2.1.358")
    (hit,) = answer["agents"]["hits"]
    assert (answer["verdict"], hit["effect"]) == ("review", "now loads, with 1 error that `ruledrift audit` shows")
    assert "can't ask" in hit["advice"]


def test_at_an_unknown_release_audit_and_explain_agree(cli, found, needs, upgrade):
    assert found(agent("hooks: []"), "--at", "2.1.999", name=AGENT) == ["untried-need warning 1"]
    assert needs(AGENT, "loads", "--at", "2.1.999") == ["untried 1"]
    assert cli("explain", AGENT, "--at", "2.1.999").code == 0
    assert upgrade("2.1.250", "2.1.999")["verdict"] == "unknown"

    assert found("---\nname: helper\n---\n", "--at", "2.1.999", name=AGENT) == ["not-loaded error 1"]
    assert needs(AGENT, "loads", "--at", "2.1.999") == ["fails 1"]
