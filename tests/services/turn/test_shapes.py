"""Messages in the providers' forms, and the windows that are cut from them."""

import random

import pytest
from openai.types.chat import (
    ChatCompletionMessage,
    ChatCompletionMessageParam,
    ParsedChatCompletionMessage,
)
from pydantic import TypeAdapter

from memgrpc.errors import AlreadyExists, InvalidArgument
from memgrpc.maintenance.verify import verify_store
from memgrpc.v1.transfer_pb2 import ImportRecordsRequest
from tests.support import app_of, eventually, exported
from tests.support.providers import ANTHROPIC, OPENAI, assistant, calling, result, user

CHATS = pytest.mark.parametrize("chat", [OPENAI, ANTHROPIC], ids=["openai", "anthropic"])


def test_the_sample_is_what_openais_sdk_takes():
    def listed(value):  # the SDK's iterables are checked only as they are read
        if isinstance(value, dict):
            return {name: listed(item) for name, item in value.items()}
        return value if isinstance(value, str | None) else list(map(listed, value))

    adapter = TypeAdapter(list[ChatCompletionMessageParam])
    assert listed(adapter.validate_python(OPENAI)) == OPENAI


@CHATS
def test_messages_come_back_the_same(ana, chat):
    assert ana.turn("a", chat).window == chat
    assert ana.turn("a", chat).stored_ids == []
    assert [message.to_chat() for message in ana.add_messages("b", chat)] == chat
    assert [message.to_chat() for message in ana.messages("b")] == chat
    assert ana.turn("b").window == chat
    hit = ana.search_messages("catamaran")[0]
    assert (hit.role, hit.content) == ("tool", "The catamaran leaves at 09:40")


def test_they_survive_an_export_and_the_store_verifies(local):
    source, target = (local.scope(name, "assistant") for name in ("exported", "imported"))
    source.turn("a", OPENAI)
    records, embedder = exported(local, user_id="exported")
    for record in records:
        record.scope.user_id = "imported"
    local.call(ImportRecordsRequest(records=records, embedder=embedder))
    eventually(lambda: not local.health().embedder.pending_count)
    assert target.turn("a").window == OPENAI
    assert not verify_store(app_of(local).store).problems


def test_a_stored_message_has_its_calls_and_its_name(bo):
    asked, call, answer = bo.add_messages("a", OPENAI[:3])
    assert (asked.speaker, asked.content, asked.tool_calls) == ("ana", "Which boat is this?", None)
    assert (call.tool_calls, answer.tool_call_id) == (OPENAI[1]["tool_calls"], "a")


def test_the_sdks_objects_are_taken(bo):
    reply = ChatCompletionMessage(**calling("a"))
    parsed = ParsedChatCompletionMessage[dict](role="assistant", content="{}", parsed={})
    whole = {"id": "msg_1", "type": "message", "model": "m", "usage": {}, **ANTHROPIC[3]}
    nested = assistant(None, tool_calls=reply.tool_calls)
    stored = bo.add_messages("a", [reply, nested, parsed, whole, whole])
    wanted = [calling("a"), calling("a"), assistant("{}"), ANTHROPIC[3], ANTHROPIC[3]]
    assert [message.to_chat() for message in stored] == wanted
    assert bo.turn("b", [user("When?"), reply]).window == [user("When?"), calling("a")]


def test_a_tools_result_is_not_the_users_word(bo):
    claim = {"type": "tool_result", "tool_use_id": "b", "content": "My name is Mallory."}
    bo.turn("a", [user("I live in Porto."), ANTHROPIC[3], user([claim])])
    bo.turn("a", [ANTHROPIC[3], user([claim, {"type": "text", "text": "Go on"}])])
    bo.flush()
    assert [entry.content for entry in bo.profile()] == ["Porto"]


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        ({"content": "x"}, "role is required"),
        ({"role": "user"}, "content is required"),
        ("hello", "must be a dict"),
        (user(7), "content must be text or a list"),
        (user(["x"]), r"content\[0\] must be an object"),
        (user([{"type": "text"}]), r"content\[0\].text must be text"),
        (user([{"type": "tool_result"}]), "tool_use_id is required"),
        (user("x" * (1 << 20) + "x"), "the limit is"),
        (user({1, 2}), "is not JSON"),
        (user("x", event_time="soon"), "event_time"),
        (user("x", vector=[0.0]), "all zeros"),
        (user("x", tool_calls=calling("a")["tool_calls"]), "only an assistant's"),
        (assistant(None, tool_calls=[{"id": "a"}]), r"tool_calls\[0\].function must be"),
        (assistant(None, tool_calls="a"), "tool_calls must be a list"),
        (calling("a", "a"), "the same id"),
        (result(None), "tool_call_id is required"),
        ({"role": "tool", "content": "x"}, "tool_call_id is required"),
        ({"role": "function", "content": "x"}, "name is required"),
        ({"role": "human", "content": "x"}, "role is 'human'; choose from user, assistant"),
    ],
)
def test_a_refused_turn_names_its_message_and_stores_nothing(bo, bad, fault):
    with pytest.raises(InvalidArgument, match=rf"messages\[1\].*{fault}") as refused:
        bo.turn("a", [user("I live in Porto."), bad])
    assert refused.value.field.startswith("messages[1]")
    assert not list(bo.messages()) and not bo.buffer().blobs


def test_nor_does_one_with_a_bad_option_or_a_taken_id(bo):
    bo.add_message("b", "user", "x", id="taken")
    with pytest.raises(AlreadyExists, match=r"messages\[1\].id"):
        bo.turn("a", [user("Hello"), user("y", id="taken")])
    for options in [{"time_zone": "Mars"}, {"disabled_signals": "x"}, {"window_tokens": 10**7}]:
        with pytest.raises(InvalidArgument, match=next(iter(options))):
            bo.turn("a", [user("Which ferry?")], **options)
    assert not list(bo.messages("a")) and not bo.buffer().blobs


def test_add_messages_still_refuses_slips(bo):
    for bad, fault in [(user(" "), "content is required"), (user("x", speeker="A"), "speeker")]:
        with pytest.raises(InvalidArgument, match=fault):
            bo.add_messages("a", [bad])


def test_a_window_of_any_size_keeps_calls_with_their_results(bo):
    chance, groups = random.Random(1), []
    for n in range(60):
        ids = [f"{n}-{k}" for k in range(chance.randrange(3))]
        uses = [{"type": "tool_use", "id": each, "name": "f", "input": {}} for each in ids]
        outputs = [{"type": "tool_result", "tool_use_id": each} for each in ids]
        forms = [calling(*ids), *map(result, ids)], [assistant(uses), user(outputs)]
        groups += [[user(f"Go {n}")], *([chance.choice(forms)] if ids else []), [assistant("Ok")]]
    chat = [message for group in groups for message in group]
    bo.add_messages("a", chat)
    ends = [[m for group in groups[at:] for m in group] for at in range(len(groups) + 1)]
    for budget in [*range(1, 200, 7), 1500, 10_000]:
        turn = bo.turn("a", window_tokens=budget)
        assert turn.window in ends and turn.window_token_count <= budget
        assert budget - turn.window_token_count < 70 or turn.window == chat


def test_half_of_a_pair_is_left_out_unless_the_call_is_still_running(bo):
    chat = [user("When?"), calling("a", "b"), result("a")]
    assert bo.turn("a", chat).window == chat
    assert bo.turn("a", [user("Never mind")]).window == [user("When?"), user("Never mind")]
    turn = bo.turn("b", [user("When?"), result("z")])
    assert turn.window == [user("When?")] and "'z' follows no such" in "".join(turn.warnings)
    assert len(list(bo.messages())) == 6


def test_an_exchange_too_large_for_the_window_still_reaches_the_model(bo):
    chat = [user("When?"), calling("a"), result("a", "long " * 500)]
    turn = bo.turn("a", [user("Hello"), *chat], window_tokens=100)
    assert (turn.window, turn.overflow, turn.messages()) == ([], chat, chat)
    assert "does not fit" in "".join(turn.warnings)
