"""Which model a subagent runs on."""

import re
from collections.abc import Iterator

from scrapers.reading.claims import Claim, stated
from scrapers.reading.findings import Finding, Says, all_of, mentions
from scrapers.reading.members import Passage, passages
from scrapers.reading.sentences import Sentence
from scrapers.reading.words import fold, has
from scrapers.rules.model_order import resolution_order
from scrapers.rules.rule import Rule, always, loses, members
from scrapers.snapshot import Value

_ALIAS = r"(?!inherit`|model`)[a-z][a-z0-9]*(?:\[\w+\])?"
_INHERITS = (
    r"\binherit(?:s|ed)?\b(?! (?:the )?(?:permission|tool|every|all))|\bsame (?:model )?as\b|"
    r"\bparent(?:'s)? (?:current |own )?model|"
    r"\bmodel (?:of|from|that) parent|\b(?:whatever|whichever|the) model (?:that )?(?:parent|your session|"
    r"the conversation)|\b(?:session|conversation)'s model|\bmatches parent"
)
_USES = (
    r"(?:\b(?:runs?|running) (?:\w+ )?on|\buses?|\bdefaults? (?:to|is)|\bfalls? back (?:to|on)|\bgets?|\bmodel is|"
    r"\bpinned to|\bpowered by|model(?: default)?:|subagents \()"
)
_NAMED = rf"{_USES} ?(?:always )?(?:uses |runs on )?(?:the |claude )?(?P<name>[a-z][a-z0-9]*)\b(?![-']|\.\d)"
_NO_MODEL_FIELD = (
    r"\b(?:if|when|with|without|that|whose|unless) [^,]*\b(?:model(?: field)? (?:is )?(?:omitted|unset|not set|"
    r"absent|left out)|"
    r"(?:no|omits?|not (?:set|specify|name|choose|pick)|leaves? out|leave|you set|you choose|you pick) (?:an? |the |"
    r"its )?model)[^,]*,?|\bwithout a model[^,]*|\bomit(?:ted)?:"
)


def _named_model(match: re.Match[str], sentence: Sentence) -> Value | None:
    """A word after "runs on" is a model if the page writes it as a name."""
    name = match["name"]
    written_as_name = (
        has(rf"`'?{name}'?`|(?<=[ (]){name.capitalize()}\b", sentence.marked) or name in sentence.vocabulary
    )
    return (
        name
        if written_as_name and not has(r"^(?:model|the|an?|its|claude|code|this|when|none|explore|default|plan)$", name)
        else None
    )


_MODEL_CLAIMS = (Claim(_NAMED, _named_model), Claim(_INHERITS, "inherit"))
_read_default = stated(
    *_MODEL_CLAIMS,
    cue="",
    unless=rf"^(?!.*(?:default|{_NO_MODEL_FIELD}))|\b(?:nested|forks?|explore|built-in|general-purpose|alias|teammate|"
    r"thinking|effort|permission)\b",
    given=_NO_MODEL_FIELD,
)
_read_explore = stated(
    *_MODEL_CLAIMS,
    cue="",
    unless=r"\bnamed\b|\boverrides\b|\b(?:more|less) expensive|\btools?\b|claude\.md|\bpermission",
    given=r"built-in subagent",
)


def _is_about_default(sentence: Sentence) -> bool:
    if has(r"explore|plan\b|general|built-in", sentence.titles):
        return False
    if label := fold(sentence.label):
        names_unset_case = has(r"^(?:omit|default|unset|not set)", label) and "model" in sentence.context
        return has(r"\bmodel\b", label) or names_unset_case
    return has(r"\bmodel\b", sentence.folded) or "model" in sentence.titles


def _default(sentences: list[Sentence]) -> Iterator[Finding]:
    yield from _read_default(list(filter(_is_about_default, sentences)))


def _is_about_explore(sentence: Sentence) -> bool:
    label, titled = fold(sentence.label), has(r"^explore\b", sentence.section.caption.lower() or sentence.titles)
    if label == "explore":
        return "model" in f"{sentence.column.lower()} {sentence.folded}"
    if titled and ((label == "model" and sentence.previous is None) or sentence.column.lower() == "model"):
        return True
    subject = r"(?:\bexplore(?: subagent| agent)?|^it)" if titled else r"\bexplore(?: subagent| agent)?"
    return has(rf"{subject}(?:'s model| (?:\w+ ){{0,2}}(?:runs? on|uses?|inherits?|defaults to))", sentence.folded)


def _explore(sentences: list[Sentence]) -> Iterator[Finding]:
    about = list(filter(_is_about_explore, sentences))
    yield from _read_explore(about)
    yield from (Finding(Says.MENTION, s) for s in about if fold(s.label) == "model" and s.clauses)


def _is_about_aliases(sentence: Sentence) -> bool:
    if has(r"\balias", sentence.folded) and "model" in sentence.context + sentence.titles:
        return True
    offers = has(r"\bmodel (?:field )?(?:accepts|takes|can be)", sentence.folded)
    return offers or has(r"^model(?:$| alias)", fold(sentence.label))


def _aliases(sentences: list[Sentence]) -> Iterator[Finding]:
    for sentence in filter(_is_about_aliases, sentences):
        for passage in passages(sentence, _ALIAS):
            if len(passage.members) > 1 or has(r"alias(?:es)?(?::| is| are) ?$", passage.before):
                yield _weigh_aliases(passage)


def _weigh_aliases(passage: Passage) -> Finding:
    if has(r"such as|for example|\blike\b", passage.before) or passage.is_conditional(r"\bif omitted[^,]*"):
        return passage.finding(Says.MENTION)
    if has(r"\b(?:not|never|removed|retired|deprecated)\b", passage.before + passage.after.partition(",")[0]):
        return passage.finding(Says.NOT_MEMBERS, passage.names)
    # The same series may go on to the other things that the field takes.
    goes_on = has(
        r"^\)?[,;]? (?:or |and )?(?:to )?(?:an? |any )?(?:full|inherit|model id|complete|specific)", passage.after
    )
    return passage.finding(Says.VALUE, passage.names) if passage.whole or goes_on else passage.finding(Says.UNCLEAR)


def _order_summary(before: Value, after: Value) -> str:
    old, new = members(before), members(after)
    for source in old:
        if source in new and (risen := [s for s in new[: new.index(source)] if s not in old[: old.index(source)]]):
            verb = "wins" if len(risen) == 1 else "win"
            return f"For a subagent's model, {' and '.join(risen)} now {verb} over {source}".replace("_", " ")
    return f"A subagent's model now comes from the first of: {' > '.join(new)}"


_PIN = "Set `model` in the agents whose cost or quality matters."

RULES = (
    Rule(
        key="model.default",
        title="Default model",
        read=all_of(_default, mentions(r"by default, a subagent[^.]{0,40}\bmodel|default model")),
        breaks=always,
        says="An agent with no `model` field runs on: {}",
        summary=lambda before, after: f"Agents with no `model` field run on another model: {before} → {after}",
        advice=_PIN,
    ),
    Rule(
        key="model.explore",
        title="Explore's model",
        read=_explore,
        breaks=always,
        says="The built-in Explore agent runs on: {}",
        summary=lambda before, after: f"The built-in Explore agent runs on another model: {before} → {after}",
        advice="To keep a model of your choice, define your own agent named `Explore` and set its `model`.",
    ),
    Rule(
        key="model.aliases",
        title="Model aliases",
        read=all_of(_aliases, mentions(r"^model alias")),
        breaks=loses,
        says="`model` takes the aliases {}",
        gained="`model` now takes {}",
        lost="`model` no longer takes {}",
        advice="Replace a dropped alias in your agents' `model` fields.",
    ),
    Rule(
        key="model.resolution_order",
        title="Which source of a model wins",
        read=all_of(resolution_order, mentions(r"\bmodel\b.{0,60}\bthis order|subagent model order")),
        ordered=True,
        breaks=always,
        says="A subagent's model comes from the first of: {}",
        summary=_order_summary,
        advice="If you set a model in more than one place, such as `CLAUDE_CODE_SUBAGENT_MODEL` and `model`, check "
        "which one wins now.",
    ),
    Rule(
        key="model.inherits_thinking",
        title="Extended thinking is inherited",
        read=all_of(
            stated(
                Claim(
                    r"\binherit\w*|\b(?:follow|match|mirror|share|use|take|adopt|get|"
                    r"cop(?:y|ie))\w* [^,]*\b(?:parent|same|your|session)|"
                    r"\b(?:carr\w+ over|pass\w* (?:on|down)|appl\w+ to|extends? to|comes? from)\b",
                    True,
                ),
                Claim(
                    r"\bthinking (?:is )?(?:always )?(?:turned |switched )?(?:disabled|off)\b|"
                    r"\bwithout (?:extended )?thinking|\bindependent",
                    False,
                ),
                cue="thinking",
                unless=r"^(?!.*thinking)|per-subagent|\bfork",
            ),
            mentions(r"subagents?\b.{0,60}extended thinking|extended thinking.{0,60}subagent"),
        ),
        breaks=always,
        says={
            True: "Subagents inherit your extended thinking setting",
            False: "Subagents do not inherit your extended thinking setting",
        },
        advice="Check the cost and the quality of agents that do hard reasoning.",
    ),
)
