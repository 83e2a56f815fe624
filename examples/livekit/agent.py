"""A voice agent with a memory. With `memgrpc serve` running: python agent.py console"""

import logging
from collections.abc import AsyncIterator
from typing import Any

from livekit.agents import Agent, AgentServer, AgentSession, ChatContext, JobContext, cli

import memgrpc
from memgrpc.errors import MemgrpcError

log = logging.getLogger("agent")


class RememberingAgent(Agent):
    def __init__(self, memory: memgrpc.AsyncScope, conversation_id: str) -> None:
        super().__init__(instructions="You are a helpful voice assistant. Answer briefly.")
        self._memory, self._conversation_id = memory, conversation_id
        self._saved: set[str] = set()

    # This hook sees every user turn, spoken or typed; on_user_turn_completed sees only speech.
    async def llm_node(self, chat_ctx: ChatContext, *rest: Any) -> AsyncIterator[Any]:
        turns = [turn for turn in chat_ctx.messages() if turn.role in ("user", "assistant")]
        while turns and turns[-1].role != "user":
            turns.pop()
        *earlier, asked = [turn.text_content or "" for turn in turns] or [""]
        try:
            await self._save_turns()
            context = await self._memory.context(asked, max_tokens=400, history=earlier)
            if context.text:
                chat_ctx = chat_ctx.copy()  # for this reply only, so that it does not pile up
                chat_ctx.add_message(role="system", content=context.text)
        except MemgrpcError as error:
            log.warning("answering without memory: %s", error)
        async for chunk in Agent.default.llm_node(self, chat_ctx, *rest):
            yield chunk

    async def on_exit(self) -> None:
        try:
            await self._save_turns()
        except MemgrpcError as error:
            log.warning("the last turns were not saved: %s", error)

    async def _save_turns(self) -> None:
        for turn in self.chat_ctx.messages():
            if (
                turn.role in ("user", "assistant")
                and turn.text_content
                and turn.id not in self._saved
            ):
                await self._memory.add_message(
                    self._conversation_id, turn.role, turn.text_content, request_id=turn.id
                )
                self._saved.add(turn.id)


server = AgentServer()


@server.rtc_session()
async def talk(job: JobContext) -> None:
    # A listener notices a pause, so memory gets a moment and no second try.
    client = memgrpc.connect_async(timeout=0.5, retry_seconds=0)
    job.add_shutdown_callback(client.close)
    await job.connect()
    caller = await job.wait_for_participant()
    agent = RememberingAgent(client.scope(caller.identity, "voice"), job.room.name)
    session = AgentSession(stt="deepgram/nova-3", llm="openai/gpt-4.1-mini", tts="cartesia/sonic-3")
    await session.start(agent, room=job.room)


if __name__ == "__main__":
    cli.run_app(server)
