"""How background runs behave."""

import re

from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.claims import Claim, OneValue
from scrapers.page.reading.sentences import Sentence
from scrapers.page.reading.sets import SetOf
from scrapers.release import readers
from scrapers.rules.rule import LIMIT_TOOLS, Rule, always, falls, loses
from scrapers.text.patterns import has, phrase

_BACKGROUND = r"\bbackground|second filter"
_IN_BACKGROUND = phrase(
    r"\b(?:(?:when|while|if|for) [^,]{0,40})?in the background\b,?|^(?:for|in) (?:an? )?background \w+,",
    "when a subagent runs in the background,",
)
_NEEDS_PERMISSION = phrase(
    r"\b(?:when|if|whenever) [^,]*\b(?:permission|approval|prompt)[^,]*,?|that would [^,]*|anything not [^,]*",
    "when it needs permission,",
)
_PLACE = phrase(
    r"\b(?:(?:in|to|into|as)(?: the| an?)?|default is(?: the)?) (?P<place>(?:back|fore)ground)\b[^,]*\bdefault|"
    r"\bdefault\b.*?\b(?:in|to|into|as|is)(?: the| an?)? (?P<later>(?:back|fore)ground)\b|"
    r"\b(?P<first>(?:back|fore)ground)(?: \w+)?,? (?:which )?is (?:\w+ )?the default",
    "by default, they start in the background",
)
_CLAUDE_DECIDES = phrase(
    r"^(?=.*foreground)(?=.*background).*\bclaude (?:decides|chooses|picks)\b(?!,)",
    "claude picks the foreground or the background",
)
_MCP_TOOLS = phrase(r"\bmcp(?: server)? tools?\b|\btools? (?:from|of) (?:\w+ )?mcp servers?", "every mcp tool")
_ASKS_FIRST = phrase(
    r"\b(?:prompts?|asks?|collects?)\b.*\b(?:up ?front|in advance|before (?:\w+ ){0,3}(?:launch|start))",
    "asks for them up front",
)
_DENIES_UNASKED = phrase(
    r"(?<!these permissions and )\bauto-?(?:den|reject)|\bautomatically (?:den|reject)|"
    r"\b(?:den|reject|refus)\w+ (?:[\w']+ ){0,8}(?:automatically|without (?:ask|prompt))",
    "auto-deny the call",
)
_REACHES_YOU = phrase(
    r"\b(?:surfac|show|display|forward|relay|rout|appear|reach|rais|pass|sen[dt])\w*\b.*\b(?:parent|you|your)\b|"
    r"\b(?:asks|prompts) you|\byou (?:are (?:asked|prompted)|see|answer)",
    "surfaces the prompt in your session",
)
_LATER_TURN = phrase(
    r"\b(?:later|subsequent|following|next) turn|\b(?P<negation>not)\b[^,]*\bthe (?:same turn|turn that)",
    "a later turn",
)
_WAITS = phrase(
    r"\b(?P<stops>claude from wait|wait.*only when fork mode is off)|\b(?:can|able|unable|"
    r"does)\b(?!.*only when)[^,]*\b(?:wait|foreground)",
    "claude can not ask for the foreground",
)
_FORK_MODE_ON = phrase(
    r"\b(?:where|while|when|with|if) fork mode(?: is)? (?:on|enabled)\b,?(?: (?:as|which) [^,]*,)?|"
    r"\b(?:unless you (?:\w+ ){1,2}|only when )fork mode[^.]*|"
    r"\bin (?:an? )?interactive [^.]*?sessions?(?: on your machine)?,?",
    "while fork mode is on,",
)


def _keeps_all(tools: re.Match[str], _sentence: Sentence) -> bool | None:
    """`OneValue` applies the negations before the tools, so those are left out here."""
    before = grammar.blank(grammar.NEGATOR, grammar.without_opening_exception(tools.string[: tools.start()]))
    after = re.split(r"\b(?:but|and|plus|along with)\b|:", tools.string[tools.end() :])[0]
    is_part = has(r"\b(?:some|most|certain|only)\b[^,]{0,12}$", before) or has(r"^ (?:that|which|whose)\b", after)
    is_untouched = has(r"\b(?:un|not )(?:affected|touched|filtered)", after)
    return None if is_part else is_untouched or grammar.stance(before, after)


RULES = (
    Rule(
        key="background.default",
        is_coded=True,
        title="Where a subagent runs by default",
        recorded=readers.default_place,
        read=OneValue(
            Anchor(
                (r"(?:back|fore)ground", r"subagent|claude"),
                "By default, subagents start in the background.",
                words="foreground second filter reduce built-in tool decide pick based task execution",
            ),
            Claim(_CLAUDE_DECIDES, "claude_decides"),
            Claim(_PLACE, lambda match, _: match["place"] or match["later"] or match["first"]),
        ),
        mentioned=r"subagents? (?:can )?runs? in the (?:fore|back)ground or",
        breaks=always,
        says={
            "background": "Subagents run in the background by default",
            "foreground": "Subagents run in the foreground by default",
            "claude_decides": "Claude decides whether a subagent runs in the background",
        },
        advice="A subagent in the background reports in a later turn, and has fewer tools. Rewrite the prompts that "
        "count on its result at once, and see `ruledrift explain FILE` for the tools that it keeps.",
    ),
    Rule(
        key="background.tools",
        title="Built-in tools kept in the background",
        recorded=readers.background_tools,
        read=SetOf(
            Anchor(
                (_BACKGROUND,),
                "A background subagent keeps every MCP tool but only these built-in tools: `Look` and `Find`.",
                words="second filter limited restricted report",
                given=_IN_BACKGROUND,
            )
        ),
        mentioned=r"second filter|smaller built-in tool set",
        breaks=loses,
        says="Background subagents keep only these built-in tools: {}",
        gained="Background subagents now keep {}",
        lost="Background subagents lose {}",
        caution=LIMIT_TOOLS,
        advice="An agent that needs a tool outside this list has to run in the foreground.",
    ),
    Rule(
        key="background.mcp_tools",
        title="MCP tools in the background",
        recorded=readers.mcp_tools,
        read=OneValue(
            Anchor(
                (_BACKGROUND, "mcp"),
                "A background subagent keeps every MCP tool.",
                words="second filter built-in server pass affect untouched touch",
                given=rf"{_IN_BACKGROUND}|(?<=tool)s?,? (?:and|but|plus|along with) .*|, as does .*",
            ),
            Claim(_MCP_TOOLS, _keeps_all),
        ),
        mentioned=r"background subagents? (?:\w+ ){1,3}mcp tools",
        breaks=falls,
        says={True: "Background subagents keep MCP tools", False: "Background subagents get no MCP tools"},
        caution=LIMIT_TOOLS,
        advice="While background runs get no MCP tools, run the agents that need them in the foreground.",
    ),
    Rule(
        key="background.permission_prompts",
        is_coded=True,
        title="Permission prompts in the background",
        recorded=readers.permission_prompts,
        read=OneValue(
            Anchor(
                (_BACKGROUND, r"permission|approv|prompt|den[iy]"),
                "A background subagent surfaces each permission prompt in your main session.",
                words="tool need ask name show display forward relay route appear raise request approval "
                "auto-deny reject grant pre-approved upfront front ensure necessary advance answer see",
                given=f"{_IN_BACKGROUND}|{_NEEDS_PERMISSION}",
            ),
            Claim(_ASKS_FIRST, "pre_approve"),
            Claim(_DENIES_UNASKED, "auto_deny"),
            Claim(_REACHES_YOU, "surface"),
        ),
        mentioned=r"background subagents?\b.{0,80}\bpermission prompt",
        breaks=always,
        says={
            "surface": "Background subagents ask for permission in your main session",
            "auto_deny": "Background subagents are denied whatever would need a permission prompt",
            "pre_approve": "Background subagents ask for all their permissions before they start",
        },
        advice="Allow the tools that unattended agents need in your settings, so that no run waits on a prompt or is "
        "denied.",
    ),
    Rule(
        key="background.results",
        is_coded=True,
        title="When background results arrive",
        read=OneValue(
            Anchor(
                (_BACKGROUND, r"result|report|output|notif"),
                "A background subagent's result arrives as a completion notification in a later turn.",
                words="report output deliver back return subsequent next future learn finish",
                given=rf"{_IN_BACKGROUND}|\b(?:when|once) [^,]*(?:finish|complet)[^,]*|\bnot [^,]*\buntil\b",
            ),
            Claim(_LATER_TURN, "later_turn"),
        ),
        mentioned=r"background subagent's results?\b|results? (?:of|from) (?:a )?background subagent",
        breaks=always,
        says={"later_turn": "A background subagent's result arrives in a later turn"},
        advice="Don't write prompts that use a background result in the turn that started it.",
    ),
    Rule(
        key="background.can_wait",
        title="Claude can wait for a subagent",
        recorded=readers.can_wait,
        read=OneValue(
            Anchor(
                (r"fork mode|(?<!non-)interactive", r"claude", r"wait|foreground"),
                "While fork mode is on, Claude can't wait for a subagent or ask for the foreground.",
                words="able unable prevent stop finish result report interactive terminal vs desktop app machine",
                given=_FORK_MODE_ON,
            ),
            Claim(_WAITS, lambda match, _: not match["stops"]),
        ),
        breaks=falls,
        says={
            True: "Claude can wait for a subagent in an interactive session",
            False: "Claude can't wait for a subagent in an interactive session",
        },
        advice="If your prompts need a subagent's result in the same turn, set `CLAUDE_CODE_FORK_SUBAGENT=0` in the "
        "environment, or under `env` in the settings.",
    ),
)
