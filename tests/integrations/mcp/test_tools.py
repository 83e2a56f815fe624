"""The tools as models really call them. These tests need no transport."""

import contextvars
import inspect
import re

import pytest

import memgrpc
from memgrpc.integrations.mcp import SETS
from memgrpc.integrations.mcp.arguments import Arguments
from memgrpc.integrations.mcp.server import Server
from memgrpc.integrations.mcp.toolbox import TOOLS, Toolbox
from memgrpc.integrations.scopes import Scopes
from memgrpc.projects import project_of


class Model:
    def __init__(self, client, user, project=None, teams=()):
        own = client.scope(user, "default")
        self.scopes = Scopes(client, own, project and project_of(project), teams)
        self._server = Server(Toolbox(client, self.scopes, None), list(SETS), log_calls=True)

    def answer(self, tool, **arguments):
        return contextvars.copy_context().run(self._server.answer, tool, arguments)

    def __call__(self, tool, **arguments):
        result = self.answer(tool, **arguments)
        self.text = result["content"][0]["text"]
        assert not result.get("isError"), self.text
        return result["structuredContent"]

    def found(self, tool, **arguments):
        return [each["content"] for each in self(tool, **arguments)["results"]]

    def pages(self, tool, **arguments):
        token = ""
        while token is not None:
            page = self(tool, page_token=token, **arguments)
            token = page["next_page_token"]
            assert not token or f'page_token="{token}"' in self.text
            yield page["results"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with memgrpc.open(tmp_path_factory.mktemp("data"), embedder="none") as client:
        yield client


@pytest.fixture
def model(client, request):
    return Model(client, request.node.name)


@pytest.mark.parametrize("blank", ["", " ", "null", "None", "undefined", None, [""]])
def test_every_optional_argument_that_is_blank_is_absent(blank):
    needed = {"messages": [{"role": "user", "content": "x"}], "memory_ids": ["x"]}
    for function, _ in TOOLS.values():
        _, *parameters = inspect.signature(function).parameters.values()
        required = {p.name: needed.get(p.name, "None") for p in parameters if p.default is p.empty}
        arguments = Arguments(function)
        read = arguments.read(dict.fromkeys(arguments.names, blank) | required)
        assert read == arguments.read(required)
        assert all(read[name] == "None" for name in required.keys() - needed.keys())


def test_a_blank_neither_wipes_nor_replaces(model):
    first = model("remember", content="Keeps bees", tags=["a"], key="null")
    model("remember", content="Keeps goats", key="null")
    assert len(model.found("recall", query="keeps", category="")) == 2
    for blank in ("", ",", [" "]):
        assert model("update_memory", memory_id=first["id"], tags=blank, pinned=True)["tags"] == [
            "a"
        ]
    assert model("update_memory", memory_id=first["id"], tags=[])["tags"] == []


@pytest.mark.parametrize("tags", ["['a', 'b']", '["a","b"]', "[a, b]", "a, b", ["['a', 'b']"]])
def test_tags_may_be_spelt_as_text(model, tags):
    assert model("remember", content="x", tags=tags)["tags"] == ["a", "b"]


def test_other_arguments_may_have_another_form(model):
    messages = "[{'role': 'user', 'content': 'ferry \\ud83d', 'speaker': 'null'}]"
    model("save_messages", conversation_id=7, messages=messages)
    (said,) = model("search_conversations", query="ferry", conversation_id="")["results"]
    assert (said["content"], said["speaker"], said["conversation_id"]) == ("ferry \ufffd", "", "7")
    ids = [model("remember", content=f"n{n}", category="Task ")["id"] for n in range(2)]
    merged = model("merge_memories", memory_ids=", ".join(ids), content='{"a": [1]}')
    assert (merged["content"], merged["category"]) == ('{"a": [1]}', "task")
    model("log_tool_call", tool_name="pay", arguments="{'sum': 5}", duration_ms="12")
    assert next(model.scopes.home.tool_calls("pay")).arguments == {"sum": 5}


def test_what_is_cut_says_how_to_get_the_rest(model):
    text = "ferry\n" + "word " * 5000 + "end"
    model("remember", content=text)
    model("save_messages", conversation_id="c", messages=[{"role": "user", "content": text}])
    model.scopes.home.add_entry("travel", "ferry", text)
    searches = {tool: {"query": "ferry"} for tool in ("recall", "search", "search_conversations")}
    for tool, arguments in (searches | {"list_memories": {}, "get_user_profiles": {}}).items():
        model(tool, **arguments)
        memory_id = re.search(r"cut from .* read_memory with memory_id=(\S+)", model.text)[1]
        first = model("read_memory", memory_id=memory_id)
        assert f"start={first['next_start']}" in model.text
        rest = model("read_memory", memory_id=memory_id, start=first["next_start"])
        assert first["text"] + rest["text"] == text and rest["next_start"] is None
    assert "read_memory" in model("get_context", query="ferry", max_tokens=300)["text"]


def test_pages_cross_scopes_and_no_deletion_shifts_them(client):
    model = Model(client, "pager", "/nowhere/shop")
    for number in range(6):
        model("remember", content=f"n{number}", scope="user" if number < 2 else "project")
    seen = []
    for page in model.pages("list_memories", limit=2):
        seen.append([memory["content"] for memory in page])
        model("forget", memory_id=page[0]["id"])
    assert seen == [["n5", "n4"], ["n3", "n2"], ["n1", "n0"]]
    assert "start again" in model.answer("list_memories", page_token="0.x")["content"][0]["text"]


def test_messages_and_reminders_have_pages(model):
    for n in "123":
        model("save_messages", conversation_id="c", messages={"role": "user", "content": n})
        model("create_reminder", content=n, due_time=f"202{n}-01-01T09:00Z")
    for pages, expected in (
        (model.pages("get_conversation", last=2), ["23", "1"]),
        (model.pages("list_reminders", limit=2), ["12", "3"]),
    ):
        assert ["".join(each["content"] for each in page) for page in pages] == expected


def test_one_memory_is_behind_every_tool(model):
    model("remember", content="The ferry leaves at nine")
    assert "nine" in model("search_memories", query="ferry")["text"]
    for text in ("I live in Porto", "I live in Porto", "We decided to use SQLite in Porto"):
        model("save_memory", text=text)
    assert len(model.found("list_memories")) == 3
    (home,) = model("recall", query="live")["results"]
    model("update_memory", memory_id=home["id"], content="I live in Faro")
    assert [entry["content"] for entry in model("get_user_profiles")["entries"]] == ["Faro"]
    for memory in model("recall", query="Faro SQLite")["results"]:
        model("forget", memory_id=memory["id"])
    assert model("search_memories", query="live Porto Faro SQLite")["ids"] == []


def test_forget_takes_any_id_that_a_tool_gives(model):
    memory_id, entry_id = model("save_memory", text="I live in Porto")["ids"]
    said = model(
        "save_messages", conversation_id="c", messages={"role": "user", "content": "Porto"}
    )
    assert memory_id in model("forget", memory_id=entry_id)["text"]
    for each in (memory_id, *said["ids"]):
        model("forget", memory_id=each)
    assert model.found("search", query="Porto") == []


def test_projects_are_apart_and_share_the_users_and_the_teams_memory(client):
    shop = Model(client, "ana", "/nowhere/a/shop", ["platform"])
    other, ben = Model(client, "ana", "/nowhere/b/shop"), Model(client, "ben", teams=["platform"])
    shop("remember", content="tabs in this project")
    shop("remember", content="tabs for the team", scope="platform")
    own = shop("remember", content="tabs everywhere", scope="user")
    for tool in ("search", "recall", "recall_all"):
        found = shop(tool, query="tabs")["results"]
        assert {each["scope"] for each in found} == {"project", "user", "platform"}
        assert other.found(tool, query="tabs") == ["tabs everywhere"]
        assert ben.found(tool, query="tabs") == ["tabs for the team"]
    other("update_memory", memory_id=own["id"], content="spaces")
    assert client.scope("ana", "default").get(own["id"]).content == "spaces"
    refused = other.answer("remember", content="x", scope="platform")
    assert "choose from project, user" in refused["content"][0]["text"]


def test_a_project_keeps_no_secret(client):
    model, key = Model(client, "careful", "/nowhere/shop"), "ghp_" + "a1B2" * 9
    saved = model("remember", content=f"CI uses {key}<private> and more</private>")
    model("search", query=key)
    assert saved["content"] == "CI uses [masked]"
    assert key not in repr(list(model.scopes.home.tool_calls()))
