"""Scores every record of a selection by keyword or by meaning."""

from itertools import chain

import numpy as np

from memgrpc.search._scan import dot_rows
from memgrpc.search.arrays import Bools, Floats, Ints
from memgrpc.search.graph import Graphs
from memgrpc.search.index import VECTORS
from memgrpc.search.keywords import Keywords, average_length, rarity_of, term_weights
from memgrpc.search.selection import Selection
from memgrpc.search.vectors import Vectors
from memgrpc.search.view import View
from memgrpc.settings import Settings
from memgrpc.store.vectors import Quantised, Space, is_sentence, unpack
from memgrpc.text.analyzer import Analyzer

GRAPH = "graph"
_BREADTH_HOLDS_TO = 100_000  # vectors
Word = list[tuple[str, float]]  # a term and those related to it, each with its likeness


class Rankers:
    def __init__(self, settings: Settings, analyzer: Analyzer, graphs: Graphs) -> None:
        self._settings, self.analyzer, self._graphs = settings, analyzer, graphs

    def keyword_scores(self, selection: Selection, terms: list[dict[str, float]]) -> Floats:
        """BM25 for each row, given each view's terms: zero if it is not allowed or shares none."""
        scores = np.zeros(selection.size, np.float32)
        indexes = [self._keywords(view).postings for view in selection.views]
        weights = term_weights(dict.fromkeys(chain.from_iterable(terms)), indexes)
        average = average_length(indexes)
        k1, b = self._settings.bm25_k1, self._settings.bm25_b
        for postings, own, (_, rows) in zip(indexes, terms, selection.pieces(), strict=True):
            own_weights = {term: weights[term] * share for term, share in own.items()}
            postings.score(own_weights, k1, b, average, selection.allowed[rows], scores[rows])
        return scores

    def coverage(self, selection: Selection, words: list[Word], rows: Ints) -> Floats:
        """For each word and each of the rising rows: its rarity, times how nearly it is there."""
        indexes = [self._keywords(view).postings for view in selection.views]
        rarities = rarity_of([word[0][0] for word in words], indexes)
        covered = np.zeros((len(words), len(rows)), np.float32)
        for postings, (_, piece) in zip(indexes, selection.pieces(), strict=True):
            own = slice(*rows.searchsorted([piece.start, piece.stop]))
            own_rows = rows[own] - piece.start
            for word, line in zip(words, covered, strict=True):
                postings.cover(word, own_rows, line[own])
        covered *= selection.allowed[rows]
        covered *= np.array(rarities, np.float32)[:, None]
        return covered

    def cosines(self, selection: Selection, space: Space, query: Quantised, depth: int) -> Floats:
        """Each row's best cosine: -inf if it is not allowed or has no vector.

        Where a graph answers, rows that it finds to be outside the best `depth` are -inf too.
        """
        best = np.full(selection.size, -np.inf, np.float32)
        for view, rows in selection.pieces():
            vectors, allowed = vectors_of(view, space), selection.allowed[rows]
            if not self._search_graph(view, vectors, query, allowed, best[rows], depth):
                vectors.scan(query, allowed, best[rows], slice(None))
        return best

    def fill_cosines(
        self, selection: Selection, space: Space, query: Quantised, rows: Ints, best: Floats
    ) -> None:
        """Makes the cosines of these rows exact, in case a graph passed over them."""
        for view, piece in selection.pieces():
            if GRAPH in view.index.parts:
                vectors = vectors_of(view, space)
                own = rows[(rows >= piece.start) & (rows < piece.stop)] - piece.start
                vectors.scan(query, selection.allowed[piece], best[piece], vectors.slots_of(own))

    def _keywords(self, view: View) -> Keywords:
        return view.part("keywords", lambda: Keywords(view.kind, self.analyzer))

    def _search_graph(
        self,
        view: View,
        vectors: Vectors,
        query: Quantised,
        allowed: Bools,
        best: Floats,
        depth: int,
    ) -> bool:
        graphs, partition = self._graphs, view.index.partition
        if vectors.live_slots < graphs.threshold:
            return False
        dimension = vectors.space.dimension
        graph = view.part(GRAPH, lambda: graphs.create(partition, view.kind.code, dimension))
        graphs.keep_up(partition, graph, vectors)
        # The graph knows no filter: it is asked for more, or left out if the filter is narrow.
        share = np.count_nonzero(allowed) / len(allowed)
        if share < 0.5 or depth * 10 > vectors.live_slots:
            return False
        # At a fixed breadth, recall falls as the graph grows.
        breadth = self._settings.graph_ef * max(1, vectors.live_slots / _BREADTH_HOLDS_TO) ** 0.5
        found = graph.nearest(query, int(max(breadth, 2 * depth) / share))
        if found is None:
            return False
        slots, covered = found
        vectors.scan(query, allowed, best, slots)
        owners = vectors.owners.values[slots]
        rows = np.unique(owners[owners >= 0])
        if np.count_nonzero(allowed[rows]) < depth:  # the filter shuts out this neighbourhood
            return False
        vectors.scan(query, allowed, best, slice(covered, None))
        return True


def vectors_of(view: View, space: Space) -> Vectors:
    return view.part(VECTORS, lambda: Vectors(space, view.index.live_count))


def nearest_part(view: View, row: int, space: Space, query: Quantised) -> tuple[int, bool]:
    """Where the part of a record that is nearest to the query begins, and if it is one sentence."""
    if len(vectors_of(view, space).slots(row)) < 2:
        return 0, False
    passages = unpack(space, view.snapshot.get(view.kind.keys.vectors + view.position(row)) or b"")
    products = dot_rows(np.ascontiguousarray(passages["values"]), query.values)
    nearest = passages[np.argmax(products * passages["scale"])]
    return int(nearest["start"]), bool(is_sentence(nearest["scale"]))
