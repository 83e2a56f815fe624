from collections.abc import Iterable
from typing import Any, Unpack

from memgrpc.client import requests
from memgrpc.client.chat import message_write
from memgrpc.client.methods import Scoped, listing, operation
from memgrpc.client.requests import Filters, NewMessage, SearchOptions
from memgrpc.client.results import Hit, Hits, Message, Result, hits_of
from memgrpc.client.steps import Pages, Steps, in_batches
from memgrpc.client.values import positive
from memgrpc.errors import invalid, quoted
from memgrpc.v1 import conversation_pb2 as pb


class ConversationOperations(Scoped):
    @operation
    def add_messages(
        self,
        conversation_id: str,
        messages: Iterable[Any],
        *,
        request_id: str | None = None,
    ) -> Steps[list[Message]]:
        """Appends messages: dicts of `add_message`'s arguments, or OpenAI's or Anthropic's."""
        stored = yield from in_batches(
            messages,
            message_write,
            lambda writes: self._request(
                pb.AppendMessagesRequest,
                conversation_id=conversation_id,
                writes=writes,
                request_id=request_id,
            ),
            "messages",
        )
        return list(map(Message, stored))

    @operation
    def add_message(
        self,
        conversation_id: str,
        role: str,
        content: str,
        *,
        request_id: str | None = None,
        **fields: Unpack[NewMessage],
    ) -> Steps[Message]:
        """Appends one message."""
        message = {"role": role, "content": content, **fields}
        (stored,) = yield from ConversationOperations.add_messages.steps(
            self, conversation_id, [message], request_id=request_id
        )
        return stored

    @listing
    def messages(
        self,
        /,
        conversation_id: str | None = None,
        *,
        last: int | None = None,
        offset: int = 0,
        page_size: int = 500,
        **filters: Any,
    ) -> Pages[Message]:
        """Iterates in order over one conversation or all: from `offset`, or the `last` N."""
        request = self._request(
            pb.ListMessagesRequest,
            filter=requests.filter_of({**filters, "conversation_id": conversation_id}),
            last=positive("last", last),
            offset=offset,
            page_size=page_size,
        )
        return Pages(request, "messages")

    @listing
    def conversations(self, *, page_size: int = 500) -> Pages[Result]:
        """Iterates over conversations (`id`, `message_count` and their times), latest first."""
        request = self._request(pb.ListConversationsRequest, page_size=page_size)
        return Pages(request, "conversations")

    @operation
    def get_messages(self, ids: Iterable[str | Result]) -> Steps[list[Message]]:
        """The messages with these ids, or that these `sources` name. Unknown ones are left out."""
        if not (wanted := _message_ids(ids)):
            return []
        reply = yield self._request(pb.GetMessagesRequest, message_ids=wanted)
        return list(map(Message, reply.messages))

    @operation
    def delete_messages(
        self,
        ids: Iterable[str | Result] | None = None,
        *,
        all: bool = False,
        request_id: str | None = None,
        **filters: Unpack[Filters],
    ) -> Steps[int]:
        """Deletes messages by id or by filters, with what rests on them alone. Returns how many."""
        wanted = None if ids is None else _message_ids(ids)
        if wanted == []:  # which must not leave the filters to choose
            return 0
        reply = yield self._request(
            pb.DeleteMessagesRequest,
            message_ids=wanted,
            filter=requests.deletion_filter(filters),
            all=all,
            request_id=request_id,
        )
        return int(reply.deleted_count)

    @operation
    def delete_conversation(
        self, conversation_id: str, *, request_id: str | None = None
    ) -> Steps[int]:
        """Deletes a conversation as `delete_messages` would, or raises NotFound."""
        reply = yield self._request(
            pb.DeleteConversationRequest, conversation_id=conversation_id, request_id=request_id
        )
        return int(reply.deleted_count)

    @operation
    def search_messages(
        self, query: str = "", limit: int = 10, *, around: int = 0, **options: Unpack[SearchOptions]
    ) -> Steps[Hits[Hit]]:
        """Finds messages. With `around`, each hit has that many turns `before` and `after` it."""
        wanted = requests.query_of(query, limit, options)
        reply = yield self._request(pb.SearchMessagesRequest, query=wanted, around=around)
        return hits_of(reply)


def _message_ids(given: Iterable[str | Result]) -> list[str]:
    """Of ids, messages or sources. A source that is a summary names no message."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise invalid("ids", f"must be a list, not {quoted(given)}")
    ids = []
    for item in given:
        if not isinstance(item, Result):
            ids.append(item)
        elif found := item.message_id if hasattr(item, "message_id") else item.id:
            ids.append(found)
    return ids
