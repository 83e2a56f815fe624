from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from memgrpc.client import requests
from memgrpc.client.chat import chat_write
from memgrpc.client.methods import Scoped, operation
from memgrpc.client.results import chat_dict, log, warn_if_keyword_only
from memgrpc.client.steps import Steps
from memgrpc.client.turn import INSTRUCTING_ROLES, Turn, TurnPreview
from memgrpc.client.values import Names, Time, choices, listed, positive, timestamp
from memgrpc.errors import InvalidArgument, invalid, quoted
from memgrpc.v1 import turn_pb2 as pb
from memgrpc.v1.conversation_pb2 import MessageWrite
from memgrpc.v1.recall_pb2 import RecordKind


class TurnOperations(Scoped):
    @operation
    def turn(
        self,
        /,
        conversation_id: str,
        messages: Iterable[Any] = (),
        max_tokens: int = 1000,
        window_tokens: int = 2000,
        *,
        only_relevant: bool = True,
        profile: bool = True,
        store_only: bool = False,
        regenerate: bool = False,
        from_start: bool = False,
        query: str = "",
        limit: int | None = None,
        kinds: Names | None = None,
        workspaces: Names | None = None,
        collection: str | None = None,
        lenient_filter: bool = False,
        request_id: str | None = None,
        **options: Any,
    ) -> Steps[Turn]:
        """Stores a chat's new messages, and returns `standing`, `recalled` and `window`."""
        writes = _writes(messages)
        reply = yield self._request(
            pb.TurnRequest,
            conversation_id=conversation_id,
            messages=writes,
            max_tokens=positive("max_tokens", max_tokens),
            window_tokens=positive("window_tokens", window_tokens),
            only_relevant=only_relevant,
            skip_profile=not profile,
            store_only=store_only,
            regenerate=regenerate,
            from_start=from_start,
            query=requests.query_of(query, limit, options),
            kinds=choices("kinds", RecordKind, kinds),
            workspaces=listed("workspaces", workspaces),
            collection=collection,
            lenient_filter=lenient_filter,
            request_id=request_id,
        )
        warn_if_keyword_only(reply.info)
        if reply.omitted_pinned_ids:
            log.warning("pinned memories do not fit in a turn's %s tokens", max_tokens)
        return Turn(reply, _instructions(writes), store_only)

    @operation
    def preview_turn(
        self,
        /,
        conversation_id: str,
        messages: Iterable[Any] = (),
        max_tokens: int = 1000,
        window_tokens: int = 2000,
        *,
        last_message_id: str | None = None,
        as_of: Time | None = None,
        only_relevant: bool = True,
        query: str = "",
        limit: int | None = None,
        kinds: Names | None = None,
        workspaces: Names | None = None,
        collection: str | None = None,
        lenient_filter: bool = False,
        **options: Any,
    ) -> Steps[TurnPreview]:
        """What `turn` would return, from which records, or why it is silent. Stores nothing."""
        writes = _writes(messages)
        reply = yield self._request(
            pb.PreviewTurnRequest,
            conversation_id=conversation_id,
            messages=writes,
            last_message_id=last_message_id,
            as_of=timestamp("as_of", as_of),
            max_tokens=positive("max_tokens", max_tokens),
            window_tokens=positive("window_tokens", window_tokens),
            only_relevant=only_relevant,
            query=requests.query_of(query, limit, options),
            kinds=choices("kinds", RecordKind, kinds),
            workspaces=listed("workspaces", workspaces),
            collection=collection,
            lenient_filter=lenient_filter,
        )
        return TurnPreview(reply, _instructions(writes))


def _instructions(writes: list[MessageWrite]) -> list[dict[str, Any]]:
    chats = (chat_dict(write.message) for write in writes)
    return list(takewhile(lambda chat: chat["role"] in INSTRUCTING_ROLES, chats))


def _writes(messages: Iterable[Any]) -> list[MessageWrite]:
    is_one = isinstance(messages, str | bytes | Mapping) or hasattr(messages, "model_dump")
    if is_one or not isinstance(messages, Iterable):
        raise invalid("messages", f"must be a list of messages, not {quoted(messages)}")
    writes = []
    for at, message in enumerate(messages):
        try:
            writes.append(chat_write(message))
        except InvalidArgument as error:
            place = f"messages[{at}]"
            raise InvalidArgument(f"{place}: {error}", field=place, reason=error.reason) from None
    return writes
