"""Scores every record of a selection by keyword or by meaning."""

import math
from collections import Counter

import numpy as np

from memgrpc.models.related_words import RELATED_TERM
from memgrpc.search.keywords import searched_text
from memgrpc.search.rankers import vectors_of
from memgrpc.text._words import keys_of


class Rankers:
    def __init__(self, settings, analyzer, selection):
        self._settings, self.analyzer, self._selection = settings, analyzer, selection
        live = np.concatenate([view.index.live.values for view in selection.views])
        rows = np.flatnonzero(live).tolist()
        texts = [self.text(row) for row in rows]
        self._counts = dict(zip(rows, map(Counter, analyzer.terms_of_each(texts)), strict=True))

    def text(self, row):
        at, _ = self._selection.locate(row)
        return searched_text(self._selection.views[at].kind, self._selection.record(row))

    def rarity(self, term):
        holders = sum(term in counts for counts in self._counts.values()) or 1
        return math.log(1 + (max(len(self._counts), 1) - holders + 0.5) / (holders + 0.5))

    def keyword_scores(self, terms):
        """BM25 for each row, given each view's terms: zero if it is not allowed or shares none."""
        selection, k1, b = self._selection, self._settings.bm25_k1, self._settings.bm25_b
        scores = np.zeros(selection.size)  # in float32, the order of a sum would break ties
        rarities = {term: self.rarity(term) for own in terms for term in own}
        lengths = {row: counts.total() for row, counts in self._counts.items()}
        average = sum(lengths.values()) / max(len(lengths), 1)
        for row, counts in self._counts.items():
            for term, share in terms[selection.locate(row)[0]].items():
                if count := counts[term]:
                    damped = count + k1 * (1 - b + b * lengths[row] / average)
                    scores[row] += share * rarities[term] * count * (k1 + 1) / damped
        return scores.astype(np.float32) * selection.allowed

    def coverage(self, words, rows):
        """For each word and each row: its rarity, times how nearly it is there."""
        covered = np.zeros((len(words), len(rows)), np.float32)
        for (term, related), line in zip(words, covered, strict=True):
            likeness = {}
            for key, cosine in np.frombuffer(related, RELATED_TERM).tolist():
                likeness[key] = max(cosine, likeness.get(key, 0))
            for at, row in enumerate(rows.tolist()):
                keys = np.frombuffer(keys_of(self._counts[row]), np.uint64).tolist()
                line[at] = max([term in self._counts[row], *(likeness.get(key, 0) for key in keys)])
            line *= self.rarity(term)
        return covered

    def cosines(self, space, query):
        """Each row's best cosine: -inf if it is not allowed or has no vector."""
        best = np.full(self._selection.size, -np.inf, np.float32)
        for view, rows in self._selection.pieces():
            vectors = vectors_of(view, space)
            products = (vectors.values.values.astype(int) @ query.array).astype(np.float32)
            cosines = products * vectors.scales.values * np.float32(query.scale)
            owners = vectors.owners.values
            np.maximum.at(best[rows], owners[owners >= 0], cosines[owners >= 0])
        best[~self._selection.allowed] = -np.inf
        return best
