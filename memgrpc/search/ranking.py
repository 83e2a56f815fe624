"""Runs the rankers that a query asks for, fuses them by weighted RRF, and applies the signals."""

from typing import NamedTuple

import numpy as np

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.plan import Plan
from memgrpc.search.rankers import Rankers
from memgrpc.search.selection import Selection
from memgrpc.search.signals import STEPS
from memgrpc.search.signals.draft import Draft
from memgrpc.search.signals.threads import threads_of
from memgrpc.search.view import View
from memgrpc.store.vectors import Quantised, Space

CANDIDATES = 100  # from each ranker, unless more hits are asked for
_GROUP_DEPTH = 4  # asks a graph for more, since several of its finds may be of one group
_NO_ROWS = np.empty(0, np.int64)


class Ranked(NamedTuple):
    row: int
    score: float
    keyword_rank: int | None = None
    keyword_score: float | None = None
    semantic_rank: int | None = None
    similarity: float | None = None


class Ranking:
    """One search of one selection."""

    def __init__(self, rankers: Rankers, selection: Selection, plan: Plan) -> None:
        self._rankers, self._selection, self._plan = rankers, selection, plan
        self._depth = max(plan.limit, CANDIDATES) if plan.fused else plan.limit
        self._by_keyword = self._by_meaning = _NO_ROWS
        self._bm25: Floats | None = None
        self._cosines: Floats | None = None
        self._speakers = [
            threads_of(view, rankers.analyzer).named_voices(plan.terms, view)
            if view.kind.is_turn and plan.signals["speaker"]
            else {}
            for view in selection.views
        ]

    def run(self) -> list[Ranked]:
        selection, plan = self._selection, self._plan
        if plan.vector:
            self._score_by_meaning(*plan.vector)
        if plan.keyword_weight:
            self._score_by_keyword()
        for (view, piece), grouped in zip(selection.pieces(), selection.grouped, strict=True):
            if grouped:
                self._keep_best_of_groups(view, piece)
        if self._cosines is not None and plan.semantic_weight:
            self._by_meaning = selection.best(self._cosines, self._depth)
        if self._bm25 is not None:
            self._by_keyword = selection.best(self._bm25, self._depth, above=0)
        if plan.fused:
            rows, scores = self._fuse()
        elif self._bm25 is not None:
            rows, scores = self._by_keyword, self._bm25
        else:
            assert self._cosines is not None
            rows, scores = self._by_meaning, np.minimum(self._cosines, 1)
        if plan.vector and self._cosines is not None:
            self._rankers.fill_cosines(self._selection, *plan.vector, rows, self._cosines)
        columns = zip(
            rows.tolist(),
            scores[rows].tolist(),
            _ranks(rows, self._by_keyword),
            _scores(rows, self._bm25, above=0),
            _ranks(rows, self._by_meaning),
            _scores(rows, self._cosines, above=-np.inf, most=1),
            strict=True,
        )
        return list(map(Ranked._make, columns))

    def _score_by_meaning(self, space: Space, query: Quantised) -> None:
        selection, least = self._selection, self._plan.min_similarity
        # A threshold is a filter, and must be known for every row before any ranking.
        depth = self._depth if least is None else selection.size
        depth *= _GROUP_DEPTH if any(selection.grouped) else 1
        self._cosines = cosines = self._rankers.cosines(selection, space, query, depth)
        if least is not None:
            selection.allowed &= cosines >= least - 1e-6  # so that 1 finds an equal text
            cosines[~selection.allowed] = -np.inf

    def _score_by_keyword(self) -> None:
        # In a conversation a name mostly appears in what others say to that person, so a name
        # that the speaker signal has taken up is no keyword there.
        terms = self._plan.terms
        own = [[term for term in terms if term not in names] or terms for names in self._speakers]
        self._bm25 = self._rankers.keyword_scores(self._selection, own)

    def _keep_best_of_groups(self, view: View, piece: slice) -> None:
        """Leaves one row of each group, and gives it the group's best score from each ranker."""
        allowed = self._selection.allowed[piece]
        rows = np.flatnonzero(allowed)
        column = view.facet(view.kind.group)
        groups, count = column.code_by_row(view.size)[rows], len(column.code_of)
        merit, rankers = np.zeros(len(rows), np.float32), []
        for scores, nothing in ((self._bm25, 0), (self._cosines, -np.inf)):
            if scores is not None:
                own = scores[piece][rows]
                rankers.append((scores[piece], nothing, _group_maxima(own, groups, count)))
                if scores is self._bm25 or self._plan.semantic_weight:
                    merit += np.maximum(own, 0) / own.max(initial=1e-9)
        best = np.flatnonzero(merit == _group_maxima(merit, groups, count)[groups])
        best = best[np.unique(groups[best], return_index=True)[1]]
        allowed[:] = False
        allowed[rows[best]] = True
        for own, nothing, maxima in rankers:
            own[:] = nothing
            own[rows[best]] = maxima[groups[best]]

    def _fuse(self) -> tuple[Ints, Floats]:
        selection, plan = self._selection, self._plan
        scores = np.zeros(selection.size, np.float32)
        if self._bm25 is not None:
            self._add(scores, self._by_keyword, plan.keyword_weight, self._bm25, floor=0)
        if self._cosines is not None and len(self._by_meaning):
            full = len(self._by_meaning) >= CANDIDATES  # then the last is as good as unrelated
            floor = self._cosines.item(self._by_meaning[CANDIDATES - 1]) if full else 0
            self._add(scores, self._by_meaning, plan.semantic_weight, self._cosines, floor)
        draft = Draft(
            selection,
            plan,
            self._rankers.analyzer,
            self._depth,
            self._speakers,
            self._cosines,
            scores,
        )
        for step in STEPS:
            if step(draft):
                draft.sorted_rows = None
        return draft.best()[: plan.limit], scores

    def _add(self, scores: Floats, rows: Ints, weight: float, raw: Floats, floor: float) -> None:
        """One ranking's part in RRF."""
        shares = weight / (self._plan.k + np.arange(1, len(rows) + 1))
        margin, own = self._plan.signals["margin"], raw[rows]
        if margin and len(rows) and own[0] > floor:
            shares *= 1 - margin + margin * np.maximum(own - floor, 0) / (own[0] - floor)
        scores[rows] += shares


def _group_maxima(values: Floats, groups: Ints, count: int) -> Floats:
    maxima = np.full(count, -np.inf, np.float32)
    np.maximum.at(maxima, groups, values)
    return maxima


def _ranks(rows: Ints, ranking: Ints) -> list[int | None]:
    places = dict(zip(ranking.tolist(), range(1, len(ranking) + 1), strict=True))
    return list(map(places.get, rows.tolist()))


def _scores(
    rows: Ints, scores: Floats | None, above: float, most: float = np.inf
) -> list[float | None]:
    if scores is None:
        return [None] * len(rows)
    return [min(score, most) if score > above else None for score in scores[rows].tolist()]
