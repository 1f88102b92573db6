"""How background runs behave."""

import re
from collections.abc import Iterator

from scrapers.reading import grammar
from scrapers.reading.claims import Claim, stated
from scrapers.reading.findings import Finding, Says, all_of, first_of, mentions
from scrapers.reading.members import listed
from scrapers.reading.sentences import Clause, Sentence
from scrapers.reading.words import has, pattern
from scrapers.rules.rule import Rule, always, falls, loses
from scrapers.rules.tools import TOOL

_BACKGROUND = r"\bbackground(?:ed)?\b(?! (?:session|classifier|color|field|\w+ or powershell))|second filter"
_IN_BACKGROUND = (
    r"\b(?:(?:when|while|if|once|for) [^,]{0,40})?in the background\b(?:,|$|(?=[ .:]))|"
    r"\b(?:for |in )?(?:an? )?background (?:subagents?|runs?|mode)\b,?|"
    r"^(?:apart|aside) from [^,]*,|\b(?:except|other than|apart from)(?: for)?(?: the)?(?: these| following|:| …)"
)
_NEEDS_PERMISSION = (
    r"\b(?:when|if|whenever|should) [^,]*\b(?:permission|approval|prompt)[^,]*|that would [^,]*|anything not [^,]*"
)
_PROMPT = r"(?:permissions?|prompts?|approvals?|requests?)"
_PLACE = r"(?P<place>background|foreground)"
_RUNS = r"(?:run|start|launch|execut|spawn|begin|go|work|put|send|place|dispatch)\w*"
_MCP_TOOLS = r"\bmcp(?: server)? tools?\b|\btools? (?:from|of|provided by) (?:\w+ )?mcp servers?"
_NEXT_OBJECT = r"\b(?:but|and only|plus|along with)\b(?! only (?:when|if|for|on|in)\b)|:"
_ONLY_SOME = (
    r"\b(?:some|most|certain|few|only|approved|trusted|listed|allowed|read-only|local|remote)(?: of)?(?: the| its|"
    r" their)? $"
)


def _mcp_tools(sentences: list[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        if "mcp" not in sentence.folded:
            continue
        # A later clause about the background doesn't make this one so.
        so_far = sentence.context.removesuffix(sentence.gist)
        so_far += sentence.paragraph if has(r"\b(?:this|that) filter", sentence.gist) else ""
        for clause in sentence.clauses:
            so_far += f" {clause.gist}"
            if has(_BACKGROUND, so_far) and (tools := pattern(_MCP_TOOLS).search(clause.gist)):
                kept = _keeps_all(sentence, clause, tools)
                yield Finding(Says.MENTION if kept is None else Says.VALUE, sentence, kept)


def _keeps_all(sentence: Sentence, clause: Clause, tools: re.Match[str]) -> bool | None:
    before = grammar.without_opening_exception(clause.gist[: tools.start()])
    after = pattern(_NEXT_OBJECT).split(clause.gist[tools.end() :])[0]
    if has(_ONLY_SOME, before) or has(r"^ (?:that|which|whose|marked|from|you|listed|named)\b", after):
        return None
    if sentence.is_conditional(Clause(f"{before} … {after}", clause.opening), _IN_BACKGROUND):
        return None
    kept = grammar.stance(before, after)
    untouched = has(r"\b(?:un(?:affected|touched|filtered)|not (?:affected|touched|filtered)|alone)\b", after)
    return True if kept is None and untouched else kept


RULES = (
    Rule(
        key="background.default",
        title="Where a subagent runs by default",
        read=all_of(
            stated(
                Claim(
                    rf"\b{_PLACE}(?: \w+)?,? (?:which |that )?is (?:\w+ ){{0,2}}the default|\bis not the default",
                    lambda m, _: m["place"] or "background",
                ),
                Claim(rf"\b(?:in|to|into|as)(?: the| an?)? {_PLACE}\b[^,]*\bby default", lambda m, _: m["place"]),
                Claim(
                    rf"\bby default\b.*?\b{_RUNS} (?:[\w']+ ){{0,8}}(?:in|to|into|as)(?: the| an?)? {_PLACE}",
                    lambda m, _: m["place"],
                ),
                Claim(
                    rf"\bdefault(?:s to| (?:\w+ ){{0,4}}is|:)(?: to)?(?: run\w*)?(?: \w+ in| in)?(?: the)? {_PLACE}",
                    lambda m, _: m["place"],
                ),
                Claim(
                    r"\bclaude (?!code)(?:\w+ )?(?:decides|chooses|picks|"
                    r"determines)\b.*\b(?:foreground\b.*\bbackground|background\b.*\bforeground)",
                    "claude_decides",
                ),
                cue=r"(?:back|fore)ground",
                unless=r"\bfork|\bnested\b|\bteammate|background session|\bskill",
                given=r"\bunless claude needs[^,]*|\bfor subagents that run\b",
            ),
            mentions(r"subagents? (?:can )?runs? in the (?:fore|back)ground or"),
        ),
        breaks=always,
        says={
            "background": "Subagents run in the background by default",
            "foreground": "Subagents run in the foreground by default",
            "claude_decides": "Claude decides whether a subagent runs in the background",
        },
        advice="Check the prompts that use a subagent's result in the same turn, and the tools that your agents need.",
    ),
    Rule(
        key="background.tools",
        title="Built-in tools kept in the background",
        read=all_of(
            listed(
                TOOL,
                about=_BACKGROUND,
                unless=r"teammate|\bforks?\b|resum|command|(?<!can )\bcall\b|foreground subagent|parameter|invocation|"
                r"first filter (?:remov|strip|tak)",
                given=rf"{_IN_BACKGROUND}|\bif it (?:uses|needs|\w+s through) (?:it|that tool)",
            ),
            mentions(r"second filter|smaller built-in tool set"),
        ),
        breaks=loses,
        says="Background subagents keep only these built-in tools: {}",
        gained="Background subagents now keep {}",
        lost="Background subagents lose {}",
        advice="An agent that needs a tool outside this list has to run in the foreground.",
    ),
    Rule(
        key="background.mcp_tools",
        title="MCP tools in the background",
        read=_mcp_tools,
        breaks=falls,
        says={True: "Background subagents keep MCP tools", False: "Background subagents get no MCP tools"},
        advice="While background runs get no MCP tools, run the agents that need them in the foreground.",
    ),
    Rule(
        key="background.permission_prompts",
        title="Permission prompts in the background",
        read=all_of(
            # Asking up front implies denying the rest later, so it is read first.
            first_of(
                stated(
                    Claim(
                        r"\b(?:prompts?|asks?|requests?|collects?|approves?|grant\w*)\b.*\b(?:up ?front|"
                        r"in advance|ahead of time|before (?:\w+ ){0,3}(?:launch|start))|"
                        r"^before (?:\w+ ){0,3}(?:launch|start).*\b(?:prompts?|asks?)",
                        "pre_approve",
                    ),
                    cue=r"permission|approv",
                    about=_BACKGROUND,
                    given=f"{_IN_BACKGROUND}|{_NEEDS_PERMISSION}",
                ),
                stated(
                    Claim(
                        r"\bauto-?(?:den|reject)|\b(?:automatically|silently) (?:den|reject|refus|declin)|"
                        r"\b(?:den|reject|refus|declin)\w+ (?:[\w']+ ){0,8}(?:automatically|"
                        r"without (?:ask|prompt))|\bclaude code (?:denies|rejects|refuses|declines) (?:the|that|"
                        r"it|every|any)\b(?! with)",
                        "auto_deny",
                    ),
                    Claim(
                        r"\b(?:surfac|show|display|forward|relay|rout|pass|rais|present|bring|send|"
                        rf"bubbl)\w* (?:[\w']+ ){{0,4}}{_PROMPT}\b.*\b(?:parent|you|your)\b",
                        "surface",
                    ),
                    Claim(
                        rf"\b{_PROMPT}\b.*\b(?:surfac|appear|show|display|forward|relay|rout|pass|bubbl|reach|"
                        r"pop|come|go|sent|land)\w*(?: \w+){0,2} (?:parent|you|your)\b",
                        "surface",
                    ),
                    Claim(
                        r"\b(?:(?:asks|prompts) you|you (?:\w+ )?(?:are (?:asked|prompted)|"
                        rf"(?:see|get|answer) (?:[\w']+ ){{0,4}}{_PROMPT}))",
                        "surface",
                    ),
                    cue=r"permission|approv|prompt|den[iy]",
                    about=_BACKGROUND,
                    unless=r"\bforks?\b|\bterminal\b|\bforeground\b|\bsystem prompt|\bresults?\b",
                    given=f"{_IN_BACKGROUND}|{_NEEDS_PERMISSION}",
                ),
            ),
            mentions(r"background subagents?\b.{0,80}\bpermission prompt"),
        ),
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
        title="When background results arrive",
        read=all_of(
            stated(
                Claim(
                    r"\b(?:later|subsequent|future|following|next|separate) turn|\bturn (?:after|later)|"
                    r"\bin a later 1\b",
                    "later_turn",
                ),
                cue=r"\bturn\b|\blater\b",
                about=rf"(?:{_BACKGROUND}).*(?:result|report|output|finding|notif)|"
                rf"(?:result|report|output|finding).*(?:{_BACKGROUND})",
                given=rf"{_IN_BACKGROUND}|\b(?:when|once) [^,]*(?:finish|complet|done|ends)[^,]*|\bnot [^,]*\buntil\b|"
                r"only (?:in|on)(?= a later)",
            ),
            mentions(r"background subagent's results?\b|results? (?:of|from) (?:a )?background subagent"),
        ),
        breaks=always,
        says={"later_turn": "A background subagent's result arrives in a later turn"},
        advice="Don't write prompts that use a background result in the turn that started it.",
    ),
)
