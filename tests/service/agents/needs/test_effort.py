from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


def test_an_effort_holds_only_on_a_model_that_takes_it(write, needs):
    write(AGENT, agent("model: haiku\neffort: low"))
    assert [needs(AGENT, "effort", "--at", release) for release in ("2.1.250", "2.1.358")] == [["fails 5"], ["holds 5"]]


def test_losing_the_named_effort_breaks_and_losing_a_default_one_is_for_review(write, hits):
    write(AGENT, agent("model: haiku\neffort: low"))
    assert hits("2.1.358", "2.1.250", "effort") == ["effort breaks 5"]
    write(AGENT, agent("model: haiku"))
    assert hits("2.1.358", "2.1.250", "effort") == ["effort review 4"]


def test_a_teammates_effort_is_untried(write, needs):
    write(AGENT, agent("effort: low\n# ruledrift: teammate"))
    assert needs(AGENT, "effort", "--at", "2.1.220") == ["untried 4"]
