"""Forks: subagents that inherit the whole conversation."""

from scrapers.reading.claims import Claim, stated
from scrapers.reading.findings import all_of, first_of, mentions
from scrapers.rules.rule import Rule, always, falls

_FORK = r"(?<!non-)\bfork"
_ONE_FILTER = r"\b(?:first|second|1|background|only the \w+) filter\b|\b1 of the\b"
_FILTERS = r"(?:[\w']+ ){0,4}filter(?:s|ing)?\b"
_FOR_FORKS = r"^(?:for|in|with) (?:a )?forks?,"
_ON = r"(?:on|enabled|active)"
_OFF = r"(?:off|disabled|inactive)"
_INTERACTIVE = (
    r"\b(?:in|for) (?:an? |every |all )?interactive [^,]*,?|\b(?:where|while|when) fork mode is \w+, (?:as|which)|"
    r"\bwhen you (?:work|run)[^,]* interactively|\bto let [^,]*,|^interactive [^:]*:|\bwith fork mode\b"
)


def _default_is(state: str) -> str:
    return (
        rf"\b{state}(?:, as it is|, which (?:it )?is(?: the case)?)? (?:by default|the default)|"
        rf"\bdefaults? (?:to|is) {state}\b|"
        r"\bby default\b[^.]*\b(?:is|are|turns?|turned|has|have|starts?|with)(?: not)?(?: fork mode| it| turned|"
        rf" switched)? {state}\b"
    )


RULES = (
    Rule(
        key="forks.skip_tool_filters",
        title="Forks skip the tool filters",
        read=all_of(
            first_of(
                stated(
                    Claim(
                        r"\b(?:skip(?:s|ping)?|bypass(?:es|ing)?|avoids?|escapes?|ignores?|"
                        rf"(?:exempt|free|excluded) from|un(?:affected|touched) by) {_FILTERS}|\bunfiltered",
                        True,
                    ),
                    Claim(r"\bfilters?\b.*\b(?:skipped|bypassed|waived)\b", True),
                    Claim(
                        r"\b(?:subject to|(?:go|goes|pass|passes|run|runs) through|affected by|narrowed by|"
                        rf"appl(?:y|ies)|gets?) {_FILTERS}",
                        False,
                    ),
                    Claim(
                        r"\bfilters?\b.*\b(?:appl(?:y|ies|ied) to|affects?|touch(?:es)?|narrows?)\b.*\bfork|"
                        r"\bare (?:not )?filtered\b",
                        False,
                    ),
                    cue="filter",
                    about=_FORK,
                    unless=rf"{_ONE_FILTER}|non-fork|\bexcept\b",
                    given=_FOR_FORKS,
                ),
                stated(
                    Claim(r"\b(?:exact|full|entire|whole|complete) tool (?:pool|set)\b", True),
                    cue=rf"^(?!.*filter).*{_FORK}",
                    given=_FOR_FORKS,
                ),
            ),
            mentions(rf"{_FORK}.{{0,80}}\bfilters?\b|\bfilters?\b.{{0,80}}{_FORK}"),
        ),
        breaks=falls,
        says={True: "Forks keep all of their parent's tools", False: "Forks lose the same tools as other subagents"},
        advice="If you use forks to keep a tool that subagents lose, check that they still get it.",
    ),
    Rule(
        key="forks.on_by_default",
        title="Fork mode is on by default",
        read=all_of(
            stated(
                Claim(
                    rf"{_default_is(_ON)}|\benables? fork mode\b.*\bby default|\bby default\b.*\benables? fork mode",
                    True,
                ),
                Claim(rf"{_default_is(_OFF)}|\bdisables? fork mode\b.*\bby default|\bis (?:an )?opt-in", False),
                cue=r"default|out of the box|opt-in|unless|nothing",
                about=r"\bfork mode|\bforking\b|\bforks are\b",
                unless=r"^(?!.*(?<!non-)\binteractive).*(?:non-interactive|headless|\bsdk\b)|\bbackground by default",
                given=rf"{_INTERACTIVE}|opt-in",
            ),
            mentions(r"fork mode\b.{0,80}\bdefault|default.{0,80}\bfork mode"),
        ),
        breaks=always,
        says={
            True: "Fork mode is on by default in interactive sessions",
            False: "Fork mode is off by default in interactive sessions",
        },
        advice="Fork mode decides whether Claude can wait for a subagent. Set `CLAUDE_CODE_FORK_SUBAGENT` to keep the "
        "behaviour that you rely on.",
    ),
)
