"""A memory block for LlamaIndex, and a `Memory` that hands it each message at once."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.memory import BaseMemoryBlock, Memory

from memgrpc.client.asynchronous import AsyncScope
from memgrpc.client.blocking import Scope
from memgrpc.client.values import positive
from memgrpc.integrations import chats
from memgrpc.integrations.chats import Json
from memgrpc.integrations.link import Link
from memgrpc.integrations.plain_values import loggable


class MemgrpcBlock(BaseMemoryBlock[str]):
    """Further keywords are those of any block, such as `name` and `priority`."""

    name: str = "memgrpc"
    _link: Link
    _max_tokens: int
    _profile: bool

    def __init__(
        self,
        scope: Scope | AsyncScope,
        *,
        max_tokens: int = 1000,
        profile: bool = True,
        timeout: float = 5,
        **fields: Any,
    ) -> None:
        super().__init__(**fields)
        positive("max_tokens", max_tokens)
        self._link, self._max_tokens, self._profile = Link(scope, timeout), max_tokens, profile

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        # If it is given only what leaves the chat, the model has nothing that is stored.
        session = None if self.accept_short_term_memory else block_kwargs.get("session_id")
        shown = list(_chat(messages or ()))
        found = await chats.recall(self._link, session, shown, self._max_tokens)
        return "\n\n".join(filter(None, found))

    async def _aput(self, messages: list[ChatMessage]) -> None:
        for session, own in groupby(messages, lambda m: m.additional_kwargs.get("session_id")):
            await self._save(session or "default", own)

    async def _save(self, session_id: str, messages: Iterable[ChatMessage]) -> None:
        await chats.save(self._link, session_id, list(_chat(messages)), self._profile)


class MemgrpcMemory(Memory):
    """`Memory` gives its blocks only what overflows the chat, so a short chat would be lost."""

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        at_once = {"accept_short_term_memory": False}  # or a message would be saved twice
        self.memory_blocks: list[Any] = [
            block.model_copy(update=at_once) if isinstance(block, MemgrpcBlock) else block
            for block in self.memory_blocks
        ]

    async def aput(self, message: ChatMessage) -> None:
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        await super().aput_messages(messages)
        for block in self.memory_blocks:
            if isinstance(block, MemgrpcBlock):
                await block._save(self.session_id, messages)


def _chat(messages: Iterable[ChatMessage]) -> Iterator[Json]:
    for message in messages:
        text = message.content or ""
        if message.role == "user":
            yield chats.question(text)
        elif message.role == "tool":
            yield chats.tool_result(message.additional_kwargs.get("tool_call_id") or "", text)
        elif message.role in ("assistant", "model", "chatbot"):
            calls = [block for block in message.blocks if isinstance(block, ToolCallBlock)]
            yield chats.reply(text, map(_call, calls))


def _call(call: ToolCallBlock) -> tuple[str, str, str]:
    given = call.tool_kwargs
    arguments = given if isinstance(given, str) else json.dumps(loggable(given), ensure_ascii=False)
    return call.tool_call_id or "", call.tool_name, arguments
