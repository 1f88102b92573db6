"""A project for each mend of `audit --fix`: its files, and the edit that is expected in one of them."""

import json
from typing import NamedTuple

from tests.support.agents import agent

MENDED_ON = "2.1.358"
AGENT = ".claude/agents/helper.md"
_PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "shed"}',
    ".mcp.json": '{"mcpServers": {"tools": {"command": "serve"}}}',
    "agents/helper.md": agent("tools: Read"),
}
_HOOKS = {"hooks": {"SubagentStart": [{"matcher": "helper", "hooks": [{"type": "command", "command": "true"}]}]}}


class Mended(NamedTuple):
    check: str
    files: dict
    old: str
    new: str

    @property
    def path(self):
        return list(self.files)[-1]


def _in_plugin(path, text):
    return {name: own for name, own in _PLUGIN.items() if name != path} | {path: text}


MENDS = {
    "tool's case": Mended("unknown-tool", {AGENT: agent("tools: Read, bash  # to run tests")}, "bash", "Bash"),
    "only tool's case": Mended("no-usable-tool", {AGENT: agent("tools:\n  - read")}, "- read", "- Read"),
    "empty hooks": Mended("not-loaded", {AGENT: agent("tools: Read\nhooks: []")}, "hooks: []\n", ""),
    "allowed-tools": Mended("unknown-field", {AGENT: agent("allowed-tools: Read")}, "allowed-tools", "tools"),
    "disallowed-tools": Mended(
        "unknown-field", {AGENT: agent("disallowed-tools: Write")}, "disallowed-tools", "disallowedTools"
    ),
    "plugin's tool": Mended(
        "plugin-tool-name",
        _in_plugin("agents/helper.md", agent("tools: Read, mcp__tools__find")),
        "mcp__tools__find",
        "mcp__plugin_shed_tools__find",
    ),
    "plugin's agent": Mended(
        "plugin-agent-name",
        _in_plugin(
            "skills/go/SKILL.md", "---\ndescription: Goes.\ncontext: fork\nagent: helper\n---\nAsk the helper.\n"
        ),
        "agent: helper",
        "agent: shed:helper",
    ),
    "plugin's launch": Mended(
        "plugin-agent-name",
        _in_plugin("commands/go.md", 'Have the helper do it: Agent(subagent_type="helper")\n'),
        '"helper"',
        '"shed:helper"',
    ),
    "plugin's matcher": Mended(
        "plugin-hook-matcher",
        _in_plugin("hooks/hooks.json", json.dumps(_HOOKS, indent=2)),
        '"helper"',
        '"^shed:helper$"',
    ),
}
