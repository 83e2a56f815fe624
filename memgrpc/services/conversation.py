"""ConversationService. A conversation is nothing but the messages that name it."""

from dataclasses import dataclass

from memgrpc import times
from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Page,
    Reader,
    Searcher,
    Transaction,
    Writer,
    check_range,
    new_record,
)
from memgrpc.engine.deletion import delete_matching
from memgrpc.engine.derived import withdraw_messages
from memgrpc.engine.kinds import BLOB, MESSAGE, Source
from memgrpc.engine.transaction import missing
from memgrpc.errors import invalid
from memgrpc.search import Among, Order, Span
from memgrpc.store.vectors import vector_in
from memgrpc.v1 import conversation_pb2 as pb
from memgrpc.v1.common_pb2 import Filter

_MOST_AROUND = 50


@dataclass
class ConversationService:
    checks: Checks
    writer: Writer
    reader: Reader
    searcher: Searcher
    embedding: Embedding

    def append_messages(
        self, request: pb.AppendMessagesRequest, call: Call
    ) -> pb.AppendMessagesResponse:
        checks = self.checks
        scope = checks.scope(request.scope)
        checks.name("conversation_id", request.conversation_id, required=True)
        checks.batch("writes", request.writes)
        for at, write in enumerate(request.writes):
            MESSAGE.check(checks, f"writes[{at}].message", write.message)
        given = [
            (f"writes[{at}].vector", w.message, vector_in(w)) for at, w in enumerate(request.writes)
        ]
        vectors = self.embedding.for_writes(call, MESSAGE, given, request.validate_only)

        def plan(transaction: Transaction) -> pb.AppendMessagesResponse:
            reply = pb.AppendMessagesResponse()
            for at, write in enumerate(request.writes):
                message = new_record(write.message)
                message.conversation_id = request.conversation_id
                transaction.insert(MESSAGE, message, vectors[at], f"writes[{at}].message.id")
                reply.messages.append(message)
            return reply

        return self.writer.write(call, scope, request, plan)

    def list_messages(self, request: pb.ListMessagesRequest, call: Call) -> pb.ListMessagesResponse:
        self.checks.name("conversation_id", request.conversation_id)
        check_range("offset", request.offset, 0, 1e12)
        check_range("last", request.last, 0, 1e12)
        if request.offset and request.last:
            raise invalid("offset", "and last cannot be used together")
        named = (
            (Among("conversation", [request.conversation_id]),) if request.conversation_id else ()
        )
        order = Order(newest_first=False, last=request.last, skip=request.offset)
        return self.reader.page(request, pb.ListMessagesResponse, [Source(MESSAGE, named)], order)

    def list_conversations(
        self, request: pb.ListConversationsRequest, call: Call
    ) -> pb.ListConversationsResponse:
        page = Page(self.checks, request)
        passing, order = Filter(), Order(True, after=page.after, limit=page.size + 1)
        sources = self.reader.placed(request.scope, passing, [Source(MESSAGE)])
        spans, total = self.reader.indexes.spans(sources, passing, "conversation", order)
        items = ((span.position, _conversation(span)) for span in spans)
        return page.fill(pb.ListConversationsResponse(total_size=total), items)

    def get_messages(self, request: pb.GetMessagesRequest, call: Call) -> pb.GetMessagesResponse:
        self.checks.batch("message_ids", request.message_ids)
        self.checks.names("message_ids", request.message_ids, "max_batch")
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            found = {name: transaction.find(MESSAGE, name) for name in request.message_ids}
            if unstored := {name for name, message in found.items() if message is None}:
                for blob in BLOB.citing(transaction, unstored):
                    found |= {m.id: m for m in blob.messages if m.id in unstored}
        return pb.GetMessagesResponse(
            messages=filter(None, found.values()),
            missing_ids=[name for name, message in found.items() if message is None],
        )

    def delete_messages(
        self, request: pb.DeleteMessagesRequest, call: Call
    ) -> pb.DeleteMessagesResponse:
        response = pb.DeleteMessagesResponse
        if not request.message_ids:
            self.checks.deletion_filter(request)
            return delete_matching(
                self.writer, self.reader, call, request, response, MESSAGE, request.filter
            )
        if request.all or request.filter.ByteSize():
            raise invalid("message_ids", "cannot be used together with a filter or all")
        self.checks.names("message_ids", request.message_ids, "max_batch")

        def plan(transaction: Transaction) -> pb.DeleteMessagesResponse:
            deleted = set()
            for message_id in request.message_ids:
                if message := transaction.find(MESSAGE, message_id):
                    transaction.delete(MESSAGE, message)
                    deleted.add(message_id)
            transaction.gone_messages.update(request.message_ids)
            return response(deleted_count=len(deleted | withdraw_messages(transaction)))

        return self.writer.write(call, self.checks.scope(request.scope), request, plan, alone=True)

    def delete_conversation(
        self, request: pb.DeleteConversationRequest, call: Call
    ) -> pb.DeleteConversationResponse:
        name = request.conversation_id
        self.checks.name("conversation_id", name, required=True)
        named, absent = (
            Filter(conversation_ids=[name]),
            missing("conversation_id", name, "conversation"),
        )
        return delete_matching(
            self.writer,
            self.reader,
            call,
            request,
            pb.DeleteConversationResponse,
            MESSAGE,
            named,
            absent,
        )

    def search_messages(self, request: pb.SearchMessagesRequest, call: Call) -> bytes:
        check_range("around", request.around, 0, _MOST_AROUND)
        found = self.searcher.search(
            call, request.scope, request.query, [Source(MESSAGE)], around=request.around
        )
        return found.reply(pb.SearchMessagesResponse, "message")


def _conversation(messages: Span) -> pb.Conversation:
    conversation = pb.Conversation(id=str(messages.value), message_count=messages.size)
    times.set_time(conversation.start_time, messages.start_time)
    times.set_time(conversation.end_time, messages.end_time)
    return conversation
