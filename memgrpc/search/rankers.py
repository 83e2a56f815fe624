"""Gives a table what each ranker needs, and chooses how its vectors are searched."""

from collections.abc import Collection, Sequence

from memgrpc.pacing import is_alone
from memgrpc.search._bm25 import Postings
from memgrpc.search._ranking import Search
from memgrpc.search._table import Table
from memgrpc.search.graph import Graphs
from memgrpc.search.index import VECTORS
from memgrpc.search.keywords import Keywords
from memgrpc.search.signs import Signs, votes_for
from memgrpc.search.vectors import Vectors
from memgrpc.search.view import View
from memgrpc.settings import Settings
from memgrpc.store.vectors import Quantised, Space
from memgrpc.text.analyzer import Analyzer

_BREADTH_HOLDS_TO = 100_000  # vectors; past these, a fixed breadth would let recall fall
_RESCORED = 700  # of the rows whose signs look best
_WORTH_A_THREAD = 100_000  # records; with fewer, starting one costs as much as it saves
_LEAST_SIGNS = 128  # a shorter vector's signs say too little about it


class Rankers:
    def __init__(self, settings: Settings, analyzer: Analyzer, graphs: Graphs) -> None:
        self._settings, self.analyzer, self._graphs = settings, analyzer, graphs
        self._may_be_helped = settings.query_cores > 1

    def by_keyword(
        self, tables: list[Table], terms: dict[str, float], weight: float, scanned: int = 0
    ) -> Search:
        """`scanned` is the number of records whose vectors the search will also go through."""
        is_helped = scanned >= _WORTH_A_THREAD and self._may_be_helped and is_alone()
        search = Search(tables, is_helped=is_helped)
        search.by_keyword(terms, weight, self._settings.bm25_k1, self._settings.bm25_b)
        return search

    def postings(self, view: View) -> Postings:
        return view.part("keywords", lambda: Keywords(view.kind, self.analyzer)).postings

    def add_keywords(self, view: View, table: Table, names: Collection[str] = ()) -> None:
        table.set_keywords(self.postings(view), names)

    def add_vectors(
        self, view: View, table: Table, space: Space, probes: Sequence[Quantised], depth: int
    ) -> None:
        """A large index is readied to find about the nearest `depth` rows to each of the probes."""
        vectors = vectors_of(view, space)
        table.set_vectors(vectors, view.kind.states_facts)
        count, settings = vectors.live_slots, self._settings
        if not probes or count < min(settings.sign_threshold, settings.graph_threshold):
            return
        view.index.size_is_stale = True  # signs and graphs grow by themselves
        growth, is_worth_it = max(1, count / _BREADTH_HOLDS_TO) ** 0.5, 10 * depth <= count
        has_signs = count >= settings.sign_threshold and space.dimension >= _LEAST_SIGNS
        if has_signs and is_worth_it:
            signs = view.part("signs", lambda: Signs(space.dimension))
            rescored = int(max(_RESCORED * growth**0.5, 6 * depth))
            table.set_signs(*signs.of(vectors), votes_for(space.dimension, count), rescored)
        if count >= settings.graph_threshold and (not has_signs or count >= settings.sign_limit):
            graphs, home = self._graphs, view.index.partition
            graph = view.part("graph", lambda: graphs.create(home, view.kind.code, space.dimension))
            graphs.keep_up(home, graph, vectors)
            breadth = int(max(settings.graph_ef * growth, 2 * depth))
            for number, probe in enumerate(probes if is_worth_it else ()):
                graph.offer(table, number, probe, breadth)


def vectors_of(view: View, space: Space) -> Vectors:
    return view.part(VECTORS, lambda: Vectors(space, view.index.live_count))
