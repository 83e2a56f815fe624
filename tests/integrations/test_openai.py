import asyncio
import inspect
import uuid

import openai
import pytest

import memgrpc
from memgrpc.integrations.openai import with_memory
from tests.support.scripted_llm import ScriptedLlm

CALL = {"id": "c1", "type": "function", "function": {"name": "fridge", "arguments": '{"shelf": 2}'}}
ASKED = {"role": "user", "content": "What should I cook?"}
HISTORIES = {
    "chat": [
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": '["leeks"]'},
    ],
    "responses": [
        {"type": "function_call", "call_id": "c1", **CALL["function"]},
        {"type": "function_call_output", "call_id": "c1", "output": '["leeks"]'},
    ],
}


async def ask(client, api, history, **more):
    if api == "chat":
        reply = client.chat.completions.create(model="m", messages=history, **more)
    else:
        reply = client.responses.create(model="m", input=history, **more)
    reply = await reply if inspect.isawaitable(reply) else reply
    if more.get("stream"):
        return [chunk async for chunk in reply] if hasattr(reply, "__aiter__") else list(reply)
    return reply


@pytest.mark.parametrize("api", list(HISTORIES))
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("kind", "connect"),
    [
        (openai.OpenAI, memgrpc.connect),
        (openai.AsyncOpenAI, memgrpc.connect),
        (openai.AsyncOpenAI, memgrpc.connect_async),
    ],
)
def test_a_chat_gets_its_context_and_is_saved_once(server, api, stream, kind, connect):
    user, history = str(uuid.uuid4()), [{"role": "system", "content": "Be brief."}, ASKED]
    ana = server.client.scope(user, "default")
    ana.remember("Avoids walnuts")

    async def chat(llm):
        client = with_memory(
            kind(base_url=llm.url, api_key="k"), connect(server.address), timeout=60
        )
        await ask(client, api, history, user_id=user, stream=stream)
        assert [(call.arguments, call.result) for call in ana.tool_calls()] == [
            ({"shelf": 2}, None)
        ]
        await ask(client, api, history + HISTORIES[api], user_id=user, stream=stream)
        await ask(client, api, history, stream=stream)

    with ScriptedLlm("Leek soup.") as llm:
        llm.script.append({"tool_calls": [CALL]})
        asyncio.run(chat(llm))
    assert ["Avoids walnuts" in str(request) for request in llm.requests] == [True, True, False]
    assert "Be brief." in str(llm.requests[0]) and history[0]["content"] == "Be brief."
    assert [(m.role, m.content) for m in ana.messages()] == [
        (*ASKED.values(),),
        ("assistant", "Leek soup."),
    ]
    assert [(call.tool_name, call.result) for call in ana.tool_calls()] == [("fridge", ["leeks"])]
    assert len(ana.buffer().blobs) == 2


def test_a_stream_that_is_closed_early_saves_what_was_heard(offline):
    with ScriptedLlm("Leek soup.") as llm:
        client = with_memory(openai.OpenAI(base_url=llm.url, api_key="k"), offline)
        with client.chat.completions.create(
            model="m", messages=[ASKED], user_id="a", stream=True
        ) as chunks:
            next(chunks), next(chunks)
    assert list(offline.scope("a", "default").messages())[-1].content == "Leek"


@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_with_memory_down_the_chat_goes_through(kind, tmp_path, caplog):
    with ScriptedLlm("Soup.") as llm:
        client = with_memory(
            kind(base_url=llm.url, api_key="k"), memgrpc.connect(f"unix:{tmp_path}/x")
        )
        reply = asyncio.run(ask(client, "chat", [ASKED], user_id="ana"))
    assert reply.choices[0].message.content == "Soup." and llm.requests[0]["messages"] == [ASKED]
    assert "without memory" in caplog.text and "not saved" in caplog.text


def test_other_ways_to_call_are_saved_too(offline):
    system = {"role": "system", "content": [{"type": "text", "text": "S", "cache_control": {}}]}
    begun = [system, ASKED, {"role": "assistant", "content": "Try: "}]
    offline.scope("begun", "default").remember("Likes to cook")
    with ScriptedLlm("Soup.") as llm:
        client = with_memory(openai.OpenAI(base_url=llm.url, api_key="k"), offline)
        chat = client.with_options(timeout=30).chat.completions
        chat.create(model="m", messages=begun, user_id="begun")
        chat.with_raw_response.create(model="m", messages=[ASKED], user_id="raw")
        for _ in chat.create(model="m", messages=[ASKED], user_id="left", stream=True):
            break
        with pytest.raises(TypeError, match="user_id must be a string"):
            chat.create(model="m", messages=[ASKED], user_id=7)
    kept, added = llm.requests[0]["messages"][0]["content"]
    assert kept == system["content"][0] and "Likes to cook" in added["text"]
    for user, reply in {"begun": ["Try: Soup."], "raw": ["Soup."], "left": []}.items():
        saved = [message.content for message in offline.scope(user, "default").messages()]
        assert saved == [ASKED["content"], *reply]
    with pytest.raises(TypeError, match="must be a client"):
        with_memory(client, offline.scope("a", "m"))
