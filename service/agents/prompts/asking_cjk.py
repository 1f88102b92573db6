"""Whether a Chinese, Japanese or Korean sentence asks the user something, or waits for them."""

from scrapers.text.patterns import has, pattern

# Kana, Chinese characters and Hangul.
SCRIPTS = r"[\u3040-\ud7af]"

# The person, in each language: the user, a human, and "me" or "us".
_USER = r"(?:用户|用戶|使用者|人[类類]|我[们們]?)"
_USER_JA = r"(?:ユーザー?|人間|依頼者|私(?:たち)?)"
_USER_KO = r"(?:사용자|유저|사람|(?<!\w)(?:나|저|우리))"
_AGREES = r"(?:确认|確認|批准|核准|同意|[许許]可|授[权權])"

_ASSENT_KO = r"(?:승인|확인|허락|허가|동의|컨펌)"

# A sentence that asks names the person, an assent, a question or an answer. Plain words are quick to find.
CUE = (
    r"用户|用戶|使用者|人类|人類|我|问|問|确认|確認|批准|核准|同意|许可|許可|授权|授權|澄清|"
    r"ユーザ|人間|依頼者|私|尋|承認|了承|回答|返答|返事|明確化|"
    r"사용자|유저|승인|확인|허락|허가|동의|컨펌|질문|문의|요청|상의|물어|묻|여쭤|답변|응답|기다|대기|멈"
)

_CHINESE = (
    rf"(?:[询詢][问問]|[请請]教|[征徵][询詢]|[咨諮][询詢]|[问問])(?:一下)?{_USER}",
    rf"(?:向|与|與|和|跟|同){_USER}.{{0,8}}(?:[询詢提][问問]|{_AGREES}|澄清|核[实實]|索[取要]|提出)",
    rf"(?:[请請]|要求|[让讓]|等待?){_USER}.{{0,4}}(?:{_AGREES}|澄清|提供|[补補]充|"
    r"[选選][择擇]|回[复覆答应應]|[输輸]入)",
    rf"(?:[征徵][求得]|[获獲取]得|得到|[请請]求|等待|[经經])(?:{_USER}|明[确確]).{{0,4}}{_AGREES}",
    r"(?:先|[请請]|，|并|並|主[动動])(?:[询詢提][问問]|[问問]清)|提出澄清",
)
_JAPANESE = (
    rf"{_USER_JA}(?:に|へ|と)[^「]{{0,20}}(?:確認(?!を促)|質問|尋ね|聞[いくき]|問い合わせ|ヒアリング|相談|[てで]もら)",
    rf"を尋ね|」と(?:確認|質問|尋ね|聞[いくき])|{_USER_JA}の.{{0,3}}(?:承認|許可|了承)(?:後|を得|を経|が必[要須])",
    r"(?:承認|確認|許可|了承|同意|回答|返答|返事|明確化)を(?:待|求め|得て|取って|もら)|"
    r"(?:場合|なら|とき)は?、?.{0,12}質問(?:する|して|しま)",
)
_KOREAN = (
    rf"{_USER_KO}(?:에게|한테|께|와).{{0,20}}(?:확인|질문|물어|묻|문의|요청|상의)|물어[보볼봐본봅]|여쭤",
    rf"(?:{_ASSENT_KO}|답변|응답)[을를]? ?(?:\w+ )?(?:기다|요청|받(?!았)|얻|구[하합한해할]|거[치쳐친])|"
    r"[면때] .{0,12}질문(?:하|합|한|을)|라?고 묻",
    # "After the user's approval", "the user's approval is needed", "only once the user approves".
    rf"(?:{_USER_KO}(?:의|가)? ?(?:\w+ )?{_ASSENT_KO}|승인|컨펌)(?:[이가은는] ?)?(?:\w{{0,3}} )?"
    r"(?:후|뒤|다음|경우에만|필요(?!한)|필수|대기)(?!.*(?:된다|됩니다))",
    rf"{_USER_KO}(?:의|가)? ?.{{0,16}}(?:때|전)까지[는]? .{{0,12}}(?:기다|대기|멈[추춰])",
)
_WITH_THE_TOOL = r"askuserquestion.{0,6}(?:사용|호출|으?로|통해|を使|で)|(?:使用|通[过過]|[调調]用|用) ?askuserquestion"
_ASKS = "|".join((*_CHINESE, *_JAPANESE, *_KOREAN, _WITH_THE_TOOL))
_NEVER = r"(?:[绝絕]不|不要|不得|不可|切勿|禁止|[严嚴]禁)"
_GATE = (
    rf"{_NEVER}.{{0,6}}(?:未[经經获獲]|[没沒]有).{{0,8}}{_AGREES}|"
    rf"(?:未[经經获獲]|[没沒]有).{{0,8}}{_AGREES}.{{0,8}}{_NEVER}|{_AGREES}.{{0,4}}前.{{0,4}}{_NEVER}|"
    r"(?:承認|確認|許可|了承|返答|回答)(?:なし|無し|なく|を得ず|を得るまで|があるまで|"
    r"(?:する|される)まで).*(?:ない|禁止|ません)|"
    rf"{_ASSENT_KO}(?:[을를이가]? ?\w{{1,3}}기?)? ?(?:없이|없으면|전에는|전까지)"
    r".*(?:금지|않|마세요|마십|마라|말 것|지 마|안 [됩된돼])"
)
_FORBIDDEN_BEFORE = rf"(?:{_NEVER}|[无無][需须須]|不必|不用|避免|而不是|不需要?|毋須)[^，。；]{{0,8}}$|{_USER}$"
_FORBIDDEN_AFTER = (
    r"^[^、。,.]{0,8}(?:ない(?!と)|せず|ずに|ません|不要|禁止|지 ?(?:마|말|않)|금지|없이|수 없|필요[가는]? ?없)"
)
# The question goes to the parent, or it is the product that asks.
_SOMEONE_ELSE = (
    r"[主父]代理|主[会會][话話]|[调調]用方|親エージェント|メインエージェント|呼び出し元|"
    r"(?:상위|메인|부모) ?에이전트|메인 ?(?:세션|대화)|호출(?:자|한)|오케스트레이터|"
    r"[弹彈]窗|[对對][话話]框|[页頁]面[应應]|表[单單]|ダイアログ|モーダル|フォーム|画面|모달|"
    r"다이얼로그|팝업|화면|自問|自问|스스로"
)


def asks(sentence: str) -> bool:
    """Whether the sentence tells the agent to ask the user, or to wait for them."""
    if not _is_for_agent(sentence):
        return False
    return any(
        not has(_FORBIDDEN_BEFORE, sentence[: match.start()]) and not has(_FORBIDDEN_AFTER, sentence[match.end() :])
        for match in pattern(_ASKS).finditer(sentence)
    )


def is_gate(sentence: str) -> bool:
    """Whether the sentence forbids something until the user has agreed."""
    return _is_for_agent(sentence) and (has(_GATE, sentence) or has(_GATE, sentence.replace(" ", "")))


def _is_for_agent(sentence: str) -> bool:
    return not sentence.isascii() and has(SCRIPTS, sentence) and not has(_SOMEONE_ELSE, sentence)
