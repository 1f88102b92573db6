"""Sentences as statements: the safety net under the typed rules."""

from scrapers.facts import Bearing, Statement
from scrapers.page.reading import grammar
from scrapers.page.reading.sentences import Sentence
from scrapers.text.patterns import has, pattern, phrase
from scrapers.text.remembering import remembered

_CARRIES_OVER = phrase(
    r"\b(?:apply|applies|fires?) (?:inside|within) (?:\w+ )?subagents?|"
    r"\b(?:pass(?:e[sd])?|share[sd]?|carr(?:y|ies|ied) over|forward(?:s|ed)?|visible) (?:\w+ ){0,3}(?:to|with|into) "
    r"(?:\w+ ){0,2}subagent|^(?:an? |each )?subagents? (?:starts?|runs?|shares?|uses?) [^,;]*(?:conversation|parent)'s",
    "variables are not passed to a subagent",
)
# The first family whose words a sentence has is the one that it is about.
_FAMILY_WORDS = {
    "nesting": phrase(
        r"\b(?:nest(?:s|ing|ed (?:sub)?agents?|ed spawn\w*)?(?! director)|depth|layers?)\b|subagents? nested|"
        r"spawn (?:(?:\w+ ){0,2}subagents of|(?:its|their) own subagents)",
        "at the depth limit",
    ),
    "background": phrase(
        r"\b(?:back|fore)ground(?:ed)?\b(?! (?:color|agents|session|classifier))|run_in_background|background_tasks",
        "in the foreground",
    ),
    "forks": phrase(r"(?<!non-)\bfork", "a fork"),
    "limits": phrase(
        r"\b(?:limit(?:s|ed)?\b(?! tool)|concurren|at most\b|maximum\b|up to \d|cap(?:s|ped)?\b|times? ?out|"
        r"quota|maxturns|more than \d)",
        "at most 20",
    ),
    "permissions": phrase(r"permission|\b(?:approv|sandbox|auto mode|dontask|acceptedits|auto-den)", "approve"),
    "tools": phrase(r"tools?\b|\b(?:askuserquestion|filters?\b|ask (?:you|the user)\b|clarifying)", "its tools"),
    "model": phrase(r"_model\b|availablemodels|\b(?:models?|sonnet|opus|haiku|thinking|effort)\b", "on haiku"),
    "context": phrase(
        r"claude\.md|conversation history|\b(?:inherit|git status|(?:initial|fresh|own|isolated) context|"
        rf"system prompt|preload|auto memory|output style)|{_CARRIES_OVER}",
        "a fresh context",
    ),
}
_NAMES_TOOL = phrase(r"\b(?:Bash|PowerShell|Grep|Glob|[A-Z][a-z]+(?:[A-Z][a-z]+)+)\b", "WebFetch")
_POINTER = phrase(r"^(?:see|(?:for|to|if) [^.]*, see)\b", "for the details, see")
_ACTORS = phrase(r"subagent|\bfork|teammate|\bexplore\b|\bfilter|\bagents?\b", "a teammate")
_SUBJECT = phrase(
    r"(?:^|, |: )(?:(?:an?|the|each|every|all|any|no|only) )?(?:[\w-]+ )?(?:subagents?|forks?|teammates?)"
    r"(?:'s \w+| (?:that|in|at|with|running|spawned) [^,]{1,40}?)?",
    "every nested subagent",
)
_RESERVED = phrase(
    r"\bonly the main (?:conversation|session|agent) (?:can|may)\b|"
    r"\b(?:is|are) (?:now )?(?:limited|restricted|reserved|available only) "
    r"(?:to|for|in) the main (?:conv|session|agent)",
    "only the main conversation may use it",
)
_RESTRICTS = phrase(
    rf"{_SUBJECT} (?:(?:can|may|will|are|is|do|does) (?:not|no longer|never|only|now)|never|no longer|must|now|only|"
    r"loses?)\b|\b(?:removed|withheld|stripped|hidden|unavailable|not available) (?:from|to|in) (?:\w+ ){0,2}subagent|"
    r"^(?=.*subagent).*\b(?:no longer|(?:drops|loses|revokes) (?:its|their))\b|" + _RESERVED,
    "subagents can not be paused",
)
_TAKES_AWAY = phrase(
    rf"{_SUBJECT} (?:(?:can|may) (?:not|no longer|never)|(?:will |do |does )?no longer|(?:now )?loses?|"
    r"can (?:now )?only|(?:is|are) no longer|must (?:now|get|ask|wait)|now (?:stop|time out|need|require)s?)\b|"
    r"\b(?:is|are) (?:now |also )?(?:removed|withheld|stripped|unavailable|not available|"
    r"no longer available) (?:from|to|in) (?:\w+ ){0,2}subagent",
    "a subagent can not call it",
)
_LISTS_LOSSES = phrase(
    r"\b(?:removes?|removed|withheld|not available|unavailable)\b.*:$", "these tools are removed from every subagent:"
)
_SAYS_WHAT_SUBAGENTS_DO = phrase(
    rf"{_SUBJECT} (?:\w+ ){{0,2}}(?:inherit|get|receive|keep|use|call|run|spawn|start|access|ha[sv]e?|load|share|"
    r"time|can|is|are)s?\b",
    "a fork shares",
)
# What breaks a run in silence, whatever the topic: something is skipped, refused, ignored, capped or required.
_STOPS_SOMETHING = phrase(
    r"\b(?:(?<!to )(?<!can )(?:skip(?:s|ped)|refuse[sd]|reject(?:s|ed)|ignore[sd]|"
    r"(?:is|are) (?:blocked|denied|dropped))\b|"
    r"(?:(?:code|it) (?:blocks|denies|drops)|ha(?:s|ve) no effect|not (?:load|run|apply|fire))\b|"
    r"capped|truncated|at most \d|(?:up to|only|limited to) (?:the first )?\d|"
    r"(?:only (?:after|once|when|if|while)|must|(?:is|are) (?:now )?required|now (?:requires?|needs?))\b|"
    r"(?:requires?|needs?) (?!claude code|v\d)(?:\w+ ){0,3}(?:trust|approval|permission))",
    "claude code skips its hooks",
)
_DISPLAY = phrase(r"\bpanel\b|typeahead|\brows?\b", "its row in the panel")
# Matters that the page covers, but that do not decide what a delegated task can do.
_SIDE_TOPICS = phrase(
    rf"{_DISPLAY}|transcript|/tasks|/btw|/agents|compact|memory\.md|persistent memory|--agent\b|main session agent|"
    r"sendmessage|mcp ?servers?|mcp-config|/mcp|protected|\.git\b|background session|claude.code.guide|"
    r"\b(?:(?:hooks?|skills?|scope)\b|trust|resum|statusline|working directory|shows (?:a )?(?:warning|hint)|"
    r"you can (?!not))",
    "the transcript",
)
_CONSTRAINS = phrase(
    r"^(?=.*subagent).*\b(?:not|no|never|only|always|must|every|each|now|by default|\d+)\b.*[.:]$",
    "each subagent may write 50 files.",
)
_GUIDES = phrase(r"\bexample|quick ?start|best practices|choose between|common patterns|\bobserve", "quickstart")
_RANKED = phrase(r"\b(?:in (?:this|that|the following) order|first of these|precedence|priority)\b", "in this order")


def statements_of(sentences: list[Sentence]) -> tuple[Statement, ...]:
    """Turn sentences into statements. The cells of a table row run on until a sentence ends."""
    groups: list[list[Sentence]] = []
    for sentence in sentences:
        entry = sentence.entry
        if sentence.is_heading or (entry and sentence.text in entry.cells[:1] and sentence.text not in entry.content):
            continue
        if groups and entry and len(entry.cells) > 1 and sentence.previous is None and groups[-1][-1].entry is entry:
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    return tuple(_statement(group) for group in groups if any(has(r"\w", part.text) for part in group))


def _statement(parts: list[Sentence]) -> Statement:
    first = parts[0]
    families = [_family(part) for part in parts]
    return Statement(
        text=" | ".join(part.text for part in parts),
        section=first.section.title,
        url=first.url,
        family=next(filter(None, families), None),
        bearing=max(map(_bearing, parts, families)),
        rank=_rank(first),
        header=" ".join(first.entry.header) if first.entry else "",
        owner=(first.section.caption or first.lead.text) if first.lead else "",
        belongs_to=_belongs_to(first),
        restricts=any(map(_restricts, parts)),
    )


def _belongs_to(sentence: Sentence) -> str:
    """Return the label of the sentence's row or item, or else the lead-in of its list."""
    label = sentence.label if sentence.entry and not sentence.text.startswith(sentence.label) else ""
    return label or (sentence.lead.text[:200] if sentence.lead and not sentence.lead.is_heading else "")


def _asserts_nothing(sentence: Sentence) -> bool:
    """Whether it is an example, a pointer to another place, or an entry in the table of contents."""
    in_contents = sentence.lead is not None and has(r"^this (?:page|guide) covers", sentence.lead.folded)
    return sentence.is_example or in_contents or has(_POINTER, sentence.folded)


def _stops_something(sentence: Sentence) -> bool:
    is_aside = _asserts_nothing(sentence) or _is_in_guide(sentence) or grammar.is_dated(sentence.folded[:40])
    return not is_aside and has(_STOPS_SOMETHING, sentence.folded)


def _restricts(sentence: Sentence) -> bool:
    """Whether it denies subagents something: by its own words, or as an item of a list of what they lose."""
    if sentence.lead and sentence.previous is None and has(_LISTS_LOSSES, sentence.lead.folded):
        return True
    if not has("subagent|fork|teammate|the main ", sentence.folded):
        return False
    text = pattern(rf"^(?:as of|from|since|starting (?:in|with)) {grammar.RELEASE},? ").sub("", sentence.folded)
    return has(rf"{_TAKES_AWAY}|{_RESERVED}", text) and not (_asserts_nothing(sentence) or grammar.is_history(text))


def _bearing(sentence: Sentence, family: str | None) -> Bearing:
    if (family and _governs(sentence)) or _stops_something(sentence):
        return Bearing.GOVERNS
    is_advice = grammar.is_advice(sentence.folded) or sentence.folded.startswith("you can ")
    if (family and not is_advice) or (has(_CONSTRAINS, sentence.folded) and not _asserts_nothing(sentence)):
        return Bearing.TOUCHES
    return Bearing.NONE


def _family(sentence: Sentence) -> str | None:
    """Return the family of rules that the sentence is about, if any."""
    if _asserts_nothing(sentence):
        return None
    if _is_in_guide(sentence) and not _lays_down_rule(sentence.folded):
        return None
    own = _named_family(sentence.folded) or _named_family(sentence.context)
    if own is None and has(_NAMES_TOOL, sentence.text):
        return "tools"
    return own or _named_family(sentence.titles) or ("limits" if has(_RESTRICTS, sentence.folded) else None)


@remembered(2048)
def _named_family(text: str) -> str | None:
    return next((family for family, words in _FAMILY_WORDS.items() if has(words, text)), None)


def _governs(sentence: Sentence) -> bool:
    """Whether the sentence decides what a delegated task can do, and is no advice, history or side topic."""
    text, titles = sentence.folded, sentence.titles
    if grammar.is_dated(text[:40]):
        return False
    if _lays_down_rule(text):
        return True
    if _is_in_guide(sentence) or (sentence.entries and not has(_ACTORS, text) and text.count(" ") < 10):
        return False
    if _named_family(text) == _named_family(titles) in {"limits", "nesting"} and not has(_DISPLAY, text):
        return True
    if has(_SIDE_TOPICS, text) or (grammar.is_advice(text) and "claude_code_" not in text):
        return False
    if has(_SIDE_TOPICS, titles):
        return has(grammar.NEGATOR, text) and has(_ACTORS, text) and _named_family(text) is not None
    if _named_family(titles) == "permissions" and sentence.column:
        # What a permission mode does in general is another page's matter.
        return has(_ACTORS, text) or has(rf"`{_NAMES_TOOL}`", sentence.text)
    return has(_ACTORS, sentence.context) or _named_family(titles) not in {None, "permissions"}


def _lays_down_rule(text: str) -> bool:
    """Whether the text says what subagents can or must do. Such a sentence counts wherever it stands."""
    if has(_RESTRICTS, text) or has(_CARRIES_OVER, text):
        return True
    return has(_SAYS_WHAT_SUBAGENTS_DO, text) and _named_family(text) is not None


def _is_in_guide(sentence: Sentence) -> bool:
    return has(_GUIDES, f"{' '.join(sentence.section.parents).lower()} {sentence.titles}")


def _rank(sentence: Sentence) -> int | None:
    """Return the sentence's place in a list whose order is its meaning."""
    entry, lead = sentence.entry, sentence.lead
    if entry and lead and entry.sentences[:1] == [sentence] and not entry.header and has(_RANKED, lead.folded):
        return entry.position
    return None
