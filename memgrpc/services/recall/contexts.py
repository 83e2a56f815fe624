"""Chooses the records of a context: those that stand whatever the query, and those it finds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Kind,
    Reader,
    Writer,
    check_range,
    check_time,
    copy_of,
)
from memgrpc.engine.kinds import ENTRY, EVENT, MEMORY, MESSAGE, PASSAGE, Hit
from memgrpc.engine.kinds.memory import due_by, pinned_at
from memgrpc.errors import invalid
from memgrpc.search import Order
from memgrpc.services.profile.buffer import Buffer
from memgrpc.services.profile.entries import chosen
from memgrpc.services.recall.finder import API_KINDS, API_NUMBERS, Finder
from memgrpc.services.recall.prompt import Prompt
from memgrpc.services.recall.retellings import without_retellings
from memgrpc.store import keys
from memgrpc.text.snippets import WIDTH
from memgrpc.v1 import recall_pb2 as pb
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.profile_pb2 import Event
from memgrpc.v1.search_pb2 import Match, Query

_BUDGET = 1000
_SHORTEST_LINE = 16  # tokens
_PROFILE_RATIO = 0.6
_BUFFERED_BLOBS = 200
_MOST_REMINDERS = 20
_HOW_A_QUERY_READS = (
    "text",
    "history",
    "reference_time",
    "time_zone",
    "disabled_signals",
    "disabled_signal_names",
)
_USUAL_KINDS = [kind for kind in API_KINDS.values() if kind.in_context]


class Part(NamedTuple):
    reply: pb.BuildContextResponse
    hits: list[Hit]  # those that its text holds

    @property
    def records(self) -> list[Proto]:
        return [hit.record for hit in self.hits]


@dataclass
class Contexts:
    checks: Checks
    writer: Writer
    reader: Reader
    embedding: Embedding
    finder: Finder

    def build(self, call: Call, request: pb.BuildContextRequest) -> pb.BuildContextResponse:
        prompt, kinds = self._begin(call, request)
        reply, ratio, known = pb.BuildContextResponse(), _ratio(request), self._known(request)
        pinned = self._pinned(request) if MEMORY in kinds else []
        # With only_relevant, a pinned memory that answers the query must not bring others along.
        shown = [hit.record for hit in pinned] if request.only_relevant else []
        prompt.pin(pinned := _besides(pinned, known))
        if ENTRY in kinds and not request.only_relevant:
            kinds.remove(ENTRY)
            prompt.add(_besides(self._entries(call, request), known), int(ratio * prompt.budget))
        if request.profile.strict_ratio:
            prompt.room = min(prompt.room, round((1 - ratio) * prompt.budget))
        self._with_found(call, request, kinds, prompt, reply, shown + known, known)
        _note_omitted(reply, pinned, prompt.budget)
        return reply

    def standing(self, call: Call, request: pb.BuildContextRequest) -> Part:
        """The pinned memories, then the profile in what is left. The query's text is not read, so
        the same records give the same bytes."""
        prompt, kinds = self._begin(call, request)
        reply = pb.BuildContextResponse()
        pinned = self._pinned(request) if MEMORY in kinds else []
        prompt.pin(pinned)
        if ENTRY in kinds:
            prompt.add(self._entries(call, request), prompt.room)
        hits = _finish(prompt, reply)
        _note_omitted(reply, pinned, prompt.budget)
        return Part(reply, hits)

    def recalled(
        self,
        call: Call,
        request: pb.BuildContextRequest,
        shown: list[Proto],
    ) -> Part:
        """What the query finds besides those records, which are as they are stored."""
        prompt, kinds = self._begin(call, request)
        reply = pb.BuildContextResponse()
        return self._with_found(call, request, kinds, prompt, reply, shown)

    def found(self, call: Call, request: pb.BuildContextRequest, besides: list[Proto]) -> list[Hit]:
        """The hits that a context would choose from, pinned memories included."""
        kinds = self.finder.kinds(request, request.query, _USUAL_KINDS)
        return self.finder.search(call, request, request.query, kinds, besides).hits

    def _begin(self, call: Call, request: pb.BuildContextRequest) -> tuple[Prompt, list[Kind]]:
        check_range("max_tokens", request.max_tokens, 0, 1e6)
        check_range("profile.ratio", _ratio(request), 1e-6, 1)
        self.checks.text("template", request.template, "max_query_bytes")
        query = request.query
        kinds = self.finder.kinds(request, query, _USUAL_KINDS)
        self.checks.query(query, True)
        zone = self.checks.settings.zone
        if query.time_zone:
            zone = times.zone_named("query.time_zone", query.time_zone)
        counter = self.embedding.counter(call)
        return Prompt(request.max_tokens or _BUDGET, counter, zone, request.template), kinds

    def _with_found(
        self,
        call: Call,
        request: pb.BuildContextRequest,
        kinds: list[Kind],
        prompt: Prompt,
        reply: pb.BuildContextResponse,
        shown: list[Proto],
        known: Sequence[Proto] = (),
    ) -> Part:
        """The reader has the records in `shown` already. Of those, `known` are no reminders."""
        query, most = copy_of(request.query), self.checks.settings.max_results
        query.limit = query.limit or min(10 + prompt.budget // _SHORTEST_LINE, most)
        found = self.finder.search(call, request, query, kinds, shown)
        reply.info.MergeFrom(found.info)
        if MEMORY in kinds and not request.HasField("as_of"):
            due = self._reminders(request, found.plan.reference_time)
            due = [hit for hit in due if not hit.record.pinned]  # those have had their turn
            prompt.add(_besides(due, known), prompt.room // 3, "reminders")
        if request.profile.include_buffer:
            buffered = self._buffered(request)
            prompt.add(buffered, max(prompt.room // 2, min(prompt.room, 100)))
            shown = [*shown, *(hit.record for hit in buffered)]
        hits = self._unshown(request, found.hits, shown)
        prompt.add(hits, prompt.room)
        if not (given := _finish(prompt, reply)) and hits:
            reply.info.warnings.append(f"no record fits in {prompt.budget} tokens")
        return Part(reply, given)

    def _unshown(
        self, request: pb.BuildContextRequest, hits: list[Hit], shown: list[Proto]
    ) -> list[Hit]:
        """The hits that the profile's choice allows, and that would not be said twice."""
        entries = [hit.record for hit in hits if hit.kind is ENTRY]
        allowed = {entry.id for entry in chosen(self.checks, entries, request.profile.choice)}
        hits = [hit for hit in hits if hit.kind is not ENTRY or hit.record.id in allowed]
        hits = [hit for hit in hits if not getattr(hit.record, "pinned", False)]
        if not request.only_relevant:
            return hits

        def event_of(gist: Hit) -> Event | None:
            scope = _scopes(request)[gist.match.scope_index]
            with self.writer.read(self.checks.scope(scope)) as transaction:
                return transaction.find(EVENT, gist.record.event_id)

        return without_retellings(hits, shown, event_of)

    def _known(self, request: pb.BuildContextRequest) -> list[Proto]:
        """Those of the request's known records that are still stored, and have not changed."""
        scopes, by_scope = _scopes(request), defaultdict(list)
        for at, item in enumerate(request.known):
            if API_KINDS.get(item.kind) in (None, PASSAGE):
                raise invalid(f"known[{at}].kind", "must be a kind of record other than a passage")
            check_range(f"known[{at}].scope_index", item.scope_index, 0, len(scopes) - 1)
            self.checks.name(f"known[{at}].id", item.id, required=True)
            by_scope[item.scope_index].append(item)
        records = []
        for number, items in by_scope.items():
            with self.writer.read(self.checks.scope(scopes[number])) as transaction:
                for item in items:
                    record = transaction.find(API_KINDS[item.kind], item.id)
                    if record and item.etag in ("", _etag(record)):
                        records.append(record)
        return records

    def _pinned(self, request: pb.BuildContextRequest) -> list[Hit]:
        """The most important first, and then the oldest, so that a new pin moves no other."""
        as_of, hits = check_time("as_of", request, "as_of"), []
        sources = [source._replace(lenient=request.lenient_filter) for source in pinned_at(as_of)]
        seen = set()
        for number, scope in enumerate(_scopes(request)):
            field = f"query.further_scopes[{number - 1}]" if number else "scope"
            home = self.checks.scope(scope, field)
            with self.writer.read(home) as transaction:
                may_have_some = as_of is not None or transaction.snapshot.count(keys.PINNED)
            if may_have_some and home not in seen:
                seen.add(home)
                order = Order(newest_first=False)
                listing = self.reader.records(scope, request.query.filter, sources, order)
                hits += [Hit(MEMORY, one, Match(scope_index=number)) for _, one in listing.items]
        return sorted(hits, key=lambda hit: -hit.record.importance)

    def _entries(self, call: Call, request: pb.BuildContextRequest) -> list[Hit]:
        """Those that the request's filter and time let through, in the order of its choice."""
        query, most = request.query, self.checks.settings.max_results
        listing = Query(limit=most, filter=query.filter, further_scopes=query.further_scopes)
        unjudged = copy_of(request)
        unjudged.only_relevant = False
        hits = self.finder.search(call, unjudged, listing, [ENTRY]).hits
        hits.sort(key=lambda hit: -times.micros(hit.record.update_time))
        if request.profile.by_relevance and query.text.strip():
            kept: dict[str, Any] = {spec.name: value for spec, value in query.ListFields()}
            listing.MergeFrom(Query(**{n: kept[n] for n in _HOW_A_QUERY_READS if n in kept}))
            ranked = self.finder.search(call, unjudged, listing, [ENTRY]).hits
            places = {hit.record.id: place for place, hit in enumerate(ranked)}
            hits.sort(key=lambda hit: places.get(hit.record.id, len(places)))
        by_id = {hit.record.id: hit for hit in hits}
        entries = chosen(self.checks, [hit.record for hit in hits], request.profile.choice)
        return [by_id[entry.id] for entry in entries]

    def _reminders(self, request: pb.BuildContextRequest, moment: int) -> list[Hit]:
        """Those that are due, whatever the query: the latest to fall due first."""
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            count = transaction.snapshot.count  # only a memory's last version is counted
            if not (count(keys.REMINDERS) or count(keys.TIMED)):  # and so no column is built
                return []
        due = due_by(moment)._replace(lenient=request.lenient_filter)
        order = Order(newest_first=True, by="due_time", limit=_MOST_REMINDERS)
        listing = self.reader.records(request.scope, request.query.filter, [due], order)
        return [_unranked(MEMORY, memory) for _, memory in listing.items]

    def _buffered(self, request: pb.BuildContextRequest) -> list[Hit]:
        """The latest first."""
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            buffer = Buffer(transaction)
            blobs = buffer.load(list(buffer.blobs)[-_BUFFERED_BLOBS:])
        least = request.query.filter.min_trust
        messages = [m for blob in blobs for m in blob.messages if m.provenance.trust >= least]
        return [_unranked(MESSAGE, m) for m in reversed(messages) if m.content.strip()]


def _scopes(request: pb.BuildContextRequest) -> list[Scope]:
    return [request.scope, *request.query.further_scopes]


def _besides(hits: list[Hit], known: Sequence[Proto]) -> list[Hit]:
    names = {(type(record), record.id) for record in known}
    return [hit for hit in hits if (type(hit.record), hit.record.id) not in names]


def _etag(record: Proto) -> str:
    return record.etag if isinstance(record, MEMORY.message) else ""


def _ratio(request: pb.BuildContextRequest) -> float:
    return request.profile.ratio if request.profile.HasField("ratio") else _PROFILE_RATIO


def _unranked(kind: Kind, record: Proto) -> Hit:
    """A record that no search found, in the form of one that it did."""
    return Hit(kind, record, Match(snippet_parts=[kind.text(record)[:WIDTH]]))


def _finish(prompt: Prompt, reply: pb.BuildContextResponse) -> list[Hit]:
    """Puts the text in the reply, and returns the records that it holds."""
    lines, reply.text, reply.token_count = prompt.finish()
    reply.counter = prompt.counter.name
    for _, _, hit, shortened in lines:
        reply.ids.append(hit.record.id)
        reply.items.add(
            kind=API_NUMBERS[hit.kind.message],
            id=hit.record.id,
            scope_index=hit.match.scope_index,
            shortened=shortened,
            etag=_etag(hit.record),
        )
    return [line.hit for line in lines]


def _note_omitted(reply: pb.BuildContextResponse, pinned: list[Hit], budget: int) -> None:
    given = {(item.scope_index, item.id) for item in reply.items}
    omitted = [
        hit.record.id for hit in pinned if (hit.match.scope_index, hit.record.id) not in given
    ]
    if omitted:
        reply.omitted_pinned_ids.extend(omitted)
        reply.info.warnings.append(
            f"pinned memories that do not fit in {budget} tokens: {len(omitted)} of {len(pinned)}. "
            "Raise max_tokens, or shorten or unpin some"
        )
