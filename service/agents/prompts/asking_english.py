"""Whether an English sentence asks a person something, or waits for an answer.

It takes folded text in which the person is called "user", whatever the prompt calls them.
A bare "ask" or a question mark shows nothing, since prompts are full of questions that the agent puts to itself.
"""

from scrapers.text.patterns import has, pattern
from service.agents.prompts.addressees import DOUBT, PARENT, is_for_the_report, is_meant, is_somebody_elses

# A sentence that asks mentions the person, or has a word that starts with one of these.
CUES = (
    *("ask", "wait", "await", "approv", "confirm", "clarif", "permission", "consent", "sign-off", "go-ahead"),
    *("interview", "question at", "yes", "request missing", "request more", "request add"),
)

# In "the user report", the word that follows is no function word, and so the report is meant.
_ENDS_NOUN = (
    r"\b(?!'s|[.-]\w| in mind)"
    r"(?! (?!(?:to|for|if|whether|about|before|after|wh\w+|how|and|or|but|i[nf]|on|a[tsn]?|with\w*|via|"
    r"using|through|by|so|th(?:e|is|at|ese|ose|en|eir)|any\w*|some\w*|each|every|first|again|once|until|unless|only|"
    r"rather|instead|now|during|upfront|prior|regarding|\w+ly)\b)[a-z])"
)
_USER = rf"user{_ENDS_NOUN}"
_ASSENT = r"(?:approval|confirmation|consent|permission|sign-?off|go-ahead|green light|authori[sz]ation|ok|okay)\b"
_ANSWER = (
    r"(?:responses?|reply|answers?|input|feedback|clarification|decisions?|choice|selection|instructions?|direction|"
    r"guidance|review|yes)\b"
)
_REPLY = rf"(?:{_ASSENT}|{_ANSWER})"
_THEIRS = (
    r"(?:(?:the|an?|explicit|express|clear|final|prior|written|further) )*"
    r"(?:(?:user's|their)(?: \w+)?|user(?: explicit| written)?)"
)
_EXPLICIT = rf"(?:{_THEIRS}|(?:an? )?explicit)"
_CHOOSES = r"(?:confirm|choose|pick|select|approve|decide|answer|respond|sign off)\b"
_USER_ASSENTS = (
    r"(?:user|they) (?:(?:has|have|\w+ly) )*(?:confirm|approv|accept|validat|given|reviewed|agree|respond|repl[iy]|"
    r"answer|sign(?:s|ed)? off|ok(?:s|ed|ay)|says? (?:so|yes|ok|go|they|\")|types? |tells? you|"
    r"gives? (?:the |you )?(?:go|ok|appr|perm)|choose|chosen|pick|select|decide)"
)
_TALKS_TO = r"(?:(?:talk|speak|sync|reach|com[ei])\w*(?: out| back)? (?:to|with)|clear\w* \w+ with)"
_ASK = r"\bask(?:ing|s(?= (?:user|for clarif|clarif)))?"
_ORDER = (
    r"(?:^|[,:;(|—–→─>-] ?|\b(?:and|or|then|else|otherwise|always|just|please|first|must|should|you|i|i will|\w+ly|"
    r"(?:proceed|need|hesitate|free|sure) to) )"
)
_ORDER_TO_ASK = rf"{_ORDER}ask\b"
# These go with the questions that one puts to oneself.
_RHETORICAL = r"(?:hard|tough|right|provocative|rhetorical|these|following|same|why|what)\b"

# What follows "ask" where somebody else must answer: "for the path", "which to keep", "a few short questions".
_ASKED_OF_ANOTHER = (
    r"(?:for|about|again|after|directly|only|(?:instead|first)(?! wh| how| if|:)|before)\b|"
    r"(?:which|where|whether)(?: \S+){0,3} (?:to \w|before\b|appl(?:y|ies)\b)|"
    rf"(?!\d+ questions|the \w+ question\b)(?:(?!{_RHETORICAL})[\w–-]+,? ){{0,4}}(?:questions?|follow-ups?)\b(?! later)"
)

# The ways to ask. Each is tried only on a sentence that holds one of the words that it is listed under.
_WAYS = {
    ("ask", "and request", "and confirm"): (
        # The person is asked, or what is asked is theirs to say.
        rf"{_ASK} (?:user\b(?!-)|them\b)|\buser,? (?:and|or|then) (?:ask|request|confirm)\b",
        r"\b(?:if user|when user|when they|user (?:says|wants|requests)) [^.]{0,80}[,:→] ask(?::| (?:wh(?!y)|how|if))",
        r"\bask (?:if|whether|wh\w+|how)(?: \w+){0,3} (?:they|user (?:wants?|would|prefers?))\b",
        # The tool's name counts where it is what an order is carried out with.
        r"(?:^|[:(→] ?|\b(?:us(?:e|ing)|call(?:ing)?|invoke|run|present|show|"
        r"(?<!ed )(?:via|with|through|by)) (?:an? |the |\d )?)"
        r"askuserquestion(?![a-z]| ?[^\W\x00-\x7f])"
        r"(?!(?: tool)? (?:is|are|was|does|will|can|belongs|has)\b(?! required| mand))",
        # Nobody is named, but one doesn't ask this of oneself.
        rf"{_ORDER_TO_ASK} (?:{_ASKED_OF_ANOTHER})",
        rf"{_ASK} (?:\w+ly )?(?:for )?(?:[\w–-]+,? ){{0,3}}(?:clarif\w+|{_ASSENT})|{_ASK} [^.;]{{0,40}} to clarify",
        # It asks, where it might have guessed.
        r"\b(?:otherwise|else|only),? ask (?!why|what if)",
        rf"{_ORDER_TO_ASK}(?: \w+){{0,4}}\W+(?:rather than|instead of|do not|never) (?:guess|assum|invent)",
        rf"\b(?:stop|pause|halt)s?[,.]?[ -](?:and[ -]|to |then )?asks?\b|{_ORDER_TO_ASK}(?<!you ask)(?:[.!]$|\))",
        rf"{DOUBT}[^.]{{0,200}}?{_ORDER_TO_ASK}(?! (?:why|what if))",
        rf"{_ORDER_TO_ASK}(?:[^.;]{{0,200}}? (?:if|when|what is))(?: [\w',-]+){{0,4}} {DOUBT}",
    ),
    ("clarif",): (
        rf"{_ORDER}(?:request|seek|get) (?:\w+ )?clarification|^clarify (?:\w+ ){{0,2}}(?:before|first)\b",
        rf"\b(?:must|always) clarify\b|{DOUBT}[^.]{{0,40}}[,→] ?clarify\b",
    ),
    # The agent talks to the person.
    ("prompt user", "consult user", "quiz user", "query user", "by user", "past user"): (
        rf"\b(?:prompt|consult|quiz|query(?= user for)) {_USER}|\brun (?:[\w-]+ ){{1,3}}(?:by|past) {_USER}",
    ),
    ("with user", "to user"): (
        # Talk needs an answer where work waits for it, or where it is to learn something.
        rf"\b{_TALKS_TO} user (?:before|first|for|with questions|to (?:learn|gather|understand|clarify))\b",
        r"\b(?:confirm|check|verify|clarify|validate|discuss|consult|agree|align|iterat|brainstorm|review|talk)\w*\b "
        rf"(?:[\w'-]+ ){{0,6}}with {_USER}",
        rf"\b(?:confirm|clarify|discuss) [^.;:]{{0,120}}? with {_USER}",
        r"\b(?:interact|engage|collaborate|work) (?:\w+ly )?with user to (?:gather|clarify|understand|define|refine)",
    ),
    # It gets something from them.
    ("from user",): (
        r"\b(?:find out|request|get|gather|collect|obtain|elicit|solicit|seek|wait\w* for|until you hear|"
        rf"needs?|requires?)\b (?!no)(?:[\w'-]+ ){{0,5}}from {_USER}",
    ),
    ("get ", "gather ", "collect ", "require", "request ", "seek ", "solicit "): (
        rf"\b(?:get|gather|collect|requires?) {_THEIRS} {_ANSWER} (?:on|before|first)",
        rf"\b(?:request|seek|solicit) {_THEIRS} (?!review){_ANSWER}",
        rf"{_ORDER}request (?:the )?(?:missing|additional|more) (?:information|details|context)",
    ),
    # It leaves a choice to them.
    ("have user", "let user", "for user", "user must", "user ha", "user need"): (
        rf"\b(?:have|let) user (?:{_CHOOSES}|paste|review|provide)|\bfor user to {_CHOOSES}",
        rf"\buser (?:must|ha(?:s|ve) to|needs to) (?:\w+ly )?{_CHOOSES}",
    ),
    ("present", "offer", "show", "give", "propose", "escalate", "defer", "delegate"): (
        rf"{_ORDER}(?:present|offer|show|give) (?:user (?:\S+ ){{0,3}}(?:options|choices?)\b|"
        rf"(?:\S+ ){{0,3}}(?:options|choices|alternatives) to {_USER})",
        rf"\b(?:escalate|defer|delegate|present)\b[^.;]{{0,60}}? "
        rf"(?:for user(?:'s)?|to user(?: for|:)(?: \w+)?) {_REPLY}",
        rf"\b(?:present|show|propose) (?:[^.;]{{0,60}}?\bto user|{_USER}[^.;]{{0,60}}?) (?:before\b|and wait\W*$)",
    ),
    # It needs their assent.
    (
        "approv",
        "confirm",
        "permission",
        "consent",
        "sign-off",
        "signoff",
        "go-ahead",
        "yes",
        " ok",
        "green light",
        "authori",
    ): (
        rf"\b(?:request|seek|get|obtain|receive|await|requir(?:e|es)?|needs?)(?:ing)? {_EXPLICIT} (?:{_ASSENT}|yes\b)",
        rf"\b(?:get|request|seek|obtain|await) (?!consent){_ASSENT}(?: before| first| from {_USER}|\W*$)",
        r"\b(?:present|show|preview|propose|offer|summari[sz]e|share)\b [^.;]{0,80}?"
        rf"\bfor (?:{_THEIRS} )?(?:approval|confirmation|sign-?off)",
        rf"\b(?:after|upon|only (?:\w+ ){{0,4}}(?:with|on)) (?:receiving |getting )?{_EXPLICIT} {_ASSENT}",
        rf"\buser(?:'s)? {_ASSENT} (?:is )?(?:required|needed|before)|\bwith user(?:'s)? {_ASSENT}{_ENDS_NOUN}",
        rf"{_ORDER}confirm (?:(?:the |your )?(?:edits|changes|plan|scope|understanding) )?before\b",
        r"(?:^(?:when|after|if)|\bif) user (?:has |have )?(?:approve|confirm)",
    ),
    ("wait", "paus", "stop"): (
        rf"\b(?:pause|stop)\b[^.;]{{0,200}}\b(?:so|for) user (?:can |to )(?:review|{_CHOOSES})",
        rf"\b(?:(?:wait|paus|stop)\w* (?:for|on|until)|await(?:ing)?|wait) (?:{_EXPLICIT} \"?(?:{_REPLY}|continue)|"
        rf"(?:(?:an?|the|clear|each) )*\"?(?:{_ASSENT}|"
        rf"(?:yes|reply|answers?|clarification)\b(?! (?:of|from) (?!user)))|{_USER}|them to)",
        r'\bwait for (?:an? )?(?:explicit )?"[\w ]{1,12}[.,]?"',
        rf"\bwait for (?:an? |the )?{_ANSWER}(?:\W*$|[,;]| [—–-] | before)|\bstop and wait\W*$",
    ),
    ("until", "unless", "only"): (
        rf"\b(?:(?:wait|hold|pause|stop)\b[^;]{{0,60}} (?:until|unless)|only (?:\w+ ){{0,3}}(?:after|when|if|once)) "
        rf"{_USER_ASSENTS}",
    ),
    # It needs each answer before it can go on.
    ("question", "interview"): (
        rf"\b(?:question|interview) {_USER}",
        r"\b(?:1|single)(?: \w+)?[ -]question[ -](?:at[ -]a[ -]time|per (?:message|turn))",
        r"\b(?:conduct|run|begin|start) (?:[\w-]+,? ){0,3}interview\b(?! prep| question|-)|^you interview\b",
    ),
}
# "Never start without confirmation" waits for an answer, in spite of its negation.
_GATE = (
    r"\b(?:never|not|no|nothing|avoid|refrain|forbidden)\b[^;]{0,200}?\b"
    r"(?:without (?:first )?(?:(?:getting |obtaining )?"
    rf"(?:(?:{_EXPLICIT} |prior )?{_ASSENT}|{_THEIRS} {_ANSWER}|{_EXPLICIT} \"?yes\b)|"
    r"ask\w+|(?:checking|confirming) with|consulting user|"
    rf"{_TALKS_TO} user|{_USER_ASSENTS})|"
    rf"(?:until|unless|before) (?:you have (?:asked|answers|the go-ahead)|(?:confirm|approv)ed\W*$|{_USER_ASSENTS}))|"
    rf"\b(?:never|not) skip [^;]{{0,200}}\buser {_ASSENT}"
)
CALLER_CUES = ("relay", "forward", "ask", "surface", "can", "no way")
_CALLER_ASKS = (
    rf"{PARENT} (?:will |then )?(?:relay|forward|ask|surface)s? (?:\w+ ){{0,3}}(?:questions?|user)\b|"
    r"\byou (?:can not|have no way to) (?:ask|talk to|reach|interact with|prompt) user"
)


def asks(sentence: str) -> bool:
    """Whether the sentence tells the agent to ask a person, or to wait for one."""
    ways = (way for keys, ways in _WAYS.items() if any(key in sentence for key in keys) for way in ways)
    return any(is_meant(match) for way in ways for match in pattern(way).finditer(sentence))


def is_topic(heading: str) -> bool:
    """Whether a heading only names a topic, as "When to seek approval" does, and is no order itself."""
    return not has(r"\bask\b|(?:^|: )(?:interview|wait|confirm|get|present)\b", heading)


def says_ask(text: str) -> bool:
    """Whether the text tells the agent to ask, whoever is meant. That alone shows little."""
    orders = pattern(rf'{_ORDER_TO_ASK}(?::$|: "| (?!why|what if))').finditer(text)
    return any(map(is_meant, orders))


def is_gate(sentence: str) -> bool:
    """Whether the sentence forbids something until a person has agreed."""
    if not has(r"without|until|unless|before|skip", sentence) or not has(_GATE, sentence):
        return False
    return not is_for_the_report(sentence) and not is_somebody_elses(sentence, len(sentence.partition(";")[0]))


def says_caller_asks(text: str) -> bool:
    """Whether the text says that questions reach the user through whoever started the agent."""
    return has(_CALLER_ASKS, text)
