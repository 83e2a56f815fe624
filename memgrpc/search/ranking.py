"""Runs the rankers that a query asks for, and fuses them by weighted RRF."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.rankers import Rankers
from memgrpc.search.selection import Selection
from memgrpc.search.vectors import Quantised, Space

CANDIDATES = 100  # from each ranker, unless more hits are asked for
_NO_ROWS = np.empty(0, np.int64)


@dataclass
class Plan:
    """A query, ready to run."""

    limit: int
    terms: list[str]
    vector: tuple[Space, Quantised] | None
    min_similarity: float | None
    fused: bool  # or else one ranker's own scores order the hits
    k: float
    keyword_weight: float  # zero leaves the ranker out
    semantic_weight: float


class Ranked(NamedTuple):
    row: int
    score: float
    keyword_rank: int | None
    keyword_score: float | None
    semantic_rank: int | None
    similarity: float | None


def rank(rankers: Rankers, selection: Selection, plan: Plan) -> list[Ranked]:
    depth = max(plan.limit, CANDIDATES) if plan.fused else plan.limit
    by_keyword = by_meaning = _NO_ROWS
    bm25 = cosines = None
    if plan.vector:
        # A threshold is a filter, and must be known for every row before any ranking.
        exact = plan.min_similarity is not None
        cosines = rankers.cosines(selection, *plan.vector, selection.size if exact else depth)
        if plan.min_similarity is not None:
            selection.allowed &= (
                cosines >= plan.min_similarity - 1e-6
            )  # so that 1 finds an equal text
            cosines[~selection.allowed] = -np.inf
        if plan.semantic_weight:
            by_meaning = selection.best(cosines, depth)
    if plan.keyword_weight:
        bm25 = rankers.keyword_scores(selection, plan.terms)
        by_keyword = selection.best(bm25, depth, above=0)

    if plan.fused:
        scores = np.zeros(selection.size, np.float32)
        scores[by_keyword] += _reciprocal_ranks(len(by_keyword), plan.keyword_weight, plan.k)
        scores[by_meaning] += _reciprocal_ranks(len(by_meaning), plan.semantic_weight, plan.k)
        rows = selection.best(scores, plan.limit, above=0)
    elif bm25 is not None:
        rows, scores = by_keyword, bm25
    else:
        assert cosines is not None
        rows, scores = by_meaning, np.clip(cosines, -1, 1)
    if plan.vector and cosines is not None:
        rankers.fill_cosines(selection, *plan.vector, rows, cosines)

    columns = zip(
        rows.tolist(),
        scores[rows].tolist(),
        _ranks(rows, by_keyword),
        _scores(rows, bm25, above=0),
        _ranks(rows, by_meaning),
        _scores(rows, cosines, above=-np.inf, most=1),
        strict=True,
    )
    return list(map(Ranked._make, columns))


def _reciprocal_ranks(count: int, weight: float, k: float) -> Floats:
    return (weight / (k + np.arange(1, count + 1))).astype(np.float32)


def _ranks(rows: Ints, ranking: Ints) -> list[int | None]:
    places = dict(zip(ranking.tolist(), range(1, len(ranking) + 1), strict=True))
    return list(map(places.get, rows.tolist()))


def _scores(
    rows: Ints, scores: Floats | None, above: float, most: float = np.inf
) -> list[float | None]:
    if scores is None:
        return [None] * len(rows)
    return [min(score, most) if score > above else None for score in scores[rows].tolist()]
