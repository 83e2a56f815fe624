"""A capability for Pydantic AI, which recalls before a run and saves the run when it ends."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelResponse,
    RetryPromptPart,
    TextContent,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from memgrpc.client.asynchronous import AsyncScope
from memgrpc.client.blocking import Scope
from memgrpc.client.values import positive
from memgrpc.integrations import chats
from memgrpc.integrations.chats import Json, Recalled
from memgrpc.integrations.link import Link


class MemgrpcMemory(AbstractCapability[Any]):
    """`scope` may be a function of the run's context, so that one agent serves many users."""

    _link: Link
    _found: Recalled | None = None

    def __init__(
        self,
        scope: Scope | AsyncScope | Callable[[RunContext[Any]], Scope | AsyncScope],
        *,
        max_tokens: int = 1000,
        profile: bool = True,
        timeout: float = 5,
    ) -> None:
        positive("max_tokens", max_tokens)
        self._scope, self._timeout = scope, timeout
        self._max_tokens, self._profile = max_tokens, profile

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent's spec cannot hold a connection."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy.copy(self)
        own._link = Link(self._scope(ctx) if callable(self._scope) else self._scope, self._timeout)
        return own

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Changes only the request, so that the run's history holds nothing from memory."""
        messages, parameters = request_context.messages, request_context.model_request_parameters
        if self._found is None:
            shown = list(_chat(messages))
            conversation = ctx.conversation_id if len(shown) > 1 else None
            self._found = await chats.recall(self._link, conversation, shown, self._max_tokens)
        if self._found.standing:
            standing = InstructionPart(self._found.standing, dynamic=True)
            parts = [*(parameters.instruction_parts or ()), standing]
            parameters = replace(parameters, instruction_parts=parts)
        if self._found.recalled:
            messages = _before_the_question(messages, self._found.recalled)
        return replace(request_context, messages=messages, model_request_parameters=parameters)

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        chat = list(_chat(result.new_messages()))
        await chats.save(self._link, ctx.conversation_id, chat, self._profile)
        return result


def _before_the_question(messages: list[ModelMessage], text: str) -> list[ModelMessage]:
    for at, message in reversed(list(enumerate(messages))):
        for place, part in enumerate(message.parts):
            if isinstance(part, UserPromptPart):
                parts = [*message.parts[:place], UserPromptPart(text), *message.parts[place:]]
                return [*messages[:at], replace(message, parts=parts), *messages[at + 1 :]]
    return messages


def _chat(messages: Iterable[ModelMessage]) -> Iterator[Json]:
    for message in messages:
        if isinstance(message, ModelResponse):
            calls = [
                (c.tool_call_id, c.tool_name, c.args_as_json_str()) for c in message.tool_calls
            ]
            yield chats.reply(message.text or "", calls)
            continue
        for part in message.parts:
            if isinstance(part, UserPromptPart):
                yield chats.question(_text(part.content))
            elif isinstance(part, ToolReturnPart):
                yield chats.tool_result(part.tool_call_id, part.model_response_str())
            elif isinstance(part, RetryPromptPart) and part.tool_name:
                yield chats.tool_result(part.tool_call_id, part.model_response())


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    parts = (part.content if isinstance(part, TextContent) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))
