"""RecallService."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memgrpc.api import Proto, enum_word
from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Kind,
    Reader,
    Searcher,
    Writer,
    check_enum,
    check_range,
    check_time,
    copy_of,
)
from memgrpc.engine.kinds import ENTRY, KIND_NAMED, MEMORY, MESSAGE, PASSAGE, Hit, Source
from memgrpc.engine.kinds.memory import due_by, holding_at
from memgrpc.engine.searcher import Answer
from memgrpc.engine.summaries import summarise
from memgrpc.errors import invalid
from memgrpc.models.llm import Llm
from memgrpc.search import Between, Order
from memgrpc.services.profile.buffer import Buffer
from memgrpc.services.profile.entries import chosen
from memgrpc.services.recall import context
from memgrpc.services.workspace.registry import Registry
from memgrpc.store import keys
from memgrpc.text.snippets import WIDTH
from memgrpc.times import micros, set_time
from memgrpc.v1 import recall_pb2 as pb
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import Match, Query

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
_API_KINDS: dict[Any, Kind] = {
    number: KIND_NAMED[enum_word("RecordKind", name)]
    for name, number in pb.RecordKind.items()
    if number
}
_API_NUMBERS = {kind.message: number for number, kind in _API_KINDS.items()}


@dataclass
class RecallService:
    checks: Checks
    writer: Writer
    reader: Reader
    searcher: Searcher
    embedding: Embedding
    registry: Registry
    llm: Llm | None

    def recall(self, request: pb.RecallRequest, call: Call) -> pb.RecallResponse:
        usual = [kind for kind in _API_KINDS.values() if kind.in_recall]
        kinds = self._kinds(request, request.query, usual)
        found = self._search(call, request, request.query, kinds)
        return pb.RecallResponse(hits=map(_recall_hit, found.hits), info=found.info)

    def build_context(self, request: pb.BuildContextRequest, call: Call) -> pb.BuildContextResponse:
        check_range("max_tokens", request.max_tokens, 0, 1e6)
        self.checks.text("template", request.template, "max_query_bytes")
        budget, query, options = request.max_tokens or 1000, copy_of(request.query), request.profile
        ratio = options.ratio if options.HasField("ratio") else _PROFILE_RATIO
        check_range("profile.ratio", ratio, 1e-6, 1)
        most = self.checks.settings.max_results
        query.limit = query.limit or min(10 + budget // _SHORTEST_LINE, most)
        usual = [kind for kind in _API_KINDS.values() if kind.in_context]
        kinds = self._kinds(request, query, usual)
        found = self._search(call, request, query, [kind for kind in kinds if kind is not ENTRY])

        counter = self.embedding.counter(call)
        prompt = context.Prompt(budget, counter, found.plan.zone, request.template)
        if ENTRY in kinds:
            prompt.add(self._entries(call, request, query), int(ratio * budget))
        if options.strict_ratio:
            prompt.room = min(prompt.room, round((1 - ratio) * budget))
        if MEMORY in kinds and not request.HasField("as_of"):
            due = self._reminders(request, found.plan.reference_time)
            prompt.add(due, prompt.room // 3, "reminders")
        if options.include_buffer:
            prompt.add(self._buffered(request), max(prompt.room // 2, min(prompt.room, 100)))
        prompt.add(found.hits, prompt.room)
        lines, text = prompt.finish()
        reply = pb.BuildContextResponse(
            text=text, token_count=counter.count(text), counter=counter.name, info=found.info
        )
        for _, _, hit, shortened in lines:
            reply.ids.append(hit.record.id)
            reply.items.add(
                kind=_API_NUMBERS[hit.kind.message],
                id=hit.record.id,
                scope_index=hit.match.scope_index,
                shortened=shortened,
            )
        if found.hits and not lines:
            reply.info.warnings.append(f"no record fits in {budget} tokens")
        return reply

    def find_themes(self, request: pb.FindThemesRequest, call: Call) -> pb.FindThemesResponse:
        check_range("count", request.count, 0, 100)
        check_range("central_count", request.central_count, 0, 20)
        if pb.RECORD_KIND_PASSAGE in request.kinds:
            raise invalid("kinds", "may not hold passages, which belong to no user's scope")
        sources = list(map(Source, _kinds(request, request.filter, [MEMORY, MESSAGE])))
        themes, warnings = self.reader.indexes.themes(
            self.reader.placed(request.scope, request.filter, sources),
            request.filter,
            self.embedding.space,
            request.count,
            request.central_count or 3,
        )
        shown = (hit.record for *_, central in themes for hit in central)
        self.checks.reply_size(sum(record.ByteSize() for record in shown))  # before it is built
        reply = pb.FindThemesResponse(warnings=warnings)
        for terms, size, start, end, central in themes:
            theme = reply.themes.add(terms=terms, size=size, central=map(_recall_hit, central))
            set_time(theme.start_time, start)
            set_time(theme.end_time, end)
        if request.summarize:
            findings = [
                {
                    "terms": [*theme.terms],
                    "size": theme.size,
                    "examples": [h.match.snippet for h in theme.central],
                }
                for theme in reply.themes
            ]
            task = "These are the themes of one user's memories. Say what occupies the user."
            reply.summary = summarise(self.llm, call, task, findings)
        return reply

    def _kinds(self, request: Proto, query: Query, usual: Sequence[Kind]) -> list[Kind]:
        if pb.RECORD_KIND_PASSAGE in request.kinds and not request.workspaces:
            raise invalid("workspaces", "is empty, so there are no passages to search")
        usual = [kind for kind in usual if request.workspaces or kind is not PASSAGE]
        return _kinds(request, Filter() if request.lenient_filter else query.filter, usual)

    def _search(self, call: Call, request: Proto, query: Query, kinds: Sequence[Kind]) -> Answer:
        as_of, is_context = check_time("as_of", request, "as_of"), hasattr(request, "profile")
        since = check_time("created_after", request, "created_after") if is_context else None
        namespace = self.checks.scope(request.scope).namespace
        workspaces = self.registry.scopes(namespace, request.workspaces)
        files = self.registry.source(request.collection)._replace(grouped=not is_context)

        def narrowed(source: Source) -> Source:
            conditions = source.conditions
            if since is not None:
                conditions += (Between(source.kind.sequence_field, low=since),)
            # Memories have versions, and so their own test of time.
            if as_of is not None and source.kind.message is not MEMORY.message:
                conditions += (Between("event_time", high=as_of),)
            return source._replace(conditions=conditions, lenient=request.lenient_filter)

        sources: list[Source] = []
        for kind in (kind for kind in kinds if kind is not PASSAGE):
            sources += map(narrowed, holding_at(as_of) if kind is MEMORY else [Source(kind)])
        others = [(scope, narrowed(files)) for scope in workspaces if PASSAGE in kinds]
        return self.searcher.search(
            call, request.scope, query, sources, as_of, others=others, may_be_blank=is_context
        )

    def _entries(self, call: Call, request: pb.BuildContextRequest, query: Query) -> list[Hit]:
        """Those that the request's filter and time let through, in the order of its choice."""
        most = self.checks.settings.max_results
        listing = Query(limit=most, filter=query.filter, further_scopes=query.further_scopes)
        timeless = copy_of(request)
        timeless.ClearField("created_after")
        hits = self._search(call, timeless, listing, [ENTRY]).hits
        hits.sort(key=lambda hit: -micros(hit.record.update_time))
        if request.profile.by_relevance and query.text.strip():
            given = ((spec.name, value) for spec, value in query.ListFields())
            listing.MergeFrom(Query(**{n: value for n, value in given if n in _HOW_A_QUERY_READS}))
            ranked = self._search(call, timeless, listing, [ENTRY]).hits
            places = {hit.record.id: place for place, hit in enumerate(ranked)}
            hits.sort(key=lambda hit: places.get(hit.record.id, len(places)))
        by_id = {hit.record.id: hit for hit in hits}
        entries = chosen(self.checks, [hit.record for hit in hits], request.profile.choice)
        return [by_id[entry.id] for entry in entries]

    def _reminders(self, request: pb.BuildContextRequest, moment: int) -> list[Hit]:
        """Those that are due, whatever the query: the latest to fall due first."""
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            if not transaction.snapshot.count(keys.REMINDERS):  # and so no column is built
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


def _unranked(kind: Kind, record: Proto) -> Hit:
    """A record that no search found, in the form of one that it did."""
    return Hit(kind, record, Match(snippet_parts=[kind.text(record)[:WIDTH]]))


def _recall_hit(hit: Hit) -> pb.RecallHit:
    number = _API_NUMBERS[hit.kind.message]
    return pb.RecallHit(kind=number, match=hit.match, **{_API_KINDS[number].name: hit.record})


def _kinds(request: Proto, wanted: Filter, usual: Sequence[Kind]) -> list[Kind]:
    """The kinds asked for that have every field of the filter."""
    check_enum("kinds", request, "kinds")
    asked = [_API_KINDS[number] for number in dict.fromkeys(request.kinds)] or usual
    kinds = [kind for kind in asked if not kind.unsupported_fields(wanted)]
    if not kinds:
        names = dict.fromkeys(name for kind in asked for name in kind.unsupported_fields(wanted))
        raise invalid("filter", f"fits none of the kinds asked for, by its {', '.join(names)}")
    return kinds
