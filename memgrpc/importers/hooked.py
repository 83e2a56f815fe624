"""Finds what a coding agent's hooks have already stored of a chat, under ids of their own."""

from collections import Counter
from typing import NamedTuple

from memgrpc import times
from memgrpc.client.blocking import Client
from memgrpc.importers.reading import value_of
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.transfer_pb2 import Record

_HOOK_DELAY = 60 * times.SECOND  # the most that a hook's time may be after the transcript's
_COMPARED_CHARACTERS = 200  # a hook cuts a long message


class _Stored(NamedTuple):
    messages: Counter[tuple[str, str]]
    span: range  # of the times at which the hooks were at work


class Hooked:
    """A message is known by its text. A hook may give a tool another name and other arguments than
    the transcript does, so a call is known by being made while the hooks were at work."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._chats: dict[tuple[bytes, str], _Stored] = {}

    def has(self, record: Record) -> bool:
        if record.HasField("memory"):
            return False
        value = value_of(record)
        chat = record.scope.SerializeToString(), value.conversation_id
        if chat not in self._chats:
            self._chats[chat] = self._stored(record)
        messages, span = self._chats[chat]
        moment = times.micros(value.event_time)
        if record.HasField("tool_call"):
            return moment in span
        if not span or moment < span.start - _HOOK_DELAY:
            return False
        messages[_said(value)] -= 1
        return messages[_said(value)] >= 0

    def _stored(self, record: Record) -> _Stored:
        ids, value = record.scope, value_of(record)
        scope = self._client.scope(ids.user_id, ids.model_id, ids.namespace or None)
        # A hook names the program as the agent, and an import names it as the source.
        own = {"conversation_id": value.conversation_id, "agent": value.provenance.source}
        messages = [each.proto for each in scope.messages(**own)]
        calls = [each.proto for each in scope.tool_calls(**own)]
        moments = [times.micros(each.event_time) for each in messages + calls]
        span = range(min(moments), max(moments) + 1) if moments else range(0)
        return _Stored(Counter(map(_said, messages)), span)


def _said(message: Message) -> tuple[str, str]:
    return message.role, " ".join(message.content.split())[:_COMPARED_CHARACTERS]
