import asyncio

import pytest
from livekit.agents import AgentSession, inference

import memgrpc
from examples.livekit.agent import RememberingAgent
from tests.support import contents
from tests.support.scripted_llm import ScriptedLlm


@pytest.mark.parametrize("is_up", [True, False])
def test_each_turn_in_text_mode_gets_its_context_once(server, tmp_path, is_up):
    ana = server.client.scope(f"caller-{is_up}", "voice")
    ana.remember("Avoids walnuts")

    async def talk(url):
        address = server.address if is_up else f"unix:{tmp_path}/nothing"
        model = inference.LLM("any/model", base_url=url, api_key="k", api_secret="s" * 32)
        async with (
            memgrpc.connect_async(address, retry_seconds=0) as client,
            AgentSession(
                llm=model, vad=None, turn_handling={"turn_detection": "manual"}
            ) as session,
        ):
            await session.start(RememberingAgent(client.scope(ana.ids.user_id, "voice"), "room"))
            for said in ("What should I cook?", "And for dessert?"):
                result = await session.run(user_input=said)
                result.expect.next_event().is_message(role="assistant")

    with ScriptedLlm("Soup.") as llm:
        asyncio.run(talk(llm.url))
    assert [str(request).count("Avoids walnuts") for request in llm.requests] == [is_up] * 2
    assert (
        contents(ana.messages())
        == ["What should I cook?", "Soup.", "And for dessert?", "Soup."] * is_up
    )
