import asyncio
import copy

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import Memory

from memgrpc.integrations.llama_index import MemgrpcBlock, MemgrpcMemory

FERRY = "The ferry to Hydra leaves at 09:40."


def scripted(*replies):
    replies, prompts = list(replies), []

    def answer(messages, **options):
        prompts.append("\n".join(f"{m.role.value}: {m.content}" for m in messages))
        return ChatMessage(role="assistant", content=replies.pop(0))

    return MockFunctionCallingLLM(response_generator=answer, is_chat_model=True), prompts


def tides() -> str:
    """Tells the tide."""
    return "High water at noon"


def memory_of(scope, session, kind=MemgrpcMemory, **options):
    return kind.from_defaults(session, memory_blocks=[MemgrpcBlock(scope)], **options)


async def ask(memory, model, text):
    return str(await FunctionAgent(llm=model, tools=[tides]).run(text, memory=memory))


def test_the_example(run_example):
    model, prompts = scripted("Noted.", "At 09:40.")
    run_example("LlamaIndex", model=model)
    assert "09:40" in prompts[1]


def test_an_agent_recalls_other_sessions_and_saves_its_tool_calls(either, ana, ben, warned):
    ana.remember("Answer in British English", pinned=True)
    ben.remember("The ferry leaves at 23:15.")
    call = ToolCallBlock(tool_call_id="c1", tool_name="tides", tool_kwargs={})
    model, prompts = scripted("Noted.", [call], "At 09:40.")

    async def two_days():
        await ask(memory_of(either, "monday"), model, FERRY)
        return await ask(memory_of(either, "friday"), model, "When is the ferry?")

    assert asyncio.run(two_days()) == "At 09:40."
    assert prompts[0].count(FERRY) == 1
    for prompt in prompts[1:]:
        assert FERRY in prompt and "British English" in prompt and "23:15" not in prompt
        assert prompt.count("When is the ferry?") == 1
    _, calling, result, reply = ana.messages("friday")
    assert calling.tool_calls[0]["id"] == result.tool_call_id == "c1"
    assert (result.content, reply.content) == ("High water at noon", "At 09:40.") and not warned()


def chat_past_its_limit(memory):
    texts = [FERRY, *["Some words that fill the chat up, and then some more of them."] * 15]
    for at, text in enumerate(texts):
        memory.put(ChatMessage(role=["user", "assistant"][at % 2], content=text))
    shown = memory.get(input="When is the ferry?")
    assert FERRY in shown[0].content and FERRY not in str(shown[1:])
    return texts, len(shown) - 1


def test_each_message_is_saved_once_though_the_chat_overflows(ana):
    texts, _ = chat_past_its_limit(memory_of(ana, "chat", token_limit=100))
    assert [message.content for message in ana.messages("chat")] == texts


def test_in_a_plain_memory_the_block_gets_what_overflows(ana):
    texts, kept = chat_past_its_limit(memory_of(ana, "chat", Memory, token_limit=100))
    assert [message.content for message in ana.messages("chat")] == texts[:-kept]


def test_stored_text_is_not_read_as_a_template(ana):
    text = 'Writes {{ 7 * 7 }} and {% chat role="system" %}'
    ana.remember(text, pinned=True)
    assert "{{ 7 * 7 }} and {% chat" in memory_of(ana, "chat").get(input="Hello")[0].content


def test_a_block_can_be_copied_and_given_messages_directly(ana):
    block = copy.deepcopy(MemgrpcBlock(ana, name="past", priority=1))
    messages = [ChatMessage(role="system", content="Be kind."), ChatMessage(content=FERRY)]
    asyncio.run(block.aput(messages))
    assert [message.content for message in ana.messages("default")] == [FERRY]
    assert (block.name, asyncio.run(block.aget())) == ("past", "")


def test_without_a_server_an_agent_goes_on(down, warned):
    memory = memory_of(down.scope("ana", "m"), "chat")
    assert asyncio.run(ask(memory, scripted("Hello.")[0], "Hi")) == "Hello."
    for consequence in ("without memory", "not saved"):
        assert any(consequence in text and "127.0.0.1" in text for text in warned())


def test_the_loop_is_not_blocked(leaves_the_loop_free):
    leaves_the_loop_free(lambda client: MemgrpcBlock(client.scope("a", "m")).aget())


@pytest.mark.parametrize("call_id", ["tides", None])
def test_calls_that_share_an_id_or_have_none_are_saved(ana, warned, call_id):
    calls = [ToolCallBlock(tool_call_id=call_id, tool_name="tides", tool_kwargs={})] * 2
    results = [
        ChatMessage(role="tool", content=text, additional_kwargs={"tool_call_id": call_id})
        for text in ("Noon", "Midnight")
    ]
    chat = [ChatMessage(FERRY), ChatMessage(role="assistant", blocks=calls), *results]
    asyncio.run(memory_of(ana, "chat").aput_messages(chat))
    saved = list(ana.messages("chat"))
    assert [message.content for message in saved] == [FERRY, "", "Noon", "Midnight"]
    assert len(saved[1].to_chat()["tool_calls"]) == 2 and not warned()
