"""RecallService."""

from collections.abc import Sequence

from memgrpc.api import Proto
from memgrpc.errors import NotFound, invalid
from memgrpc.models.token_counting import Counters
from memgrpc.search.filters import unsupported_fields
from memgrpc.search.kind import Kind
from memgrpc.search.view import View
from memgrpc.services import context
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.checks import check_enum, check_range, check_time
from memgrpc.services.core.reader import Source
from memgrpc.services.core.searcher import Found
from memgrpc.services.core.transaction import copy_of
from memgrpc.services.kinds import (
    API_KINDS,
    MEMORY,
    MESSAGE,
    PASSAGE,
    TOOL_CALL,
    api_kind,
    recall_hit,
)
from memgrpc.services.memory_versions import holding_at
from memgrpc.services.themes import Themes
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.v1 import recall_pb2 as pb
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import Query

_SHORTEST_LINE = 16  # tokens


class RecallService:
    def __init__(self, core: Core, workspaces: WorkspaceService) -> None:
        self._core, self._workspaces = core, workspaces
        self._counters = Counters(core.settings.token_counter, core.settings.embedder)

    def recall(self, request: pb.RecallRequest, call: Call) -> pb.RecallResponse:
        found = self._search(call, request, request.query, list(API_KINDS.values()))
        hits = [recall_hit(hit.kind, hit.record, hit.match) for hit in found.hits]
        return pb.RecallResponse(hits=hits, info=found.info)

    def build_context(self, request: pb.BuildContextRequest, call: Call) -> pb.BuildContextResponse:
        check_range("max_tokens", request.max_tokens, 0, 1e6)
        budget, query = request.max_tokens or 1000, copy_of(request.query)
        could_fit = min(10 + budget // _SHORTEST_LINE, self._core.settings.max_results)
        query.limit = query.limit or could_fit
        usual = [kind for kind in API_KINDS.values() if kind is not TOOL_CALL]
        found = self._search(call, request, query, usual)
        counter = self._counters.current(self._core.embedding.embedder.encoder)
        lines = context.pack(found.hits, budget, counter, found.plan.zone)
        text = context.render(lines)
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
        return themes.find(self._core.analyzer, request.count, request.central_count or 3)

    def _search(self, call: Call, request: Proto, query: Query, usual: Sequence[Kind]) -> Found:
        as_of = check_time("as_of", request, "as_of")
        lenient, namespace = (
            request.lenient_filter,
            self._core.checks.scope(request.scope).namespace,
        )
        workspaces = self._workspaces.scopes(namespace, request.workspaces)
        files = self._workspaces.source(request.collection)
        if pb.RECORD_KIND_PASSAGE in request.kinds and not request.workspaces:
            raise invalid("workspaces", "is empty, so there are no passages to search")
        sources: list[Source] = []
        others: list[tuple[ScopeId, Source]] = []
        usual = [kind for kind in usual if workspaces or kind is not PASSAGE]
        for kind in _kinds(request, Filter() if lenient else query.filter, usual):
            if kind is MEMORY:
                sources += [source._replace(lenient=lenient) for source in holding_at(as_of)]
            elif kind is PASSAGE:
                files = files._replace(
                    lenient=lenient, grouped=isinstance(request, pb.RecallRequest)
                )
                others = [(scope, _until(as_of, files)) for scope in workspaces]
            else:
                sources.append(_until(as_of, Source(kind, lenient=lenient)))
        if not sources and not others:
            raise NotFound("the namespace has no workspaces", field="workspaces")
        searcher = self._core.searcher
        return searcher.search(call, request.scope, query, sources, as_of, others=others)


def _until(moment: int | None, source: Source) -> Source:
    """Leaves out what came later."""
    if moment is None:
        return source
    also = source.condition or View.present
    return source._replace(condition=lambda view: (view.times <= moment) & also(view))


def _kinds(request: Proto, wanted: Filter, usual: Sequence[Kind]) -> list[Kind]:
    """The kinds asked for that have every field of the filter."""
    check_enum("kinds", request, "kinds")
    asked = [API_KINDS[number] for number in dict.fromkeys(request.kinds)] or usual
    kinds = [kind for kind in asked if not unsupported_fields(kind, wanted)]
    if not kinds:
        names = dict.fromkeys(name for kind in asked for name in unsupported_fields(kind, wanted))
        raise invalid("filter", f"fits none of the kinds asked for, by its {', '.join(names)}")
    return kinds
