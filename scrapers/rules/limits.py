"""How deep subagents nest, and how many there may be."""

from scrapers.facts import UNLIMITED, Value
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.claims import NUMBER, Claim, OneValue, number
from scrapers.release import readers
from scrapers.rules.rule import Rule, falls
from scrapers.text.patterns import phrase

_LIMIT_WORDS = "limit cap maximum ceiling exceed number count total unlimited bound restrict"
_AT_MOST = phrase(
    r"(?:(?P<negation>\b(?:no|not|never))\b[^,;]{0,50}?\b(?:(?:more|deeper) than|beyond|past|exceeds?) )?",
    "can not go deeper than ",
)
_LIMIT_IS = phrase(
    rf"\b(?:limit(?:ed|s)?|cap(?:ped|s)?|maximum|defaults?|depth)\b[^,;]{{0,70}}?(?:\b(?:is|of|to|at)|:) {NUMBER}"
    r"(?=$|[.,)]| by default| per\b| in total| concurrent| running| below| on\b)",
    "the limit is 4.",
)
_NO_LIMIT = phrase(
    r"(?P<negation>\b(?:no|not|nothing|never))\b(?: \w+){0,3} (?:limit|cap|maximum|restrict)\w*|"
    r"\bun(?:limited|capped)\b|\b(?:any number of|as many|any depth)\b",
    "there is no limit",
)
_LAYERS = phrase(rf"{_AT_MOST}{NUMBER}[ -](?:\w+ )?(?:layers?|levels?|deep)\b", "up to 3 layers")
_LAST_LAYER = phrase(rf"\bat depth {NUMBER} (?P<negation>(?:does|can) not)", "a subagent at depth 5 can not spawn")
_NO_NESTING = phrase(
    r"\bsubagents? (?:can|may|do|does) (?P<negation>not|never) (?:spawn|start|launch|create|delegate to)"
    r"(?: (?:other|further|more|any|their own|its own|another))* subagents?\b|\bnesting is (?:off|disabled)",
    "subagents can not spawn other subagents",
)
_SO_MANY = phrase(
    rf"{_AT_MOST}{NUMBER} (?:(?:[a-z-]+ ){{0,2}}subagents\b|concurrently|in total|per session)", "at most 20 subagents"
)
_REACHES_LIMIT = phrase(
    r"\b(?:when|once|if|while|with|after)\b(?= (?!you)[^,]*\d)|\bmay\b|^(?:in|within) (?:a|each|any|"
    r"1) (?:single )?session,|"
    r"\b(?:fails?|is refused)\b.*",
    "once 20 are running",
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
        recorded=readers.depth,
        read=OneValue(
            Anchor(
                (r"nest|depth|layer|deep|subagents of|(?:own|other|further) subagents|(?:below|beneath) parent",),
                "Subagents can nest to a depth of three layers below the main conversation.",
                words=f"{_LIMIT_WORDS} level deep deeper prevent infinite tool chain another disable delegation",
                given=r"\bmay\b|\bat (?:a )?depth (?:of )?\d+|\buntil (?:\w+ ){1,4}(?:\d+ (?:layers|levels)|"
                r"depth limit)",
            ),
            Claim(_LAYERS, number),
            Claim(_LAST_LAYER, number),
            Claim(_LIMIT_IS, number),
            Claim(_NO_NESTING, 1),
            Claim(_NO_LIMIT, UNLIMITED),
        ),
        mentioned=r"depth limit|nesting (?:limit|depth)|subagents? can spawn (?:its own|their own|subagents of)",
        breaks=falls,
        says="Subagents nest to a depth of {} below the main conversation",
        summary=_depth_summary,
        caution="Agents that have `Agent` can delegate further. Put it in `disallowedTools` of those that should not.",
        advice="Start work that would nest deeper than {} from the main conversation. For another depth, set "
        "`CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH`.",
    ),
    Rule(
        key="limits.concurrent",
        title="Subagents running at once",
        recorded=readers.concurrent,
        depends_on_host=True,
        read=OneValue(
            Anchor(
                (r"concurren|\b(?:are|is|already) (?:\w+ )?(?:running|active)|\b(?:running|active) subagents",),
                "At most 20 subagents can run at once.",
                words=f"{_LIMIT_WORDS} concurrent concurrency active another tool",
                given=_REACHES_LIMIT,
            ),
            Claim(_SO_MANY, number),
            Claim(_LIMIT_IS, number),
            Claim(rf"^(?!.*total)(?=.*concurren).*?(?:{_NO_LIMIT})", UNLIMITED),
        ),
        mentioned=r"concurrent subagent limit|max_concurrent_subagents",
        breaks=falls,
        says="Subagents that can run at once: {}",
        summary=lambda before, after: (
            f"{'Fewer' if falls(before, after) else 'More'} subagents can run at once: {before} → {after}"
        ),
        caution="A fan-out can now grow larger, and cost more.",
        advice="Start at most {} at once, since more don't start. To raise the limit, set "
        "`CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS`.",
    ),
    Rule(
        key="limits.per_session",
        title="Subagents per session",
        read=OneValue(
            Anchor(
                ("subagents", r"\btotal\b|lifetime|^(?!.*(?:concurren|running)).*\bsession\b"),
                "Claude can spawn at most 200 subagents per session.",
                words=f"{_LIMIT_WORDS} course finish lifetime single how whole need overall",
                given=_REACHES_LIMIT,
            ),
            Claim(_SO_MANY, number),
            Claim(_LIMIT_IS, number),
            Claim(_NO_LIMIT, UNLIMITED),
        ),
        mentioned=r"total number of subagents|subagents.per.session",
        breaks=falls,
        says="Subagents that one session can spawn: {}",
        summary=lambda before, after: (
            f"A session can spawn {'fewer' if falls(before, after) else 'more'} subagents: {before} → {after}"
        ),
        caution="A fan-out can now grow larger, and cost more.",
        advice="Split a run that starts more than {} subagents over several sessions.",
    ),
    Rule(
        key="limits.preloaded_skills",
        title="Skills that are preloaded",
        recorded=readers.preloaded_skills,
        read=OneValue(
            Anchor(
                (r"skill|preload|distinct|unique", r"preload|inject|start|first"),
                "Only the first 32 distinct skills in the list are preloaded into the context at startup.",
                words=f"{_LIMIT_WORDS} content inject name unique different entry order taken",
            ),
            Claim(r"\b(?:after|beyond|past) the (?:first )?(?P<number>\d+)[^,]*\b(?P<negation>not)\b", number),
            Claim(rf"{_AT_MOST}{NUMBER} (?:\w+ ){{0,2}}(?:skills|names|entries)\b", number),
            Claim(_LIMIT_IS, number),
        ),
        breaks=falls,
        says="Skills that are preloaded at most: {}",
        summary=lambda before, after: (
            f"{'Fewer' if falls(before, after) else 'More'} skills are preloaded: {before} → {after}"
        ),
        advice="List at most {} in an agent's `skills`, and give it the `Skill` tool for the rest.",
    ),
)
