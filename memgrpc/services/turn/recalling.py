"""Shares a turn's budget between what stands and what is recalled, and makes its query."""

from dataclasses import dataclass
from typing import NamedTuple

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc.engine import Call, Checks, Embedding, Writer
from memgrpc.services.recall.contexts import Contexts, Part
from memgrpc.services.turn.said import SPEAKING_ROLES, Said
from memgrpc.store import keys
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.recall_pb2 import BuildContextRequest, BuildContextResponse
from memgrpc.v1.search_pb2 import Query
from memgrpc.v1.turn_pb2 import TurnRequest, TurnResponse

_BUDGET = 1000
_STANDING_SHARE = 0.6
_HISTORY_TURNS = 6


class Recollection(NamedTuple):
    asked: BuildContextRequest  # for what is recalled
    standing: Part
    recalled: Part
    lasting: tuple[object, Part] | None  # the standing part, if only a write can change it

    def add_to(self, reply: TurnResponse) -> None:
        standing, recalled = self.standing.reply, self.recalled.reply
        reply.standing, reply.recalled = standing.text, recalled.text
        reply.counter = standing.counter
        reply.omitted_pinned_ids.extend(standing.omitted_pinned_ids)
        for part in (standing, recalled):
            reply.items.extend(part.items)
            reply.ids.extend(part.ids)
            reply.token_count += part.token_count
            reply.info.MergeFrom(part.info)


@dataclass
class Recaller:
    checks: Checks
    writer: Writer
    embedding: Embedding
    contexts: Contexts

    def recall(
        self,
        call: Call,
        request: TurnRequest,
        shown: list[Said],
        replaced: list[Said],
        earlier: tuple[object, Part] | None,
        as_of: Timestamp | None = None,
    ) -> Recollection:
        budget = request.max_tokens or _BUDGET
        asked = BuildContextRequest(
            scope=request.scope,
            query=request.query,
            kinds=request.kinds,
            workspaces=request.workspaces,
            collection=request.collection,
            lenient_filter=request.lenient_filter,
            max_tokens=budget,
            as_of=as_of,
        )
        options = self.embedding.counter(call).name, asked.SerializeToString()
        if earlier and earlier[0] == options:
            standing, lasts = earlier[1], True
        else:
            standing = self._standing(call, asked, budget)
            lasts = self._lasts(request, standing)
        recalled = Part(BuildContextResponse(), [])
        asked.max_tokens = budget - standing.reply.token_count
        asked.only_relevant = request.only_relevant or not request.HasField("only_relevant")
        self._complete(asked.query, request, shown)
        if asked.max_tokens > 0:
            stored = [said.message for said in shown if said.message.HasField("create_time")]
            call.at_hand = stored[-2 * _HISTORY_TURNS :]
            # The replies that this turn replaces are not deleted until it writes.
            unwanted = [*standing.records, *stored, *(said.message for said in replaced)]
            recalled = self.contexts.recalled(call, asked, unwanted)
        return Recollection(asked, standing, recalled, (options, standing) if lasts else None)

    def _standing(self, call: Call, asked: BuildContextRequest, budget: int) -> Part:
        asked.max_tokens = max(1, int(_STANDING_SHARE * budget))
        standing = self.contexts.standing(call, asked)
        if standing.reply.omitted_pinned_ids:  # they come before what is recalled
            asked.max_tokens = budget
            standing = self.contexts.standing(call, asked)
        return standing

    def _lasts(self, request: TurnRequest, standing: Part) -> bool:
        """Not if the clock, or a write to another scope, may change it."""
        if request.query.further_scopes or standing.reply.omitted_pinned_ids:
            return False
        if any(isinstance(one, Memory) and one.HasField("expire_time") for one in standing.records):
            return False
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            return not transaction.snapshot.count(keys.TIMED)

    def _complete(self, query: Query, request: TurnRequest, shown: list[Said]) -> None:
        """The user's latest message stays the query while tools are run to answer it."""
        at = next((n for n in reversed(range(len(shown))) if shown[n].chat.role == "user"), None)
        if at is None:
            return
        question = shown[at].message
        if not query.text and not query.vector:
            most = self.checks.settings.max_query_bytes
            query.text = question.content[:most].encode()[:most].decode(errors="ignore")
            if request.messages and at == len(shown) - 1:
                query.vector.extend(request.messages[-1].vector)
        if not query.history:
            chats = (said.chat for said in shown[:at][-4 * _HISTORY_TURNS :])
            texts = [chat.text for chat in chats if chat.text and chat.role in SPEAKING_ROLES]
            query.history.extend(texts[-_HISTORY_TURNS:])
        # A chat that is replayed counts from its own time, and one that is resumed from now.
        given = (w.message.event_time for w in request.messages if w.message.HasField("event_time"))
        if not query.HasField("reference_time") and question.event_time in given:
            query.reference_time.CopyFrom(question.event_time)
