"""Pages through values that the store keeps under hashes, and so in no useful order.

Sorting them means reading them all. The order is therefore kept for the pages that follow, while
each value is read afresh.
"""

import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memgrpc.pacing import checkpoint
from memgrpc.store.contract import HistoryTrimmed, Snapshot
from memgrpc.store.v1.format_pb2 import OPERATION_EMBED, LogEntry

_MOST_KEYS = 200_000  # in all orders, though the latest few stay whatever their size
_ALWAYS_KEPT = 4
_FEWEST_KEYS = 32  # that are worth keeping


class _Order(NamedTuple):
    revision: int
    entries: list[tuple[bytes, bytes]]  # each place, with the rest of its key


class KeyOrders:
    def __init__(self, place_of: Callable[[bytes], bytes], grows_at_end: bool = False) -> None:
        """A value's place never changes. Values with one place count as one."""
        self._place_of, self._grows_at_end = place_of, grows_at_end
        self._lock = threading.Lock()
        self._orders: OrderedDict[tuple[int, bytes], _Order] = OrderedDict()
        self._size = 0

    def after(
        self, snapshot: Snapshot, prefix: bytes, place: bytes
    ) -> Iterator[tuple[bytes, bytes]]:
        """The places beyond that one, in order, each with its value."""
        name, revision = (snapshot.head.epoch, prefix), snapshot.head.revision
        with self._lock:
            order = self._orders.get(name)
        if order and order.revision < revision and _only_embedded(snapshot, order.revision):
            order = self._keep(name, order._replace(revision=revision))
        if order and order.revision < revision and self._grows_at_end and place:
            # What is new lies beyond an old order, so that serves as far as it goes.
            yield from _values(snapshot, prefix, order, place)
            place = max(place, order.entries[-1][0])
        if not order or order.revision != revision:
            rests = {self._place_of(value): rest for rest, value in snapshot.scan(prefix)}
            order = self._keep(name, _Order(revision, sorted(rests.items())))
        yield from _values(snapshot, prefix, order, place)

    def forget(self) -> None:
        with self._lock:
            self._orders.clear()
            self._size = 0

    def _keep(self, name: tuple[int, bytes], order: _Order) -> _Order:
        with self._lock:
            if old := self._orders.pop(name, None):
                self._size -= len(old.entries)
            if len(order.entries) >= _FEWEST_KEYS:
                self._orders[name] = order
                self._size += len(order.entries)
            while self._size > _MOST_KEYS and len(self._orders) > _ALWAYS_KEPT:
                self._size -= len(self._orders.popitem(last=False)[1].entries)
        return order


def _values(
    snapshot: Snapshot, prefix: bytes, order: _Order, after: bytes
) -> Iterator[tuple[bytes, bytes]]:
    entries = order.entries
    for at in range(bisect_right(entries, after, key=lambda entry: entry[0]), len(entries)):
        checkpoint()
        place, rest = entries[at]
        if (value := snapshot.get(prefix + rest)) is not None:
            yield place, value


def _only_embedded(snapshot: Snapshot, since: int) -> bool:
    """Embedding in the background makes many revisions, none of which changes an order."""
    try:
        entries = (LogEntry.FromString(entry) for _, entry in snapshot.changes(since))
        return all({c.operation for c in entry.changes} == {OPERATION_EMBED} for entry in entries)
    except HistoryTrimmed:
        return False
