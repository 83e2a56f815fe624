"""TurnService. It reads before it writes, so a turn that fails at any step has stored nothing."""

from dataclasses import dataclass
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Reader,
    ScopeId,
    Transaction,
    Writer,
    check_range,
    copy_of,
    new_record,
)
from memgrpc.engine.kinds import MESSAGE
from memgrpc.engine.scopes import NOWHERE
from memgrpc.errors import invalid, quoted
from memgrpc.services.profile.blobs import put_blob
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.recall.contexts import Part
from memgrpc.services.turn.preview import ending_with, explained, turn_of
from memgrpc.services.turn.recalling import Recaller
from memgrpc.services.turn.recent import Recent, RecentTurns, State, state_of
from memgrpc.services.turn.repeats import Placement, place
from memgrpc.services.turn.said import (
    RESULT_ROLES,
    ROLES,
    SPEAKING_ROLES,
    Said,
    Transcript,
    instructions_in,
)
from memgrpc.services.turn.window import Window, window_of
from memgrpc.store.vectors import vector_in
from memgrpc.v1 import turn_pb2 as pb
from memgrpc.v1.profile_pb2 import Blob

_WINDOW_BUDGET = 2000
_USUAL_MESSAGE_TOKENS = 25  # sets how many messages are read at first
_MOST_READ_AT_FIRST = 1000
_SPARE_MESSAGES = 8  # beyond a window, which show that it is full


class _Draft(NamedTuple):
    """What a turn will change, if its scope is still as it was read."""

    state: State
    transcript: Transcript
    placement: Placement
    new: list[int]  # the places in the request of the messages to store
    standing: tuple[object, Part] | None  # from the turn before, if it still holds


@dataclass
class TurnService:
    checks: Checks
    writer: Writer
    reader: Reader
    embedding: Embedding
    recaller: Recaller
    flusher: Flusher
    recent: RecentTurns

    def turn(self, request: pb.TurnRequest, call: Call) -> pb.TurnResponse:
        scope, sent = self.checks.scope(request.scope), self._checked(request)
        draft = self._draft(request, sent, self._recent(scope, request))
        call.watch.lap("place")
        vectors = self._vectors(call, request, sent, draft.new)
        reply = pb.TurnResponse()
        if not request.store_only:
            window = self._window(call, request, draft, [sent[at] for at in draft.new])
            shown = window.overflow + window.messages
            self.checks.reply_size(sum([said.size for said in shown]))
            replaced = draft.placement.replaced
            recollection = self.recaller.recall(call, request, shown, replaced, draft.standing)
            recollection.add_to(reply)
            self._keep(call, request, draft, recollection.lasting, len(shown))
        stored: list[Said] | None = None
        final, wakes_flusher = draft, False

        def plan(transaction: Transaction) -> pb.TurnResponse:
            nonlocal final, stored, wakes_flusher
            if state_of(transaction) != final.state:
                final = self._draft(request, sent, self._recent_in(transaction, request))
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
            present = self._draft(request, [], self._recent(scope, request), is_replay=True)
            window = self._window(call, request, present, [])
        elif final is not draft:
            window = self._window(call, request, final, stored)
        else:
            for at, said in zip(draft.new, stored, strict=True):
                sent[at].message = said.message  # which the window holds, now with id and times
        _add_window(reply, window)
        return reply

    def preview_turn(self, request: pb.PreviewTurnRequest, call: Call) -> pb.PreviewTurnResponse:
        """The steps of a turn that only read."""
        turn = turn_of(self.checks, request)
        scope, sent = self.checks.scope(turn.scope), self._checked(turn)
        draft = self._draft(turn, sent, self._recent(scope, turn))
        if request.last_message_id:
            draft = draft._replace(placement=ending_with(call, draft.transcript, request))
            if not turn.query.HasField("reference_time"):
                turn.query.reference_time.CopyFrom(draft.placement.before[-1].message.event_time)
        window = self._window(call, turn, draft, [sent[at] for at in draft.new])
        shown, replaced = window.overflow + window.messages, draft.placement.replaced
        self.checks.reply_size(sum([said.size for said in shown]))
        as_of = request.as_of if request.HasField("as_of") else None
        recollection = self.recaller.recall(call, turn, shown, replaced, draft.standing, as_of)
        reply = explained(self.recaller.contexts, call, recollection, shown, replaced)
        _add_window(reply.turn, window)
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
            _check_role(f"messages[{at}]", said)
            said.message.ClearField("create_time")  # by which a stored message is told apart
        return sent

    def _recent(self, scope: ScopeId, request: pb.TurnRequest) -> Recent:
        with self.writer.read(scope) as transaction:
            return self._recent_in(transaction, request)

    def _recent_in(self, transaction: Transaction, request: pb.TurnRequest) -> Recent:
        found = self.recent.find(transaction, request.conversation_id)
        return found or Recent(state_of(transaction), [], False, None)

    def _keep(
        self,
        call: Call,
        request: pb.TurnRequest,
        draft: _Draft,
        standing: tuple[object, Part] | None,
        shown: int,
    ) -> None:
        if draft.state.partition == NOWHERE:  # which stands for every scope that is yet to be made
            return
        whole = draft.transcript.latest
        latest = whole[-shown - _SPARE_MESSAGES :]
        is_whole = draft.transcript.is_whole and len(latest) == len(whole)
        self.recent.keep(request.conversation_id, Recent(draft.state, latest, is_whole, standing))
        if call.is_erased:  # and so the cache may have been emptied just before
            self.recent.forget(draft.state.partition)

    def _draft(
        self, request: pb.TurnRequest, sent: list[Said], recent: Recent, is_replay: bool = False
    ) -> _Draft:
        partition, name = recent.state.partition, request.conversation_id
        transcript = Transcript(
            self.reader.indexes, partition, name, recent.latest, recent.is_whole
        )
        if not transcript.latest:
            budget = 0 if request.store_only else request.window_tokens or _WINDOW_BUDGET
            likely = min(budget // _USUAL_MESSAGE_TOKENS, _MOST_READ_AT_FIRST)
            transcript.read_back(len(sent) + likely + _SPARE_MESSAGES)
        first, regenerate = instructions_in(sent), request.regenerate and not is_replay
        placement = place(transcript, sent[first:], regenerate, request.from_start)
        new = list(range(first + placement.known, len(sent)))
        if any(sent[at].message.id for at in new):
            with self.writer.read_partition(partition) as transaction:
                new = [at for at in new if not _is_stored(transaction, request, sent[at])]
        return _Draft(recent.state, transcript, placement, new, recent.standing)

    def _vectors(
        self, call: Call, request: pb.TurnRequest, sent: list[Said], new: list[int]
    ) -> dict[int, bytes | None]:
        """The embedder's cache keeps them, so the search does not run the model again."""
        writes = [
            (f"messages[{n}].vector", sent[n].message, vector_in(request.messages[n])) for n in new
        ]
        return dict(zip(new, self.embedding.for_writes(call, MESSAGE, writes), strict=True))

    def _window(
        self, call: Call, request: pb.TurnRequest, draft: _Draft, new: list[Said]
    ) -> Window:
        budget, counter = request.window_tokens or _WINDOW_BUDGET, self.embedding.counter(call)
        messages = draft.placement.before + new
        while True:
            window = window_of(messages, budget, counter)
            has_question = not all(said.is_reply for said in messages)
            if draft.placement.is_branch or (window.is_full and has_question):
                return window
            earlier = draft.transcript.read_back(2 * len(messages) + 8)
            if not earlier:
                return window
            messages = earlier + messages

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
            if message.role in SPEAKING_ROLES and message.content.strip():
                blob.messages.append(message)
                blob.messages[-1].ClearField("chat_json")
        if not blob.messages:
            return False
        tokens = sum(count(message.content) for message in blob.messages)
        return put_blob(transaction, self.flusher, blob, tokens).changes_plans


def _add_window(reply: pb.TurnResponse, window: Window) -> None:
    reply.window.extend([said.message for said in window.messages])
    reply.overflow.extend([said.message for said in window.overflow])
    reply.window_token_count = window.tokens
    reply.info.warnings.extend(window.warnings)


def _check_role(field: str, said: Said) -> None:
    """Any other role would be no query, feed no profile, and be refused by the provider."""
    role = said.message.role
    if role not in ROLES:
        raise invalid(f"{field}.role", f"is {quoted(role)}; choose from {', '.join(ROLES)}")
    if role in RESULT_ROLES and not said.chat.results:
        raise invalid(f"{field}.{'tool_call_id' if role == 'tool' else 'name'}", "is required")


def _is_stored(transaction: Transaction, request: pb.TurnRequest, said: Said) -> bool:
    there = said.message.id and transaction.find(MESSAGE, said.message.id)
    return bool(
        there and there.conversation_id == request.conversation_id and said.repeats(Said(there))
    )
