"""Whether an English sentence asks the user something, or waits for them. It takes folded text."""

import re

from scrapers.text.patterns import has, pattern

# In "the user report", the word that follows is no function word, and so the report is meant.
_ENDS_NOUN = (
    r"(?!'s|[.-]\w)(?! (?!(?:to|for|if|whether|about|before|after|wh\w+|how|and|or|but|i[nf]|on|a[tsn]?|with\w*|via|"
    r"using|through|by|so|th(?:e|is|at|ese|ose|en|eir)|any\w*|some\w*|each|every|first|again|once|until|unless|only|"
    r"rather|instead|now|during|upfront|\w+ly)\b)[a-z])"
)
_PERSON = (
    r"(?:user|human|developer|engineer|operator|requester|author|owner|maintainer|person|learner|student|stakeholder|expert|"
    rf"me)\b{_ENDS_NOUN}"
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
    r"\b(?:unsure|unclear|uncertain|ambiguous|in doubt|not (?:sure|clear|provided?|given?|specif\w+|suppl\w+|found)|"
    r"missing|absent|vague|incomplete|unknown)\b"
)

_QUESTIONS = (
    r"\binquire\b|\b(?:solicit|invite) the user's|\bthe user and ask\b",
    # The tool's name counts where it is what an order is carried out with.
    r"(?:^|[:(→] ?|\b(?:us(?:e|ing)|call(?:ing)?|invoke|run|fire|(?<!ed )(?:via|with|through|by)) (?:an? |the |\d )?)"
    r"askuserquestion(?![a-z]| ?[^\W\x00-\x7f])"
    r"(?!(?: tool)? (?:is|are|was|does|will|can|belongs|has)\b(?! required| mand))",
    rf"\b{_ASK} (?:the |a |your )?{_PERSON}|\bask them\b|stop-and-ask|\(or ask\)|\b(?:just|please|always) ask\W*$",
    rf"\b{_ASK} (?:\w+ly )?(?:for )?(?:[\w-]+ ){{0,3}}"
    r"(?:clarification|confirmation|permission|approval|guidance|feedback)\b",
    rf"\b(?:{_ASK}|pose) (?!th[eo]se\b|the (?:right|hard|core|following)\b)(?:[\w–-]+,? ){{0,5}}(?:questions?|"
    r"follow-ups?)\b",
    rf"(?:{_TOLD_TO_ASK}|\bby asking):? ?\"[^\"]*\b(?:you|should i|shall i|is this correct|y(?:es)?/no?)\b",
    # An order to ask is for the user, unless it names someone else, or opens a question that the agent could settle.
    rf"{_TOLD_TO_ASK}(?: (?:first|before|only|if|whether|about|which|for|rather than|instead of|what|where|when|how|"
    r"once|again|explicitly|directly|1|(?:the )?(?:most|next|following)|the (?:\w+ ){1,2}to)\b|, \w|[.!]$)|^you ask\b",
    r"(?:[,.→—-] ?|\b(?:and|then) )ask(?:[ |]*$| \")",
    r"\b(?:1|single)[ -]question[ -](?:at[ -]a[ -]time|per (?:message|turn))|"
    r"\b(?:(?:conduct|run|begin|start) (?:[\w-]+,? ){0,3}interview|keep interviewing)\b(?! prep| question)",
    r"\b(?:present|show|read|propose|offer|summari[sz]e|share|submit)\b [^.;]{0,80}?"
    rf"\b(?:for (?:{_THEIRS} )?(?:approval|confirmation|sign-?off)|"
    r"for the user to (?:choose|pick|select|confirm)|to the user for review)\b",
    r"\bleave the (?:choice|decision) to the user|^clarify (?:\w+ ){0,2}before\b",
    rf"\b(?:stop|pause|halt),? (?:and|to|then) ask\b|{_DOUBT}[^.]*?{_TOLD_TO_ASK}",
    r"\b(?:request|seek)(?:ing)? (?:further |additional |user )?clarification|^(?:always )?confirm before\b",
    r"\b(?:(?:get|gather|collect) (?:the )?user(?:'s)? (?:feedback|input|answers?) (?:on|before|first)|"
    r"(?:request|seek|solicit) (?:user|human) (?:feedback|input|intervention|guidance|decision))\b",
    r"\b(?:(?:prompt|consult|interview|question|quiz|query|ping) the user|"
    r"(?:have|let) (?:the )?user (?:confirm|choose|pick|select|approve|decide|paste|review|provide|supply|answer))"
    rf"\b(?! can)(?:(?<!user)|{_ENDS_NOUN})",
    r"\b(?:find out|request|get|gather|obtain|elicit|solicit|seek|have the go-ahead)\b (?:[\w'-]+ ){0,5}"
    rf"from (?:the )?user\b{_ENDS_NOUN}",
    rf"\b(?:request|get|obtain|seek) (?:\w+ )?{_ASSENT} from the (?:developer|human|operator)",
    r"\b(?:confirm|check(?: in| back)?|verify|clarify|validate|discuss|consult|agree|align|revis|iterat|"
    r"brainstorm|conversation|dialog|negotiat|"
    rf"review)\w*\b (?:[\w'-]+ ){{0,6}}with (?:the )?(?:user|human)\b{_ENDS_NOUN}",
)
_WAITS = (
    rf"\bonly (?:\w+ ){{0,4}}(?:after|with|on) (?:receiving |getting )?(?:{_EXPLICIT} |(?<=proceed after )){_ASSENT}",
    rf"\buser {_ASSENT} (?:is )?required",
    r"\bwait for (?:an? )?response\W*$|\buntil the user is (?:satisfied|happy)",
    rf"\b(?:wait\w* for|needs?|requires?) (?:[\w-]+ ){{1,3}}from the user\b{_ENDS_NOUN}",
    r"\bthe user (?:must|has to|needs to) (?:approve|confirm|sign off)",
    rf"\b(?:request|seek|get|obtain|receive|await|requires?|needs?|solicit|secure)(?:ing)? {_EXPLICIT} "
    rf"(?:{_ASSENT}|yes\b)",
    r"\b(?:get|request|seek|obtain|await) (?:confirmation|approval|permission|sign-?off) (?:before|first)",
    rf"\b(?:(?:wait|paus|stop)\w* (?:for|on|until)|await(?:ing)?) (?:{_EXPLICIT} \"?(?:{_REPLY}|continue)|"
    rf"(?:(?:an?|the|clear) )*\"?(?:{_ASSENT}|(?:yes|reply|answers?)\b(?! (?:of|from) (?!the user)))|"
    rf"(?:the )?{_PERSON}|them to)",
    r"\b(?:pause|stop)\b[^.;]*\b(?:so|for) the user (?:can |to )(?:review|confirm|approve|decide|respond|sign)",
    rf"\b(?:until|once|only (?:\w+ ){{0,3}}(?:after|when|if)) {_ASSENTS}|"
    r"^(?:when|after|if) (?:the )?user (?:has )?(?:approve|confirm)|^(?:the )?user approves\b|\bstop and wait\W*$",
)
_ASKS = "|".join(_QUESTIONS + _WAITS)
# "Never start without confirmation" is a gate, in spite of its negation.
_GATE = (
    r"\b(?:never|not|no|nothing|avoid|refrain|forbidden)\b[^;]*?\b(?:without (?:first )?(?:(?:getting |"
    rf"obtaining )?(?:(?:{_EXPLICIT} |prior )?{_ASSENT}|the user's {_REPLY})|ask\w+|consulting|"
    r"(?:checking|confirming) with)|"
    rf"(?:until|unless|before) (?:you have (?:asked|answers|the go-ahead)|confirmed\W*$|{_ASSENTS}))|"
    rf"\b(?:never|not) skip [^;]*\b(?:user|human) {_ASSENT}"
)
_FORBIDS = (
    r"\b(?:never|not|no|avoid|without|instead of|rather than|refrain from|stop(?= asking)|before(?= asking)|"
    r"unable)\b(?! (?:hesitate|forget|be afraid))"
)
_NEW_CLAUSE = r"[,:;(]| [—–→-]+ |—|\b(?:but|else|otherwise|then)\b"
_ANOTHER_ASKER = (
    r"\b(?:users?|they|you explicitly|customers?|developers?|someone|people|that|which|who|it|app|application|form|"
    r"ui|wizard|cli|dialog|modal|system|script|installer|chatbot|bot|page|screen|session|conversation) "
    r"(?:(?:may|might|can|will|should|must|often|also|then|\w+ly) )*$"
)
# Whoever started the agent. That it asks is the right design.
PARENT = (
    r"(?:orchestrat\w+|parent|caller|coordinator|dispatcher|supervisor|controller|(?:team )?lead|claude|"
    r"(?:main|calling|invoking|primary|top-level|outer) (?:agent|claude|conversation|session|thread|context|loop|"
    r"command|skill|workflow)|(?<=the )(?:\S+ )?(?:command|skill))(?: (?:agent|session|conversation|command|skill))?"
)
_PARENT_ACTS = (
    rf"(?:^\W*|, |\b(?:so|that|and|but|as|since|because|only|let|for|then|have|tell) )(?:the |your |an? )?{PARENT}"
    r"(?: \([^)]*\))?(?:[\])]? |, (?:not you|which|who)\b)(?!.*\byou (?:must|should|may|can|need|to)\b)|"
    rf"{PARENT},? (?:who|which) "
)
_IS_PARENTS_TASK = (
    rf"\b(?:by|up to|left to|(?:happens|done|belongs?|only|runs) (?:in|to|from)) (?:the |your )?{PARENT}\b|"
    rf"{PARENT}'s (?:job|task|role|resp)"
)
_OPENING_CLAUSE = r"^\W*(?:if|when(?:ever)?|after|before|once|unless|while|until|although)\b[^,]*,"
ANOTHER_ADDRESSEE = (
    r"\bask(?:ing)? (?:yourself|users|(?:the |your |an? )?(?:parent|orchestrat|caller|calling|lead|team lead|main|"
    r"coordinator|model|llm|claude|[\w-]+ agent))|"
    r"\b(?:message|report|return|hand|escalate|send)\w* (?:[\w-]+ ){0,5}(?:parent|orchestrator|caller|team lead|"
    r"main (?:agent|conversation|session))|\breturn (?:\w+ ){0,3}questions?\b"
)
_BUILDS = (
    r"^(?:validate|implement|design|build|add|test|support|create (?:an? )?\w+ that|"
    r"(?:ensure|verify|check) (?:that )?(?!you))\b[^,:;]*$"
)
PRODUCT_TALK = (
    r"\b(?:cookies?|gdpr|oauth|their (?:email|account|password)|generated script|end[- ]users?|visitors?|shoppers?|"
    r"checkout|sign-?up|onboarding flow|push notifications?)\b"
)
_CUE = (
    r"ask|wait|user|human|approv|confirm|clarif|permission|consent|explicit|inquire|they|question|sign|\bi\b|"
    r"interview|proceed|answers"
)


def asks(sentence: str, *, is_forbidden: bool) -> bool:
    """`is_forbidden` is for an item of a list of things not to do, where "Deploy without approval" is a gate."""
    if not has(_CUE, sentence) or has(ANOTHER_ADDRESSEE, sentence):
        return False
    if has(_GATE, f"never {sentence}" if is_forbidden else sentence):
        return not (has(PRODUCT_TALK, sentence) or _is_left_to_parent(sentence, len(sentence.partition(";")[0])))
    return not is_forbidden and any(map(is_meant, pattern(_ASKS).finditer(sentence)))


def is_meant(match: re.Match[str]) -> bool:
    """Whether it is the agent that is told to do this."""
    before = match.string[: match.start() + max(match[0].find("ask"), 0)]
    clause = pattern(_NEW_CLAUSE).split(before)[-1]
    is_condition = has(r"^ ?(?:if|when)\b", clause) and has(rf"{_DOUBT}\s*$", clause)
    if has(_FORBIDS, clause) and not is_condition:
        return False
    is_anothers = has(_ANOTHER_ASKER, before) or _is_left_to_parent(match.string, len(before))
    return not (is_anothers or has(_BUILDS, before) or has(PRODUCT_TALK, match.string))


def _is_left_to_parent(sentence: str, position: int) -> bool:
    """Whether the parent is the subject of the main clause at that place, or is said to be the one who does it."""
    statements = r"[:;]| [—–→-]+ |—"
    before, after = (
        pattern(statements).split(sentence[:position])[-1],
        pattern(statements).split(sentence[position:])[0],
    )
    return has(_PARENT_ACTS, pattern(_OPENING_CLAUSE).sub("", before)) or has(_IS_PARENTS_TASK, before + after)
