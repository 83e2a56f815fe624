"""Exchanges that go through `turn`, so that the model reads the stored conversation."""

from abc import abstractmethod
from itertools import takewhile
from typing import Any

from memgrpc.client.chat import as_dict
from memgrpc.client.operations import ScopeOperations
from memgrpc.client.steps import Steps
from memgrpc.client.turn import INSTRUCTING_ROLES, Turn, joined
from memgrpc.integrations.openai.exchange import (
    ChatExchange,
    Exchange,
    Json,
    ResponsesExchange,
    ToolCall,
    text_of,
)

_MOST_SENT = 900  # of a longer chat, whose start is stored already; a turn takes 1,000
RESULTS = ("function_call_output", "custom_tool_call_output")


class TurnExchange(Exchange):
    _is_stored = False

    @abstractmethod
    def chat(self) -> list[Any]:
        """What the caller sent, as the messages of a chat."""

    @abstractmethod
    def taking(self, turn: Turn) -> Json:
        """The request that the model gets."""

    def _with_memory(self) -> Steps[Json]:
        turn = yield from self._turn(self.chat(), from_start=True)
        self._is_stored = True
        return self.taking(turn)

    def _save_messages(self, new: list[Json]) -> Steps[None]:
        reply: Json = {"role": "assistant", "content": self._prefill + self.text or None}
        if self.refusal:
            reply["refusal"] = self.refusal
        if self.calls:
            reply["tool_calls"] = [call.as_chat() for call in self.calls.values()]
        unsaved = [] if self._is_stored else self.chat()
        if reply["content"] or len(reply) > 2:
            unsaved.append(reply | self.extras)
        if unsaved:
            yield from self._turn(unsaved, store_only=True)

    def _turn(self, messages: list[Any], **more: Any) -> Steps[Turn]:
        leading, options = _instructions(messages), self._options
        return ScopeOperations.turn.steps(
            self._scope,
            self._conversation,
            leading + messages[len(leading) :][-_MOST_SENT:],
            options.max_tokens,
            options.window_tokens,
            only_relevant=options.only_relevant is not False,
            profile=options.profile,
            **more,
        )


class ChatTurn(TurnExchange, ChatExchange):
    def chat(self) -> list[Any]:
        return self.sent[: len(self.history)]

    def taking(self, turn: Turn) -> Json:
        return self.request | {"messages": turn.messages() + self.sent[len(self.history) :]}


class ResponsesTurn(TurnExchange, ResponsesExchange):
    def chat(self) -> list[Any]:
        """Items that a chat has no form for, such as reasoning, are not stored."""
        chat: list[Json] = []
        for item in self.history:
            call = ToolCall.of_item(item)
            if call or item.get("role") == "assistant":
                if not chat or chat[-1]["role"] != "assistant":
                    chat.append({"role": "assistant", "content": None})
                if call:
                    chat[-1].setdefault("tool_calls", []).append(call.as_chat())
                else:
                    chat[-1]["content"] = (chat[-1]["content"] or "") + text_of(item, "")
            elif item.get("type") in RESULTS:
                answer = {"tool_call_id": item.get("call_id"), "content": item.get("output")}
                chat.append({"role": "tool", **answer})
            elif item.get("role"):
                chat.append({"role": item["role"], "content": item.get("content")})
        return chat

    def taking(self, turn: Turn) -> Json:
        """The latest exchange goes as it was sent, since a model wants its reasoning back."""
        request, leading = dict(self.request), len(_instructions(self.history))
        if turn.standing:
            request["instructions"] = joined(request.get("instructions"), turn.standing)
        asked = latest_question(self.history)
        earlier, latest = self.sent[leading:asked], self.sent[asked:]
        if not (request.get("previous_response_id") or request.get("conversation")):
            stored = turn.overflow + turn.window
            at = latest_question(stored)
            earlier = _items(stored[:at])
            if asked == len(self.history):
                latest = _items(stored[at:]) + latest
        elif asked == len(self.history):  # the provider has the question, and what was recalled
            return request | {"input": self.sent}
        recalled = [{"role": "user", "content": turn.recalled}] if turn.recalled else []
        return request | {"input": self.sent[:leading] + earlier + recalled + latest}


def _instructions(messages: list[Any]) -> list[Any]:
    return list(takewhile(lambda m: as_dict(m).get("role") in INSTRUCTING_ROLES, messages))


def latest_question(items: list[Json]) -> int:
    places = (at for at in reversed(range(len(items))) if items[at].get("role") == "user")
    return next(places, len(items))


def _items(chat: list[Json]) -> list[Json]:
    """A chat's messages as the input of the Responses API."""
    items: list[Json] = []
    custom = set()
    for message in chat:
        if call_id := message.get("tool_call_id"):
            form = RESULTS[call_id in custom]
            items.append({"type": form, "call_id": call_id, "output": _content(message)})
        elif content := text_of(message) if message["role"] == "assistant" else _content(message):
            items.append({"role": message["role"], "content": content})
        for call in message.get("tool_calls") or ():
            is_custom = call.get("type") == "custom"
            form, own = (
                ("custom_tool_call", "custom") if is_custom else ("function_call", "function")
            )
            items.append({"type": form, "call_id": call["id"], **call[own]})
            custom.update([call["id"]] * is_custom)
    return items


def _content(message: Json) -> Any:
    """Parts that came by another API are given as their text."""
    content = message.get("content")
    is_own = isinstance(content, list) and all(p["type"].startswith("input_") for p in content)
    return content if is_own else text_of(message)
