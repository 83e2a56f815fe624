"""Opens a read's views, with what the clock makes current in place of a kind's last versions.

That costs nothing in a scope where no record is timed. Past versions are read only while some
record waits for its start.
"""

from contextlib import ExitStack
from typing import Any, Generic

from memgrpc import times
from memgrpc.search.cache import IndexCache
from memgrpc.search.plan import CURRENT_FROM, Between, K, Source, Sources
from memgrpc.search.view import View


class Opened(Generic[K]):
    """A context with a view for each source. It may add sources after those that were given."""

    def __init__(self, cache: IndexCache, sources: Sources[K]) -> None:
        self._cache, self.sources = cache, sources
        self.origins: list[int] = []  # if any were added, which given source each stands for

    def __enter__(self) -> "Opened[K]":
        self._open()
        for view in self.views:
            if view.index.has_timed:
                self._go_by_the_clock()
                break
        return self

    def __exit__(self, *exception: Any) -> None:
        self._reading.__exit__(*exception)

    def _open(self) -> None:
        self._reading = self._cache.views([(home, source.kind) for home, source in self.sources])
        self.views = self._reading.__enter__()

    def _go_by_the_clock(self) -> None:
        now = times.now()
        held = Between(CURRENT_FROM, high=now), Between("valid_until", low=now + 1)
        sources: list[tuple[int, Source[K]]] = []
        added: dict[int, tuple[int, Source[K]]] = {}
        with ExitStack() as closing:
            closing.push(self._reading)
            for at, (view, (home, source)) in enumerate(zip(self.views, self.sources, strict=True)):
                if stand_in := source.stand_in:
                    source = source._replace(conditions=source.conditions + held)
                    if _any_waits(view, now):
                        added[at] = home, source._replace(kind=stand_in)
                sources.append((home, source))
            self.sources = [*sources, *added.values()]
            if not added:
                closing.pop_all()
                return
        self.origins = [*range(len(sources)), *added]
        self._open()  # all again, since their locks are taken in one order


def _any_waits(view: View, now: int) -> bool:
    if not view.index.has_timed:
        return False
    begins = view.numbers(CURRENT_FROM)
    return bool((view.index.live.values[: len(begins)] & (begins > now)).any())
