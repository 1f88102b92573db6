"""How deep subagents nest, and how many there may be."""

from scrapers.reading.claims import NUMBER, Claim, number, stated
from scrapers.reading.findings import all_of, mentions
from scrapers.rules.rule import UNLIMITED, Rule, falls
from scrapers.snapshot import Value

_SPAWN = r"(?:spawn|start|launch|create|invoke|delegate to|call|nest)"
_LAYERS = r"(?:more |further |additional |nested |subagent |nesting )?(?:layers?|levels?|tiers?|generations?|deep)\b"
# "No more than 3" and "can't go deeper than 3" set a limit; they negate nothing.
_AT_MOST = (
    r"(?:(?P<negation>\b(?:no|not|never))\b[^,;]{0,50}?\b(?:(?:more|deeper|further) than|beyond|past|exceeds?) )?"
)
_LIMIT_IS = (
    r"\b(?:limit(?:ed|s)?|cap(?:ped|s)?|maximum|ceiling|default|defaults|depth)\b[^,;]{0,70}?(?:\b(?:is|of|to|at)|:) "
)
_LIMIT_ENDS = r"(?=$|[.,)]| by default| per\b| in total| concurrent| running)"
_NO_LIMIT = (
    r"(?P<negation>\b(?:no|not|nothing|never))\b(?: \w+){0,3} (?:limit|cap|maximum|ceiling|bound|restrict)\w*|"
    r"\bun(?:limited|capped|bounded)\b|\b(?:any number of|as many)\b"
)
_SUBAGENTS = r"(?:[a-z-]+ ){0,2}(?:sub)?agents?\b"
_CONCURRENT = (
    r"concurren|\b(?:are|is|already|be|currently) (?:\w+ )?(?:running|active|in flight)|\b(?:running|active) subagents"
)
_IN_TOTAL = (
    r"\bper[ -]session|\btotal\b|\b(?:over|across|during|throughout) (?:\w+ ){0,4}session|"
    r"\bsession (?:\w+ )?(?:limit|cap)|\b(?:a|each|1|single) session\b|lifetime"
)
_REACHES_LIMIT = (
    r"\b(?:when|once|if|while|with|after|at) [^,]*\d+ [^,]*,?|\bmay\b|"
    r"^(?:in|within|for) (?:a|each|any|1) (?:single )?session,"
)
_OTHER_COUNT = (
    r"\b(?:tokens?|seconds?|minutes?|turns?|layers?|levels?|depth|teammates?|workflow)\b|\b(?:at least|minimum)\b|"
    r"upper bound|\btoo many|\b1 subagent concurrently can (?!run)"
)


def _depth_summary(before: Value, after: Value) -> str:
    if after == 1:
        return f"Subagents can no longer spawn subagents by default: depth {before} → 1"
    if before == 1:
        return f"Subagents can now spawn subagents: depth 1 → {after}"
    return f"Subagents can nest {'less deeply' if falls(before, after) else 'deeper'}: depth {before} → {after}"


RULES = (
    Rule(
        key="nesting.max_depth",
        title="Nesting depth",
        read=all_of(
            stated(
                Claim(rf"{_AT_MOST}(?:a depth of )?{NUMBER}[ -]{_LAYERS}", number),
                Claim(rf"\bat depth {NUMBER} (?P<negation>(?:does|do|can) not)", number),
                Claim(rf"(?=.*(?:depth|nest)){_LIMIT_IS}{NUMBER}(?:{_LIMIT_ENDS}| below)", number),
                Claim(
                    r"\bsubagents? (?:by default )?(?:can|may|are|is|do|does) (?P<negation>not|never)(?: allowed to|"
                    rf" able to)? {_SPAWN}"
                    r"(?: (?:other|further|more|any|their own|its own|nested|additional|another))* subagents?\b",
                    1,
                ),
                Claim(
                    r"\b(?:nesting|nested \w+) (?:is|are) (?:turned )?(?:off|disabled|"
                    r"(?P<negation>not) (?:supported|allowed))",
                    1,
                ),
                Claim(r"\b(?:(?P<negation>no) (?:\w+ )?(?:depth|nesting) limit|(?:any|unlimited) depth)", UNLIMITED),
                cue=r"nest|depth|layer|level|deep|subagents? .{0,30}(?:not|never)",
                about=r"nest|depth|spawn|subagents of|(?:own|other|further) subagents|below parent|beneath parent|"
                r"delegat",
                unless=r"\bfork|\b(?:effort|thoroughness)|teammate|\b(?:including|counting|at least|minimum)\b|"
                r"director|\bthe agent\b(?! tool)",
                given=r"\bmay\b|\bat depth \d+|\b(?:until|once) (?:\w+ ){1,4}(?:\d+ (?:layers|levels)|depth limit)",
            ),
            mentions(r"depth limit|nesting (?:limit|depth)|subagents? can spawn (?:its own|their own|subagents of)"),
        ),
        breaks=falls,
        says="Subagents nest to a depth of {} below the main conversation",
        summary=_depth_summary,
        advice="Start deeper work from the main conversation, or pin the depth with "
        "`CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH`.",
    ),
    Rule(
        key="limits.concurrent",
        title="Subagents running at once",
        read=all_of(
            stated(
                Claim(
                    rf"(?=.*(?:{_CONCURRENT})){_AT_MOST}{NUMBER} (?:{_SUBAGENTS}|"
                    r"(?:of them |can |may |run |running )*concurrently|are (?:already )?running)",
                    number,
                ),
                Claim(rf"^(?=.*(?:{_CONCURRENT})).*?{_LIMIT_IS}{NUMBER}{_LIMIT_ENDS}", number),
                Claim(
                    r"^(?:by default,? )?the (?:default |limit |cap )+(?:is(?: now)?|"
                    rf"defaults to) {NUMBER}{_LIMIT_ENDS}",
                    number,
                ),
                Claim(rf"^(?=.*concurren).*[,:(] ?{NUMBER} by default", number),
                Claim(rf"^it\b[^,;]*\bdefaults to {NUMBER}{_LIMIT_ENDS}", number),
                Claim(rf"(?=.*concurren)(?:{_NO_LIMIT})", UNLIMITED),
                cue=r"\d|limit|cap|number|many",
                about=_CONCURRENT,
                unless=rf"{_OTHER_COUNT}|\btotal\b",
                given=_REACHES_LIMIT,
            ),
            mentions(r"concurrent subagent limit|max_concurrent_subagents"),
        ),
        breaks=falls,
        says="Subagents that can run at once: {}",
        summary=lambda before, after: (
            f"{'Fewer' if falls(before, after) else 'More'} subagents can run at once: {before} → {after}"
        ),
        advice="Keep fan-outs within the limit, or set `CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS`.",
    ),
    Rule(
        key="limits.per_session",
        title="Subagents per session",
        read=all_of(
            stated(
                Claim(rf"(?=.*(?:{_IN_TOTAL})){_AT_MOST}{NUMBER} (?:{_SUBAGENTS}|in total|per session)", number),
                Claim(rf"^(?=.*(?:{_IN_TOTAL})).*?{_LIMIT_IS}{NUMBER}{_LIMIT_ENDS}", number),
                Claim(_NO_LIMIT, UNLIMITED),
                cue=r"session|total|^(?:\d+|no limit|unlimited)$",
                about=rf"(?:{_IN_TOTAL}).*subagent|subagent.*(?:{_IN_TOTAL})",
                unless=rf"{_OTHER_COUNT}|^(?!.*\btotal\b).*(?:{_CONCURRENT})|\bfork|\b1 subagent\b",
                given=_REACHES_LIMIT,
            ),
            mentions(r"total number of subagents|subagents.per.session"),
        ),
        breaks=falls,
        says="Subagents that one session can spawn: {}",
        summary=lambda before, after: (
            f"A session can spawn {'fewer' if falls(before, after) else 'more'} subagents: {before} → {after}"
        ),
        advice="Split long runs that delegate a lot over several sessions.",
    ),
)
