"""One request to a model and its reply: what memory adds to it, and what it keeps of it."""

import json
import logging
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memgrpc.client.operations import ScopeOperations
from memgrpc.client.steps import Steps
from memgrpc.errors import MemgrpcError
from memgrpc.integrations.plain_values import loggable, shortened
from memgrpc.text_files import cut

log = logging.getLogger("memgrpc")
Json = dict[str, Any]
_LONGEST_QUERY = 4096
_LONGEST_TURN = 16 << 10  # most are sent whole, so that the server knows them by their text
_EARLIER_TURNS = 8


@dataclass
class ToolCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


class Exchange(ABC):
    field: str  # of the request, which holds the history

    def __init__(
        self,
        scope: ScopeOperations,
        request: Json,
        conversation_id: str,
        max_tokens: int,
        profile: bool,
    ) -> None:
        self._scope, self._conversation = scope, conversation_id
        self._max_tokens, self._profile = max_tokens, profile
        given = request.get(self.field) or []
        self.sent = [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
        self.request = request
        self.history = [i.model_dump() if hasattr(i, "model_dump") else i for i in self.sent]
        self.text, self.calls = "", defaultdict[int, ToolCall](ToolCall)
        last = self.history[-1] if self.history else {}
        is_begun = last.get("role") == "assistant" and not last.get("tool_calls")
        self._prefill = _text(self.history.pop()) if is_begun else ""  # the reply goes on from it

    @abstractmethod
    def hear(self, reply: Any) -> None:
        """Takes in a whole reply, or a chunk of one."""

    @abstractmethod
    def adding(self, context: str) -> Json:
        """The request with the context in it."""

    def with_context(self) -> Steps[Json]:
        turns = [item for item in self.history if item.get("role") in ("user", "assistant")]
        while turns and turns[-1]["role"] != "user":
            turns.pop()
        asked = _text(turns.pop()) if turns else ""
        earlier = [text for text in map(_text, turns) if text][-_EARLIER_TURNS:]
        try:
            found = yield from ScopeOperations.context.steps(
                self._scope,
                cut(asked, _LONGEST_QUERY),
                self._max_tokens,
                history=[shortened(text[:_LONGEST_TURN]) for text in earlier],
            )
        except MemgrpcError as error:
            log.warning("this chat goes through without memory: %s", error)
            return self.adding("")
        return self.adding(found.text)

    def save(self) -> Steps[None]:
        try:
            yield from self._save()
        except MemgrpcError as error:
            log.warning("this exchange was not saved, or not all of it: %s", error)

    def _save(self) -> Steps[None]:
        """What came before the model last spoke was saved then."""
        spoken = [at for at, item in enumerate(self.history) if _is_the_models(item)]
        new = self.history[spoken[-1] + 1 :] if spoken else self.history
        said = [("user", _text(item)) for item in new if item.get("role") == "user"]
        turns = [
            {"id": str(uuid.uuid4()), "role": role, "content": text}
            for role, text in [*said, ("assistant", self._prefill + self.text)]
            if text.strip()
        ]
        yield from ScopeOperations.add_messages.steps(self._scope, self._conversation, turns)
        if turns and self._profile:
            yield from ScopeOperations.observe.steps(self._scope, turns)
        for item in new:
            if call_id := item.get("tool_call_id") or ("output" in item and item.get("call_id")):
                yield from self._answer(call_id, _text(item))
        for call in self.calls.values():
            yield from ScopeOperations.log_tool_call.steps(
                self._scope,
                call.name,
                _parsed(call.arguments),
                conversation_id=self._conversation,
                metadata={"call_id": call.id, "answered": False},
            )

    def _answer(self, call_id: str, result: str) -> Steps[None]:
        """A call is logged when the model makes it, and logged anew when its result is sent."""
        waiting = {"call_id": call_id, "answered": False}
        where: Json = {"where": waiting, "conversation_id": self._conversation}
        for call in (yield from ScopeOperations.tool_calls.steps(self._scope, **where).all())[:1]:
            yield from ScopeOperations.log_tool_call.steps(
                self._scope,
                call.tool_name,
                call.arguments,
                _parsed(result),
                conversation_id=self._conversation,
                event_time=call.event_time,
                metadata=waiting | {"answered": True},
            )
            yield from ScopeOperations.delete_tool_calls.steps(self._scope, **where)


class ChatExchange(Exchange):
    field = "messages"

    def adding(self, context: str) -> Json:
        # One system message, and first, since many chat templates take no other.
        first, rest = self.history[0] if self.history else {}, self.sent
        if context and first.get("role") in ("system", "developer"):
            own = first.get("content") or ""
            added = f"\n\n{context}"
            both = own + added if isinstance(own, str) else [*own, {"type": "text", "text": added}]
            rest = [first | {"content": both}, *rest[1:]]
        elif context:
            rest = [{"role": "system", "content": context}, *rest]
        return self.request | {"messages": rest}

    def hear(self, reply: Any) -> None:
        for choice in (choice for choice in reply.choices or () if not choice.index):
            if message := getattr(choice, "delta", None) or getattr(choice, "message", None):
                self.text += message.content or ""
                for at, part in enumerate(message.tool_calls or ()):
                    call = self.calls[getattr(part, "index", at)]
                    call.id = part.id or call.id
                    if used := getattr(part, "function", None) or getattr(part, "custom", None):
                        call.name = used.name or call.name
                        call.arguments += getattr(used, "arguments", None) or getattr(
                            used, "input", ""
                        )


class ResponsesExchange(Exchange):
    field = "input"

    def adding(self, context: str) -> Json:
        # As instructions, which a later response does not inherit.
        instructions = "\n\n".join(filter(None, [self.request.get("instructions"), context]))
        request = self.request | ({"input": self.sent} if self.sent else {})
        return request | ({"instructions": instructions} if context else {})

    def hear(self, reply: Any) -> None:
        event = getattr(reply, "type", None)
        if event == "response.output_text.delta":
            self.text += reply.delta
        elif event in (None, "response.completed"):
            whole = reply.response if event else reply
            self.text = whole.output_text
            for at, item in enumerate(whole.output):
                if item.type == "function_call":
                    self.calls[at] = ToolCall(item.call_id, item.name, item.arguments)


def _is_the_models(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type") == "function_call"


def _text(item: Json) -> str:
    content = item.get("content") or item.get("output") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if isinstance(part, dict) and "text" in part)


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return loggable(json.loads(text))
    return loggable(text)
