"""Answers a Query: plans it, sends the plan through search's door, and reranks if asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import filterfalse, product
from typing import Any, NamedTuple

from memgrpc.api import Proto
from memgrpc.engine.call import Call
from memgrpc.engine.checks import Checks
from memgrpc.engine.history import with_subject
from memgrpc.engine.kinds import Hit, Source
from memgrpc.engine.planner import Planner
from memgrpc.engine.scopes import Catalogue, ScopeId
from memgrpc.engine.transaction import copy_of
from memgrpc.errors import FailedPrecondition
from memgrpc.models.files import ModelError
from memgrpc.models.reranker import Reranker
from memgrpc.search import Indexes, Plan, encode_reply
from memgrpc.text.small_talk import is_small_talk, without_small_talk
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.search_pb2 import SEARCH_MODE_KEYWORD, Query, SearchInfo

RERANKED = 30
_RERANK_K = 10
_HISTORY_READ = 8  # turns
_RERANKED_CHARACTERS = 2000


class Answer(NamedTuple):
    hits: list[Hit]
    info: SearchInfo
    plan: Plan

    def reply(self, response: type[Proto], field: str) -> bytes:
        """An encoded Search reply, whose hits hold their records in that field."""
        return encode_reply(self.hits, self.info, _field_numbers(response.DESCRIPTOR, field))


def _subject_of(query: Query) -> Query:
    """Small talk would find small talk. A vector that the caller gives is taken at its word."""
    if query.vector:
        return query
    subject: Query = copy_of(query)
    subject.text = without_small_talk(query.text)
    subject.history[:] = filterfalse(is_small_talk, query.history[-_HISTORY_READ:])
    return subject


@cache
def _field_numbers(response: Any, field: str) -> tuple[int, ...]:
    of_reply = response.fields_by_name
    of_hit = of_reply["hits"].message_type.fields_by_name
    parts = (of_hit.get(name) for name in (field, "match", "before", "after"))
    return tuple(
        spec.number if spec else 0 for spec in (of_reply["hits"], of_reply["info"], *parts)
    )


@dataclass
class Searcher:
    checks: Checks
    catalogue: Catalogue
    planner: Planner
    indexes: Indexes
    reranker: Reranker

    def search(
        self,
        call: Call,
        scope: Scope | None,
        query: Query,
        sources: Sequence[Source],
        as_of: int | None = None,
        around: int = 0,
        others: Sequence[tuple[ScopeId, Source]] = (),
        may_be_blank: bool = False,
        only_relevant: bool = False,
    ) -> Answer:
        """Searches the sources in the request's scopes, and the others each in its own.

        A blank query, if allowed, finds the latest records. With only_relevant it finds none, and
        nor does small talk.
        """
        self.checks.query(query, may_be_blank)
        scopes = self._scopes(scope, query) if scope else []
        wanted = [*product(dict.fromkeys(scopes), sources), *others]
        if only_relevant:
            query = _subject_of(query)
        elif not query.text.strip() and not query.vector:
            kept = ("limit", "filter", "time_zone", "time_stages")
            query = Query(mode=SEARCH_MODE_KEYWORD, **{name: getattr(query, name) for name in kept})
        placed = [(self.catalogue.known_to(call, home), source) for home, source in wanted]
        info = SearchInfo()
        with self.indexes.memos_of(placed):
            plan = self.planner.plan(call, query, placed, as_of, around, info, only_relevant)
        call.watch.lap("embed")
        if not wanted:
            return Answer([], info, plan)

        deeper = replace(plan, limit=max(plan.limit, RERANKED)) if query.rerank else plan
        hits, warnings, laps = self.indexes.search(deeper, placed)
        for hit in hits if len(scopes) > 1 else ():
            home = wanted[hit.source][0]
            hit.match.scope_index = scopes.index(home) if home in scopes else 0
        if warnings:
            info.warnings.extend(warnings)
        call.watch.laps += laps
        call.watch.lap("describe")
        if query.rerank and (hits or not only_relevant):
            hits = self._reranked(call, query, hits)[: plan.limit]
            call.watch.lap("rerank")
        if query.time_stages:
            for name, seconds in call.watch.stages().items():
                info.stages.add(name=name, milliseconds=1000 * seconds)
        return Answer(hits, info, plan)

    def _scopes(self, scope: Scope, query: Query) -> list[ScopeId]:
        """The request's scope and the further ones, in that order."""
        scopes = [self.checks.scope(scope)]
        for at, other in enumerate(query.further_scopes[:]):
            scopes.append(self.checks.scope(other, f"query.further_scopes[{at}]"))
        return scopes

    def _reranked(self, call: Call, query: Query, hits: list[Hit]) -> list[Hit]:
        """Fused with the first order, which knows of time and structure as the model does not."""
        texts = []
        for hit in hits[:RERANKED]:
            passage = hit.kind.text(hit.record)[hit.passage_start :][:_RERANKED_CHARACTERS]
            texts.append(": ".join(filter(None, [hit.kind.heading(hit.record), passage])))
        try:
            logits = self.reranker.score(with_subject(query), texts, call.checkpoint)
        except ModelError as error:
            problem = f"query.rerank needs the reranker: {error}"
            raise FailedPrecondition(
                problem, reason="RERANKER_DOWN", field="query.rerank"
            ) from None
        for place, hit in enumerate(hits, 1):
            hit.match.ClearField("signals")
            hit.match.score = hit.match.signals["first_order"] = 1 / (_RERANK_K + place)
        for place, at in enumerate(sorted(range(len(logits)), key=lambda at: -logits[at]), 1):
            hits[at].match.signals["rerank"] = 1 / (_RERANK_K + place)
            hits[at].match.score += 1 / (_RERANK_K + place)
            hits[at].match.rerank_score = logits[at]
        return sorted(hits, key=lambda hit: (-hit.match.score, -hit.match.rerank_score))
