"""Finds the lines of a prompt that ask the user something, or wait for them."""

import re
from collections.abc import Iterator, Sequence

from scrapers.reading.words import fold, has, pattern

MAX_LINE = 2000

_PERSON = (
    r"(?:user|human|developer|engineer|operator|requester|author|owner|maintainer|person|learner|student|"
    r"me)\b(?!'s)(?! (?:stor|interface|experience|agent|data|need|persona))"
)
_ASSENT = r"(?:approval|confirmation|consent|permission|sign-?off|go-ahead|authori[sz]ation|agreement|ok)\b"
_REPLY = (
    rf"(?:{_ASSENT}|(?:response|reply|answers?|input|feedback|clarification|decision|choice|selection|instructions?|"
    r"direction|yes)\b)"
)
_THEIRS = (
    r"(?:(?:the|an?|explicit|express|clear|final|prior|written|further) )*(?:user|human|their|my)(?:'s)?(?: explicit)?"
)
_EXPLICIT = rf"(?:{_THEIRS}|(?:an? )?explicit)"
_ASK = r"ask(?:ing|s(?= (?:the user|for clarif|clarif)))?"
_ORDER = (
    r"(?:^|[,:;(—–→>-] ?|\b(?:and|or|then|else|otherwise|always|first|just|please|must|should|may|"
    r"only|explicitly|proactively|to) )ask\b"
)
_DOUBT = (
    r"\b(?:unsure|unclear|uncertain|ambiguous|in doubt|not (?:sure|clear|provided|given|specified|found)|missing|"
    r"vague|incomplete|unknown)\b"
)

_ASKS = "|".join(
    (
        r"\baskuserquestion\b",
        rf"\b{_ASK} (?:the |a |your )?{_PERSON}|\bask them\b|stop-and-ask",
        rf"\b{_ASK} (?:\w+ly )?(?:for )?(?:[\w-]+ ){{0,3}}(?:clarification|confirmation|permission|approval|"
        r"guidance)\b",
        rf"\b{_ASK} (?!th[eo]se\b|the (?:right|hard|core|following)\b)(?:[\w-]+,? ){{0,5}}(?:questions?|follow-ups?)\b",
        rf"{_ORDER} (?:first|before|only|if|whether|about|which|for|rather than|instead of|"
        r"what .*\b(?:user|missing|they))\b",
        rf"{_ORDER}:? ?\"[^\"]*\b(?:would you|do you|should i|shall i|could you|can you|is this correct|are you)",
        rf"\b(?:stop|pause|halt),? (?:and|to|then) ask\b|{_DOUBT}[^.]*?{_ORDER}|\(or ask\)",
        rf"\b(?:request|seek|get|obtain|await|require|solicit|secure)(?:ing)? {_EXPLICIT} (?:{_ASSENT}|yes\b)",
        r"\b(?:request|seek)(?:ing)? (?:further |additional |user )?clarification|"
        r"\b(?:get|request|seek|obtain|await) (?:confirmation|approval|permission) (?:before|first|"
        r"from the user)",
        rf"\b(?:(?:wait|paus|stop)\w* (?:for|on|until)|await(?:ing)?) (?:{_EXPLICIT} \"?(?:{_REPLY}|continue)|"
        rf"(?:an? )?\"?(?:{_ASSENT}|yes\b)|(?:the )?{_PERSON}|them to)",
        r"\b(?:confirm|check(?: in| back)?|verify|clarify|validate|discuss|consult|"
        r"agree)\w*\b (?:[\w'-]+ ){0,6}with (?:the )?user\b(?! (?:research|testing|feedback|stor|data|need))",
        r"\b(?:prompt the user|consult the user|(?:have|let) the user (?:confirm|choose|pick|select|approve|"
        r"decide))\b(?! can)",
        r"\bonly (?:\w+ ){0,3}(?:after|once|when) the user (?:has )?(?:explicitly )?(?:confirm|approv|agree)",
    )
)
# "Never start without confirmation" is a gate, in spite of its negation.
_GATE = (
    rf"\b(?:never|not|no)\b[^;]*?\b(?:without (?:first )?(?:(?:getting |obtaining )?(?:{_EXPLICIT} |"
    rf"prior )?{_ASSENT}|asking|checking with)|"
    rf"(?:until|unless) (?:the user|they) (?:has |have )?(?:explicitly )?(?:confirm|approv|agree|respond|repl|answer))"
)
_FORBIDS = (
    r"\b(?:never|not|no|avoid|without|instead of|rather than|refrain from|stop(?= asking)|before(?= asking)|unable)\b"
)
_NEW_CLAUSE = r"[,:;(]| [—–→-]+ |—|\b(?:but|else|otherwise|then)\b"
_ANOTHER_ASKER = (
    r"\b(?:users?|they|you explicitly|customers?|developers?|someone|people|that|which|who|it|app|application|form|"
    r"ui|wizard|cli|dialog|"
    r"modal|system|script|installer|chatbot|bot|page|screen) (?:(?:may|might|can|will|should|must|often|also|\w+ly) )*$"
)
_ANOTHER_ADDRESSEE = (
    r"\bask(?:ing)? (?:yourself|users|(?:the |your |an? )?(?:parent|orchestrat|caller|calling|lead|team lead|main|"
    r"coordinator|model|llm|claude|[\w-]+ agent))|"
    r"\b(?:message|report|return|hand|escalate|send)\w* (?:[\w-]+ ){0,5}(?:parent|orchestrator|caller|team lead|"
    r"main (?:agent|conversation))"
)
_ABOUT_PRODUCT = (
    r"^(?:validate|implement|design|build|add|test|support|create (?:an? )?\w+ that|"
    r"(?:ensure|verify|check) (?:that )?(?!you))\b[^,:;]*$"
)
_FORBIDDING_TITLE = (
    r"^(?:you )?(?:must |will |should )?(?:never|do not|avoid|not)(?: do)?(?: (?:this|these|the following))?$|"
    r"\bwhat not to|"
    r"\b(?:anti-?patterns?|forbidden|prohibited|do nots|do notts|don'ts|pitfalls|mistakes|"
    r"to avoid|never do(?:es)?|(?:must|will) (?:not|never)$)|禁止|금지|不要$"
)

_CJK_ASKS = (
    r"(?:询问|詢問|请教|請教|[问問])(?:一下)?(?:用户|用戶|使用者)|"
    r"(?:向|与|與|和|跟|同)(?:用户|用戶|使用者).{0,8}(?:[询詢][问問]|确认|確認|提[问問]|澄清|"
    r"核[实實])|"
    r"(?:[请請]|要求|让|讓|等待)(?:用户|用戶|使用者).{0,4}(?:确认|確認|批准|澄清|提供|[选選][择擇]|"
    r"回[复覆答]|同意)|(?:先|[请請]|，|并|並)(?:[询詢][问問]|提[问問])|"
    r"(?:征求|徵求|征得|徵得|获得|獲得|取得|[请請]求|等待)(?:用户|用戶|使用者|"
    r"明[确確]).{0,4}(?:同意|确认|確認|批准|[许許]可)|提出澄清|"
    r"ユーザー?(?:に|へ|と).{0,20}(?:確認|質問|尋ね|聞[いくき]|問い合わせ)|を尋ね|"
    r"(?:承認|確認|許可|回答|返答|返事|明確化)を(?:待|求め|得て|取って)|"
    r"(?:場合|なら|とき)は?、?.{0,12}質問(?:する|して)|"
    r"(?:사용자|유저)(?:에게|한테|께|와).{0,20}(?:확인|질문|물어|묻|문의|요청)|"
    r"(?:승인|확인|허락|답변|응답|동의)[을를]? ?(?:기다|요청|받은|받고|받으|받기|받을)|물어[보볼봐]|"
    r"[면때] .{0,12}질문(?:하|합|을)"
)
_CJK_GATE = (
    r"(?:[绝絕]不|不要|不得|切勿|禁止).{0,6}(?:未[经經]|[没沒]有).{0,6}(?:批准|确认|確認|同意|"
    r"[许許]可)|未[经經].{0,6}(?:批准|确认|確認|同意|[许許]可).{0,8}(?:不要|不得|切勿|禁止)|"
    r"(?:承認|確認|許可)(?:なし|無し|なく|を得ず).*(?:ない|禁止|ません)|"
    r"(?:승인|확인|허락|동의) ?없이.*(?:금지|않|마세요|마십|말 것|안 됩)"
)
_CJK_FORBIDS_BEFORE = (
    r"(?:不要|无需|無需|不必|不用|切勿|避免|禁止|[绝絕]不|不得|而不是|不需要?|无须|"
    r"毋須)[^，。；]{0,8}$|(?:用户|用戶|使用者)$"
)
_CJK_FORBIDS_AFTER = (
    r"^[^、。,.]{0,8}(?:ない(?!と)|せず|ずに|ません|不要|禁止|지 ?(?:마|말|않)|금지|없이|필요[가는]? ?없)"
)


def asking_lines(lines: Sequence[str], start: int = 0) -> Iterator[int]:
    """Line numbers, counted from 1."""
    heading_forbids = lead_forbids = False
    for number, raw in prose_lines(lines, start):
        text = fold(re.sub(r"^[\s>#*+•-]*(?:\d+[.)] )?(?:\[.\] )?|\*|\b_+|_+\b", "", raw)).strip()
        is_item = has(r"^\s*(?:[-*+•]|\d+[.)]) ", raw)
        forbids = has(_FORBIDDING_TITLE, re.sub(r"^\W+|\W+$", "", text)) and len(text) < 60
        if raw.startswith("#"):
            heading_forbids, lead_forbids = forbids, False
        elif not is_item or (forbids and text.endswith(":")):
            lead_forbids = forbids
            heading_forbids = heading_forbids and not text.endswith(":")
        is_forbidden = (is_item and (heading_forbids or lead_forbids)) or has(r"^[❌🚫✗]", text)
        if any(_asks(sentence, is_forbidden) for sentence in re.split(r"(?<=[.!?]) |(?<=[。！？])", text)):
            yield number


def prose_lines(lines: Sequence[str], start: int) -> Iterator[tuple[int, str]]:
    """The lines with words in them, without those in blocks of program code."""
    fence, is_code = "", False
    for number, line in enumerate(lines[start:], start + 1):
        mark = re.match(r"\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$", line[:200])
        if mark and not fence:
            fence, is_code = mark[1], mark[2].lower() not in {"", "text", "txt", "markdown", "md", "xml"}
        elif mark and not mark[2] and mark[1].startswith(fence):
            fence, is_code = "", False
        elif line.strip() and not is_code:
            yield number, line[:MAX_LINE]


def _asks(sentence: str, is_forbidden: bool) -> bool:
    if not sentence.isascii() and _asks_in_cjk(sentence, is_forbidden):
        return True
    if not has(r"ask|wait|user|human|approv|confirm|clarif|permission|consent|explicit|they", sentence):
        return False
    if has(_ANOTHER_ADDRESSEE, sentence):
        return False
    if is_forbidden:
        # Under "Never:", the item "Deploy without approval" is a gate.
        return has(_GATE, f"never {sentence}")
    if has(_GATE, sentence):
        return True
    for match in pattern(_ASKS).finditer(sentence):
        verb = match.start() + max(match[0].find("ask"), 0)
        clause = pattern(_NEW_CLAUSE).split(sentence[:verb])[-1]
        is_condition = has(r"^ ?(?:if|when)\b", clause) and has(rf"{_DOUBT}\s*$", clause)
        unavailable = has(r"^ (?:tool )?is (?:not |un)avail", sentence[match.end() :])
        if (is_condition or not has(_FORBIDS, clause)) and not (
            has(_ANOTHER_ASKER, clause) or has(_ABOUT_PRODUCT, sentence[:verb]) or unavailable
        ):
            return True
    return False


def _asks_in_cjk(sentence: str, is_forbidden: bool) -> bool:
    if has(_CJK_GATE, sentence.replace(" ", "")) or has(_CJK_GATE, sentence):
        return True
    return not is_forbidden and any(
        not has(_CJK_FORBIDS_BEFORE, sentence[: match.start()]) and not has(_CJK_FORBIDS_AFTER, sentence[match.end() :])
        for match in pattern(_CJK_ASKS).finditer(sentence)
    )
