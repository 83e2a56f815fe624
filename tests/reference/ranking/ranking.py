"""Ranks a selection: the rankers offer candidates, RRF fuses them, and the signals score them."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.plan import Plan
from tests.reference.ranking import model, recency
from tests.reference.ranking.candidates import Candidates
from tests.reference.ranking.rankers import Rankers
from tests.reference.ranking.selection import Selection
from tests.reference.ranking.shortlist import ShortList

_Scored = dict[int, tuple[float, dict[str, float]]]  # by row, best first: a score and its parts


class Ranked(NamedTuple):
    row: int
    score: float = 0
    signals: dict[str, float] | None = None
    keyword_rank: int | None = None
    keyword_score: float | None = None
    semantic_rank: int | None = None
    similarity: float | None = None


def rank(rankers: Rankers, selection: Selection, plan: Plan) -> list[Ranked]:
    found = Candidates(rankers, selection, plan)
    if not plan.fused:
        scored = _by_one_ranker(found)
    elif "all" in plan.disabled:
        scored = _by_rrf(found)
    else:
        scored = _by_signals(rankers, ShortList(found))
    rows = np.array(list(scored), np.int64)
    columns = zip(
        _ranks(rows, found.by_keyword),
        _scores(rows, found.bm25, above=0),
        _ranks(rows, found.by_meaning),
        _scores(rows, found.cosines, above=-np.inf, most=1),
        strict=True,
    )
    return [Ranked(row, *scored[row], *more) for row, more in zip(scored, columns, strict=True)]


def _by_one_ranker(found: Candidates) -> _Scored:
    if found.bm25 is not None:
        return _with_one_part("keyword", found.by_keyword, found.bm25[found.by_keyword])
    assert found.cosines is not None
    cosines = np.clip(found.cosines[found.by_meaning], -1, 1)
    return _with_one_part("meaning", found.by_meaning, cosines)


def _by_rrf(found: Candidates) -> _Scored:
    rows = np.union1d(found.by_keyword, found.by_meaning)
    scores = found.fused(rows)
    best = _best(found.selection, rows, scores, found.plan.limit)
    return _with_one_part("rrf", rows[best], scores[best])


def _by_signals(rankers: Rankers, short: ShortList) -> _Scored:
    selection, plan = short.selection, short.plan
    if not len(short.rows):
        return {}
    names, parts = model.parts(short)
    scores, raised = parts.sum(axis=0), {}
    best = _best(selection, short.rows, scores, max(plan.limit, recency.COMPARED))
    if "recency" not in plan.disabled and not short.periods:
        compared = best[: recency.COMPARED]
        ranking = dict(zip(short.rows[compared].tolist(), scores[compared].tolist(), strict=True))
        for row, score in recency.raises(rankers.analyzer, selection, plan, ranking).items():
            scores[short.rows.searchsorted(row)], raised[row] = score, score - ranking[row]
    best = _best(selection, short.rows, scores, plan.limit) if raised else best[: plan.limit]
    scored: _Scored = {}
    lines = short.rows[best].tolist(), scores[best].tolist(), parts[:, best].T.tolist()
    for row, score, own in zip(*lines, strict=True):
        signals = dict(compress(zip(names, own, strict=True), own))
        if row in raised:
            signals["recency"] = raised[row]
        scored[row] = score, signals
    return scored


def _best(selection: Selection, rows: Ints, scores: NDArray[np.floating], count: int) -> Ints:
    """Places among the rows. Ties go to the newer record."""
    return np.lexsort((selection.sequences[rows], selection.times[rows], scores))[: -count - 1 : -1]


def _with_one_part(name: str, rows: Ints, scores: Floats) -> _Scored:
    pairs = zip(rows.tolist(), scores.tolist(), strict=True)
    return {row: (score, {name: score}) for row, score in pairs}


def _ranks(rows: Ints, ranking: Ints) -> list[int | None]:
    places = dict(zip(ranking.tolist(), range(1, len(ranking) + 1), strict=True))
    return list(map(places.get, rows.tolist()))


def _scores(
    rows: Ints, scores: Floats | None, above: float, most: float = np.inf
) -> list[float | None]:
    if scores is None:
        return [None] * len(rows)
    own = scores[rows].tolist()
    return [max(-most, min(score, most)) if score > above else None for score in own]
