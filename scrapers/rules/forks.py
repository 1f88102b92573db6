"""Forks: subagents that inherit the whole conversation."""

from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.claims import Claim, OneValue
from scrapers.release import readers
from scrapers.rules.rule import Rule, always, falls
from scrapers.text.patterns import phrase

_FORK = r"(?<!non-)\bfork"
_SKIPS_FILTERS = phrase(
    r"\b(?:skip(?:s|ping)?|bypass(?:es|ing)?|ignores?|exempt from|unaffected by) (?:[\w']+ ){0,4}filter|\bunfiltered|"
    r"\bfilters are (?:skipped|bypassed)",
    "skip both filters",
)
_IS_FILTERED = phrase(
    r"\b(?:subject to|(?:go|goes|pass|passes) through|narrowed by) (?:[\w']+ ){0,4}filter|"
    r"\bfilters?\b.*\b(?:appl(?:y|ies|ied) to|affects?)\b.*\bfork",
    "neither filter applies to a fork",
)
_DEFAULT_STATE = phrase(
    r"\b(?P<state>on|off|enabled|disabled)(?:, as it is|, which it is)? by default|"
    r"\bdefault(?:s to|\b[^.]*\b(?:is|turns?|turned)(?: not)?(?: fork mode)?) (?P<later>on|off|enabled|disabled)\b|"
    r"\b(?P<verb>enables|disables) fork mode\b.*\bby default",
    "on by default",
)
_INTERACTIVE = phrase(
    r"\b(?:in|for) (?:an? |every |all )?interactive [^,]*,?|\b(?:where|while) fork mode is \w+, (?:as|which)|"
    r"\bto let [^,]*,|^interactive [^:]*:|\bwith fork mode\b|(?<=interactive session,) .*",
    "in an interactive session,",
)


RULES = (
    Rule(
        key="forks.skip_tool_filters",
        title="Forks skip the tool filters",
        recorded=readers.forks_unfiltered,
        read=OneValue(
            Anchor(
                (_FORK, "filter"),
                "A fork skips both filters, and has its parent's tool pool.",
                words="bypass exempt unaffected unfiltered subject pass narrow affect",
                given=r"^for (?:a )?forks?,",
            ),
            Claim(_SKIPS_FILTERS, value=True),
            Claim(_IS_FILTERED, value=False),
        ),
        mentioned=rf"{_FORK}.{{0,80}}\bfilters?\b|\bfilters?\b.{{0,80}}{_FORK}",
        breaks=falls,
        says={True: "Forks keep all of their parent's tools", False: "Forks lose the same tools as other subagents"},
        caution="Forks now have tools that other subagents lack.",
        advice="If you use forks to keep a tool that subagents lose, check that they still get it.",
    ),
    Rule(
        key="forks.on_by_default",
        title="Fork mode is on by default",
        recorded=readers.forks_on,
        read=OneValue(
            Anchor(
                (r"\bfork mode", "default|opt-in"),
                "Fork mode is on by default in an interactive session.",
                words="turn enable disable control opt-in",
                given=f"{_INTERACTIVE}|opt-in",
            ),
            Claim(_DEFAULT_STATE, lambda m, _: (m["state"] or m["later"] or m["verb"]).startswith(("on", "en"))),
            Claim(r"\bis opt-in", value=False),
        ),
        mentioned=r"fork mode\b.{0,80}\bdefault|default.{0,80}\bfork mode",
        breaks=always,
        says={
            True: "Fork mode is on by default in interactive sessions",
            False: "Fork mode is off by default in interactive sessions",
        },
        advice="In fork mode, Claude can start a subagent from a copy of the conversation, and every subagent's result "
        "comes in a later turn. If your prompts need results in the same turn, set `CLAUDE_CODE_FORK_SUBAGENT=0`.",
    ),
    Rule(
        key="forks.skills_in_background",
        title="Forked skills run in the background",
        recorded=readers.skills_in_background,
        breaks=always,
        says={
            True: "A `context: fork` skill runs in the background in an interactive session",
            False: "A `context: fork` skill runs in the foreground",
        },
        advice="Set `background: false` in a forked skill whose result is needed at once.",
    ),
)
