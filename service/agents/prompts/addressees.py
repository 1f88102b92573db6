"""Whom an English sentence gives its order to, and whom it has ask or be asked. It takes folded text."""

import re

from scrapers.text.patterns import has, pattern

DOUBT = (
    r"\b(?:unsure|unclear|uncertain|ambiguous|in doubt|not (?:sure|clear|provided?|given?|specif\w+|suppl\w+|found)|"
    r"none (?:is )?(?:given|provided|specified)|missing|absent|you lack|vague|incomplete|unknown|you do not know)\b"
)
# Whoever started the agent. That it asks is the right design.
PARENT = (
    r"(?:orchestrat\w+|parent|caller|coordinator|dispatcher|supervisor|controller|(?:team )?lead|claude|"
    r"(?:main|calling|invoking|primary|top-level|outer) (?:agent|claude|conversation|session|thread|context|loop|"
    r"command|skill|workflow)|(?<=the )(?:\S+ )?(?:command|skill))(?: (?:agent|session|conversation|command|skill))?"
)
ANOTHER_ADDRESSEE = (
    r"\bask(?:ing)? (?:yourself|users|(?:the |your |an? )?(?:parent|orchestrat|caller|calling|lead|team lead|main|"
    r"coordinator|model|llm|claude|[\w-]+ agent|@|[\w-]+-(?:\w+(?:er|or|ist|ect)|lead)\b))|"
    r"\b(?:clarification|approval) from (?:the |your )?(?:parent|orchestrat|caller|team lead|[\w-]+ agent)|"
    r"\b(?:message|report|return|hand|escalate|send)\w* (?:(?:[\w-]+ ){0,4}(?:to|for) )?(?:the |your |an? |each )?"
    r"(?:parent|orchestrator|caller|team lead|teammate|main (?:agent|conversation|session))|"
    r"\breturn (?:\w+ ){0,3}questions?\b"
)
PRODUCT_TALK = (
    r"\b(?:cookies?|gdpr|oauth|their (?:email|account|password)|generated script|end[- ]users?|visitors?|shoppers?|"
    r"checkout|sign-?up|onboarding flow|push notifications?)\b"
)

_FORBIDS = (
    r"\b(?:never|not|no|avoid|without|instead of|rather than|refrain from|stop(?= $)|"
    r"unable)\b(?! (?:hesitate|forget|be afraid))"
)
# One "never" covers all of "never stall, wait for approval, or ask".
_FORBIDDEN_SERIES = r"\b(?:never|do not) (?:[^,;:—]{1,60}, ){2,6}n?or [^,;:—]+"
# Quoted words are only cited, unless they are the prompt of a call.
_IN_A_QUOTATION = r'^[^"]*(?:"[^"]*"[^"]*)*(?<!prompt=)(?<!prompt: )(?<![^\s(])"[^"]*$'
_WRITES_DOWN = (
    r"\b(?:flag|note|state|report|record) that\b[^,;]*$|\btodo\b[^,;]*$|\bopen questions\W+\w+ $|"
    r"\bquestions? (?:that )?(?:to|you would|you'd) $"
)
_NEW_CLAUSE = r"[,:;(|]| [—–→-]+ |—|\b(?:but|else|otherwise|then)\b"
_NEW_STATEMENT = r"[:;]| [—–→-]+ |—"
_OPENING_CLAUSE = r"^\W*(?:if|when(?:ever)?|after|before|once|unless|while|until|although)\b[^,]*,"
_ANOTHER_ASKER = (
    r"^users [^,;:]*$|"
    r"\b(?:users?|they|you explicitly|when you|customers?|developers?|someone|people|readers?|that|which|who|it|app|"
    r"application|form|ui|wizard|cli|dialog|modal|system|script|installer|chatbot|bot|page|screen|session|"
    r"conversation) (?:(?:may|might|can|will|should|must|(?:has|have|needs?) to|often|also|then|\w+ly) )*$"
)
_PARENT_ACTS = (
    rf"(?:^\W*|, |\(|\b(?:so|that|and|but|as|since|because|only|let|for|then|have|tell) )(?:the |your |an? )?{PARENT}"
    r"(?: \([^)]*\))?(?:[\])]? |, (?:not you|which|who)\b)(?!.*\byou (?:must|should|may|can|need|to)\b)|"
    rf"{PARENT},? (?:who|which) "
)
_IS_PARENTS_TASK = (
    rf"\b(?:by|up to|left to|(?:happens|done|belongs?|only|runs) (?:in|to|from)) (?:the |your )?{PARENT}\b|"
    rf"{PARENT}'s (?:job|task|role|resp)"
)
# What follows is about the thing that it builds or reviews.
_BUILDS = (
    r"^(?:validate|implement|design|build|add|test|support|create (?:an? )?\w+ that|"
    r"(?:ensure|verify|check) (?:that )?(?!you))\b[^,:;]*$"
)


def is_meant(match: re.Match[str]) -> bool:
    """Whether it is the agent that is told to do what was matched."""
    before = match.string[: match.start() + _start_of_verb(match[0])]
    clause = pattern(_NEW_CLAUSE).split(before)[-1]
    is_condition = has(r"^ ?(?:if|when)\b", clause) and has(rf"{DOUBT}\s*$", clause)
    if has(_FORBIDS, clause) and not is_condition:
        return False
    if has(_IN_A_QUOTATION, before) or is_for_the_report(before):
        return False
    series = pattern(_FORBIDDEN_SERIES).search(match.string)
    if series and series.start() < len(before) < series.end():
        return False
    if has(_ANOTHER_ASKER, before) or has(_BUILDS, before):
        return False
    return not is_somebody_elses(match.string, len(before))


def is_for_the_report(words: str) -> bool:
    """Whether the words lead up to something that the agent is to write down, and not to do."""
    return has(_WRITES_DOWN, words)


def _start_of_verb(words: str) -> int:
    """Return where "ask" starts, or else the first word. A match may begin with what leads up to it."""
    verb = pattern(r"\bask").search(words) or pattern(r"\w").search(words)
    return verb.start() if verb else 0


def is_somebody_elses(sentence: str, position: int) -> bool:
    """Whether what stands at that position is for the parent to do, or is about a product or another addressee."""
    if has(ANOTHER_ADDRESSEE, sentence) or has(PRODUCT_TALK, sentence[:position]):
        return True
    before = pattern(_NEW_STATEMENT).split(sentence[:position])[-1]
    after = pattern(_NEW_STATEMENT).split(sentence[position:])[0]
    return has(_PARENT_ACTS, pattern(_OPENING_CLAUSE).sub("", before)) or has(_IS_PARENTS_TASK, before + after)
