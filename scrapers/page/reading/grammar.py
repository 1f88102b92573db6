"""What a clause does to its claim: negates it, conditions it, dates it or merely illustrates it.

Functions here take a gist (see `synonyms.gist`), except `split_clauses`.
"""

import re

from scrapers.page.reading.lexicon import is_common
from scrapers.text.patterns import NEVER, has, pattern, phrase
from scrapers.text.remembering import remembered

RELEASE = phrase(r"(?:claude code )?(?:v|version )?\d+\.\d+\.\d+", "claude code v2.1.200")
NEGATOR = phrase(r"\b(?:not|no|never|neither|none|nothing|unable|stops?(?= \w+ing))\b(?!-)", "stops loading")

_FINITE = phrase(
    r"(?:is|are|was|were|has|have|do|does|can|cannot|could|will|must|\w+n't|they|it|you|Claude|"
    r"(?:run|keep|get|load|skip|start|use|inherit|remove|receive|reduce|stay|leave|appl|surface|lose|fail)(?:s|ies)?)",
    "keeps",
)
_BOUNDARY = phrase(
    r"(?:; (?!see\b)|,? because |, (?:so(?! (?:is|are|do|does)\b)|since|whereas|although|though|capped) |"
    rf"(?:(?<!`), and|, and(?! `)|,? but|, while) (?!only\b|not\b|unless\b|`\w+` (?:if|when|unless|for)\b)"
    rf"(?=(?:[^ ,;:`]+ |`[^`]+` ){{0,5}}{_FINITE}\b)|"
    r", and (?=(?:so|neither) (?:does|do|is|are) )| and (?=(?:leaves|stays|is|off|on) (?:it |off|on|by|in)))",
    "it waits, but a fork does not",
)
_CLAUSE_COLON = phrase(rf"(?<=[a-z]): (?!`|\d|only\b)(?=(?:[^ ,;:]+ ){{0,6}}{_FINITE}\b)", "one thing: it waits")
_CONTRAST = phrase(
    r"\((?:for example|e\.g\.|such as|previously|formerly|up from|down from|before|see)\b[^()]*\)|"
    r"^(?:Rather than|Instead of|Unlike)\b[^,;:.]*,|,? (?:rather than|instead of|up from|down from)\b[^,;:.]*|"
    r", not (?!even\b|when\b|if\b|in (?!the)|on\b|for\b)[^,;:.]*",
    "on Opus instead of Haiku",
)
_DATED = phrase(
    rf"\.\d+\.\d+(?:,? (?:and|or) (?:earlier|older)| ?(?:to|-|–|and) ?{RELEASE})|"
    rf"\b(?:(?:before|prior to|until|through|up to|older than) {RELEASE}|"
    r"(?:earlier|older|previous) (?:claude code )?(?:version|release)|"
    r"(?:previously|formerly|originally|in the past|used to(?<!is used to)(?<!are used to)(?<!be used to))\b)",
    "before v2.1.200",
)
_PAST_TENSE = phrase(r"\b(?:could|was|were|did|had|ran|defaulted)\b", "subagents could nest")
_EXAMPLE = phrase(
    r"^(?:for (?:example|instance)|e\.g\.|suppose|imagine|as an example|example:|with (?:this|that) \w+,)|"
    r"\b(?:this|that|following|next|above) (?:\w+ )?(?:example|snippet|sample|entry|configuration)\b|"
    r"\bexample (?:above|below)|, for (?:example|instance),",
    "this example blocks writes",
)
_ADVICE = phrase(
    r"^(?:to \w+ [^.]*?, )?(?:set|use|add|omit|pass|deny|define|run|turn|ask|see|press|list|remove|write|put|try|"
    r"give|edit|create)\b(?!:)",
    "to stop it, press esc",
)
_CONCESSION = phrase(
    r"\b(?:even (?:if|when|where|with|though)|regardless|whether or not|no matter|whatever|whichever|wherever)\b"
    r"[^,;:.]*|\bwhile (?:still|you (?:continue|keep|work))[^,;:.]*|\bfor (?:security|safety|speed)[^,]*,|"
    rf"\b(?:as of|from|since|starting (?:in|with)|in|on|requires) {RELEASE}(?: (?:and|or) (?:later|newer))?,?|"
    r"\bto (?:keep|stay|save) [^,]*(?:fast|quick|cheap|time|tokens)[^,]*,?|"
    r"^(?:in (?:addition|practice|total|general|contrast)|at (?:startup|launch|most)|for (?:each|every))\b[^,]*,",
    "even when you list it",
)
_EXCEPTED = phrase(
    r",? ?\b(?:other than|(?<=subagent )but|except(?: for)?|apart from|aside from|unless (?:it|"
    r"the subagent) is) (?:an? |"
    r"the )?[\w-]+(?: and [\w-]+)?,?|"
    r", [\w-]+ aside,",
    "a subagent other than a fork",
)
_CONDITION = phrase(
    r"\b(?:if|unless|when|whenever|while|until|once|as long as|except|depend(?:s|ing) on (?:whether|how)|"
    r"otherwise|opt[ -]in|only (?:in|on|for|with|under|after|during|at|where)|may|might|sometimes|"
    r"(?:some|certain|(?<!at )most) subagents|subagents? (?:whose|with(?! the)|that (?:set|list|ha[sv]|use)\w*))\b|"
    r"(?:^|, )where\b|^setting\b|"
    r"\b(?:on|in|for|with|under|outside) (?:[\w-]+ ){0,3}"
    r"(?:plans|accounts?|providers?|platforms?|windows|macos|linux|bedrock|sdk|api|ci|sessions|mode)\b|"
    r"\bat (?:the )?(?:\w+ )?(?:limit|depth)\b",
    "only on linux",
)
_OPENING_PHRASE = phrase(r"^(?:on|in|for|with|without|under|during|at|inside|outside) ([^,]+),", "on vertex,")
_TAKES_BACK = phrase(
    r"^(?:but |however,? )?(?:this|that|it)\b(?: \w+){0,2} (?:appl(?:y|ies) only|only appl|(?:is|does) not apply)",
    "this applies only on linux",
)
_GRANTS = phrase(
    r"keeps?|kept|retain(?:s|ed)?|gets?|receives?|ha(?:s|ve)|use[sd]?|usable|calls?|access(?:ible)?|available|gains?|lets?|assembles?|"
    r"(?:inherit|load|support|honou?r|respect|grant|offer|allow)(?:s|ed)?|sees?|reach(?:es)?|provide[sd]?|give[sn]?|"
    r"(?:limited|restricted|narrowed|reduced|left) (?:to|with)|(?:limits|restricts|narrows) (?:[\w'-]+ ){1,5}to|"
    r"survives?|remains?|stays?|include[sd]?|contains?|consists?|holds?|works?|appl(?:y|ies)|pass(?:es|ed)|"
    r"carr(?:y|ies|ied)|(?:starts?|begins?|launch(?:es)?) (?:out |off |an? [\w-]+ \w+ )?with|"
    r"ma[dk]e up(?: of)?|(?<=can )set|(?<=not )set|reads?(?= (?:your|the|claude))",
    "keeps",
)
_DENIES = phrase(
    r"remov(?:es?|ed)|(?:strip|drop|skip)(?:s|ped)?|withh[oe]lds?|loses?|lost|den(?:y|ies|ied)|omit(?:s|ted)?|lacks?|"
    r"(?:exclude|ignore|disable|revoke)[sd]?|(?:block|discard|disregard)(?:s|ed)?|unavailable|unsupported|without|"
    r"filter(?:s|ed) out|take[sn]? (?:\w+ ){0,3}(?:away|out)|(?:has|have) no effect|do(?:es)? nothing|le(?:aves?|"
    r"ft) (?:out|behind)|"
    r"(?:stays?|kept) (?:out|behind|with|from)|prevents?|bypass(?:es)?|hidden|hides?|off[ -]limits",
    "takes them away",
)
_VERB = rf"\b(?:(?P<denies>{_DENIES})|{_GRANTS})\b(?![-_])"
_OTHER_OBJECT = phrase(r"\b(?:with|via|through|between|by|using|on|from|when|if)(?: the| an?)? $", "spawned with the ")
_AWAY = phrase(r"^[^,]*\b(?:out of|out for|back from|away)\b", " out of its context")
_EXCEPTION = phrase(r"\b(?:except|other than|apart from|aside from|besides|all but)\b", "every tool except")
_NEW_OBJECT = phrase(r"\b(?:and|but|plus) (?=only\b|just\b|all\b|every\b)", "no mcp tools and only these")


@remembered(2048)
def split_clauses(text: str) -> list[list[str]]:
    """Split into clauses, grouped by semicolon, and drop contrasts such as "instead of X"."""
    groups: list[list[str]] = [[]]
    for index, part in enumerate(pattern(f"({_BOUNDARY})").split(pattern(_CONTRAST).sub("", text))):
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
    return has(_DATED, text)


def is_history(text: str) -> bool:
    return is_dated(text) or has(_PAST_TENSE, text)


def is_example(text: str) -> bool:
    return has(_EXAMPLE, text)


def is_advice(text: str) -> bool:
    """Whether the text tells the reader what to do, rather than what is so."""
    return has(_ADVICE, text)


def without_concessions(text: str) -> str:
    """Blank out words such as "even if you list it", which neither condition a claim nor say what it is about."""
    return blank(_CONCESSION, text)


def without_opening_exception(text: str) -> str:
    """Drop "Apart from X, which …,", whose verb is not that of the clause."""
    return re.sub(r"^(?:apart from|aside from|except for|other than|besides) [^,]*,(?: which[^,]*,)?", "", text)


def bare(text: str, given: str = NEVER) -> str:
    """Blank out concessions, single exceptions, and the conditions that `given` makes part of the rule."""
    return without_concessions(blank(_EXCEPTED, blank(given, text)))


def is_conditional(text: str, given: str = NEVER) -> bool:
    """Whether the text holds only sometimes. `given` matches conditions that are part of the rule itself."""
    text = bare(text, given).strip(" ,")
    opening = pattern(_OPENING_PHRASE).match(text)
    return has(_CONDITION, text) or bool(opening and not all(map(is_common, opening[1].split())))


def ends_in_condition(text: str) -> bool:
    return has(r"\b(?:if|unless|when|until)\b[^,;]*$", text)


def has_exception(text: str) -> bool:
    return has(_EXCEPTION, text)


def new_predicate(before: str, claim: str) -> bool:
    """Whether the claim has a verb of its own after "and", which an earlier negation doesn't reach."""
    joined = has(r"^(?!\W*(?:no|none|neither)\b).*\b(?:and|but) (?:also |instead )?$", before)
    return joined and has(rf"^(?:{_VERB}|follow|match|share)", claim)


def reverses(old: str, new: str) -> bool:
    """Whether a verb of giving has become one of taking away, or the other way round."""
    before, after = ({verb[0]: bool(verb["denies"]) for verb in pattern(_VERB).finditer(text)} for text in (old, new))
    lost, gained = (
        {denies for verb, denies in a.items() if verb not in b} for a, b in ((before, after), (after, before))
    )
    return any((not denies) in gained for denies in lost)


def restricts_previous(text: str) -> bool:
    return has(_TAKES_BACK, text)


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
        between = pattern(_NEW_OBJECT).split(between)[-1]
        return (not verb["denies"]) ^ is_negated(subject) ^ is_negated(between) ^ has(_EXCEPTION, between)
    if (first := pattern(_VERB).search(after)) and not has(_OTHER_OBJECT, before):
        # The first verb may only introduce the one that counts: "have been removed", "remain unavailable".
        second = pattern(rf"(?: (?:been|being|be|\w+ly))* {_VERB}").match(after, first.end())
        denies = first["denies"] or (second and second["denies"])
        negated = is_negated(before + after[: first.start()]) ^ has(r"^ (?:\w+ )?no\b", after[first.end() :])
        return (not denies) ^ negated ^ has(_EXCEPTION + r"[^,]*$", before)
    return None


@remembered(2048)
def blank(expression: str, text: str) -> str:
    """Replace every match by spaces, so that positions stay."""
    return pattern(expression).sub(lambda match: " " * len(match[0]), text)
