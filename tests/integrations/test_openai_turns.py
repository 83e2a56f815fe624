"""with_memory(turn=True), and the SDK's stream() helpers."""

import asyncio

import openai
import pytest
from openai.types.responses import ResponseInputParam
from pydantic import TypeAdapter

import memgrpc
from memgrpc.integrations.openai import with_memory
from tests.support.providers import assistant, calling, result, user
from tests.support.scripted_llm import ScriptedLlm

SYSTEM = {"role": "system", "content": "Be brief."}
ASKED = user("When is the Hydra ferry?")


@pytest.fixture
def llm():
    with ScriptedLlm("At 09:40.") as scripted:
        yield scripted


@pytest.fixture
def bo(offline):
    scope = offline.scope("bo", "default")
    scope.remember("Answer in Welsh", pinned=True)
    scope.remember("The Hydra ferry leaves from gate E8")
    return scope


def wrapped(llm, memory, kind=openai.OpenAI, **options):
    client = kind(base_url=llm.url, api_key="k", max_retries=0)
    return with_memory(client, memory, **{"turn": True, "timeout": 60} | options)


def saved(scope):
    return [message.to_chat() for message in scope.messages()]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("sends_all", [False, True])
def test_the_model_reads_the_stored_chat_however_much_is_sent(llm, offline, bo, stream, sends_all):
    chat = wrapped(llm, offline).chat.completions
    whole = [ASKED, calling("a"), result("a"), assistant("At 09:40."), user("Thanks!")]
    llm.script.append(calling("a"))
    for end in (1, 3, 5):
        sent = [SYSTEM, *whole[0 if sends_all else end - 1 : end]]
        list(chat.create(model="m", messages=sent, user_id="bo", stream=stream))
    first, second, third = (request["messages"] for request in llm.requests)
    system, recalled, _ = first
    assert system["content"].startswith("Be brief.") and "Welsh" in system["content"]
    assert "E8" in recalled["content"]
    assert (second, third) == ([*first, *whole[1:3]], [system, *whole])
    assert saved(bo) == [*whole, assistant("At 09:40.")]
    assert [call.result for call in bo.tool_calls()] == ["09:40"]


def test_a_failed_call_and_a_regenerated_reply_leave_one_exchange(llm, offline, bo):
    chat = wrapped(llm, offline).chat.completions
    llm.script += [500, "Soon."]
    with pytest.raises(openai.InternalServerError):
        chat.create(model="m", messages=[ASKED], user_id="bo")
    for _ in range(2):
        chat.create(model="m", messages=[ASKED], user_id="bo")
    assert llm.requests[0] == llm.requests[2]
    assert saved(bo) == [ASKED, assistant("At 09:40.")]
    assert [m.content for blob in bo.blobs() for m in blob.messages] == [
        ASKED["content"],
        "At 09:40.",
    ]


def test_a_reply_that_was_begun_is_saved_whole(llm, offline, bo):
    sent = [ASKED, assistant("Well. ")]
    wrapped(llm, offline).chat.completions.create(model="m", messages=sent, user_id="bo")
    assert llm.requests[0]["messages"][-2:] == sent
    assert saved(bo) == [ASKED, assistant("Well. At 09:40.")]


def test_responses_get_the_window_as_items(llm, offline, bo):
    responses = wrapped(llm, offline).responses
    llm.script.append(calling("a"))
    first = responses.create(model="m", input=ASKED["content"], user_id="bo")
    output = {"type": "function_call_output", "call_id": "a", "output": "09:40"}
    responses.create(model="m", input=[ASKED, *first.output, output], user_id="bo")
    responses.create(model="m", input="Thanks!", user_id="bo")
    responses.create(model="m", input="Bye", user_id="bo", previous_response_id="r")
    call = {"type": "function_call", "call_id": "a", **calling("a")["tool_calls"][0]["function"]}
    inputs = [request["input"] for request in llm.requests]
    assert "E8" in inputs[0][0]["content"] and inputs[1][:2] == inputs[0]
    assert inputs[2] == [ASKED, call, output, assistant("At 09:40."), user("Thanks!")]
    assert TypeAdapter(ResponseInputParam).validate_python(inputs[2]) == inputs[2]
    assert inputs[3] == [user("Bye")]
    assert all("Welsh" in request["instructions"] for request in llm.requests)
    assert saved(bo)[:4] == [ASKED, calling("a"), result("a"), assistant("At 09:40.")]
    assert len(saved(bo)) == 8


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_the_stream_helpers_take_a_user(llm, offline, bo, kind, api, turn):
    client = wrapped(llm, offline, kind, turn=turn)

    def helper(**ids):
        if api == "chat":
            return client.chat.completions.stream(model="m", messages=[ASKED], **ids)
        return client.responses.stream(model="m", input=[ASKED], **ids)

    async def listen(**ids):
        if kind is openai.OpenAI:
            with helper(**ids) as stream:
                return list(stream)
        async with helper(**ids) as stream:
            return [event async for event in stream]

    events = asyncio.run(listen(user_id="bo", conversation_id="c"))
    assert len(events) == len(asyncio.run(listen())) > 3
    assert ["E8" in str(request) for request in llm.requests] == [True, False]
    assert saved(bo) == [ASKED, assistant("At 09:40.")]


def test_a_helper_that_is_left_early_saves_what_was_heard(llm, offline, bo):
    chat = wrapped(llm, offline).chat.completions
    with chat.stream(model="m", messages=[ASKED], user_id="bo") as stream:
        next(event for event in stream if event.type == "content.delta" and event.delta)
    assert saved(bo) == [ASKED, assistant("At 0")]


def test_with_memory_down_the_chat_goes_as_it_was_sent(llm, tmp_path, caplog):
    chat = wrapped(llm, memgrpc.connect(f"unix:{tmp_path}/x")).chat.completions
    chat.create(model="m", messages=[SYSTEM, ASKED], user_id="bo")
    assert llm.requests[0]["messages"] == [SYSTEM, ASKED]
    assert "without memory" in caplog.text and "not saved" in caplog.text


def test_a_plain_context_can_keep_to_what_is_relevant(llm, offline, bo):
    chat = wrapped(llm, offline, turn=False, only_relevant=True).chat.completions
    chat.create(model="m", messages=[user("Thanks!")], user_id="bo")
    assert "Welsh" in str(llm.requests) and "E8" not in str(llm.requests)
