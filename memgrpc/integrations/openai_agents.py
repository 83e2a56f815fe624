"""A session for OpenAI's Agents SDK. Each item is a message of one conversation."""

from typing import Any

from agents.memory import SessionSettings
from agents.run import CallModelData, ModelInputData

from memgrpc.client.asynchronous import AsyncScope
from memgrpc.client.blocking import Scope
from memgrpc.client.operations import ScopeOperations
from memgrpc.client.results import Message
from memgrpc.client.steps import Steps
from memgrpc.client.turn import joined
from memgrpc.client.values import positive
from memgrpc.errors import invalid
from memgrpc.integrations import chats
from memgrpc.integrations.chats import Json
from memgrpc.integrations.link import Link, or_warn
from memgrpc.integrations.openai.exchange import ToolCall, text_of
from memgrpc.integrations.openai.turns import RESULTS, latest_question

_ITEM = "agents_item"  # the field of a message that holds the item as it was given


class MemgrpcSession:
    """Keeps a run's history. `add_memory` also gives the model what the user said elsewhere."""

    def __init__(
        self,
        scope: Scope | AsyncScope,
        session_id: str,
        *,
        session_settings: SessionSettings | None = None,
        max_tokens: int = 1000,
        profile: bool = True,
        timeout: float = 5,
    ) -> None:
        self._link = Link(scope, timeout)
        if not session_id or not isinstance(session_id, str):  # none would mean every conversation
            raise invalid("session_id", "must be a string that is not empty")
        positive("max_tokens", max_tokens)
        self.session_id = session_id
        self.session_settings = SessionSettings().resolve(session_settings)
        self._max_tokens, self._profile = max_tokens, profile

    async def get_items(self, limit: int | None = None) -> list[Any]:
        """The latest `limit` items, oldest first."""
        limit = self.session_settings.limit if limit is None else limit
        if limit is None or limit > 0:
            with or_warn("this run goes through without the session's history"):
                return list(map(_item_of, await self._link.run(self._latest(limit))))
        return []

    async def add_items(self, items: list[Any]) -> None:
        chat = [_message_of(item) | {_ITEM: item} for item in items]
        await chats.save(self._link, self.session_id, chat, self._profile)

    async def pop_item(self) -> Any:
        """Deletes and returns the latest item, or None if there is none."""
        return await self._link.run(self._pop())

    async def clear_session(self) -> None:
        scope = self._link.scope
        steps = ScopeOperations.delete_messages.steps(scope, conversation_id=self.session_id)
        await self._link.run(steps)

    async def add_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """For `RunConfig(call_model_input_filter=...)`. What it adds is not saved."""
        items, instructions = list(call.model_data.input), call.model_data.instructions
        shown = list(map(_message_of, items))
        found = await chats.recall(self._link, self.session_id, shown, self._max_tokens)
        if found.standing:
            instructions = joined(instructions, found.standing)
        if found.recalled and (asked := latest_question(items)) < len(items):
            items.insert(asked, {"role": "user", "content": found.recalled})
        return ModelInputData(input=items, instructions=instructions)

    def _latest(self, count: int | None) -> Steps[list[Message]]:
        return ScopeOperations.messages.steps(self._link.scope, self.session_id, last=count).all()

    def _pop(self) -> Steps[Json | None]:
        while latest := (yield from self._latest(1)):
            # If nothing is deleted, another caller has taken this one.
            if (yield from ScopeOperations.delete_messages.steps(self._link.scope, latest)):
                return _item_of(latest[0])
        return None


def _message_of(item: Json) -> Json:
    """What searches read. Instructions, reasoning and hosted tools' items give them nothing."""
    if item.get("role") == "user":
        return chats.question(text_of(item))
    if item.get("role") == "assistant":
        return chats.reply(text_of(item))
    if (call := ToolCall.of_item(item)) and call.id and call.name:
        return chats.reply(calls=[(call.id, call.name, call.arguments)])
    if item.get("type") in RESULTS and item.get("call_id"):
        return chats.tool_result(item["call_id"], text_of(item))
    return chats.reply()


def _item_of(message: Message) -> Json:
    """A message that no session stored is given as its text."""
    role = "user" if message.role == "user" else "assistant"
    return dict(message.to_chat().get(_ITEM) or {"role": role, "content": message.content})
