"""Whether an English sentence asks the user something, or waits for them. It takes folded text."""

import re

from scrapers.reading.words import has, pattern

_PERSON = (
    r"(?:user(?! asked)|human|developer|engineer|operator|requester|author|owner|maintainer|person|learner|student|"
    r"me)\b(?!'s|"
    r"\.\w)(?! (?:stor|interface|experience|agent|data|need|persona|research|testing|table|record|service))"
)
_ASSENT = (
    r"(?:approval|confirmation|consent|permission|sign-?off|go-ahead|green light|authori[sz]ation|agreement|ok|okay)\b"
)
_REPLY = (
    rf"(?:{_ASSENT}|(?:response|reply|answers?|input|feedback|clarification|decision|choice|selection|instructions?|"
    r"direction|yes)\b)"
)
_THEIRS = (
    r"(?:(?:the|an?|explicit|express|clear|final|prior|written|further) )*(?:user|human|their|"
    r"my)(?:'s)?(?: explicit| written)?"
)
_EXPLICIT = rf"(?:{_THEIRS}|(?:an? )?explicit)"
_ASSENTS = (
    r"(?:the user|they|a human|i) (?:(?:has|have|\w+ly) )*(?:confirm|approv|accept|given|reviewed|agree|respond|"
    r"repl[iy]|answer|"
    r"sign(?:s|ed)? off|ok(?:s|ed|ay)|says? (?:so|yes|ok|go|they|\")|types? |tells? you|"
    r"gives? (?:the |you )?(?:go|ok|appr|perm)|chooses?|chosen|picks?|picked)"
)
_ASK = r"ask(?:ing|s(?= (?:the user|for clarif|clarif)))?"
_TOLD_TO_ASK = (
    r"(?:^|[,:;(—–→>-] ?|\b(?:and|or|then|else|otherwise|always|first|just|please|must|should|may|only|\w+ly|to) )ask\b"
)
_DOUBT = (
    r"\b(?:unsure|unclear|uncertain|ambiguous|in doubt|not (?:sure|clear|provided|given|specified|found)|missing|"
    r"vague|incomplete|unknown)\b"
)

_QUESTIONS = (
    r"\binquire\b|\b(?:solicit|invite) the user's|\bthe user and ask\b",
    r"(?<![a-z])askuserquestion(?![a-z])",
    rf"\b{_ASK} (?:the |a |your )?{_PERSON}|\bask them\b|stop-and-ask|\(or ask\)|\b(?:just|please|always) ask\W*$",
    rf"\b{_ASK} (?:\w+ly )?(?:for )?(?:[\w-]+ ){{0,3}}(?:clarification|confirmation|permission|approval|guidance)\b",
    rf"\b(?:{_ASK}|pose) (?!th[eo]se\b|the (?:right|hard|core|following)\b)(?:[\w-]+,? ){{0,5}}(?:questions?|"
    r"follow-ups?)\b",
    rf"{_TOLD_TO_ASK} (?:first|before|only|if|whether|about|which|for|rather than|instead of|"
    r"what .*\b(?:user|missing|they))\b",
    rf"(?:{_TOLD_TO_ASK}|\bby asking):? ?\"[^\"]*\b(?:you|should i|shall i|is this correct)\b",
    rf"\b(?:stop|pause|halt),? (?:and|to|then) ask\b|{_DOUBT}[^.]*?{_TOLD_TO_ASK}",
    r"\b(?:request|seek)(?:ing)? (?:further |additional |user )?clarification",
    r"\b(?:(?:prompt|consult|interview|question|quiz|query|ping) the user|"
    r"(?:have|let) the user (?:confirm|choose|pick|select|approve|decide|paste|review|provide|supply|answer))"
    r"\b(?! can|'s| table)",
    r"\b(?:find out|request|get|obtain|elicit|solicit|seek|have the go-ahead)\b (?:[\w'-]+ ){0,5}from the user\b(?!'s)",
    r"\b(?:confirm|check(?: in| back)?|verify|clarify|validate|discuss|consult|agree|align|revis|iterat|"
    r"review)\w*\b (?:[\w'-]+ ){0,6}with (?:the )?user\b(?!'s| (?:research|testing|feedback|stor|data|need))",
)
_WAITS = (
    r"\b(?:wait\w* for|needs?|requires?) (?:[\w-]+ ){1,3}from the user\b",
    r"\bthe user (?:must|has to|needs to) (?:approve|confirm|sign off)",
    rf"\b(?:request|seek|get|obtain|await|requires?|needs?|solicit|secure)(?:ing)? {_EXPLICIT} (?:{_ASSENT}|yes\b)",
    r"\b(?:get|request|seek|obtain|await) (?:confirmation|approval|permission|sign-?off) (?:before|first)",
    rf"\b(?:(?:wait|paus|stop)\w* (?:for|on|until)|await(?:ing)?) (?:{_EXPLICIT} \"?(?:{_REPLY}|continue)|"
    rf"(?:(?:an?|the|clear) )*\"?(?:{_ASSENT}|(?:yes|reply|answers?)\b(?! (?:of|from) (?!the user)))|"
    rf"(?:the )?{_PERSON}|them to)",
    r"\b(?:pause|stop)\b[^.;]*\b(?:so|for) the user (?:can |to )(?:review|confirm|approve|decide|respond)",
    rf"\b(?:until|once|only (?:\w+ ){{0,3}}(?:after|when|if)) {_ASSENTS}",
)
_ASKS = "|".join(_QUESTIONS + _WAITS)
# "Never start without confirmation" is a gate, in spite of its negation.
_GATE = (
    r"\b(?:never|not|no|nothing|avoid|refrain|forbidden)\b[^;]*?\b(?:without (?:first )?(?:(?:getting |"
    rf"obtaining )?(?:(?:{_EXPLICIT} |prior )?{_ASSENT}|the user's {_REPLY})|asking|consulting|"
    r"(?:checking|confirming) with)|"
    rf"(?:until|unless|before) (?:you have (?:asked|the go-ahead)|{_ASSENTS}))|"
    rf"\b(?:never|not) skip [^;]*\b(?:user|human) {_ASSENT}"
)
_FORBIDS = (
    r"\b(?:never|not|no|avoid|without|instead of|rather than|refrain from|stop(?= asking)|before(?= asking)|"
    r"unable)\b(?! (?:hesitate|forget|be afraid))"
)
_NEW_CLAUSE = r"[,:;(]| [—–→-]+ |—|\b(?:but|else|otherwise|then)\b"
_ANOTHER_ASKER = (
    r"\b(?:users?|they|you explicitly|customers?|developers?|someone|people|that|which|who|it|app|application|form|"
    r"ui|wizard|cli|dialog|modal|system|script|installer|chatbot|bot|page|screen|session|conversation|parent|"
    r"orchestrator|caller|lead) (?:(?:may|might|can|will|should|must|often|also|then|\w+ly) )*$"
)
_ANOTHER_ADDRESSEE = (
    r"\bask(?:ing)? (?:yourself|users|(?:the |your |an? )?(?:parent|orchestrat|caller|calling|lead|team lead|main|"
    r"coordinator|model|llm|claude|[\w-]+ agent))|"
    r"\b(?:message|report|return|hand|escalate|send)\w* (?:[\w-]+ ){0,5}(?:parent|orchestrator|caller|team lead|"
    r"main (?:agent|conversation|session))"
)
_BUILDS = (
    r"^(?:validate|implement|design|build|add|test|support|create (?:an? )?\w+ that|"
    r"(?:ensure|verify|check) (?:that )?(?!you))\b[^,:;]*$"
)
_PRODUCT_TALK = (
    r"\b(?:cookies?|gdpr|oauth|their (?:email|account|password)|generated script|end[- ]users?|visitors?|shoppers?|"
    r"checkout|sign-?up|onboarding flow|push notifications?)\b"
)
_CUE = r"ask|wait|user|human|approv|confirm|clarif|permission|consent|explicit|inquire|they|question|sign|\bi\b"


def asks(sentence: str, *, is_forbidden: bool) -> bool:
    """`is_forbidden` is for an item of a list of things not to do, where "Deploy without approval" is a gate."""
    if not has(_CUE, sentence) or has(_ANOTHER_ADDRESSEE, sentence):
        return False
    if has(_GATE, f"never {sentence}" if is_forbidden else sentence):
        return not has(_PRODUCT_TALK, sentence)
    return not is_forbidden and any(map(_is_meant, pattern(_ASKS).finditer(sentence)))


def _is_meant(match: re.Match[str]) -> bool:
    """Whether it is the agent that is told to do this."""
    before = match.string[: match.start() + max(match[0].find("ask"), 0)]
    clause = pattern(_NEW_CLAUSE).split(before)[-1]
    is_condition = has(r"^ ?(?:if|when)\b", clause) and has(rf"{_DOUBT}\s*$", clause)
    if has(_FORBIDS, clause) and not is_condition:
        return False
    unavailable = has(r"^ (?:tool )?is (?:not |un)avail", match.string[match.end() :])
    return not (unavailable or has(_ANOTHER_ASKER, clause) or has(_BUILDS, before) or has(_PRODUCT_TALK, match.string))
