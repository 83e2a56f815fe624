"""Imports what the real Claude Code and Codex have written. `.ci/check-agents` installs them."""
# ruff: noqa: F401, F811

import json

from tests.coding_agents.test_real_programs import agent, client
from tests.support import contents, run
from tests.support.coding_agents import repository, scope_of


def test_an_import_adds_the_chat_from_before_the_hooks_and_no_other(agent, client, data, tmp_path):
    shop = repository(tmp_path / "shop")
    agent.chat(shop, "Is there a till?", commands=["echo till", "ls missing"], reply="There is.")
    agent.setup("--write", "--data", data)
    agent.chat(shop, "Open it", commands=["echo open"], reply="It is open.")
    folder = tmp_path / "home" / (".codex/sessions" if agent.program == "codex" else ".claude")
    reports = [json.loads(run("import", folder, "--data", data, "--json").stdout) for _ in "12"]
    assert [report["added"] for report in reports] == [4, 0]
    project = scope_of(client, shop)
    assert contents(project.messages()) == [
        "Is there a till?",
        "There is.",
        "Open it",
        "It is open.",
    ]
    _, failed, worked = project.tool_calls()
    assert "till" in worked.result and "missing" in failed.error
