"""Lists and counts the records that a request's scope and filter select."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from memgrpc.api import Proto
from memgrpc.engine.checks import Checks
from memgrpc.engine.kinds import Kind, Source
from memgrpc.engine.paging import PAGE_BYTES, Page, R
from memgrpc.engine.scopes import Catalogue
from memgrpc.engine.transaction import Transaction
from memgrpc.search import Group, Indexes, Listing, Order
from memgrpc.v1.common_pb2 import Filter, Scope


@dataclass
class Reader:
    checks: Checks
    catalogue: Catalogue
    indexes: Indexes

    def records(
        self, scope: Scope, passing: Filter, sources: Sequence[Source], order: Order
    ) -> Listing:
        return self.indexes.records(self.placed(scope, passing, sources), passing, order)

    def page(self, request: Proto, response: type[R], sources: Sequence[Source], order: Order) -> R:
        """Answers a List request."""
        page = Page(self.checks, request)
        order = order._replace(
            after=page.after,
            skip=0 if page.after else order.skip,
            limit=page.size + 1,
            max_bytes=PAGE_BYTES,
        )
        listing = self.records(request.scope, _filter_of(request), sources, order)
        reply: R = response(total_size=listing.total)
        return page.fill(reply, listing.items)

    def latest(self, request: Proto, kind: Kind, count: int) -> tuple[Iterator[Proto], int]:
        """So many records, newest first and read in steps; and how many there are in all."""

        def step(after: bytes, left: int) -> Listing:
            order = Order(newest_first=True, after=after, limit=left, max_bytes=8 * PAGE_BYTES)
            return self.records(request.scope, request.filter, [Source(kind)], order)

        def records(items: list[tuple[bytes, Proto]], left: int) -> Iterator[Proto]:
            while items:
                yield from (record for _, record in items)
                left -= len(items)
                items = step(items[-1][0], left).items if left else []

        items, total = step(b"", count)
        return records(items, min(count, total)), total

    def groups(
        self, request: Proto, source: Source, facets: Sequence[str], number: str = "event_time"
    ) -> list[dict[Any, Group]]:
        passing = _filter_of(request)
        sources = self.placed(request.scope, passing, [source])
        return self.indexes.groups(sources, passing, facets, number)

    def matching(self, transaction: Transaction, source: Source, passing: Filter) -> list[Proto]:
        """For a transaction that runs alone."""
        order = Order(newest_first=False)
        listing = self.indexes.records([(transaction.partition, source)], passing, order)
        return [record for _, record in listing.items]

    def placed(
        self, scope: Scope, passing: Filter, sources: Sequence[Source]
    ) -> list[tuple[int, Source]]:
        """Checks a scope and a filter, and puts each source in that scope's partition."""
        partition = self.catalogue.find(self.checks.scope(scope))
        self.checks.filter("filter", passing)
        return [(partition, source) for source in sources]


def _filter_of(request: Proto) -> Filter:
    return request.filter if hasattr(request, "filter") else Filter()
