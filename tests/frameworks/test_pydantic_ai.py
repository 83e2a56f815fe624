import asyncio

import pytest
from pydantic_ai import Agent, BinaryContent, ModelRetry, models
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel

from memgrpc.integrations.pydantic_ai import MemgrpcMemory

models.ALLOW_MODEL_REQUESTS = False
FERRY = "The ferry to Hydra leaves at 09:40."


class Script:
    """Gives each reply in turn and then "Noted.", and keeps what it was asked."""

    def __init__(self, *replies):
        self.replies, self.prompts, self.instructions = list(replies), [], []
        self.model = FunctionModel(self.answer, stream_function=self.stream)

    def answer(self, messages, info):
        parts = [part for message in messages for part in message.parts]
        self.prompts.append([part.content for part in parts if isinstance(part, UserPromptPart)])
        self.instructions.append(info.instructions or "")
        return ModelResponse(self.replies.pop(0) if self.replies else [TextPart("Noted.")])

    async def stream(self, messages, info):
        for character in self.answer(messages, info).text:
            yield character


def agent_of(script, scope, **options):
    return Agent(script.model, capabilities=[MemgrpcMemory(scope)], **options)


def said(scope, conversation=None):
    return [(message.role, message.content) for message in scope.messages(conversation)]


def test_the_example(run_example):
    script = Script([TextPart("Noted.")], [TextPart("At 09:40.")])
    run_example("Pydantic AI", model=script.model)
    assert "09:40" in script.prompts[1][0]


def test_a_run_with_tools_recalls_and_is_saved_without_what_it_recalled(either, ana, warned):
    def tides(port: str) -> dict:
        if port != "Hydra":
            raise ModelRetry("No such port")
        return {"high": "noon"}

    ana.remember("Answer in British English", pinned=True)
    ana.add_message("monday", "user", FERRY)
    script = Script(
        [ThinkingPart("Hmm"), ToolCallPart("tides", {"port": "Idra"}, "c1")],
        [ToolCallPart("tides", {"port": "Hydra"}, "c2")],
        [TextPart("At 09:40.")],
    )
    agent = agent_of(script, either, tools=[tides], instructions="Be kind.")
    result = asyncio.run(agent.run("When is the ferry?", conversation_id="friday"))
    assert len(script.prompts) == 3
    for (recalled, asked), instructions in zip(script.prompts, script.instructions, strict=True):
        assert FERRY in recalled and asked == "When is the ferry?"
        assert instructions.startswith("Be kind.") and instructions.count("British English") == 1
    assert b"Hydra leaves" not in result.all_messages_json()
    stored = list(ana.messages("friday"))
    assert [m.role for m in stored] == ["user", *["assistant", "tool"] * 2, "assistant"]
    assert stored[3].tool_calls[0]["function"] == {"name": "tides", "arguments": '{"port":"Hydra"}'}
    assert "No such port" in stored[2].content and stored[4].content == '{"high":"noon"}'
    assert not warned()


def test_a_history_is_saved_once_and_repeated_words_are_kept(ana):
    ana.remember("Answer in British English", pinned=True)
    script, history = Script(), None
    for _ in range(3):
        run = agent_of(script, ana).run("yes", message_history=history)
        history = asyncio.run(run).all_messages()
    assert said(ana) == [("user", "yes"), ("assistant", "Noted.")] * 3
    assert len(list(ana.conversations())) == 1
    assert script.instructions[-1].count("British English") == 1


def test_a_conversation_is_recalled_only_if_its_history_is_not_passed(ana):
    script = Script()
    agent = agent_of(script, ana)
    history = asyncio.run(agent.run(FERRY, conversation_id="chat")).all_messages()
    asyncio.run(agent.run("When is the ferry?", message_history=history))
    assert script.prompts[-1] == [FERRY, "When is the ferry?"]
    asyncio.run(agent.run("Which ferry goes to Hydra?", conversation_id="chat"))
    assert FERRY in script.prompts[-1][0]


def test_one_agent_keeps_users_apart_in_runs_at_once(ana, ben):
    ana.remember("Takes the ferry at 09:40")
    ben.remember("Takes the ferry at 23:15")
    script = Script()
    agent = agent_of(script, lambda ctx: {"Ana": ana, "Ben": ben}[ctx.deps])

    async def both():
        await asyncio.gather(*(agent.run(f"{n}: which ferry?", deps=n) for n in ("Ana", "Ben")))

    asyncio.run(both())
    times = {asked[:3]: ("09:40" in found, "23:15" in found) for found, asked in script.prompts}
    assert times == {"Ana": (True, False), "Ben": (False, True)}
    assert said(ben) == [("user", "Ben: which ferry?"), ("assistant", "Noted.")]


def test_a_stream_with_a_picture_is_saved(ana, warned):
    async def stream():
        prompt = ["What is this?", BinaryContent(b"\x89PNG", media_type="image/png")]
        async with agent_of(Script(), ana).run_stream(prompt) as run:
            return await run.get_output()

    assert asyncio.run(stream()) == "Noted."
    assert said(ana) == [("user", "What is this?"), ("assistant", "Noted.")] and not warned()


def test_a_blocking_run_with_a_structured_output_is_saved(ana, warned):
    script = Script([ToolCallPart("final_result", {"response": 9})])
    assert agent_of(script, ana, output_type=int).run_sync("Which hour?").output == 9
    assert [role for role, _ in said(ana)] == ["user", "assistant", "tool"] and not warned()


def test_a_run_that_fails_saves_nothing(ana):
    def tides() -> str:
        raise OSError("no gauge")

    agent = agent_of(Script([ToolCallPart("tides", {})]), ana, tools=[tides])
    with pytest.raises(OSError, match="no gauge"):
        asyncio.run(agent.run("Is the tide in?"))
    assert said(ana) == []


def test_without_a_server_a_run_goes_on(down, warned):
    assert asyncio.run(agent_of(Script(), down.scope("a", "m")).run("Hello")).output == "Noted."
    first, second = warned()
    assert "without memory" in first and "not saved" in second and "127.0.0.1" in second


def test_the_loop_is_not_blocked(leaves_the_loop_free):
    leaves_the_loop_free(lambda client: agent_of(Script(), client.scope("a", "m")).run("Hello"))


def test_a_call_with_no_id_does_not_cost_the_run(ana, warned):
    def tides():
        return "Noon"

    script = Script([ToolCallPart("tides", {}, tool_call_id="")])
    asyncio.run(agent_of(script, ana, tools=[tides]).run(FERRY))
    assert [text for _, text in said(ana)] == [FERRY, "", "Noon", "Noted."] and not warned()
