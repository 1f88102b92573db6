"""What a clause does to its claim: negates it, conditions it, dates it or merely illustrates it.

Functions here take a gist (see `words.gist`), except `split_clauses`.
"""

import re
from functools import lru_cache

from scrapers.reading.words import has, pattern

NEVER = r"(?!)"
RELEASE = r"(?:claude code )?(?:v|version )?\d+\.\d+\.\d+"
NEGATOR = r"\b(?:not|no|never|neither|none|nothing|unable|stops?(?= \w+ing)|stopped(?= \w+ing)|fails? to)\b(?!-)"

_FINITE = (
    r"(?:is|are|was|were|has|have|do|does|can|cannot|could|will|must|\w+n't|they|it|you|Claude|"
    r"(?:run|keep|get|load|skip|start|use|inherit|remove|receive|stay|leave|take|appl|surface|lose|drop|fail)(?:s|"
    r"ies)?)"
)
_BOUNDARY = (
    r"(?:; (?!see\b)|,? because |, (?:so(?! (?:is|are|do|does)\b)|since|whereas|although|though|capped) |"
    rf"(?:, (?:and|but|while)| but) (?!only\b|not\b|just\b|unless\b)(?=(?:[^ ,;:`]+ |`[^`]+` ){{0,5}}{_FINITE}\b)|"
    r" and (?=(?:leaves|stays|remains|is|off|on|disabled|enabled) (?:it |off|on|by|in|dis|en)))"
)
_CLAUSE_COLON = rf"(?<=[a-z]): (?!`|\d|only\b)(?=(?:[^ ,;:]+ ){{0,6}}{_FINITE}\b)"
_DIGRESSIONS = (
    r"\((?:for example|e\.g\.|such as|like|previously|formerly|was|up from|down from|before|until|see|"
    r"earlier)\b[^()]*\)",
    r",? (?:rather than|instead of|as opposed to|up from|down from)(?! (?:the|its|their) (?:own|value))\b[^,;:.]*",
    r"^(?:Rather than|Instead of|Unlike)\b[^,;:.]*,",
    r", not (?!even\b|when\b|if\b|in (?!the)|on\b|for\b)[^,;:.]*",
)

_HISTORY = (
    rf"\b(?:before|prior to|until|through|up to|earlier than|older than) {RELEASE}|"
    rf"{RELEASE},? (?:and|or) (?:earlier|older|before)|"
    rf"{RELEASE} ?(?:to|-|–|and) ?{RELEASE}|\b(?:earlier|older|previous|past|prior|"
    r"old) (?:claude code )?(?:versions?|releases?|builds?)|"
    r"\b(?:previously|formerly|originally|historically|in the past|until recently|at 1 point)\b|"
    r"(?<!is )(?<!are )(?<!be )\bused to\b"
)
_PAST_TENSE = (
    r"\b(?:could|was|were|did|had|ran|chose|defaulted)\b|"
    r"\b(?:subagents?|forks?|claude|code|it|they|filter|explore|plan|context|results|state) (?:also |never |always |"
    r"once )?"
    r"(?:inherited|skipped|kept|removed|surfaced|reached|arrived|contained|ignored|received|withheld|decided|got|"
    r"lost|omitted)"
    r"\b(?! by)"
)
_EXAMPLE = (
    r"^(?:for (?:example|instance)|e\.g\.|suppose|say|imagine|assume|as an example|example:|with (?:this|that) \w+,)|"
    r"\b(?:this|that|following|next|above) (?:\w+ )?(?:example|snippet|sample|entry|configuration)\b|"
    r"\bexample (?:above|below)|"
    r", for (?:example|instance),"
)
_ADVICE = (
    r"^(?:to \w+ [^.]*?, )?(?:set|use|add|omit|pass|deny|define|run|turn|ask|see|press|list|remove|write|put|try|"
    r"give|edit|create)\b(?!:)"
)

_CONCESSION = (
    r"\b(?:even (?:if|when|where|with|after|though)|regardless of|whether or not|no matter|whatever|whichever|"
    r"wherever)\b[^,;:.]*|"
    r"\bwhile (?:still|you (?:continue|keep|work|carry))[^,;:.]*|\bfor (?:security|safety|speed|performance)[^,]*,|"
    r"\b(?:as of|from|since|starting (?:in|with|from)|beginning with|in|on|"
    rf"requires) {RELEASE}(?: (?:and|or) (?:later|newer))?,?|"
    r"^to (?:keep|make|save|avoid|stay) [^,]*,|^(?:under|in|with) the (?:first|second) filter,|"
    r"^(?:in (?:addition|practice|short|total|other words|general|contrast|fact|turn|all|every|both|either)|"
    r"at (?:startup|launch|most|present|that point)|for (?:this reason|each|every|all|any)|on top of)\b[^,]*,"
)
_CONDITION = (
    r"\b(?:if|unless|when|whenever|while|until|once|provided|as long as|except|depend(?:s|ing) on (?:whether|how|your)|"
    r"apart from|other than|after you|opt[ -]in|only (?:in|on|for|with|under|after|during|at|where))\b|(?:^|, )where\b|"
    r"^(?:on|in|for|with|without|under|during|at|inside|outside|within)\b [^,]+,|"
    r"^(?:setting|enabling|turning|passing|otherwise|failing that|in (?:that|other) cases?)\b|"
    r"\b(?:on|in|for|with|under|during|outside|inside|through|via) (?:[\w-]+ ){0,4}"
    r"(?:plans|tiers?|accounts?|subscriptions?|providers?|platforms?|windows|macos|linux|bedrock|vertex|sdk|api|"
    r"vs code|desktop|"
    r"headless|ci|organi[sz]ations?|customers|users|sessions|(?:interactive|cloud|remote|local) session|mode|"
    r"enabled|flag|worktrees?)\b|"
    r"\b(?:on|for) (?:the |an? )?(?:pro|max|team|enterprise|free|paid)\b|"
    r"\bat (?:the )?(?:\w+ )?(?:limit|depth|deepest|last)\b|"
    r"\bsubagents? (?:whose|with(?! (?:the|by|this))|that (?:set|opt|declare|list|enable|ha[sv]|use|define|specif))\w*|"
    r"\b(?:built-in|plugin|project|user|managed|named|foreground|background|resumed|trusted|remote|some|certain|"
    r"(?<!at )most) subagents?\b|"
    r"\bonly (?:[a-z-]+ ){1,2}subagents?\b|"
    r"\b(?:may|might|sometimes|optionally|partly|partially|(?:future|upcoming|next) (?:release|version)|planned|soon)\b"
)
_RESTRICTING_SEQUEL = (
    r"^(?:but |however,? |note that )?(?:this|that|it|these)\b(?: \w+){0,2} "
    r"(?:(?:appl(?:y|ies)|holds?|happens?|is true|works?|takes effect) only|only (?:appl|hold|happen|work)|"
    r"(?:is|does|do) not (?:apply|true|the case|hold)|not (?:applies|holds)|"
    r"(?:was|has been) (?:removed|retired|dropped))"
)

_GRANTS = (
    r"keeps?|kept|retain(?:s|ed)?|gets?|receives?|ha(?:s|ve)|uses?|used|usable|calls?|invoke|access(?:ible)?|available|"
    r"inherit(?:s|ed)?|load(?:s|ed)?|sees?|reach(?:es)?|support(?:s|ed)?|honou?r(?:s|ed)?|respect(?:s|ed)?|"
    r"provide[sd]?|"
    r"gives?|given|grant(?:s|ed)?|offer(?:s|ed)?|allow(?:s|ed)?|"
    r"(?:limited|restricted|narrowed|reduced|cut down|trimmed) to|left (?:with|to)|holds? on to|"
    r"(?:limits|restricts|narrows|reduces|trims) (?:[\w'-]+ ){1,5}to|"
    r"survives?|remains?|stays?|include[sd]?|contains?|consists?|holds?|works?|appl(?:y|ies)|pass(?:es|ed)|"
    r"carr(?:y|ies|ied)|"
    r"(?:starts?|begins?|launch(?:es)?) (?:out |off |life |(?:its|their) \w+ )?with|made up of|"
    r"(?:builds?|assembles?)(?= .*context)|"
    r"reads?(?= (?:your|the|claude))|preserve[sd]?|gains?"
)
_DENIES = (
    r"remov(?:es?|ed)|strip(?:s|ped)?|withh[oe]lds?|drop(?:s|ped)?|loses?|lost|block(?:s|ed)?|den(?:y|ies|ied)|"
    r"exclude[sd]?|"
    r"unavailable|skip(?:s|ped)?|omit(?:s|ted)?|without|ignore[sd]?|unsupported|disable[sd]?|filter(?:s|ed) out|lacks?|"
    r"take[sn]? (?:\w+ ){0,3}(?:away|out)|taken from|off[ -]limits|(?:has|have) no effect|do(?:es)? nothing|"
    r"bypass(?:es)?|"
    r"le(?:aves?|ft) (?:out|behind)|"
    r"hidden|hides?|discard(?:s|ed)?|disregard(?:s|ed)?|barred|forbidden|prohibited|disallowed|"
    r"(?:stays?|remains?|kept) (?:out|behind|with|in parent)|"
    r"cut(?! down)|revoke[sd]?"
)
_VERB = rf"\b(?:(?P<denies>{_DENIES})|{_GRANTS})\b(?![-_])"
# The verb acts on something else, as in "blocks subagents that are spawned with the `Agent` tool".
_OTHER_OBJECT = r"\b(?:with|via|through|between|by|using|on|from|whether|when|if)(?: the| an?)? $"
# The sentence says what the thing does, as in "`Bash` can't reach the network".
_ACTS_ITSELF = (
    r"^ (?:tool )?(?:calls?|commands?|invocation)|^(?: tools?)? (?:(?:can|does|do|will|may) )?(?:not |never |only )?"
    r"(?:reach|access|use|call|read|invoke)(?:e?s)? (?!(?:[\w'-]+ ){0,3}(?:subagent|agent|explore|plan|it\b|them\b))"
)
_AWAY = r"^[^,]*\b(?:out of|back from|away)\b"
_EXCEPTION = (
    r"\b(?:except|other than|apart from|aside from|besides|save for|all but|with the exception of|not (?:on|in) this)\b"
)


@lru_cache(maxsize=2048)
def split_clauses(text: str) -> list[list[str]]:
    """Clauses, grouped by semicolon, without contrasts such as "instead of X" that name what is not so."""
    for digression in _DIGRESSIONS:
        text = pattern(digression).sub("", text)
    groups: list[list[str]] = [[]]
    for index, part in enumerate(pattern(f"({_BOUNDARY})").split(text)):
        if index % 2 == 0:
            groups[-1].extend(_split_at_colon(part.strip()))
        elif part.startswith(";"):
            groups.append([])
    return groups


def _split_at_colon(text: str) -> list[str]:
    # A few words before a colon are a label, and belong to what follows.
    colon = next((m for m in pattern(_CLAUSE_COLON).finditer(text) if text.count(" ", 0, m.start()) >= 5), None)
    return [text[: colon.start()], text[colon.end() :]] if colon else [text]


def is_dated(text: str) -> bool:
    """Whether the text says that it is about earlier versions."""
    return has(_HISTORY, text)


def is_history(text: str) -> bool:
    return is_dated(text) or has(_PAST_TENSE, text)


def is_example(text: str) -> bool:
    return has(_EXAMPLE, text)


def is_advice(text: str) -> bool:
    """Whether the text tells the reader what to do, rather than what is so."""
    return has(_ADVICE, text)


def without_concessions(text: str) -> str:
    """Words such as "even if you list it" neither condition a claim nor say what it is about."""
    return blank(_CONCESSION, text)


def without_opening_exception(text: str) -> str:
    """Drops "Apart from X, which …," whose verb is not that of the clause."""
    return pattern(r"^(?:apart|aside) from [^,]*,(?: which[^,]*,)?").sub("", text)


def is_conditional(text: str, given: str = NEVER) -> bool:
    """Whether the text holds only sometimes. `given` matches conditions that are part of the rule itself."""
    return has(_CONDITION, without_concessions(blank(given, text)).strip(" ,"))


def new_predicate(before: str, claim: str) -> bool:
    """Whether the claim has a verb of its own after "and", which an earlier negation doesn't reach."""
    joined = has(r"^(?!\W*(?:no|none|neither)\b).*\b(?:and|but) (?:also |instead |simply )?$", before)
    return joined and has(rf"^(?:{_VERB}|follow|match|mirror|share|adopt)", claim)


def reverses(old: str, new: str) -> bool:
    """Whether a verb of giving has become one of taking away, or the other way round."""
    before, after = ({verb[0]: bool(verb["denies"]) for verb in pattern(_VERB).finditer(text)} for text in (old, new))
    lost, gained = (
        {denies for verb, denies in a.items() if verb not in b} for a, b in ((before, after), (after, before))
    )
    return any((not denies) in gained for denies in lost)


def restricts_previous(text: str) -> bool:
    """Whether the text takes back the sentence before it, as in "This applies only on Linux"."""
    return has(_RESTRICTING_SEQUEL, text)


def is_negated(text: str) -> bool:
    return len(pattern(NEGATOR).findall(without_concessions(text))) % 2 == 1


def stance(before: str, after: str) -> bool | None:
    """Whether the thing between `before` and `after` is given (True) or taken away (False); None if neither is said."""
    before, after = without_concessions(before), without_concessions(after)
    if has(r"\b(?:leaves?|keeps?|holds?|takes?) [^,]*$", before) and has(_AWAY, after):
        return is_negated(before)
    if verbs := list(pattern(_VERB).finditer(before)):
        verb = verbs[-1]
        subject, between = re.split(r", | (?:and|but) ", before[: verb.start()])[-1], before[verb.end() :]
        if has(_OTHER_OBJECT, between):
            return None
        given = not verb["denies"]
        if is_negated(subject):
            given = not given
        # In "keeps no MCP tools and only these", the "no" is spent on the first object.
        between = re.split(r"\b(?:and|but|plus) (?=only\b|just\b|all\b|every\b)", between)[-1]
        return given ^ is_negated(between) ^ has(_EXCEPTION, between)
    if verb_after := pattern(_VERB).search(after):
        predicate = after[: verb_after.start()]
        if has(r"\b(?:between|with|via|on|passing|listing|naming)(?: the)? $", before) or has(_ACTS_ITSELF, after):
            return None
        # The first verb may only introduce the one that counts: "have been removed", "remain unavailable".
        completed = pattern(rf"(?: (?:been|being|be|\w+ly))* {_VERB}").match(after, verb_after.end())
        denies = verb_after["denies"] or (completed and completed["denies"])
        negated = is_negated(before + predicate) ^ has(r"^ (?:to|by|for|in|from)? ?no\b", after[verb_after.end() :])
        return (not denies) ^ negated ^ has(_EXCEPTION + r"[^,]*$", before)
    return None


def blank(expression: str, text: str) -> str:
    """The text with every match replaced by spaces, so that positions stay."""
    return pattern(expression).sub(lambda match: " " * len(match[0]), text)
