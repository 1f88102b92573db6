import json

from tests.support.agents import agent


def test_a_plugins_agent_and_tool_go_by_their_scoped_names(cli, write):
    write(".claude-plugin/plugin.json", json.dumps({"name": "shop"}))
    write(".mcp.json", json.dumps({"mcpServers": {"stock": {"command": "x"}}}))
    write("agents/helper.md", agent("tools: mcp__plugin_shop_stock__count", "Use mcp__stock__count for the total."))
    (finding,) = cli("audit", ".", "--json").json["findings"]
    assert "Write `mcp__plugin_shop_stock__count` in the prompt" in finding["fix"]
    assert cli("explain", "shop:helper").code == 0
    assert cli("explain", "mall:helper").code == 2
