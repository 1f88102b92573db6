"""Which model a subagent runs on."""

import re
from collections.abc import Iterator

from scrapers.reading.claims import Claim, stated
from scrapers.reading.findings import Finding, Says, all_of, mentions
from scrapers.reading.members import Passage, list_quote, passages
from scrapers.reading.sentences import Sentence
from scrapers.reading.words import fold, gist, has, pattern
from scrapers.rules.rule import Rule, always, loses
from scrapers.snapshot import Value

_ALIAS = r"(?!inherit`|model`)[a-z][a-z0-9]*(?:\[\w+\])?"
_INHERITS = (
    r"\binherit(?:s|ed)?\b(?! (?:the )?(?:permission|tool|every|all))|\bsame (?:model )?as\b|\bparent(?:'s)? (?:current |own )?model|"
    r"\bmodel (?:of|from|that) parent|\b(?:whatever|whichever|the) model (?:that )?(?:parent|your session|the conversation)|\b(?:session|conversation)'s model|\bmatches parent"
)
_USES = r"(?:\b(?:runs?|running) (?:\w+ )?on|\buses?|\bdefaults? (?:to|is)|\bfalls? back (?:to|on)|\bgets?|\bmodel is|\bpinned to|\bpowered by|model(?: default)?:|subagents \()"
_NAMED = rf"{_USES} ?(?:always )?(?:uses |runs on )?(?:the |claude )?(?P<name>[a-z][a-z0-9]*)\b(?![-']|\.\d)"
_NO_MODEL_FIELD = (
    r"\b(?:if|when|with|without|that|whose|unless) [^,]*\b(?:model(?: field)? (?:is )?(?:omitted|unset|not set|absent|left out)|"
    r"(?:no|omits?|not (?:set|specify|name|choose|pick)|leaves? out|leave|you set|you choose|you pick) (?:an? |the |its )?model)[^,]*,?|\bwithout a model[^,]*|\bomit(?:ted)?:"
)
_SOURCES = {
    "environment": r"environment|\benv\b|claude_code_\w+",
    "invocation": r"invocation|per-call|\bparameter|\bargument|claude passes|passed (?:by|when|at|on|in)",
    "frontmatter": r"frontmatter|definition|model field|agent file",
    "main_conversation": r"\bparent\b|session's model",
}
_ORDER = r"\border\b|precedence|priority|\bfirst\b|\bwins\b|\bresol|\bhighest\b|\blowest\b"
_LOWEST_FIRST = r"\b(?:lowest|weakest|least)\b.*\b(?:highest|strongest|most)\b|\b(?:lowest|weakest)\b[^,]*\bfirst|\blast\b.*(?:\bwins|in this order|of these)|\b(?:increasing|ascending|reverse)|\blater\b.*\b(?:overrid|win)|\boverrid\w+ the (?:1s? )?(?:before|above|previous)"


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
    unless=rf"^(?!.*(?:default|{_NO_MODEL_FIELD}))|\b(?:nested|forks?|explore|built-in|general-purpose|alias|teammate|thinking|effort|permission)\b",
    given=_NO_MODEL_FIELD,
)
_read_explore = stated(
    *_MODEL_CLAIMS,
    cue="",
    unless=r"\bnamed\b|\boverrides\b|\b(?:more|less) expensive|\btools?\b|claude\.md|\bpermission",
    given=r"built-in subagent",
)


def _default(sentences: list[Sentence]) -> Iterator[Finding]:
    def is_about_default(sentence: Sentence) -> bool:
        label = fold(sentence.label)
        describes_built_in = has(r"explore|plan\b|general|built-in", sentence.titles)
        return not describes_built_in and (
            has(r"\bmodel\b", label or sentence.folded)
            or has(r"^(?:omit|default|unset|not set)", label)
            and "model" in sentence.context
            or (not label and has("model", sentence.titles))
        )

    yield from _read_default([sentence for sentence in sentences if is_about_default(sentence)])


def _explore(sentences: list[Sentence]) -> Iterator[Finding]:
    def is_about_explore(sentence: Sentence) -> bool:
        label, titled = fold(sentence.label), has(r"^explore\b", sentence.section.caption.lower() or sentence.titles)
        if label == "explore":
            return has("model", f"{sentence.column.lower()} {sentence.folded}")
        if titled and (label == "model" and sentence.previous is None or sentence.column.lower() == "model"):
            return True
        subject = r"(?:\bexplore(?: subagent| agent)?|^it)" if titled else r"\bexplore(?: subagent| agent)?"
        return has(rf"{subject}(?:'s model| (?:\w+ ){{0,2}}(?:runs? on|uses?|inherits?|defaults to))", sentence.folded)

    about = [sentence for sentence in sentences if is_about_explore(sentence)]
    yield from _read_explore(about)
    yield from (Finding(Says.MENTION, s) for s in about if fold(s.label) == "model" and s.clauses)


def _aliases(sentences: list[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        label = fold(sentence.label)
        if not (
            has(r"\balias", sentence.folded)
            and "model" in sentence.context + sentence.titles
            or label == "model"
            or has(r"^model alias", label)
            or has(r"\bmodel (?:field )?(?:accepts|takes|can be)", sentence.folded)
        ):
            continue
        for passage in passages(sentence, _ALIAS):
            if len(passage.members) > 1 or has(r"alias(?:es)?(?::| is| are) ?$", passage.before):
                yield _weigh_aliases(passage)


def _weigh_aliases(passage: Passage) -> Finding:
    if has(r"such as|for example|\blike\b", passage.before) or passage.is_conditional(r"\bif omitted[^,]*"):
        return passage.finding(Says.MENTION)
    if has(r"\b(?:not|never|removed|retired|deprecated)\b", passage.before + passage.after.partition(",")[0]):
        return passage.finding(Says.NOT_MEMBERS, passage.names)
    # The same series may go on to the other things that the field takes.
    goes_on = has(r"^\)?[,;]? (?:or |and )?(?:an? |any )?(?:full|inherit|model id|complete|specific)", passage.after)
    return passage.finding(Says.VALUE, passage.names) if passage.whole or goes_on else passage.finding(Says.UNCLEAR)


def _sources(text: str) -> list[str]:
    """The sources of a model that the text names, in its order."""
    found = {source: match.start() for source, words in _SOURCES.items() if (match := pattern(words).search(text))}
    return sorted(found, key=found.__getitem__)


def _steps(lead: Sentence) -> list[str]:
    """The gist of each step of an order, from a list, a ranked table, or prose."""
    if lead.entries:

        def rank(index: int) -> int:
            numbers = [
                int(m[1])
                for cell in lead.entries[index].cells
                if (m := re.fullmatch(r"(\d{1,3})\W*(?:\(\w+\))?", cell))
            ]
            return numbers[0] if numbers else index

        ranked = (lead.entries[index] for index in sorted(range(len(lead.entries)), key=rank))
        return [re.split(r"[,.;] | \(", gist(" ".join(entry.content)[:500]))[0] for entry in ranked]
    prose, sentence = lead.gist, lead
    while sentence.next and len(prose) < 1500 and len(_sources(prose)) < len(_SOURCES) and _sources(sentence.next.gist):
        sentence = sentence.next
        prose += " " + sentence.gist
    prose = re.sub(r" \([^()]*\)", "", prose.rpartition(": ")[2])
    pieces = re.split(
        r"[,;.] | > | (?:and )?(?=then |followed by |finally )|\b(?:over|overrides|beats|outranks|before|ahead of)\b",
        prose,
    )
    named = [index for index, piece in enumerate(pieces) if _sources(piece)]
    aside = r"^(?:which|including|or |if |when |failing|otherwise|next$|then$|finally$|and(?: finally| last(?:ly)?)?$|last(?:ly)?$|after that|first$|in that|as a last)"
    return (
        [
            p
            for p in pieces[named[0] :]
            if p.strip()
            and not (has(aside, p.strip()) and (not _sources(p) or p.startswith(("which claude", "if ", "when "))))
        ]
        if named
        else []
    )


def _resolution_order(sentences: list[Sentence]) -> Iterator[Finding]:
    for lead in sentences:
        ranked_table = bool(lead.entries) and has(_ORDER, " ".join(lead.entries[0].header).lower())
        if not ((has(_ORDER, lead.folded) or ranked_table) and "model" in lead.context + lead.titles and lead.clauses):
            continue
        if has(r"allowlist|availablemodels|\bblock|\beffort", lead.folded) or (
            lead.lead and has(_ORDER, lead.lead.folded)
        ):
            continue
        steps = [_sources(step) for step in _steps(lead)]
        order = [sources[0] for sources in steps if sources]
        if len(set(order)) < 2 + (not lead.entries):
            continue
        given = r"\b(?:when|if|where) [^,]*\b(?:more than 1|several|multiple|many|conflict|disagree|claude (?:invokes|starts|spawns))[^,]*,?|\b(?:if|when) (?:it is |that is )?(?:set|present|given)"
        plain = not lead.is_conditional(lead.clauses[0], given) and not has(
            r"\b(?:not|no particular|any order|overridden|yields)\b", lead.clauses[0].gist
        )
        quote = list_quote(lead) if lead.entries else ""
        if plain and len(set(order)) == len(steps) and (lead.entries or len(order) == len(_SOURCES)):
            yield Finding(Says.VALUE, lead, order[::-1] if has(_LOWEST_FIRST, lead.gist) else order, quote)
        else:
            yield Finding(Says.UNCLEAR if lead.entries else Says.MENTION, lead, quote=quote)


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
        read=all_of(_resolution_order, mentions(r"\bmodel\b.{0,60}\bthis order|subagent model order")),
        ordered=True,
        breaks=always,
        says="A subagent's model comes from the first of: {}",
        summary=lambda before, after: (
            "Another setting now decides a subagent's model: "
            + " > ".join(map(str, after if isinstance(after, list) else []))
        ),
        advice="If you set a model in more than one place, such as `CLAUDE_CODE_SUBAGENT_MODEL` and `model`, check which one wins now.",
    ),
    Rule(
        key="model.inherits_thinking",
        title="Extended thinking is inherited",
        read=all_of(
            stated(
                Claim(
                    r"\binherit\w*|\b(?:follow|match|mirror|share|use|take|adopt|get|cop(?:y|ie))\w* [^,]*\b(?:parent|same|your|session)|\b(?:carr\w+ over|pass\w* (?:on|down)|appl\w+ to|extends? to|comes? from)\b",
                    True,
                ),
                Claim(
                    r"\bthinking (?:is )?(?:always )?(?:turned |switched )?(?:disabled|off)\b|\bwithout (?:extended )?thinking|\bindependent",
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
