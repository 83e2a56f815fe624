"""The first step of a ranking: each ranker scores all records, and offers its best."""

import numpy as np

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.plan import Plan
from memgrpc.search.threads import threads_of
from memgrpc.search.view import View
from memgrpc.store.vectors import Quantised, Space
from memgrpc.text.analyzer import bare_words
from tests.reference.ranking.rankers import Rankers
from tests.reference.ranking.selection import Selection

CANDIDATES = 100  # from each ranker, unless more hits are asked for
_NO_ROWS = np.empty(0, np.int64)


class Candidates:
    def __init__(self, rankers: Rankers, selection: Selection, plan: Plan) -> None:
        self.rankers, self.selection, self.plan = rankers, selection, plan
        self.depth = max(plan.limit, CANDIDATES) if plan.fused else plan.limit
        self.by_keyword = self.by_meaning = _NO_ROWS  # best first
        self.bm25: Floats | None = None  # for each row
        self.cosines: Floats | None = None
        # For each view: the terms that name speakers there, with their voices.
        self.speakers = [
            threads_of(view, rankers.analyzer).named_voices(plan.terms)
            if view.kind.is_turn and "speaker" not in plan.disabled
            else {}
            for view in selection.views
        ]
        if plan.vector:
            self._score_by_meaning(*plan.vector)
        if plan.keyword_weight:
            self._score_by_keyword()
        for (view, piece), grouped in zip(selection.pieces(), selection.grouped, strict=True):
            if grouped:
                self._keep_best_of_groups(view, piece)
        if self.cosines is not None and plan.semantic_weight:
            self.by_meaning = selection.best(self.cosines, self.depth)
        if self.bm25 is not None:
            self.by_keyword = selection.best(self.bm25, self.depth, above=0)

    def fused(self, rows: Ints) -> Floats:
        """Weighted RRF, for rising rows that include all the candidates."""
        scores, plan = np.zeros(len(rows), np.float32), self.plan
        for ranking, weight in (
            (self.by_keyword, plan.keyword_weight),
            (self.by_meaning, plan.semantic_weight),
        ):
            scores[rows.searchsorted(ranking)] += weight / (plan.k + np.arange(1, len(ranking) + 1))
        return scores

    def _score_by_meaning(self, space: Space, query: Quantised) -> None:
        selection, least = self.selection, self.plan.min_similarity
        self.cosines = cosines = self.rankers.cosines(space, query)
        if least is not None:
            selection.allowed &= cosines >= least - 1e-6  # so that 1 finds an equal text
            cosines[~selection.allowed] = -np.inf

    def _score_by_keyword(self) -> None:
        # In a conversation a name mostly appears in what others say to that person, so a name
        # that the speaker signal has taken up is no keyword there.
        terms = self.plan.terms
        own = [
            {t: share for t, share in terms.items() if t not in names} or terms
            for names in self.speakers
        ]
        self.bm25 = self.rankers.keyword_scores(own)
        for phrase in self.plan.syntax.phrases:
            self._favour(phrase)

    def _favour(self, phrase: str) -> None:
        """It weighs as much as all its words together. Only the best that have them are read."""
        rankers, rows = self.rankers, np.flatnonzero(self.selection.allowed)
        terms = set(rankers.analyzer.terms(phrase))
        holders = rows[rankers.coverage([(term, b"") for term in terms], rows).all(axis=0)]
        scores = np.full(self.selection.size, -np.inf)
        scores[holders] = self.bm25[holders]
        for row in self.selection.best(scores, self.depth).tolist():
            if bare_words(phrase) in bare_words(rankers.text(row)):
                self.bm25[row] += sum(map(rankers.rarity, terms))

    def _keep_best_of_groups(self, view: View, piece: slice) -> None:
        """Leaves one row of each group, and gives it the group's best score from each ranker."""
        allowed = self.selection.allowed[piece]
        rows = np.flatnonzero(allowed)
        column = view.facet(view.kind.group)
        groups, count = column.codes_at(rows), len(column.code_of)
        merit, rankers = np.zeros(len(rows), np.float32), []
        for scores, nothing in ((self.bm25, 0), (self.cosines, -np.inf)):
            if scores is not None:
                own = scores[piece][rows]
                rankers.append((scores[piece], nothing, _group_maxima(own, groups, count)))
                if scores is self.bm25 or self.plan.semantic_weight:
                    merit += np.maximum(own, 0) / own.max(initial=1e-9)
        best = np.flatnonzero(merit == _group_maxima(merit, groups, count)[groups])
        best = best[np.unique(groups[best], return_index=True)[1]]
        allowed[:] = False
        allowed[rows[best]] = True
        for own, nothing, maxima in rankers:
            own[:] = nothing
            own[rows[best]] = maxima[groups[best]]


def _group_maxima(values: Floats, groups: Ints, count: int) -> Floats:
    maxima = np.full(count, -np.inf, np.float32)
    np.maximum.at(maxima, groups, values)
    return maxima
