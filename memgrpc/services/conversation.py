"""ConversationService. A conversation is nothing but the messages that name it."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from memgrpc import times
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.search import filters
from memgrpc.search.arrays import Bools
from memgrpc.search.selection import Selection
from memgrpc.search.signals.threads import threads_of
from memgrpc.search.view import View
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.checks import Checks, check_range
from memgrpc.services.core.paging import Page
from memgrpc.services.core.reader import Source, fill_page
from memgrpc.services.core.searcher import Found
from memgrpc.services.core.transaction import Transaction, new_record
from memgrpc.services.kinds import MESSAGE
from memgrpc.v1 import conversation_pb2 as pb
from memgrpc.v1.common_pb2 import Filter

_MOST_AROUND = 50


class ConversationService:
    def __init__(self, core: Core) -> None:
        self._core, self._checks = core, core.checks

    def append_messages(
        self, request: pb.AppendMessagesRequest, call: Call
    ) -> pb.AppendMessagesResponse:
        checks = self._checks
        scope = checks.scope(request.scope)
        checks.name("conversation_id", request.conversation_id, required=True)
        checks.batch("writes", request.writes)
        for at, write in enumerate(request.writes):
            check_message(checks, f"writes[{at}].message", write.message)
        given = [
            (f"writes[{at}].vector", w.message, w.vector) for at, w in enumerate(request.writes)
        ]
        vectors = self._core.embedding.for_writes(call, MESSAGE, given, request.validate_only)

        def plan(transaction: Transaction) -> pb.AppendMessagesResponse:
            reply = pb.AppendMessagesResponse()
            for at, write in enumerate(request.writes):
                message = new_record(write.message)
                message.conversation_id = request.conversation_id
                transaction.insert(MESSAGE, message, vectors[at], f"writes[{at}].message.id")
                reply.messages.append(message)
            return reply

        return self._core.writer.write(call, scope, request, plan)

    def list_messages(self, request: pb.ListMessagesRequest, call: Call) -> pb.ListMessagesResponse:
        self._checks.name("conversation_id", request.conversation_id)
        check_range("offset", request.offset, 0, 1e12)
        check_range("last", request.last, 0, 1e12)
        if request.offset and request.last:
            raise invalid("offset", "and last cannot be used together")
        page, reply = Page(self._checks, request), pb.ListMessagesResponse()

        def in_conversation(view: View) -> Bools:
            return view.facet("conversation").having([request.conversation_id], view.size)

        source = Source(MESSAGE, in_conversation if request.conversation_id else None)
        with self._core.reader.requested(request, source) as selection:
            if request.last and not page.after:
                latest = selection.in_order(request.last + 1, newest_first=True)
                if len(latest) > request.last:
                    page.after = selection.position(latest.item(-1))
            skip = 0 if page.after else request.offset
            fill_page(page, reply, reply.messages, selection, newest_first=False, skip=skip)
        return reply

    def list_conversations(
        self, request: pb.ListConversationsRequest, call: Call
    ) -> pb.ListConversationsResponse:
        scope, page = self._checks.scope(request.scope), Page(self._checks, request)
        reply = pb.ListConversationsResponse()
        with self._core.reader.select([(scope, Source(MESSAGE))], Filter()) as selection:
            conversations = list(_conversations(selection))
        later = (item for item in conversations if not page.after or item[0] < page.after)
        reply.next_page_token = page.fill(reply.conversations, later)
        reply.total_size = len(conversations)
        return reply

    def delete_conversation(
        self, request: pb.DeleteConversationRequest, call: Call
    ) -> pb.DeleteConversationResponse:
        scope, name = self._checks.scope(request.scope), request.conversation_id
        self._checks.name("conversation_id", name, required=True)

        def plan(transaction: Transaction) -> pb.DeleteConversationResponse:
            doomed = self._core.reader.matching(
                transaction, MESSAGE, Filter(conversation_ids=[name])
            )
            for message in doomed:
                transaction.delete(MESSAGE, message)
            if not doomed:
                problem = f"conversation_id {quoted(name)} names no conversation in this scope"
                raise NotFound(problem, field="conversation_id")
            return pb.DeleteConversationResponse(deleted_count=len(doomed))

        return self._core.writer.write(call, scope, request, plan, alone=True)

    def search_messages(
        self, request: pb.SearchMessagesRequest, call: Call
    ) -> pb.SearchMessagesResponse:
        check_range("around", request.around, 0, _MOST_AROUND)
        given = request.query.filter
        sides: dict[int, list[list[pb.Message]]] = {}  # by each hit's row

        def bring_turns(found: Found, selection: Selection) -> None:
            trust = Filter(trust_levels=given.trust_levels, min_trust=given.min_trust)
            trusted = [filters.select(view, trust) for view in selection.views]
            for hit in found.hits:
                at, row = selection.locate(hit.row)
                view = selection.views[at]
                sides[hit.row] = [
                    list(takewhile(found.fits, (view.record(r) for r in rows if trusted[at][r])))
                    for rows in threads_of(view, self._core.analyzer).around(row, request.around)
                ]

        extend = bring_turns if request.around else None
        sources = [Source(MESSAGE)]
        found = self._core.searcher.search(
            call, request.scope, request.query, sources, None, extend
        )
        reply = pb.SearchMessagesResponse(info=found.info)
        for hit in found.hits:
            before, after = sides.get(hit.row, ((), ()))
            reply.hits.add(message=hit.record, match=hit.match, before=before, after=after)
        return reply


def check_message(checks: Checks, field: str, message: pb.Message) -> None:
    checks.text(f"{field}.content", message.content, "max_content_bytes", True)
    checks.name(f"{field}.role", message.role, required=True)
    checks.name(f"{field}.speaker", message.speaker)
    checks.record(field, message)


def _conversations(selection: Selection) -> Iterator[tuple[bytes, pb.Conversation]]:
    """Each with the position of its last message, the latest first."""
    column = selection.views[0].facet("conversation")
    names = list(column.code_of)
    rows = selection.in_order(selection.size, newest_first=True)
    codes = column.code_by_row(selection.size)[rows]
    distinct, lasts, counts = np.unique(codes, return_index=True, return_counts=True)
    firsts = len(rows) - 1 - np.unique(codes[::-1], return_index=True)[1]
    for at in np.argsort(lasts).tolist():
        conversation = pb.Conversation(id=names[distinct[at]], message_count=int(counts[at]))
        times.set_time(conversation.start_time, int(selection.times[rows[firsts[at]]]))
        times.set_time(conversation.end_time, int(selection.times[rows[lasts[at]]]))
        yield selection.position(int(rows[lasts[at]])), conversation
