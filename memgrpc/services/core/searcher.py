"""Answers a Query: embeds it, ranks a selection, and describes each hit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from memgrpc.api import Proto
from memgrpc.errors import FailedPrecondition, invalid
from memgrpc.models.files import ModelError
from memgrpc.search.analyzer import Analyzer
from memgrpc.search.kind import Kind
from memgrpc.search.rankers import Rankers, best_passage_start
from memgrpc.search.ranking import Plan, Ranked, rank
from memgrpc.search.selection import Selection
from memgrpc.search.snippets import WIDTH, snippet_parts
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.checks import Checks
from memgrpc.services.core.embedding import Embedding
from memgrpc.services.core.reader import Reader, Source, record_at
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.search_pb2 import (
    SEARCH_MODE_KEYWORD,
    SEARCH_MODE_SEMANTIC,
    Match,
    Query,
    SearchInfo,
)

DEFAULT_LIMIT = 10


class Hit(NamedTuple):
    kind: Kind
    record: Proto
    match: Match
    row: int  # in the selection


@dataclass
class Found:
    hits: list[Hit]
    info: SearchInfo
    selection: Selection


class Searcher:
    def __init__(
        self,
        checks: Checks,
        reader: Reader,
        analyzer: Analyzer,
        rankers: Rankers,
        embedding: Embedding,
    ) -> None:
        self._checks, self._settings, self._reader = checks, checks.settings, reader
        self._analyzer, self._rankers, self._embedding = analyzer, rankers, embedding

    def scopes(self, scope: Scope, query: Query) -> list[ScopeId]:
        """The request's scope and the further ones, in that order."""
        self._checks.query(query)
        further = enumerate(query.further_scopes)
        return [
            self._checks.scope(scope),
            *(self._checks.scope(other, f"query.further_scopes[{at}]") for at, other in further),
        ]

    @contextmanager
    def search(
        self, call: Call, scope: Scope, query: Query, sources: Sequence[Source]
    ) -> Iterator[Found]:
        """The selection stays readable inside the block."""
        scopes = self.scopes(scope, query)
        wanted = [(each, source) for each in dict.fromkeys(scopes) for source in sources]
        info = SearchInfo()
        plan = self._plan(call, query, info)
        with self._reader.select(wanted, query.filter) as selection:
            hits: list[Hit] = []
            room = self._settings.max_message_bytes
            for ranked in rank(self._rankers, selection, plan):
                hit = self._hit(selection, ranked, plan)
                hit.match.scope_index = scopes.index(wanted[selection.locate(hit.row)[0]][0])
                room -= hit.record.ByteSize()
                if room < 0 and hits:
                    info.warnings.append(f"only {len(hits)} hits fit in max_message_bytes")
                    break
                hits.append(hit)
            if plan.vector and plan.semantic_weight:
                _warn_of_pending(selection, info)
            yield Found(hits, info, selection)

    def _plan(self, call: Call, query: Query, info: SearchInfo) -> Plan:
        fusion, settings = query.fusion, self._settings
        plan = Plan(
            limit=self._checks.count("query.limit", query.limit, DEFAULT_LIMIT),
            terms=self._analyzer.query_terms(query.text),
            vector=None,
            min_similarity=query.min_similarity if query.HasField("min_similarity") else None,
            fused=query.mode not in (SEARCH_MODE_KEYWORD, SEARCH_MODE_SEMANTIC),
            k=fusion.k if fusion.HasField("k") else settings.rrf_k,
            keyword_weight=query.mode != SEARCH_MODE_SEMANTIC,
            semantic_weight=query.mode != SEARCH_MODE_KEYWORD,
        )
        if plan.fused:
            for name in ("keyword_weight", "semantic_weight"):
                setattr(plan, name, getattr(fusion if fusion.HasField(name) else settings, name))
            if not plan.keyword_weight and not plan.semantic_weight:
                raise invalid("query.fusion", "needs a weight above zero")
        if query.vector:
            plan.vector = self._embedding.given(call, "query.vector", query.vector)
        elif plan.semantic_weight or plan.min_similarity is not None:
            try:
                plan.vector = self._embedding.of_query(call, query.text)
            except ModelError as error:
                if plan.min_similarity is not None:
                    raise FailedPrecondition(
                        f"query.min_similarity needs the embedder: {error}",
                        reason="EMBEDDER_DOWN",
                        field="query.min_similarity",
                    ) from None
                info.keyword_only = True
                info.warnings.append(f"searched by keyword only: {error}")
                plan.keyword_weight, plan.semantic_weight = plan.keyword_weight or 1, 0
        return plan

    def _hit(self, selection: Selection, ranked: Ranked, plan: Plan) -> Hit:
        at, own_row = selection.locate(ranked.row)
        view, record = selection.views[at], record_at(selection, ranked.row)
        text, start = view.kind.text(record), 0
        if plan.vector and len(text) > WIDTH:
            start = best_passage_start(view, own_row, *plan.vector)
        parts = snippet_parts(self._analyzer, text, frozenset(plan.terms), start)
        match = Match(
            score=ranked.score,
            similarity=ranked.similarity,
            keyword_rank=ranked.keyword_rank,
            keyword_score=ranked.keyword_score,
            semantic_rank=ranked.semantic_rank,
            snippet="**".join(parts),
            snippet_parts=parts,
        )
        return Hit(view.kind, record, match, ranked.row)


def _warn_of_pending(selection: Selection, info: SearchInfo) -> None:
    if waiting := sum(view.snapshot.count(view.kind.keys.pending) for view in selection.views):
        info.warnings.append(f"records not yet embedded, and so found by keyword only: {waiting}")
