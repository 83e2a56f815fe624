"""Selects the records that pass a filter, and lists them in pages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

import numpy as np

from memgrpc.api import Proto
from memgrpc.search import filters
from memgrpc.search.arrays import Bools
from memgrpc.search.cache import IndexCache
from memgrpc.search.kind import Kind
from memgrpc.search.selection import Selection
from memgrpc.search.view import View
from memgrpc.services.core.catalogue import Catalogue, ScopeId
from memgrpc.services.core.checks import Checks
from memgrpc.services.core.paging import Page
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.kinds import public
from memgrpc.v1.common_pb2 import Filter


class Source(NamedTuple):
    """A kind of record to read, and which of its rows count besides what the filter says."""

    kind: Kind
    condition: Callable[[View], Bools] | None = None
    grouped: bool = False  # rank each of the kind's groups as one record
    lenient: bool = False  # pass over the filter's fields that the kind lacks


class Reader:
    def __init__(self, indexes: IndexCache, catalogue: Catalogue, checks: Checks) -> None:
        self._indexes, self._catalogue, self._checks = indexes, catalogue, checks

    @contextmanager
    def select(
        self, wanted: Sequence[tuple[ScopeId, Source]], passing: Filter
    ) -> Iterator[Selection]:
        """The views come in the order asked for. The filter has been validated."""
        pairs = [(self._catalogue.find(scope), source.kind) for scope, source in wanted]
        with self._indexes.views(pairs) as views:
            masks = []
            for view, (_, source) in zip(views, wanted, strict=True):
                masks.append(filters.select(view, passing, source.lenient))
                if source.condition:
                    masks[-1] &= source.condition(view)
            yield Selection(views, masks, [source.grouped for _, source in wanted])

    def requested(self, request: Proto, *sources: Source) -> AbstractContextManager[Selection]:
        """What a request's scope and filter select."""
        scope = self._checks.scope(request.scope)
        self._checks.filter("filter", request.filter)
        return self.select([(scope, source) for source in sources], request.filter)

    def matching(self, transaction: Transaction, kind: Kind, passing: Filter) -> list[Proto]:
        """For a transaction that runs alone."""
        with self._indexes.view(transaction.partition, kind) as view:
            rows = np.flatnonzero(filters.select(view, passing))
            return list(map(view.record, rows.tolist()))


def written_since(moment: int | None) -> Callable[[View], Bools] | None:
    """A Source's condition. A record's sequence number is the time at which it was stored."""
    return None if moment is None else lambda view: view.sequences >= moment


def record_at(selection: Selection, row: int) -> Proto:
    at, own_row = selection.locate(row)
    view = selection.views[at]
    return public(view.kind, view.record(own_row))


def fill_page(
    page: Page, reply: Proto, target: Proto, selection: Selection, newest_first: bool, skip: int = 0
) -> None:
    """Fills a List reply, of which target is the repeated field."""
    rows = selection.in_order(skip + page.size + 1, newest_first, page.after)[skip:]
    items = ((selection.position(row), record_at(selection, row)) for row in rows.tolist())
    reply.next_page_token = page.fill(target, items)
    reply.total_size = np.count_nonzero(selection.allowed)
