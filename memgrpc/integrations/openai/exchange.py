"""One request to a model and its reply: what memory adds to it, and what it keeps of it."""

import json
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from memgrpc.client.operations import ScopeOperations
from memgrpc.client.steps import Steps
from memgrpc.client.turn import joined
from memgrpc.integrations.chats import LONGEST_QUERY
from memgrpc.integrations.link import or_warn
from memgrpc.integrations.plain_values import loggable, shortened
from memgrpc.text_files import cut

Json = dict[str, Any]
_LONGEST_TURN = 16 << 10  # most are sent whole, so that the server knows them by their text
_EARLIER_TURNS = 8


class Options(NamedTuple):
    max_tokens: int
    window_tokens: int
    only_relevant: bool | None
    profile: bool


@dataclass
class ToolCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    is_custom: bool = False  # its tool takes free text

    @staticmethod
    def of_item(item: Json) -> "ToolCall | None":
        """From an item of the Responses API."""
        if item.get("type") not in ("function_call", "custom_tool_call"):
            return None
        is_custom = item["type"] == "custom_tool_call"
        arguments = item.get("input" if is_custom else "arguments") or ""
        return ToolCall(item.get("call_id") or "", item.get("name") or "", arguments, is_custom)

    def as_chat(self) -> Json:
        form, field = ("custom", "input") if self.is_custom else ("function", "arguments")
        return {"id": self.id, "type": form, form: {"name": self.name, field: self.arguments}}


class Exchange(ABC):
    field: str  # of the request, which holds the history

    def __init__(
        self, scope: ScopeOperations, request: Json, conversation_id: str, options: Options
    ) -> None:
        self._scope, self._conversation = scope, conversation_id
        self._options = options
        given = request.get(self.field) or []
        self.sent = [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
        self.request = request
        self.history = [i.model_dump() if hasattr(i, "model_dump") else i for i in self.sent]
        self.text, self.calls = "", defaultdict[int, ToolCall](ToolCall)
        self.refusal, self.extras = "", Json()  # what else a provider put in its reply
        last = self.history[-1] if self.history else {}
        is_begun = last.get("role") == "assistant" and not last.get("tool_calls")
        self._prefill = text_of(self.history.pop()) if is_begun else ""  # the reply goes on from it

    @abstractmethod
    def hear(self, reply: Any) -> None:
        """Takes in a whole reply, or a chunk of one."""

    @abstractmethod
    def adding(self, context: str) -> Json:
        """The request with the context in it."""

    def with_context(self) -> Steps[Json]:
        with or_warn("this chat goes through without memory"):
            return (yield from self._with_memory())
        return self.adding("")

    def _with_memory(self) -> Steps[Json]:
        turns = [item for item in self.history if item.get("role") in ("user", "assistant")]
        while turns and turns[-1]["role"] != "user":
            turns.pop()
        asked = text_of(turns.pop()) if turns else ""
        earlier = [text for text in map(text_of, turns) if text][-_EARLIER_TURNS:]
        found = yield from ScopeOperations.context.steps(
            self._scope,
            cut(asked, LONGEST_QUERY),
            self._options.max_tokens,
            history=[shortened(text[:_LONGEST_TURN]) for text in earlier],
            only_relevant=bool(self._options.only_relevant),
        )
        return self.adding(found.text)

    def save(self) -> Steps[None]:
        with or_warn("this exchange was not saved, or not all of it"):
            yield from self._save()

    def _save(self) -> Steps[None]:
        """What came before the model last spoke was saved then."""
        spoken = [at for at, item in enumerate(self.history) if _is_the_models(item)]
        new = self.history[spoken[-1] + 1 :] if spoken else self.history
        yield from self._save_messages(new)
        for item in new:
            if call_id := item.get("tool_call_id") or ("output" in item and item.get("call_id")):
                yield from self._answer(call_id, text_of(item))
        for call in self.calls.values():
            yield from ScopeOperations.log_tool_call.steps(
                self._scope,
                call.name,
                _parsed(call.arguments),
                conversation_id=self._conversation,
                metadata={"call_id": call.id, "answered": False},
            )

    def _save_messages(self, new: list[Json]) -> Steps[None]:
        said = [("user", text_of(item)) for item in new if item.get("role") == "user"]
        turns = [
            {"id": str(uuid.uuid4()), "role": role, "content": text}
            for role, text in [*said, ("assistant", self._prefill + self.text)]
            if text.strip()
        ]
        yield from ScopeOperations.add_messages.steps(self._scope, self._conversation, turns)
        if turns and self._options.profile:
            yield from ScopeOperations.observe.steps(self._scope, turns)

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
            rest = [first | {"content": joined(first.get("content"), context)}, *rest[1:]]
        elif context:
            rest = [{"role": "system", "content": context}, *rest]
        return self.request | {"messages": rest}

    def hear(self, reply: Any) -> None:
        for choice in (choice for choice in reply.choices or () if not choice.index):
            if message := getattr(choice, "delta", None) or getattr(choice, "message", None):
                self.text += message.content or ""
                self.refusal += getattr(message, "refusal", None) or ""
                # Some providers want a model's reasoning back while it is using tools.
                if isinstance(thought := getattr(message, "reasoning_content", None), str):
                    self.extras["reasoning_content"] = (
                        self.extras.get("reasoning_content", "") + thought
                    )
                for at, part in enumerate(message.tool_calls or ()):
                    call = self.calls[getattr(part, "index", at)]
                    call.id = part.id or call.id
                    if used := getattr(part, "function", None) or getattr(part, "custom", None):
                        call.name = used.name or call.name
                        call.is_custom |= getattr(part, "type", None) == "custom"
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
                if call := ToolCall.of_item(vars(item)):
                    self.calls[at] = call


def _is_the_models(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type") == "function_call"


def text_of(item: Json, between: str = "\n") -> str:
    content = item.get("content") or item.get("output") or ""
    if isinstance(content, str):
        return content
    return between.join(
        part["text"] for part in content if isinstance(part, dict) and "text" in part
    )


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return loggable(json.loads(text))
    return loggable(text)
