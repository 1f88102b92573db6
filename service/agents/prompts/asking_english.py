"""Whether an English sentence asks a person something, or waits for an answer. It takes folded text.

A bare "ask" or a question mark shows nothing, since prompts are full of questions that the agent puts to itself.
"""

from scrapers.text.patterns import has, pattern
from service.agents.prompts.addressees import DOUBT, PARENT, is_meant, is_somebody_elses

# Each sentence that asks has a word that starts with one of these.
CUES = (
    *("ask", "wait", "await", "approv", "confirm", "clarif", "permission", "consent", "sign-off", "go-ahead"),
    *("the user", "with user", "until user", "user input", "user feedback", "interview", "question at"),
)

# In "the user report", the word that follows is no function word, and so the report is meant.
_ENDS_NOUN = (
    r"(?!'s|[.-]\w)(?! (?!(?:to|for|if|whether|about|before|after|wh\w+|how|and|or|but|i[nf]|on|a[tsn]?|with\w*|via|"
    r"using|through|by|so|th(?:e|is|at|ese|ose|en|eir)|any\w*|some\w*|each|every|first|again|once|until|unless|only|"
    r"rather|instead|now|during|upfront|\w+ly)\b)[a-z])"
)
_USER = rf"(?:the )?(?:user|human)\b{_ENDS_NOUN}"
_PERSON = (
    r"(?:the |a |your )?(?:user|human|developer|engineer|operator|requester|author|owner|maintainer|person|learner|"
    rf"student|stakeholder|expert|me)\b{_ENDS_NOUN}"
)
_ASSENT = r"(?:approval|confirmation|consent|permission|sign-?off|go-ahead|green light|authori[sz]ation|ok|okay)\b"
_REPLY = (
    rf"(?:{_ASSENT}|(?:responses?|reply|answers?|input|feedback|clarification|decision|choice|selection|instructions?|"
    r"direction|yes)\b)"
)
_THEIRS = (
    r"(?:(?:the|an?|explicit|express|clear|final|prior|written|further) )*(?:user|human|their|my)(?:'s)?"
    r"(?: explicit| written)?"
)
_EXPLICIT = rf"(?:{_THEIRS}|(?:an? )?explicit)"
_PERSON_ASSENTS = (
    r"(?:(?:the )?user|they|a human|i) (?:(?:has|have|\w+ly) )*(?:confirm|approv|accept|validat|given|reviewed|agree|"
    r"respond|repl[iy]|answer|sign(?:s|ed)? off|ok(?:s|ed|ay)|says? (?:so|yes|ok|go|they|\")|types? |tells? you|"
    r"gives? (?:the |you )?(?:go|ok|appr|perm)|chooses?|chosen|picks?|picked)"
)
_ASK = r"\bask(?:ing|s(?= (?:the user|for clarif|clarif)))?"
_ORDER_TO_ASK = r"(?:^|[,:;(—–→>-] ?|\b(?:and|or|then|else|otherwise|always|just|please|must|should|\w+ly) )ask\b"

# The ways to ask. Each is tried only on a sentence that holds one of the words that it is listed under.
_WAYS = {
    ("ask",): (
        # A person is asked.
        rf"{_ASK} (?:{_PERSON}|(?:the )?user\b(?!'s|-))|\bask them\b|\bthe user and ask\b",
        r"\bask (?:if|whether|what|which|how|where) (?:they|(?:the )?user (?:wants|would|prefers))\b",
        # The tool's name counts where it is what an order is carried out with.
        r"(?:^|[:(→] ?|\b(?:us(?:e|ing)|call(?:ing)?|invoke|run|(?<!ed )(?:via|with|through|by)) (?:an? |the |\d )?)"
        r"askuserquestion(?![a-z]| ?[^\W\x00-\x7f])"
        r"(?!(?: tool)? (?:is|are|was|does|will|can|belongs|has)\b(?! required| mand))",
        # It asks for clarification or permission.
        rf"{_ASK} (?:\w+ly )?(?:for )?(?:[\w–-]+,? ){{0,3}}(?:clarif\w+|{_ASSENT})|{_ASK} [^.;]{{0,40}} to clarify",
        rf"{_ORDER_TO_ASK} (?:first\b(?! wh| how)|before\b)",
        rf"{_ORDER_TO_ASK}(?: \w+){{0,4}}\W+(?:rather than|instead of|do not|never) (?:guess|assum|invent)",
        r"\b(?:stop|pause|halt)[,.]?[ -](?:and[ -]|to |then )?ask\b",
        # It asks for input that is missing.
        rf"{DOUBT}[^.]*?{_ORDER_TO_ASK}(?! (?:why|what if))|{_ORDER_TO_ASK}(?:[^.;]*? (?:if|when|for|what's))"
        rf"(?: [\w',-]+){{0,4}} {DOUBT}",
    ),
    ("clarif",): (r"\b(?:request|seek)(?:ing)? (?:\w+ )?clarification|^clarify (?:\w+ ){0,2}before\b",),
    ("user", "human"): (
        rf"\b(?:prompt|consult|interview|question|quiz) the user\b{_ENDS_NOUN}",
        r"\b(?:have|let) (?:the )?user (?:confirm|choose|pick|select|approve|decide|paste|review|provide|answer)\b",
        r"\b(?:find out|request|get|gather|obtain|elicit|solicit|seek|wait\w* for|needs?|requires?)\b "
        rf"(?:[\w'-]+ ){{0,5}}from (?:the )?user\b{_ENDS_NOUN}",
        r"\b(?:confirm|check|verify|clarify|validate|discuss|consult|agree|align|iterat|brainstorm|review)\w*\b "
        rf"(?:[\w'-]+ ){{0,6}}with {_USER}",
        r"\b(?:get|gather|collect) (?:the )?user(?:'s)? (?:feedback|input|answers?) (?:on|before|first)",
        r"\b(?:request|seek|solicit) (?:user|human) (?:feedback|input|guidance|decision)\b",
        r"\bthe user (?:must|has to|needs to) (?:approve|confirm|sign off)|\bfor the user to (?:choose|pick|confirm)",
        r"\b(?:pause|stop)\b[^.;]*\b(?:so|for) the user (?:can |to )(?:review|confirm|approve|decide|respond|sign)",
        r"(?:^(?:when|after|if)|\bif) (?:the )?user (?:has )?(?:approve|confirm)|^(?:the )?user approves\b",
    ),
    ("approv", "confirm", "permission", "consent", "sign", "go-ahead", "yes"): (
        rf"\b(?:request|seek|get|obtain|receive|await|requir(?:e|es)?|needs?)(?:ing)? {_EXPLICIT} (?:{_ASSENT}|yes\b)",
        rf"\b(?:get|request|seek|obtain|await) {_ASSENT}(?: before| first| from {_PERSON}|\W*$)",
        r"\b(?:present|show|preview|propose|offer|summari[sz]e|share)\b [^.;]{0,80}?"
        rf"\bfor (?:{_THEIRS} )?(?:approval|confirmation|sign-?off)",
        rf"\bonly (?:\w+ ){{0,4}}(?:after|with|on) (?:receiving |getting )?{_EXPLICIT} {_ASSENT}",
        rf"\buser {_ASSENT} (?:is )?required|(?:^|\w )with user {_ASSENT}",
        r"(?:^|: |\band )(?:always )?confirm before\b",
    ),
    ("wait", "paus", "stop"): (
        rf"\b(?:(?:wait|paus|stop)\w* (?:for|on|until)|await(?:ing)?) (?:{_EXPLICIT} \"?(?:{_REPLY}|continue)|"
        rf"(?:(?:an?|the|clear) )*\"?(?:{_ASSENT}|(?:yes|reply|answers?)\b(?! (?:of|from) (?!the user)))|"
        rf"{_PERSON}|them to)",
        r'\bwait for (?:an? )?(?:explicit )?"[\w ]{1,12}[.,]?"',
        r"\bwait for (?:an? )?response\W*$|\bstop and wait\W*$",
    ),
    ("until", "once", "only"): (rf"\b(?:until|once|only (?:\w+ ){{0,3}}(?:after|when|if)) {_PERSON_ASSENTS}",),
    # It needs each answer before it can go on.
    ("question", "interview"): (
        r"\b(?:1|single)[ -]question[ -](?:at[ -]a[ -]time|per (?:message|turn))",
        r"\b(?:conduct|run|begin|start) (?:[\w-]+,? ){0,3}interview\b(?! prep| question)|^you interview\b",
    ),
}
# "Never start without confirmation" waits for an answer, in spite of its negation.
_GATE = (
    r"\b(?:never|not|no|nothing|avoid|refrain|forbidden)\b[^;]*?\b(?:without (?:first )?(?:(?:getting |obtaining )?"
    rf"(?:(?:{_EXPLICIT} |prior )?{_ASSENT}|the user's {_REPLY})|ask\w+|(?:checking|confirming) with)|"
    rf"(?:until|unless|before) (?:you have (?:asked|answers|the go-ahead)|confirmed\W*$|{_PERSON_ASSENTS}))|"
    rf"\b(?:never|not) skip [^;]*\b(?:user|human) {_ASSENT}"
)
_CALLER_ASKS = (
    rf"{PARENT} (?:will |then )?(?:relay|forward|ask|surface)s? (?:\w+ ){{0,3}}(?:questions?|user|human)\b|"
    r"\byou (?:can not|have no way to) (?:ask|talk to|reach|interact with|prompt) the (?:user|human)"
)


def asks(sentence: str) -> bool:
    """Whether the sentence tells the agent to ask a person, or to wait for one."""
    for words, ways in _WAYS.items():
        if any(word in sentence for word in words):
            matches = (match for way in ways for match in pattern(way).finditer(sentence))
            if any(map(is_meant, matches)):
                return True
    return False


def is_gate(sentence: str) -> bool:
    """Whether the sentence forbids something until a person has agreed."""
    if not has(r"without|until|unless|before|skip", sentence) or not has(_GATE, sentence):
        return False
    return not is_somebody_elses(sentence, len(sentence.partition(";")[0]))


def says_caller_asks(text: str) -> bool:
    """Whether the text says that questions reach the user through whoever started the agent."""
    return has(r"relay|forward|ask|surface|can not|no way", text) and has(_CALLER_ASKS, text)
