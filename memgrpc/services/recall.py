"""RecallService."""

from collections.abc import Sequence

from memgrpc.api import Proto
from memgrpc.errors import invalid
from memgrpc.search.arrays import Bools
from memgrpc.search.filters import unsupported_fields
from memgrpc.search.kind import Kind
from memgrpc.search.view import View
from memgrpc.services import context
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.checks import check_enum, check_range, check_time
from memgrpc.services.core.reader import Source, record_at
from memgrpc.services.core.searcher import Found, Hit, unranked
from memgrpc.services.core.transaction import copy_of
from memgrpc.services.kinds import (
    API_KINDS,
    ENTRY,
    EVENT,
    GIST,
    MEMORY,
    MESSAGE,
    PASSAGE,
    TOOL_CALL,
    api_kind,
    recall_hit,
)
from memgrpc.services.memory_versions import holding_at
from memgrpc.services.profile.buffer import Buffer
from memgrpc.services.profile.entries import chosen
from memgrpc.services.reminders import due_by
from memgrpc.services.summaries import summarise
from memgrpc.services.themes import Themes
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.times import micros
from memgrpc.v1 import recall_pb2 as pb
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import Query

_SHORTEST_LINE = 16  # tokens
_PROFILE_RATIO = 0.6
_BUFFERED_BLOBS = 200
_MOST_REMINDERS = 20


class RecallService:
    def __init__(self, core: Core, workspaces: WorkspaceService) -> None:
        self._core, self._workspaces = core, workspaces

    def recall(self, request: pb.RecallRequest, call: Call) -> pb.RecallResponse:
        usual = [kind for kind in API_KINDS.values() if kind is not GIST]
        kinds = self._kinds(request, request.query, usual)
        found = self._search(call, request, request.query, kinds)
        hits = [recall_hit(hit.kind, hit.record, hit.match) for hit in found.hits]
        return pb.RecallResponse(hits=hits, info=found.info)

    def build_context(self, request: pb.BuildContextRequest, call: Call) -> pb.BuildContextResponse:
        check_range("max_tokens", request.max_tokens, 0, 1e6)
        self._core.checks.text("template", request.template, "max_query_bytes")
        budget, query, options = request.max_tokens or 1000, copy_of(request.query), request.profile
        ratio = options.ratio if options.HasField("ratio") else _PROFILE_RATIO
        check_range("profile.ratio", ratio, 1e-6, 1)
        most = self._core.settings.max_results
        query.limit = query.limit or min(10 + budget // _SHORTEST_LINE, most)
        usual = [kind for kind in API_KINDS.values() if kind not in (TOOL_CALL, EVENT)]
        kinds = self._kinds(request, query, usual)
        found = self._search(call, request, query, [kind for kind in kinds if kind is not ENTRY])

        counter = self._core.counter(call)
        prompt = context.Prompt(budget, counter, found.plan.zone, request.template)
        if ENTRY in kinds:
            prompt.add(self._entries(call, request, query), int(ratio * budget))
        if options.strict_ratio:
            prompt.room = min(prompt.room, round((1 - ratio) * budget))
        if MEMORY in kinds and not request.HasField("as_of"):
            due = self._reminders(call, request, found.plan.reference_time)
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
                kind=api_kind(hit.kind),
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
        sources = map(Source, _kinds(request, request.filter, [MEMORY, MESSAGE]))
        with self._core.reader.requested(request, *sources) as selection:
            themes = Themes(selection, self._core.embedding.space)
        reply = themes.find(self._core.analyzer, request.count, request.central_count or 3)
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
            reply.summary = summarise(self._core, call, task, findings)
        return reply

    def _kinds(self, request: Proto, query: Query, usual: Sequence[Kind]) -> list[Kind]:
        if pb.RECORD_KIND_PASSAGE in request.kinds and not request.workspaces:
            raise invalid("workspaces", "is empty, so there are no passages to search")
        usual = [kind for kind in usual if request.workspaces or kind is not PASSAGE]
        return _kinds(request, Filter() if request.lenient_filter else query.filter, usual)

    def _search(self, call: Call, request: Proto, query: Query, kinds: Sequence[Kind]) -> Found:
        as_of, is_context = check_time("as_of", request, "as_of"), hasattr(request, "profile")
        since = check_time("created_after", request, "created_after") if is_context else None
        namespace = self._core.checks.scope(request.scope).namespace
        workspaces = self._workspaces.scopes(namespace, request.workspaces)
        files = self._workspaces.source(request.collection)._replace(grouped=not is_context)

        def narrowed(source: Source) -> Source:
            # Past versions of memories have their own test of time.
            until = None if source.kind.message is MEMORY.message else as_of
            return _within(since, until, source)._replace(lenient=request.lenient_filter)

        sources: list[Source] = []
        for kind in (kind for kind in kinds if kind is not PASSAGE):
            sources += map(narrowed, holding_at(as_of) if kind is MEMORY else [Source(kind)])
        others = [(scope, narrowed(files)) for scope in workspaces if PASSAGE in kinds]
        return self._core.searcher.search(
            call, request.scope, query, sources, as_of, others=others, may_be_blank=is_context
        )

    def _entries(self, call: Call, request: pb.BuildContextRequest, query: Query) -> list[Hit]:
        """Those that the request's filter and time let through, in the order of its choice."""
        most = self._core.settings.max_results
        listing = Query(limit=most, filter=query.filter, further_scopes=query.further_scopes)
        timeless = copy_of(request)
        timeless.ClearField("created_after")
        hits = self._search(call, timeless, listing, [ENTRY]).hits
        hits.sort(key=lambda hit: -micros(hit.record.update_time))
        if request.profile.by_relevance and query.text.strip():
            listing.text = query.text
            ranked = self._search(call, timeless, listing, [ENTRY]).hits
            places = {hit.record.id: place for place, hit in enumerate(ranked)}
            hits.sort(key=lambda hit: places.get(hit.record.id, len(places)))
        by_id = {hit.record.id: hit for hit in hits}
        entries = chosen(self._core.checks, [hit.record for hit in hits], request.profile.choice)
        return [by_id[entry.id] for entry in entries]

    def _reminders(self, call: Call, request: pb.BuildContextRequest, moment: int) -> list[Hit]:
        """Those that are due, whatever the query: the latest to fall due first."""
        scope = self._core.checks.scope(request.scope)
        source = Source(MEMORY, due_by(moment), lenient=request.lenient_filter)
        with self._core.reader.select([(scope, source)], request.query.filter) as selection:
            if not selection.allowed.any():
                return []
            selection.times = selection.views[0].time_field("due_time")
            rows = selection.in_order(_MOST_REMINDERS, newest_first=True).tolist()
            return [unranked(MEMORY, record_at(selection, row), row) for row in rows]

    def _buffered(self, request: pb.BuildContextRequest) -> list[Hit]:
        """The latest first."""
        with self._core.writer.read(self._core.checks.scope(request.scope)) as transaction:
            buffer = Buffer(transaction)
            blobs = buffer.load(list(buffer.blobs)[-_BUFFERED_BLOBS:])
        least = request.query.filter.min_trust
        messages = [
            m
            for blob in blobs
            for m in blob.messages
            if m.content.strip() and m.provenance.trust >= least
        ]
        return [
            unranked(MESSAGE, message, -1 - at) for at, message in enumerate(reversed(messages))
        ]


def _within(stored_since: int | None, happened_by: int | None, source: Source) -> Source:
    if stored_since is None and happened_by is None:
        return source

    def condition(view: View) -> Bools:
        mask = (source.condition or View.present)(view)
        if stored_since is not None:
            mask &= view.sequences >= stored_since
        if happened_by is not None:
            mask &= view.times <= happened_by
        return mask

    return source._replace(condition=condition)


def _kinds(request: Proto, wanted: Filter, usual: Sequence[Kind]) -> list[Kind]:
    """The kinds asked for that have every field of the filter."""
    check_enum("kinds", request, "kinds")
    asked = [API_KINDS[number] for number in dict.fromkeys(request.kinds)] or usual
    kinds = [kind for kind in asked if not unsupported_fields(kind, wanted)]
    if not kinds:
        names = dict.fromkeys(name for kind in asked for name in unsupported_fields(kind, wanted))
        raise invalid("filter", f"fits none of the kinds asked for, by its {', '.join(names)}")
    return kinds
