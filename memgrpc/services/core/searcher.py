"""Answers a Query: ranks a selection, reranks it if asked, and describes each hit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memgrpc.api import Proto
from memgrpc.errors import FailedPrecondition
from memgrpc.models.files import ModelError
from memgrpc.models.reranker import Reranker
from memgrpc.search.kind import Kind
from memgrpc.search.rankers import Rankers, best_passage_start
from memgrpc.search.ranking import Plan, Ranked, Ranking
from memgrpc.search.selection import Selection
from memgrpc.search.snippets import WIDTH, snippet_parts
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.checks import Checks
from memgrpc.services.core.planner import Planner
from memgrpc.services.core.reader import Reader, Source, record_at
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.search_pb2 import SEARCH_MODE_KEYWORD, Match, Query, SearchInfo

RERANKED = 30
_RERANK_K = 10
_RERANKED_CHARACTERS = 2000


class Hit(NamedTuple):
    kind: Kind
    record: Proto
    match: Match
    row: int  # in the selection
    passage_start: int  # of the part of its text that is nearest to the query


@dataclass
class Found:
    hits: list[Hit]
    info: SearchInfo
    plan: Plan
    room: int  # bytes that the reply may still grow by

    def fits(self, record: Proto) -> bool:
        """Takes room for a record, or warns that there is none."""
        had_room = self.room >= 0
        self.room -= int(record.ByteSize())
        if had_room and self.room < 0:
            self.info.warnings.append("some records were left out to keep to max_message_bytes")
        return self.room >= 0


class Searcher:
    def __init__(
        self, checks: Checks, reader: Reader, planner: Planner, rankers: Rankers, reranker: Reranker
    ) -> None:
        self._checks, self._reader, self._planner = checks, reader, planner
        self._rankers, self._reranker = rankers, reranker

    def search(
        self,
        call: Call,
        scope: Scope | None,
        query: Query,
        sources: Sequence[Source],
        as_of: int | None = None,
        extend: Callable[[Found, Selection], None] | None = None,
        others: Sequence[tuple[ScopeId, Source]] = (),
        may_be_blank: bool = False,
    ) -> Found:
        """Searches the sources in the request's scopes, and the others each in its own.

        `extend` may read more about the hits while the selection is still open. A blank query,
        if allowed, finds the latest records.
        """
        self._checks.query(query, may_be_blank)
        is_blank = not query.text.strip() and not query.vector
        scopes = self._scopes(scope, query) if scope else []
        wanted = [
            *((each, source) for each in dict.fromkeys(scopes) for source in sources),
            *others,
        ]
        info = SearchInfo()
        if is_blank:
            query = Query(
                mode=SEARCH_MODE_KEYWORD,
                limit=query.limit,
                filter=query.filter,
                time_zone=query.time_zone,
                time_stages=query.time_stages,
            )
        plan = self._planner.plan(call, query, as_of, info)
        call.lap("embed")
        found = Found([], info, plan, self._checks.settings.max_message_bytes)
        deeper = replace(plan, limit=max(plan.limit, RERANKED)) if query.rerank else plan
        if not wanted:
            return found
        with self._reader.select(wanted, query.filter) as selection:
            call.lap("select")
            ranking = (
                _latest(selection, plan)
                if is_blank
                else Ranking(self._rankers, selection, deeper).run()
            )
            call.lap("rank")
            for ranked in ranking:
                hit = self._hit(selection, ranked, plan)
                home = wanted[selection.locate(hit.row)[0]][0]
                hit.match.scope_index = scopes.index(home) if home in scopes else 0
                if not found.fits(hit.record) and found.hits:
                    break
                found.hits.append(hit)
            if plan.vector and plan.semantic_weight:
                _warn_of_pending(selection, info)
            if extend:
                extend(found, selection)
        call.lap("describe")
        if query.rerank:  # slow, so not while the indexes are locked
            found.hits = self._reranked(call, plan, found.hits)[: plan.limit]
            call.lap("rerank")
        if query.time_stages:
            for name, seconds in call.stages.items():
                info.stages.add(name=name, milliseconds=1000 * seconds)
        return found

    def _scopes(self, scope: Scope, query: Query) -> list[ScopeId]:
        """The request's scope and the further ones, in that order."""
        further = enumerate(query.further_scopes)
        return [
            self._checks.scope(scope),
            *(self._checks.scope(other, f"query.further_scopes[{at}]") for at, other in further),
        ]

    def _hit(self, selection: Selection, ranked: Ranked, plan: Plan) -> Hit:
        at, own_row = selection.locate(ranked.row)
        view, record = selection.views[at], record_at(selection, ranked.row)
        text, start = view.kind.text(record), 0
        if plan.vector and len(text) > WIDTH:
            start = best_passage_start(view, own_row, *plan.vector)
        parts = snippet_parts(self._rankers.analyzer, text, frozenset(plan.terms), start)
        match = Match(
            score=ranked.score,
            similarity=ranked.similarity,
            keyword_rank=ranked.keyword_rank,
            keyword_score=ranked.keyword_score,
            semantic_rank=ranked.semantic_rank,
            snippet="**".join(parts),
            snippet_parts=parts,
        )
        return Hit(view.kind, record, match, ranked.row, start)

    def _reranked(self, call: Call, plan: Plan, hits: list[Hit]) -> list[Hit]:
        """Fused with the first order, which knows of time and structure as the model does not."""
        texts = []
        for kind, record, _, _, start in hits[:RERANKED]:
            passage = kind.text(record)[start : start + _RERANKED_CHARACTERS]
            texts.append(": ".join(filter(None, [kind.heading(record), passage])))
        try:
            logits = self._reranker.score(plan.text, texts, call.checkpoint)
        except ModelError as error:
            problem = f"query.rerank needs the reranker: {error}"
            raise FailedPrecondition(
                problem, reason="RERANKER_DOWN", field="query.rerank"
            ) from None
        for place, hit in enumerate(hits, 1):
            hit.match.score = 1 / (_RERANK_K + place)
        for place, at in enumerate(sorted(range(len(logits)), key=lambda at: -logits[at]), 1):
            hits[at].match.score += 1 / (_RERANK_K + place)
            hits[at].match.rerank_score = logits[at]
        return sorted(hits, key=lambda hit: (-hit.match.score, -hit.match.rerank_score))


def unranked(kind: Kind, record: Proto, row: int) -> Hit:
    """A record that no search found, in the form of one that it did."""
    return Hit(kind, record, Match(snippet_parts=[kind.text(record)[:WIDTH]]), row, 0)


def _latest(selection: Selection, plan: Plan) -> list[Ranked]:
    rows = selection.in_order(plan.limit, newest_first=True).tolist()
    return [Ranked(row, 0, None, None, None, None) for row in rows]


def _warn_of_pending(selection: Selection, info: SearchInfo) -> None:
    if waiting := sum(view.snapshot.count(view.kind.keys.pending) for view in selection.views):
        info.warnings.append(f"records not yet embedded, and so found by keyword only: {waiting}")
