"""The door into search."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import reduce
from pathlib import Path
from threading import Event
from typing import Any

from memgrpc.search import filters
from memgrpc.search._scan import available_kernels
from memgrpc.search.cache import IndexCache
from memgrpc.search.graph import Graph, Graphs
from memgrpc.search.hits import describe
from memgrpc.search.listing import Lister, grouped, joined
from memgrpc.search.neighbours import Nearness
from memgrpc.search.opened import Opened
from memgrpc.search.operators import Operators
from memgrpc.search.plan import (
    Found,
    Group,
    K,
    Listing,
    Neighbours,
    Order,
    Plan,
    Sources,
    Span,
    Theme,
)
from memgrpc.search.rankers import Rankers
from memgrpc.search.ranking import rank
from memgrpc.search.relevance import relevant
from memgrpc.search.selection import Selection
from memgrpc.search.themes import Themes
from memgrpc.search.threads import threads_of
from memgrpc.settings import Settings
from memgrpc.store.contract import Store
from memgrpc.store.vectors import Space
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.memos import Memos
from memgrpc.times import Stopwatch
from memgrpc.v1.common_pb2 import Filter


class Indexes:
    """Each read shows every write that was acknowledged before it. Filters come validated."""

    kernel = available_kernels()[0]

    def __init__(
        self,
        settings: Settings,
        store: Store,
        analyzer: Analyzer,
        graphs: Path,
        builder: Executor,
        stop: Event,
    ) -> None:
        self._store, self._analyzer = store, analyzer
        self._cache = IndexCache(settings.index_cache_bytes)
        self._graphs = Graphs(graphs, settings.graph_threshold, builder, stop)
        self._rankers = Rankers(settings, analyzer, self._graphs)
        self.memos = Memos()

    def search(self, plan: Plan, sources: Sources[K]) -> Found[K]:
        watch = Stopwatch()
        with self.memos_of(sources), Opened(self._store, self._cache, sources) as opened:
            selection = _selection(opened, plan.filter)
            unmet = (
                Operators(self._rankers, selection, plan).narrow() if plan.syntax.narrows else []
            )
            watch.lap("select")
            if plan.relevance:
                ranking = relevant(self._rankers, selection, plan)
            elif plan.text.strip() or plan.vector:
                ranking = rank(self._rankers, selection, plan)
            else:
                ranking = selection.latest(plan.limit)
            watch.lap("rank")
            hits, warnings = describe(self._analyzer, selection, plan, ranking)
            for hit in hits if opened.origins else ():
                hit.source = opened.origins[hit.source]
            return Found(hits, unmet + warnings, watch.laps[1:])

    def speakers(self, sources: Sources[K], terms: Iterable[str]) -> set[str]:
        """Those of the terms that name someone who speaks in these messages."""
        with self.memos_of(sources), Opened(self._store, self._cache, sources) as opened:
            threads = (threads_of(view, self._analyzer) for view in opened.views)
            return {term for own in threads for term in own.named_voices(terms)}

    def records(self, sources: Sources[K], passing: Filter, order: Order) -> Listing:
        with Opened(self._store, self._cache, sources) as opened:
            return _lister(opened, passing, order).records()

    def spans(
        self, sources: Sources[K], passing: Filter, facet: str, order: Order
    ) -> tuple[list[Span], int]:
        """Some groups of the one source's records, by their latest; and how many there are."""
        with Opened(self._store, self._cache, sources) as opened:
            return _lister(opened, passing, order).spans(facet)

    def groups(
        self, sources: Sources[K], passing: Filter, facets: Sequence[str], number: str
    ) -> list[dict[Any, Group]]:
        """For each facet, the groups of the one source's records, with a number of each record."""
        with Opened(self._store, self._cache, sources) as opened:
            each = zip(opened.views, opened.sources, strict=True)
            chosen = [(view, filters.select(view, passing, source)) for view, (_, source) in each]
            return [
                reduce(joined, (grouped(view, allowed, facet, number) for view, allowed in chosen))
                for facet in facets
            ]

    def themes(
        self, sources: Sources[K], passing: Filter, space: Space | None, count: int, central: int
    ) -> tuple[list[Theme[K]], list[str]]:
        """The themes, the largest first, and warnings. A count of zero lets the records decide."""
        with self.memos_of(sources):
            with Opened(self._store, self._cache, sources) as opened:
                themes = Themes(_selection(opened, passing), space)
            return themes.find(self._analyzer, count, central), themes.warnings

    def neighbours(
        self, sources: Sources[K], passing: Filter, space: Space | None, least: float
    ) -> Neighbours:
        """The latest records, and for each some others whose cosine with it is `least` or more."""
        with Opened(self._store, self._cache, sources) as opened:
            nearness = Nearness(_selection(opened, passing), space)
        return nearness.find(least)

    def partitions(self) -> set[int]:
        """Those of which anything is kept, in memory or on disk."""
        return {index.partition for index in self._cache.cached()} | self._graphs.saved()

    def forget(self, partition: int) -> None:
        self._cache.evict(partition)
        self._graphs.erase(partition)
        self.memos.forget()

    @property
    def nbytes(self) -> int:
        return self._cache.nbytes

    @property
    def count(self) -> int:
        return len(self._cache.cached())

    @property
    def graph_count(self) -> int:
        parts = (built.part for index in self._cache.cached() for built in index.parts.values())
        return sum(isinstance(part, Graph) and part.covered > 0 for part in parts)

    def memos_of(self, sources: Sources[K]) -> AbstractContextManager[None]:
        """These hold only words of the partitions that the caller is reading."""
        return self.memos.owned_by(frozenset([partition for partition, _ in sources]))


def _lister(opened: Opened[K], passing: Filter, order: Order) -> Lister:
    return Lister(opened.views, [source for _, source in opened.sources], passing, order)


def _selection(opened: Opened[K], passing: Filter) -> Selection:
    views, sources = opened.views, opened.sources
    tables = [filters.table(v, passing, s) for v, (_, s) in zip(views, sources, strict=True)]
    return Selection(views, tables, [source.grouped for _, source in sources])
