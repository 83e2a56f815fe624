import asyncio

import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.memory import Session, SessionSettings
from agents.testing import ScriptedModel, assistant_message, function_call

from memgrpc.errors import InvalidArgument, Unavailable
from memgrpc.integrations.openai_agents import MemgrpcSession

FERRY = "The ferry to Hydra leaves at 09:40."
PICTURE = {"type": "input_image", "image_url": "data:image/png;base64," + "A" * 200_000}
ITEMS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "yes"},
    {"role": "user", "content": "yes"},
    {"role": "user", "content": [PICTURE]},
    {"role": "user", "content": ""},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "xyz"},
    {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "tides", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c1", "output": ""},
    {"type": "function_call_output", "call_id": "c2", "output": [PICTURE]},
    {"type": "web_search_call", "id": "ws_1", "status": "completed"},
    {"type": "computer_call_output", "call_id": "c3", "output": {"type": "computer_screenshot"}},
    assistant_message("Noon. Ναι 🌊").model_dump(),
    {"role": "assistant", "content": " "},
]


@function_tool
def tides() -> str:
    return "High water at noon"


def saying(*texts):
    return ScriptedModel([[assistant_message(text)] for text in texts])


def using_a_tool():
    call = function_call("tides", {}, call_id="c1")
    return ScriptedModel([[call], [assistant_message("At 09:40.")]])


def ask(session, model, text, tool=tides):
    agent = Agent(name="guide", instructions="Be kind.", model=model, tools=[tool])
    config = RunConfig(call_model_input_filter=session.add_memory)
    return asyncio.run(Runner.run(agent, text, session=session, run_config=config))


def test_the_example(run_example):
    model = saying("Noted.", "At 09:40.")
    run_example("OpenAI Agents SDK", model=model)
    assert "09:40" in str(model.calls[1].input)


def test_it_behaves_as_the_sdks_own_session(either, warned):
    async def story(session):
        seen = [await session.pop_item(), await session.clear_session()]
        for items in (ITEMS, [], ITEMS, ITEMS[1:2], ITEMS[1:2]):
            await session.add_items(items)
        seen += [await session.get_items(limit) for limit in (None, 0, 1, 5, 5000)]
        seen += [await session.pop_item() for _ in range(4)]
        seen.append(await session.get_items())
        await session.clear_session()
        return [*seen, await session.get_items(), await session.pop_item()]

    session = MemgrpcSession(either, "chat")
    assert isinstance(session, Session)
    assert asyncio.run(story(session)) == asyncio.run(story(SQLiteSession("chat")))
    assert not warned()


def test_a_long_history_keeps_its_order_and_the_settings_limit_it(ana):
    items = [{"type": "reasoning", "id": f"rs_{n}", "summary": []} for n in range(1100)]
    session = MemgrpcSession(ana, "chat", session_settings=SessionSettings(limit=2))
    asyncio.run(session.add_items(items))
    assert asyncio.run(session.get_items()) == items[-2:]
    assert asyncio.run(session.get_items(1050)) == items[-1050:]


def test_callers_at_once_pop_different_items(either):
    async def popped():
        session = MemgrpcSession(either, "chat")
        await session.add_items([{"role": "user", "content": str(n)} for n in range(6)])
        return await asyncio.gather(*(session.pop_item() for _ in range(6)))

    assert sorted(item["content"] for item in asyncio.run(popped())) == list("012345")


def test_a_run_recalls_other_sessions_and_saves_only_its_own_items(either, ana, ben, warned):
    ana.remember("Answer in British English", pinned=True)
    ben.remember("The ferry leaves at 23:15.")
    ask(MemgrpcSession(either, "monday"), saying("Noted."), FERRY)
    session, model = MemgrpcSession(either, "friday"), using_a_tool()
    result = ask(session, model, "When is the ferry?")
    for call in model.calls:
        assert call.system_instructions.startswith("Be kind.")
        assert "British English" in call.system_instructions
        recalled, asked = call.input[:2]
        assert recalled["role"] == "user" and FERRY in recalled["content"]
        assert "23:15" not in recalled["content"] and "When is" not in recalled["content"]
        assert asked["content"] == "When is the ferry?"
    assert asyncio.run(session.get_items()) == result.to_input_list()
    assert [m.role for m in ana.messages("friday")] == ["user", "assistant", "tool", "assistant"]
    assert asyncio.run(MemgrpcSession(ben, "friday").get_items()) == []
    asyncio.run(session.clear_session())
    assert [conversation.id for conversation in ana.conversations()] == ["monday"]
    assert not warned()


def test_what_a_limit_leaves_out_is_recalled(ana):
    session = MemgrpcSession(ana, "chat", session_settings=SessionSettings(limit=2))
    model = saying("Noted.", "Good.", "At 09:40.")
    for text in (FERRY, "I have packed my bag.", "When is the ferry?"):
        ask(session, model, text)
    packed, _, recalled, _ = model.calls[-1].input
    assert packed["content"] == "I have packed my bag." and FERRY in recalled["content"]


def test_an_item_that_is_too_large_is_refused_with_those_beside_it(ana, warned):
    session = MemgrpcSession(ana, "chat")
    asyncio.run(session.add_items([ITEMS[6], ITEMS[7] | {"output": "x" * 2**21}]))
    assert asyncio.run(session.get_items()) == [] and "max_content_bytes" in warned()[0]


def test_a_streamed_run_reads_the_history_and_what_was_stored_otherwise(ana):
    ana.add_message("chat", "user", FERRY)
    session, model = MemgrpcSession(ana, "chat"), saying("At 09:40.")

    async def stream():
        run = Runner.run_streamed(Agent(name="guide", model=model), "When?", session=session)
        async for _ in run.stream_events():
            pass

    asyncio.run(stream())
    assert [item["content"] for item in model.calls[0].input] == [FERRY, "When?"]
    assert [message.content for message in ana.messages("chat")] == [FERRY, "When?", "At 09:40."]


@pytest.mark.parametrize("is_up", [True, False])
def test_a_run_that_waits_for_approval_resumes(ana, down, is_up):
    guarded = function_tool(lambda: "Noon", name_override="tides", needs_approval=True)
    session = MemgrpcSession(ana if is_up else down.scope("ana", "m"), "chat")
    paused = ask(session, using_a_tool(), "Is the tide in?", guarded)
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    result = asyncio.run(Runner.run(paused.last_agent, state, session=session))
    assert result.final_output == "At 09:40."
    assert asyncio.run(session.get_items()) == (result.to_input_list() if is_up else [])


@pytest.mark.parametrize("profile", [True, False])
def test_the_profile_is_fed_unless_that_is_switched_off(ana, profile):
    ask(MemgrpcSession(ana, "chat", profile=profile), saying("Noted."), "I live in Faro.")
    ana.flush()
    assert any("Faro" in entry.content for entry in ana.profile()) == profile


def test_without_a_server_a_run_goes_on_but_a_deletion_raises(down, warned):
    session = MemgrpcSession(down.scope("ana", "m"), "chat")
    assert ask(session, using_a_tool(), "When?").final_output == "At 09:40."
    for consequence in ("without the session's history", "without memory", "not saved"):
        assert any(consequence in text and "127.0.0.1" in text for text in warned())
    for deletion in (session.pop_item, session.clear_session):
        with pytest.raises(Unavailable):
            asyncio.run(deletion())


def test_the_loop_is_not_blocked(leaves_the_loop_free):
    leaves_the_loop_free(lambda client: MemgrpcSession(client.scope("a", "m"), "c").get_items())


def test_bad_arguments_are_refused_at_once(client, ana):
    with pytest.raises(InvalidArgument, match="session_id"):
        MemgrpcSession(ana, "")
    with pytest.raises(TypeError, match="must be a scope"):
        MemgrpcSession(client, "chat")


@pytest.mark.parametrize("timeout", [0, -1, "5", float("nan")])
def test_a_timeout_that_no_call_could_meet_is_refused(ana, timeout):
    with pytest.raises(InvalidArgument, match="timeout"):
        MemgrpcSession(ana, "chat", timeout=timeout)


def test_arguments_in_the_order_of_other_sessions_are_refused_as_such(ana):
    with pytest.raises(TypeError, match="scope must be a scope"):
        MemgrpcSession("chat", ana)
