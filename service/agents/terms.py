"""The terms in which agents are spoken of, also where no project is read."""

from enum import StrEnum

# Older names that Claude Code still takes.
RENAMED = {"Task": "Agent", "KillShell": "TaskStop", "KillBash": "TaskStop"}
CLAUDE_MD, GIT_STATUS = "CLAUDE.md", "git status"
# The marks by which a request shows that these have reached it.
MARKS = {CLAUDE_MD: "claude_md", GIT_STATUS: "git_status"}


class Aspect(StrEnum):
    """What a profile tells of, and so the kinds of need."""

    LOADS = "loads"
    MODEL = "model"
    EFFORT = "effort"
    TOOLS = "tools"
    PLACE = "place"
    CALLS = "calls"
    CONTEXT = "context"
    HOOKS = "hooks"
    PERSON = "person"
