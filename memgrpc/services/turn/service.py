"""TurnService. It reads before it writes, so a turn that fails at any step has stored nothing."""

from dataclasses import dataclass
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Reader,
    Transaction,
    Writer,
    check_range,
    copy_of,
    new_record,
)
from memgrpc.engine.kinds import MESSAGE
from memgrpc.services.profile.blobs import put_blob
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.recall.contexts import Contexts
from memgrpc.services.turn.repeats import Placement, place
from memgrpc.services.turn.said import Said, Transcript, instructions_in
from memgrpc.services.turn.window import Window, window_of
from memgrpc.v1 import turn_pb2 as pb
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.profile_pb2 import Blob
from memgrpc.v1.recall_pb2 import BuildContextRequest

_BUDGET, _WINDOW_BUDGET = 1000, 2000
_STANDING_SHARE = 0.6
_USUAL_MESSAGE_TOKENS = 25  # sets how many messages are read at first
_MOST_READ_AT_FIRST = 1000
_HISTORY_TURNS = 6
_SPEAKERS = ("user", "assistant")


class _Draft(NamedTuple):
    """What a turn will change, if its scope is still as it was read."""

    read_at: tuple[int, ...]  # the partition, its epoch and its revision
    transcript: Transcript
    placement: Placement
    new: list[int]  # the places in the request of the messages to store


@dataclass
class TurnService:
    checks: Checks
    writer: Writer
    reader: Reader
    embedding: Embedding
    contexts: Contexts
    flusher: Flusher

    def turn(self, request: pb.TurnRequest, call: Call) -> pb.TurnResponse:
        scope, sent = self.checks.scope(request.scope), self._checked(request)
        with self.writer.read(scope) as transaction:
            read_at = _state(transaction)
        draft = self._draft(request, sent, read_at)
        call.watch.lap("place")
        vectors = self._vectors(call, request, sent, draft.new)
        reply = pb.TurnResponse()
        if not request.store_only:
            window = self._window(call, request, draft, [sent[at] for at in draft.new])
            self._recall(call, request, window, reply)
            self.checks.reply_size(sum(s.message.ByteSize() for s in _shown(window)))
        stored: list[Said] | None = None
        final, wakes_flusher = draft, False

        def plan(transaction: Transaction) -> pb.TurnResponse:
            nonlocal final, stored, wakes_flusher
            if _state(transaction) != final.read_at:
                final = self._draft(request, sent, _state(transaction))
            stored = self._store(transaction, request, sent, final, vectors)
            wakes_flusher = not request.skip_profile and self._feed(transaction, stored)
            replaced = [said.message for said in final.placement.replaced]
            for message in replaced:
                transaction.delete(MESSAGE, message)
            return pb.TurnResponse(
                stored_ids=[said.message.id for said in stored],
                replaced_ids=[message.id for message in replaced],
            )

        reply.MergeFrom(self.writer.write(call, scope, request, plan, alone=True))
        if wakes_flusher:
            self.flusher.attend(scope)
        if request.store_only:
            return reply
        if stored is None:  # a replay, after which the conversation may have gone on
            window = self._window(call, request, self._draft(request, [], read_at, True), [])
        elif final is not draft:
            window = self._window(call, request, final, stored)
        else:
            for at, said in zip(draft.new, stored, strict=True):
                sent[at].message = said.message  # which the window holds, now with id and times
        reply.window.extend([said.message for said in window.messages])
        reply.overflow.extend([said.message for said in window.overflow])
        reply.window_token_count = window.tokens
        reply.info.warnings.extend(window.warnings)
        return reply

    def _checked(self, request: pb.TurnRequest) -> list[Said]:
        checks = self.checks
        checks.name("conversation_id", request.conversation_id, required=True)
        checks.within("messages", len(request.messages), "max_batch", "items")
        check_range("max_tokens", request.max_tokens, 0, 1e6)
        check_range("window_tokens", request.window_tokens, 0, 1e6)
        sent = [Said(copy_of(write.message)) for write in request.messages]
        for at, said in enumerate(sent):
            MESSAGE.check(checks, f"messages[{at}]", said.message)
        return sent

    def _draft(
        self,
        request: pb.TurnRequest,
        sent: list[Said],
        read_at: tuple[int, ...],
        is_replay: bool = False,
    ) -> _Draft:
        budget = 0 if request.store_only else request.window_tokens or _WINDOW_BUDGET
        count = len(sent) + 8 + min(budget // _USUAL_MESSAGE_TOKENS, _MOST_READ_AT_FIRST)
        transcript = Transcript(self.reader.indexes, read_at[0], request.conversation_id, count)
        first, regenerate = instructions_in(sent), request.regenerate and not is_replay
        placement = place(transcript, sent[first:], regenerate, request.from_start)
        new = list(range(first + placement.known, len(sent)))
        if any(sent[at].message.id for at in new):
            with self.writer.read_partition(read_at[0]) as transaction:
                new = [at for at in new if not _is_stored(transaction, request, sent[at])]
        return _Draft(read_at, transcript, placement, new)

    def _vectors(
        self, call: Call, request: pb.TurnRequest, sent: list[Said], new: list[int]
    ) -> dict[int, bytes | None]:
        """The embedder's cache keeps them, so the search does not run the model again."""
        writes = [
            (f"messages[{n}].vector", sent[n].message, request.messages[n].vector) for n in new
        ]
        return dict(zip(new, self.embedding.for_writes(call, MESSAGE, writes), strict=True))

    def _window(
        self, call: Call, request: pb.TurnRequest, draft: _Draft, new: list[Said]
    ) -> Window:
        budget, count = request.window_tokens or _WINDOW_BUDGET, self.embedding.counter(call).count
        messages = draft.placement.before + new
        while True:
            window = window_of(messages, budget, count)
            has_question = not all(said.is_reply for said in messages)
            if draft.placement.is_branch or (window.is_full and has_question):
                return window
            earlier = draft.transcript.read_back(2 * len(messages) + 8)
            if not earlier:
                return window
            messages = earlier + messages

    def _recall(
        self, call: Call, request: pb.TurnRequest, window: Window, reply: pb.TurnResponse
    ) -> None:
        budget = request.max_tokens or _BUDGET
        asked = BuildContextRequest(
            scope=request.scope,
            query=request.query,
            kinds=request.kinds,
            workspaces=request.workspaces,
            collection=request.collection,
            lenient_filter=request.lenient_filter,
            max_tokens=max(1, int(_STANDING_SHARE * budget)),
        )
        standing = self.contexts.standing(call, asked)
        if standing.reply.omitted_pinned_ids:  # they come before what is recalled
            asked.max_tokens = budget
            standing = self.contexts.standing(call, asked)
        parts = [standing.reply]
        asked.max_tokens = budget - standing.reply.token_count
        asked.only_relevant = request.only_relevant or not request.HasField("only_relevant")
        shown = [said.message for said in _shown(window)]
        self._set_query(asked, request, shown)
        if asked.max_tokens > 0:
            stored = [message for message in shown if message.HasField("create_time")]
            parts.append(self.contexts.recalled(call, asked, standing, stored))
            reply.recalled = parts[1].text
        reply.standing, reply.counter = parts[0].text, parts[0].counter
        reply.omitted_pinned_ids.extend(parts[0].omitted_pinned_ids)
        for part in parts:
            reply.items.extend(part.items)
            reply.ids.extend(part.ids)
            reply.token_count += part.token_count
            reply.info.MergeFrom(part.info)

    def _set_query(
        self, asked: BuildContextRequest, request: pb.TurnRequest, shown: list[Message]
    ) -> None:
        """The user's latest message stays the query while tools are run to answer it."""
        query = asked.query
        at = next((n for n in reversed(range(len(shown))) if shown[n].role == "user"), None)
        if at is None:
            return
        if not query.text and not query.vector:
            most = self.checks.settings.max_query_bytes
            query.text = shown[at].content[:most].encode()[:most].decode(errors="ignore")
            if request.messages and at == len(shown) - 1:
                query.vector.extend(request.messages[-1].vector)
        if not query.history:
            earlier = [m.content for m in shown[:at][-4 * _HISTORY_TURNS :] if m.role in _SPEAKERS]
            query.history.extend([text for text in earlier if text][-_HISTORY_TURNS:])
        if not query.HasField("reference_time") and shown[at].HasField("event_time"):
            query.reference_time.CopyFrom(shown[at].event_time)

    def _store(
        self,
        transaction: Transaction,
        request: pb.TurnRequest,
        sent: list[Said],
        draft: _Draft,
        vectors: dict[int, bytes | None],
    ) -> list[Said]:
        stored = []
        latest = max(
            (times.micros(s.message.event_time) for s in draft.placement.before[-1:]), default=0
        )
        for at in draft.new:
            message = new_record(sent[at].message)
            message.conversation_id = request.conversation_id
            # A clock that is ahead, the caller's or another node's, must not put a reply first.
            if not sent[at].message.HasField("event_time"):
                times.set_time(message.event_time, max(latest, times.micros(message.event_time)))
            latest = times.micros(message.event_time)
            transaction.insert(MESSAGE, message, vectors.get(at), f"messages[{at}].id")
            stored.append(Said(message))
        return stored

    def _feed(self, transaction: Transaction, stored: list[Said]) -> bool:
        """Buffers what people said for the profile. Returns whether the flusher must be told."""
        blob, count = Blob(type="chat"), self.embedding.counter().count
        for message in (said.message for said in stored):
            if message.role in _SPEAKERS and message.content.strip():
                blob.messages.append(message)
                blob.messages[-1].ClearField("chat_json")
        if not blob.messages:
            return False
        tokens = sum(count(message.content) for message in blob.messages)
        return put_blob(transaction, self.flusher, blob, tokens).changes_plans


def _state(transaction: Transaction) -> tuple[int, ...]:
    return transaction.partition, *transaction.snapshot.head[:2]


def _shown(window: Window) -> list[Said]:
    return window.overflow + window.messages


def _is_stored(transaction: Transaction, request: pb.TurnRequest, said: Said) -> bool:
    there = said.message.id and transaction.find(MESSAGE, said.message.id)
    return bool(
        there and there.conversation_id == request.conversation_id and said.repeats(Said(there))
    )
