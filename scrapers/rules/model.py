"""Which model a subagent runs on."""

import re
from collections.abc import Iterator

from scrapers.facts import Value
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.claims import Claim, OneValue
from scrapers.page.reading.field_table import options_of
from scrapers.page.reading.remarks import Remark, mentions
from scrapers.page.reading.sentences import Sentence
from scrapers.release import readers
from scrapers.release.scenarios import EFFORTS
from scrapers.rules.model_order import resolution_order
from scrapers.rules.rule import Rule, always, loses, members, moved
from scrapers.text.patterns import has, phrase
from scrapers.text.spelling import fold

_PARENTS_MODEL = phrase(
    r"\binherit(?:s|ed)?\b(?=\W*$| from| and| \(| (?:the |its )?model)|\bsame (?:model )?as\b|"
    r"\b(?:parent|session|conversation)'s (?:\w+ )?model|\b(?:model|that|1) (?:of |from |that )?parent",
    "runs on parent's model",
)
_NAMED_MODEL = phrase(
    r"(?:\bruns? (?:\w+ )?on|\buses?|\bdefaults? (?:to|is)|\bfalls? back to|\bmodel(?: is|:)|"
    r"subagents \() ?(?:uses )?(?:the |claude )?"
    r"(?P<name>[a-z][a-z0-9]*)\b(?![-']|\.\d)",
    "defaults to sonnet",
)
_NO_MODEL_FIELD = phrase(
    r"\b(?:if|when|with|that|whose|without)\b(?=[^,]*\bmodel)(?=[^,]*\b(?:no|not|nothing|omit\w*|leave|unset|without)\b)"
    r"[^,]*?(?:,|(?= runs| uses| inherits))|\bunless [^,]*|^omitted:",
    "if the model field is omitted,",
)
_INHERITS = phrase(
    r"\binherit\w*|\b(?:follow|match|share|use|get)\w* [^,]*\b(?:parent|same|your)|\b(?:carr\w+ over|pass\w* (?:on|"
    r"down)|appl\w+ to)\b|"
    r"\bon in parent, it is on\b|\bthe same\b",
    "follow your session",
)
_THINKING_IS_OFF = phrase(r"\bthinking (?:is )?(?:\w+ )?(?:disabled|off)\b|\bwithout \w* ?thinking", "thinking is off")


def _named_model(match: re.Match[str], sentence: Sentence) -> Value | None:
    """A word after "runs on" is a model if the page writes it as a name."""
    name = match["name"]
    is_name = has(rf"`'?{name}'?`|(?<=[ (]){name.capitalize()}\b", sentence.marked)
    return name if is_name and name not in {"model", "claude", "default"} else None


_MODEL_CLAIMS = (Claim(_NAMED_MODEL, _named_model), Claim(_PARENTS_MODEL, "inherit"))
_EXPLORES_MODEL = OneValue(
    Anchor(
        (), "Explore inherits the main conversation's model.", "built-in fast low-latency search", "built-in subagent"
    ),
    *_MODEL_CLAIMS,
)


def _is_about_explore(sentence: Sentence) -> bool:
    """Its name is the subject, the label of a row, or the caption over an item labelled "Model"."""
    label, caption = fold(sentence.label), (sentence.section.caption or sentence.section.title).lower()
    if label == "explore":
        return "model" in sentence.context
    is_own_item = (
        caption.startswith("explore")
        and has("model|runs on", label + sentence.column.lower())
        and not sentence.previous
    )
    return is_own_item or has(
        r"\bexplore(?: \w+){0,2}(?:'s model| runs on| uses| inherits| defaults to)", sentence.folded
    )


def _explore(sentences: list[Sentence]) -> Iterator[Remark]:
    about = list(filter(_is_about_explore, sentences))
    yield from _EXPLORES_MODEL(about)
    yield from mentions("^model:")(about)


_DEFAULT_MODEL = OneValue(
    Anchor(
        (r"model|runs? on", rf"default|{_NO_MODEL_FIELD}"),
        "By default, a subagent runs on the same model as the main conversation.",
        given=_NO_MODEL_FIELD,
    ),
    *_MODEL_CLAIMS,
)


def _default(sentences: list[Sentence]) -> Iterator[Remark]:
    """Under a built-in agent's own caption, "Model: …" speaks of that agent alone."""
    return _DEFAULT_MODEL([sentence for sentence in sentences if sentence.label != "Model" or sentence.column])


_SOURCES = {
    "invocation": "the launch's `model`",
    "frontmatter": "the agent's own `model`",
    "environment": "`CLAUDE_CODE_SUBAGENT_MODEL`",
    "main_conversation": "the main conversation's model",
}


def _order_summary(before: Value, after: Value) -> str:
    old, new = members(before), members(after)
    for source in old:
        if source in new and (risen := [s for s in new[: new.index(source)] if s not in old[: old.index(source)]]):
            verb = "wins" if len(risen) == 1 else "win"
            winners = " and ".join(_SOURCES.get(name, name) for name in risen)
            return f"For a subagent's model, {winners} now {verb} over {_SOURCES.get(source, source)}"
    return f"A subagent's model now comes from the first of: {' > '.join(new).replace('_', ' ')}"


_PIN = "Set `model` in the agents whose cost or quality matters."


RULES = (
    Rule(
        key="model.default",
        title="Default model",
        recorded=readers.model_of("foreground"),
        read=_default,
        mentioned=r"by default, a subagent[^.]{0,40}\bmodel|default model",
        breaks=always,
        says="An agent with no `model` field runs on: {}",
        summary=lambda before, after: f"Agents with no `model` field run on another model: {before} → {after}",
        advice=_PIN,
    ),
    Rule(
        key="model.explore",
        title="Explore's model",
        recorded=readers.model_of("Explore"),
        read=_explore,
        breaks=always,
        says="The built-in Explore agent runs on: {}",
        summary=lambda before, after: f"The built-in Explore agent runs on another model: {before} → {after}",
        advice="To keep a model of your choice, define your own agent named `Explore` and set its `model`.",
    ),
    Rule(
        key="model.aliases",
        title="Model aliases",
        recorded=readers.model_aliases,
        read=options_of("model", "model alias", "Model aliases: `verse` and `ode`.", "id subagent", besides="inherit"),
        mentioned=r"^model alias",
        breaks=loses,
        says="`model` takes the aliases {}",
        gained="`model` now takes {}",
        lost="`model` no longer takes {}",
        advice="Replace a dropped alias in your agents' `model` fields.",
    ),
    Rule(
        key="model.resolution_order",
        is_coded=True,
        title="Which source of a model wins",
        recorded=readers.resolution_order,
        read=resolution_order,
        mentioned=r"\bmodel\b.{0,60}\bthis order|subagent model order",
        ordered=True,
        breaks=always,
        says="A subagent's model comes from the first of: {}",
        summary=_order_summary,
        advice="Where a model is set in more than one place, such as `CLAUDE_CODE_SUBAGENT_MODEL` and an agent's "
        "`model`, keep only the one that should count.",
    ),
    Rule(
        key="model.inherits_thinking",
        title="Extended thinking is inherited",
        recorded=readers.inherits_thinking,
        read=OneValue(
            Anchor(
                ("thinking", "subagent"),
                "Subagents inherit the main conversation's extended thinking configuration.",
                words="follow match share carry pass disable turn switch",
                given=r"\b(?:if|when) [^,]* is on in parent,",
            ),
            Claim(_INHERITS, value=True),
            Claim(_THINKING_IS_OFF, value=False),
        ),
        mentioned=r"subagents?\b.{0,60}extended thinking|extended thinking.{0,60}subagent",
        breaks=always,
        says={
            True: "Subagents inherit your extended thinking setting",
            False: "Subagents do not inherit your extended thinking setting",
        },
        advice="No file needs an edit. A subagent that thinks takes longer and costs more, and may reason better. To "
        "choose, turn extended thinking on or off in the session.",
    ),
    Rule(
        key="model.targets",
        title="The model behind each alias",
        recorded=readers.model_targets,
        breaks=lambda before, after: bool(moved(before, after)),
        says="The aliases stand for {}",
        gained="New alias: {}",
        lost="No longer an alias: {}",
        moves="`{name}` now means {now} (before: {then})",
        advice="Try the agents on the new model, or write the old model's full id in `model`.",
    ),
    Rule(
        key="model.effort",
        title="Default effort",
        recorded=readers.default_effort,
        breaks=lambda before, after: EFFORTS.index(str(after)) < EFFORTS.index(str(before)),
        says={effort: f"A subagent that sets no `effort` runs at {effort}" for effort in EFFORTS},
        summary=lambda before, after: (
            f"A subagent on `opus` that sets no `effort` now runs at {after} effort (before: {before})"
        ),
        caution="Runs may take longer, and cost more.",
        advice="To keep the earlier level, write it as `effort` in the agent's frontmatter.",
    ),
    Rule(
        key="model.inherits_effort",
        title="Effort is inherited on another model",
        recorded=readers.inherits_effort,
        breaks=always,
        says={
            True: "A subagent on another model than the session's gets the session's effort level",
            False: "A subagent on another model than the session's doesn't get the session's effort level",
        },
        advice="Set `effort` in the agents that name a model of their own. One that gets no level runs at its model's "
        "default.",
    ),
)
