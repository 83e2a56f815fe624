"""Every way to search carries the earlier turns in, and each signal's part in the score out."""

import asyncio
import json
import uuid
from types import SimpleNamespace

import openai
import pytest
from click.testing import CliRunner

import memgrpc
from memgrpc.cli import cli
from memgrpc.client.history import said_in
from memgrpc.engine.history import History
from memgrpc.errors import InvalidArgument
from memgrpc.integrations.openai import with_memory
from tests.support import fill_with_every_kind, http
from tests.support.scripted_llm import ScriptedLlm

# In keyword mode a follow-up is found by its earlier turns, whatever the ranking's weights are.
FOLLOW_UP, EARLIER = "and how deadly is it?", ["Tell me about the taipan", "It is a snake"]
SEARCHES = ["search", "search_messages", "search_tool_calls", "search_events", "recall"]


@pytest.fixture(scope="module")
def filled(server):
    return fill_with_every_kind(server.client, f"history-{uuid.uuid4()}", "taipan")


@pytest.fixture
def planned(monkeypatch):
    """The histories that reach a plan in this process."""
    seen, add_to = [], History.add_to

    def watched(self, call, plan, history, partition):
        seen.append(list(history))
        add_to(self, call, plan, history, partition)

    monkeypatch.setattr(History, "add_to", watched)
    return seen


def assert_explained(hits):
    assert hits
    for hit in hits:
        assert type(hit.signals) is dict and sum(hit.signals.values()) == pytest.approx(hit.score)


@pytest.mark.parametrize("method", SEARCHES)
def test_each_search_of_both_clients(server, filled, method):
    async def ask_async(*words, **options):
        async with memgrpc.connect_async(server.address) as client:
            return await getattr(client.scope(filled.ids.user_id, "m"), method)(*words, **options)

    for ask in (getattr(filled, method), lambda *a, **k: asyncio.run(ask_async(*a, **k))):
        assert not ask(FOLLOW_UP, mode="keyword")
        assert_explained(ask(FOLLOW_UP, mode="keyword", history=EARLIER))
        assert_explained(ask("taipan"))


def test_files_and_context(offline, planned, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/snakes.md").write_text("The taipan lives inland.")
    name = offline.add_workspace(tmp_path / "notes").name
    offline.sync_workspace(name)
    assert_explained(offline.search_files(name, FOLLOW_UP, mode="keyword", history=EARLIER))
    found = offline.scope("ana", "m").context(
        FOLLOW_UP, mode="keyword", workspaces=name, history=EARLIER
    )
    assert "inland" in found.text and planned == [EARLIER] * 2


def test_over_http(server, filled):
    def post(history):
        query = {"text": FOLLOW_UP, "mode": "SEARCH_MODE_KEYWORD", "history": history}
        body = {"scope": {"userId": filled.ids.user_id, "modelId": "m"}, "query": query}
        return http(f"{server.http_url}/memgrpc.v1.RecallService/Recall", "POST", body)

    assert_explained([SimpleNamespace(**hit["match"]) for hit in post(EARLIER)[1]["hits"]])
    for bad in ([{"role": "user"}], ["a"] * 1001):
        status, error = post(bad)
        assert status == 400 and "history" in error["message"]


def test_on_the_command_line(server, filled):
    def run(command, *words):
        target = ["--address", server.address, "--user", filled.ids.user_id, "--model", "m"]
        done = CliRunner().invoke(cli, [command, FOLLOW_UP, *words, *target])
        assert done.exit_code == 0, done.output
        return done.stdout

    turns = [word for turn in EARLIER for word in ("--history", turn)]
    for command in ("recall", "search"):
        hits = [SimpleNamespace(**hit) for hit in json.loads(run(command, "-k", "--json", *turns))]
        assert_explained(hits)
        line = f"score {hits[0].score:.3f}: keyword {hits[0].score:+.3f}"
        assert line in run(command, "-k", "--explain", *turns)
        assert "score" not in run(command, "-k", *turns)
    assert "taipan" in run("context", *turns)


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_wrapped_chat_sends_the_turns_before_the_question(offline, planned, api):
    said = [
        ("system", "Be brief."),
        ("user", "Tell me about\nthe taipan"),
        ("assistant", "It is a snake"),
        ("user", FOLLOW_UP),
    ]
    turns = [{"role": role, "content": content} for role, content in said]
    with ScriptedLlm("Very.") as llm:
        client = with_memory(openai.OpenAI(base_url=llm.url, api_key="k"), offline, profile=False)
        if api == "chat":
            client.chat.completions.create(model="m", messages=turns, user_id="ana")
        else:
            client.responses.create(model="m", input=turns, user_id="ana")
    assert planned == [["Tell me about\nthe taipan", "It is a snake"]]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("one turn", ["one turn"]),
        (map(str, range(40)), [str(n) for n in range(24, 40)]),
        ([{"role": "system", "content": "a"}, {"role": "user", "content": "b"}], ["b"]),
        ([{"role": "assistant", "content": None}, {"role": "tool", "content": "a"}], []),
        ([{"role": "user", "content": [{"text": "a"}, {"type": "image"}, "b"]}], ["a\nb"]),
        ([{"type": "function_call", "name": "f"}, {"type": "function_call_output"}], []),
        ([SimpleNamespace(type=kind, content=kind) for kind in ("system", "human")], ["human"]),
    ],
)
def test_what_is_taken_from_messages(history, expected):
    assert said_in(history) == expected


def test_stored_messages_serve_as_history(filled):
    assert said_in(filled.messages("chat-taipan")) == ["taipan a", "taipan b"]


@pytest.mark.parametrize(
    ("history", "problem"),
    [
        (5, "history must be text or a list"),
        ({"role": "user", "content": "a"}, "history must be text or a list"),
        (["a", None], r"history\[1\] must be text or a message"),
        ([{"text": "a"}], r"history\[0\] must be text or a message"),
        ([{"role": "user", "content": 5}], "must have text or a list of parts"),
        (["a" * (2**20 + 1)], "history.*max_content_bytes"),
    ],
    ids=range(6),
)
def test_bad_history_is_refused_by_name(filled, history, problem):
    with pytest.raises(InvalidArgument, match=problem):
        filled.search("taipan", history=history)
