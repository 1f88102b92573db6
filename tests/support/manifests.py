"""A marketplace with one plugin, and what its manifest and its entry may hold."""

import json

from tests.support.agents import agent

# Each has the manifest's fields, or its whole text, and the entry's fields.
REFUSED = {
    "a folder of agents": ({"agents": "./agents/"}, {}),
    "a folder of agents in the entry": ({}, {"agents": ["./agents"]}),
    "a bare path": ({"agents": ["agents/a.md"]}, {}),
    "a command's bare path": ({"commands": {"go": {"source": "commands/go.md"}}}, {}),
    "two lists of components": ({}, {"strict": False, "agents": ["./agents/a.md"]}),
    "no name": ('{"version": "1.0.0"}', {}),
    "a space in the name": ({"name": "My Kit"}, {}),
    "objects for agents": ({"agents": [{"path": "./agents/a.md"}]}, {}),
    "a number for the version": ({"version": 1}, {}),
    "no JSON": ('{"name": "kit",}', {}),
}
ACCEPTED = {
    "files": ({"agents": ["./agents/a.md"], "commands": "./commands"}, {}),
    "all that describes it": ({"version": "1.0.0", "author": {"name": "A"}, "keywords": ["a"], "license": "MIT"}, {}),
    "a bare author": ({"author": "A"}, {}),
    "skills at the root": ({"skills": "."}, {}),
    "a table of commands": ({"commands": {"go": {"source": "./commands/go.md"}}}, {}),
    "an entry that adds nothing": ({}, {"strict": False}),
}


def lay_out(write, manifest, entry):
    listed = {"name": "kit", "source": "./kit"} | entry
    write(".claude-plugin/marketplace.json", json.dumps({"name": "shop", "owner": {"name": "A"}, "plugins": [listed]}))
    text = manifest if isinstance(manifest, str) else json.dumps({"name": "kit"} | manifest, indent=2)
    write("kit/.claude-plugin/plugin.json", text)
    write("kit/agents/a.md", agent())
    write("kit/commands/go.md", "Go.")
