"""An agent that an update breaks, and what the plugin then says."""

from tests.support.agents import agent

UNATTENDED = agent("tools: Read, Write\npermissionMode: bypassPermissions")
BREAKS = (
    "Claude Code is now 2.1.267. `helper.md:5` must now ask to write a file. "
    "Run `ruledrift diff 2.1.266 2.1.267 --agents .`"
)
