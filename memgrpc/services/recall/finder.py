"""Searches the kinds of record that a RecallRequest or a BuildContextRequest asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memgrpc.api import Proto, enum_word
from memgrpc.engine import Call, Checks, Kind, Searcher, check_enum, check_time
from memgrpc.engine.kinds import ENTRY, KIND_NAMED, MEMORY, PASSAGE, Hit, Source
from memgrpc.engine.kinds.memory import holding_at
from memgrpc.engine.searcher import Answer
from memgrpc.errors import invalid
from memgrpc.search import Besides, Between
from memgrpc.services.workspace.registry import Registry
from memgrpc.v1 import recall_pb2 as pb
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import Query

API_KINDS: dict[Any, Kind] = {
    number: KIND_NAMED[enum_word("RecordKind", name)]
    for name, number in pb.RecordKind.items()
    if number
}
API_NUMBERS = {kind.message: number for number, kind in API_KINDS.items()}


@dataclass
class Finder:
    checks: Checks
    searcher: Searcher
    registry: Registry

    def kinds(self, request: Proto, query: Query, usual: Sequence[Kind]) -> list[Kind]:
        if pb.RECORD_KIND_PASSAGE in request.kinds and not request.workspaces:
            raise invalid("workspaces", "is empty, so there are no passages to search")
        usual = [kind for kind in usual if request.workspaces or kind is not PASSAGE]
        return kinds_asked(request, Filter() if request.lenient_filter else query.filter, usual)

    def search(
        self,
        call: Call,
        request: Proto,
        query: Query,
        kinds: Sequence[Kind],
        besides: Sequence[Proto] = (),
    ) -> Answer:
        """It ranks as if the records in `besides` were not stored."""
        as_of, is_context = check_time("as_of", request, "as_of"), hasattr(request, "profile")
        since = check_time("created_after", request, "created_after") if is_context else None
        namespace = self.checks.scope(request.scope).namespace
        workspaces = self.registry.scopes(namespace, request.workspaces)
        files = self.registry.source(request.collection)._replace(grouped=not is_context)

        def narrowed(source: Source) -> Source:
            kind, conditions = source.kind, source.conditions
            if since is not None and kind is not ENTRY:
                conditions += (Between(kind.sequence_field, low=since),)
            # Memories have versions, and so their own test of time.
            if as_of is not None and kind.message is not MEMORY.message:
                conditions += (Between("event_time", high=as_of),)
            if own := {kind.position(one) for one in besides if type(one) is kind.message}:
                conditions += (Besides(own),)
            return source._replace(conditions=conditions, lenient=request.lenient_filter)

        sources: list[Source] = []
        for kind in (kind for kind in kinds if kind is not PASSAGE):
            sources += map(
                narrowed, holding_at(as_of) if kind is MEMORY else [Source(kind, kind.findable)]
            )
        others = [(scope, narrowed(files)) for scope in workspaces if PASSAGE in kinds]
        return self.searcher.search(
            call,
            request.scope,
            query,
            sources,
            as_of,
            others=others,
            may_be_blank=is_context,
            only_relevant=is_context and request.only_relevant,
        )


def kinds_asked(request: Proto, wanted: Filter, usual: Sequence[Kind]) -> list[Kind]:
    """The kinds asked for that have every field of the filter."""
    check_enum("kinds", request, "kinds")
    asked = [API_KINDS[number] for number in dict.fromkeys(request.kinds)] or usual
    kinds = [kind for kind in asked if not kind.unsupported_fields(wanted)]
    if not kinds:
        names = dict.fromkeys(name for kind in asked for name in kind.unsupported_fields(wanted))
        raise invalid("filter", f"fits none of the kinds asked for, by its {', '.join(names)}")
    return kinds


def recall_hit(hit: Hit) -> pb.RecallHit:
    number = API_NUMBERS[hit.kind.message]
    return pb.RecallHit(kind=number, match=hit.match, **{API_KINDS[number].name: hit.record})
