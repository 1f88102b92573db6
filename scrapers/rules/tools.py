"""Tools that subagents lose, and tools that teammates keep."""

from collections.abc import Iterator
from dataclasses import replace

from scrapers.facts import Value
from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.members import Member, Passage
from scrapers.page.reading.remarks import PageReader, Remark, Says
from scrapers.page.reading.sentences import Sentence
from scrapers.page.reading.sets import SetOf, withheld
from scrapers.release import readers
from scrapers.rules.rule import CONDITIONS, LIMIT_TOOLS, Rule, gains, loses
from scrapers.text.patterns import has, phrase

TASK_TOOLS_SWITCH = "CLAUDE_CODE_ENABLE_TODO_TOOLS"

_CONDITIONS = {
    "unless_plan_mode": phrase(r"^(?=.*\bplan\b).*\b(?:unless|except|outside|not|kept|keeps?)\b", "outside plan mode"),
    "at_depth_limit": phrase(
        r"^(?!.*\b(?:unless|until|except|below|not at)\b).*\b(?:(?:depth|nesting) (?:limit|cap)|(?:max\w*|deepest) )",
        "at the depth limit",
    ),
    "nesting_off": phrase(r"\b(?:until|unless) [^;]*nest|nest[\w ]* is (?:off|disabled)", "until you allow nesting"),
}
_DESCRIBES = phrase(
    r"^\W*(?:which |the tool |a tool |used |\w+s\b(?<!unless))"
    r"(?!.*\b(?:remov|withh|strip|availab|kept|keep|unless|except|subagent|only (?:when|if|on|in|for)))",
    "which claude calls when it needs you",
)
_NAMES_A_CASE = phrase(r"^\W*(?:in|on|for|outside|at)\b(?! all| every)", "on windows")


def _condition(member: Member) -> str | None:
    """Return the condition in a member's note: "" if there is none, None if the note is not understood."""
    note = ". ".join(part for part in member.note.partition("; ")[0].split(". ") if not grammar.is_history(part))
    if has(_DESCRIBES, note) and not grammar.is_negated(note):
        return ""
    is_conditional = grammar.is_conditional(note.strip(" (),"), r"only (?:in|for) parent|^always\b")
    if is_conditional or grammar.has_exception(note) or has(_NAMES_A_CASE, note):
        return next((name for name, words in _CONDITIONS.items() if has(words, note)), "other")
    return None if grammar.stance(note, "") or has(r"^\W*(?:\w+ )?not\b", note) else ""


def _with_conditions(passage: Passage) -> dict[str, str] | None:
    conditions = {m.name: condition for m in passage.members if (condition := _condition(m)) is not None}
    return conditions if len(conditions) == len(set(passage.names)) else None


def _is_removed(passage: Passage) -> bool | None:
    """Whether the passage says that its names are removed. In "X and Y skip it", they do the removing."""
    is_subject = grammar.stance(passage.before, "") is None and not has(
        r"^ (?:tools? )?(?:is|are)\b(?! the)", passage.after
    )
    return None if is_subject and not passage.is_list else withheld(passage)


_REMOVALS = SetOf(
    Anchor(
        (r"subagent|filter",),
        "The first filter removes these tools from every subagent: `Browse` and `Dial`, unless it is in plan mode.",
        words="depend ui state away short built-in pool block conditionally",
        given=r"\bdepend on [^,]*? and\b|^(?:under|in|with) the first filter,|\b(?:only )?in some cases",
    ),
    _is_removed,
    _with_conditions,
    noun="tool",
)


def _removed(*, conditionally: bool) -> PageReader:
    """Make the reader of the tools that are removed always, or under a condition. One passage has both."""

    def read(sentences: list[Sentence]) -> Iterator[Remark]:
        for remark in _REMOVALS(sentences):
            if isinstance(remark.value, dict):
                own = {tool: when for tool, when in remark.value.items() if bool(when) is conditionally}
                if own:
                    yield replace(remark, value=own if conditionally else list(own))
            elif remark.says is Says.UNCLEAR or not conditionally:
                yield remark

    return read


def _conditions_tighten(before: Value, after: Value) -> bool:
    """Whether a tool is newly removed, or under another condition, unless that only frees nesting."""
    assert isinstance(before, dict) and isinstance(after, dict)
    loosened = ("nesting_off", "at_depth_limit")
    return any(before.get(tool) != now and (before.get(tool), now) != loosened for tool, now in after.items())


def _condition_summary(before: Value, after: Value) -> str | None:
    """Name a single tool with its condition. `Agent` would otherwise read as any agent."""
    assert isinstance(before, dict) and isinstance(after, dict)
    changed = [tool for tool in before | after if before.get(tool) != after.get(tool)]
    if len(changed) != 1 or changed[0] not in after:
        return None
    tool = changed[0]
    now, then = (CONDITIONS.get(side.get(tool, ""), side.get(tool)) for side in (after, before))
    return f"Subagents now lose the `{tool}` tool {now}" + (f" (before: {then})" if then else "")


RULES = (
    Rule(
        key="tools.removed",
        title="Tools removed from every subagent",
        recorded=readers.removed_tools,
        read=_removed(conditionally=False),
        mentioned=r"first filter|tools from every subagent",
        breaks=gains,
        says="Subagents never get {}",
        gained="Subagents lose {}",
        lost="No longer on the page's list of removed tools: {}",
        caution="A tool may leave this list because it was deleted. If it still exists, agents with no `tools` list "
        "gain it.",
        advice="Take removed tools out of `tools`, and do the steps that need them in the main conversation.",
        member_advice={"AskUserQuestion": "A subagent can't ask you anything: tell it to stop and report instead."},
    ),
    Rule(
        key="tools.removed_conditionally",
        title="Tools removed under a condition",
        recorded=readers.conditional_tools,
        read=_removed(conditionally=True),
        mentioned=r"first filter",
        breaks=_conditions_tighten,
        milder_than="tools.removed",
        says="Subagents sometimes lose {}",
        gained="Subagents can now lose {}",
        summary=_condition_summary,
        lost="No longer removed under a condition: {}",
        caution=LIMIT_TOOLS,
        advice="Where an agent goes without the tool, move the steps that use it to the main conversation.",
        member_advice={
            "Agent": "`Agent` is the tool that starts subagents, and one at the limit on depth can't delegate. At a "
            "limit of 1, nesting is off, and none can. Keep within the limit that `ruledrift rules nesting` shows.",
            "ExitPlanMode": "Give an agent that uses `ExitPlanMode` the field `permissionMode: plan`.",
        },
    ),
    Rule(
        key="tools.teammates_keep",
        title="Extra tools that teammates keep",
        read=SetOf(
            Anchor(
                (r"teammate|\bteam\b",),
                "Teammates in an agent team also keep the task tools and cron tools: `Jot` and `Remind`.",
                words="extra additional top addition background member agent-team",
                given=r"\b(?:in|for|on) (?:an )?agent.teams?,?|when [^,]*teammates?,",
            )
        ),
        mentioned=r"teammates?\b.{0,60}\b(?:keep|retain|lose)s?\b.{0,40}\btools",
        breaks=loses,
        says="Agent-team teammates also keep {}",
        gained="Teammates now keep {}",
        lost="Teammates lose {}",
        caution=LIMIT_TOOLS,
        advice="Move the steps that need a lost tool from teammates to the team's lead.",
    ),
    Rule(
        key="tools.default",
        title="Tools of a subagent with no list",
        recorded=readers.default_tools,
        breaks=loses,
        says="A subagent with no `tools` list gets {}",
        gained="Subagents now get {}",
        lost="Subagents no longer get {}",
        caution=LIMIT_TOOLS,
        advice="Where an agent no longer has a tool, delete it from its `tools` and its prompt.",
        member_advice={
            "TaskCreate": f"To keep the task tools, set `{TASK_TOOLS_SWITCH}=1`.",
            "Grep": "An agent with `Bash` searches with that. One that lists `Glob` and `Grep` without it keeps them.",
        },
    ),
    Rule(
        key="tools.report_files_refused",
        title="Report files are refused",
        recorded=readers.report_files_refused,
        breaks=lambda _, after: after is True,
        says={
            True: "A subagent's Write of a report file is refused",
            False: "A subagent can write a report file",
        },
        summary=lambda _, after: f"A subagent's Write of a report file is {'now' if after else 'no longer'} refused",
        advice="Have the agent return its report, or give the file a name that doesn't start with `report`, "
        "`summary`, `findings` or `analysis`.",
    ),
)
