"""The real Claude Code and Codex, against a scripted model. `.ci/check-agents` installs them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import memgrpc
from memgrpc.client.local import connect_local
from memgrpc.integrations.coding_agents.kept import KeptEvents
from tests.coding_agents.scripted_model import ScriptedModel
from tests.support import contents, eventually, run
from tests.support.coding_agents import repository, scope_of

DECISION = "We decided to store invoices in PostgreSQL rather than MongoDB."
QUESTION = "Which database did we decide on for invoices?"
CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
"""


class Agent:
    """A program in a home of its own, with none of this machine's variables."""

    def __init__(self, program, home, model):
        self.program, self.model = program, model
        packages = Path(os.environ["AGENT_PACKAGES"])
        pattern = "*/codex-*/vendor/*/bin/codex" if program == "codex" else "*/claude-code-*/claude"
        self.binary = min(packages.glob(pattern))
        self.variables = {
            "HOME": str(home),
            "PATH": "/usr/bin:/bin",
            "PYTHONPATH": str(Path(memgrpc.__file__).parents[1]),
            "SCRIPTED_KEY": "dummy",
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        (home / ".codex").mkdir(parents=True)
        (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=model.url))

    def setup(self, *words):
        run("setup", self.program, "--timeout", "120", *words, env=self.variables)

    def chat(self, folder, prompt, *more, commands=(), reply="Done."):
        """Returns all that the model was last sent."""
        self.model.commands, self.model.reply, self.model.requests = [*commands], reply, []
        words = ["-p", prompt, *more, "--allowedTools", "Bash", "mcp__memgrpc"]
        if self.program == "codex":
            # A user would trust the hooks in /hooks, which needs a terminal.
            words = ["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access"]
            words += [*more, prompt]
        self.run(folder, *words)
        return json.dumps(self.model.requests[-1:])

    def run(self, folder, *words):
        done = subprocess.run(
            [self.binary, *words],
            cwd=folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(params=["claude-code", "codex"])
def agent(request, tmp_path):
    with ScriptedModel() as model:
        yield Agent(request.param, tmp_path / "home", model)
        model.shutdown()


@pytest.fixture
def client(data):
    """Of a warm server, which finds the embedder in the real home's cache."""
    with connect_local(data) as client:
        eventually(lambda: client.health().status == "healthy", 300)
        yield client


def test_a_decision_reaches_the_next_chat_of_its_project_and_no_other(
    agent, client, data, tmp_path
):
    shop, other = repository(tmp_path / "shop"), repository(tmp_path / "elsewhere/shop")
    agent.setup("--write", "--data", data)
    agent.chat(shop, DECISION, reply="PostgreSQL it is.")
    assert contents(scope_of(client, shop).messages()) == [DECISION, "PostgreSQL it is."]
    assert agent.chat(shop, "Fix the typo in the footer").count(DECISION) == 1  # as the last work
    assert agent.chat(shop, QUESTION).count(DECISION) == 1  # as what bears on the prompt
    assert "MongoDB" not in agent.chat(other, QUESTION)

    agent.setup("--remove")
    assert "MongoDB" not in agent.chat(shop, QUESTION)


def test_a_failure_that_comes_again_is_told_what_worked(agent, client, data, tmp_path):
    shop = repository(tmp_path / "shop")
    agent.setup("--write", "--data", data)
    agent.chat(shop, "Build it", commands=["ls out", "mkdir out", "ls out && rmdir out"])
    assert [call.status for call in scope_of(client, shop).tool_calls()] == ["ok", "ok", "error"]
    assert "mkdir out" in agent.chat(shop, "Build it again", commands=["ls out"])


def test_one_project_can_be_set_up_with_its_mcp_tools(agent, client, data, tmp_path):
    shop, other = repository(tmp_path / "shop"), repository(tmp_path / "other")
    with (tmp_path / "home/.codex/config.toml").open("a") as config:  # Codex asks this on first use
        config.write(f'[projects."{shop}"]\ntrust_level = "trusted"\n')
    agent.setup("--write", "--data", data, "--project", shop)
    client.scope("default", "default").remember("Answer in British English", pinned=True)
    assert "British English" in agent.chat(shop, "Hello", commands=[{"content": DECISION}])
    assert contents(scope_of(client, shop).memories()) == [DECISION]
    logged = scope_of(client, shop).tool_calls(agent=agent.program)
    assert {call.tool_name for call in logged} <= {"Bash"}  # the hook leaves our own tools out
    assert "British English" not in agent.chat(other, "Hello")
    assert "mcp__memgrpc" not in json.dumps(agent.model.requests)


def test_a_chat_with_no_server_running_is_not_lost(agent, data, tmp_path):
    shop = repository(tmp_path / "shop")
    (tmp_path / "memgrpc.toml").write_text('embedder = "none"')
    agent.setup("--write", "--data", data, "--config", tmp_path / "memgrpc.toml")
    agent.chat(shop, DECISION)
    eventually(lambda: not KeptEvents(data).waiting())
    assert DECISION in agent.chat(shop, QUESTION)


def test_pinned_memories_come_back_after_compaction(agent, client, data, tmp_path):
    shop = repository(tmp_path / "shop")
    scope_of(client, shop).remember("Never push to main", pinned=True)
    agent.setup("--write", "--data", data)
    agent.chat(shop, DECISION)
    more = ["-c", "model_auto_compact_token_limit=500", "resume", "--last"]
    if agent.program == "claude-code":
        agent.chat(shop, "/compact", *(more := ["--continue"]), reply="A summary.")
    sent = agent.chat(shop, "Go on", *more)
    assert sent.count("Never push to main") == 1 and "before it was compacted" in sent
