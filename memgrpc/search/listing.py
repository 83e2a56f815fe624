"""Lists and counts records, with no ranking.

Finding what comes after a position takes a pass over all the rows. So a pass for a later page
reads ahead by a share of the whole list, and a walk through any list needs only a few passes.
"""

import struct
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from memgrpc import times
from memgrpc.search import filters
from memgrpc.search.arrays import Bools, Ints
from memgrpc.search.plan import NEVER, Group, Listing, Order, Source, Span
from memgrpc.search.view import View
from memgrpc.store import keys
from memgrpc.v1.common_pb2 import Filter

_PASSES = 16  # in a walk through a list that does not change
_MOST_WALKS = 16  # that an index reads ahead for
# Imported records can share a time and a sequence, so a third number breaks ties.
_PLACE = struct.Struct(">QQq")


class _Ahead(NamedTuple):
    """A stretch of a sorted list. An item's first three numbers are its place."""

    items: Ints
    total: int
    after: bytes
    reaches_end: bool
    revisions: list[tuple[int, int]]
    holds_until: int  # when a record next expires or falls due

    @property
    def nbytes(self) -> int:
        return self.items.nbytes


class Lister:
    def __init__(
        self, views: Sequence[View], sources: Sequence[Source[Any]], passing: Filter, order: Order
    ) -> None:
        self._views, self._sources, self._passing, self._order = views, sources, passing, order
        self._sign = -1 if order.newest_first else 1

    def records(self) -> Listing:
        items, total = self._stretch("", self._record_columns)
        listing, size = Listing([], total), 0
        for *place, event_time, source in items.tolist():
            record = self._views[source].record_at(keys.position(event_time, place[1]))
            listing.items.append((_packed(place), record))
            size += record.ByteSize()
            if size > self._order.max_bytes and len(listing.items) > 1:
                break
        return listing

    def spans(self, facet: str) -> tuple[list[Span], int]:
        """The groups of the one source's records, each at the place of its latest."""
        (view,) = self._views
        items, total = self._stretch(facet, lambda: self._span_columns(facet))
        spans = []
        for *place, start_time, size in items.tolist():
            (name,) = view.kind.facets[facet](view.record_at(keys.position(*place[:2])))
            spans.append(Span(_packed(place), name, size, start_time, place[0]))
        return spans, total

    def _record_columns(self) -> list[Ints]:
        by, pieces = self._order.by, []
        for at, (view, source) in enumerate(zip(self._views, self._sources, strict=True)):
            rows = np.flatnonzero(filters.select(view, self._passing, source))
            events, own = view.times[rows], np.full(len(rows), at)
            leading, ties = (
                (events, own) if by == "event_time" else (view.numbers(by)[rows], events)
            )
            pieces.append([leading, view.sequences[rows], ties, events, own])
        if len(pieces) == 1:
            return pieces[0]
        return [np.concatenate(column) for column in zip(*pieces, strict=True)]

    def _span_columns(self, facet: str) -> list[Ints]:
        (view,), (source,) = self._views, self._sources
        rows, _, starts = _by_value(view, filters.select(view, self._passing, source), facet)
        sizes = np.diff(starts, append=len(rows))
        first, last = rows[starts], rows[starts + sizes - 1]
        ties = np.zeros_like(sizes)
        return [view.times[last], view.sequences[last], ties, view.times[first], sizes]

    def _stretch(self, name: str, columns_of: Callable[[], list[Ints]]) -> tuple[Ints, int]:
        """The items that the order asks for, and how many the whole list has."""
        order = self._order
        if order.after:
            ahead = self._read_ahead(name, columns_of)
            return self._rest(ahead)[order.skip :][: order.limit], ahead.total
        columns, after = columns_of(), None
        total = len(columns[0])
        if 0 < order.last < total:
            after = _first(columns, order.last + 1, -self._sign)[-1, :3].tolist()
        count = min(order.skip + order.limit, total)
        return _first(columns, count, self._sign, after)[order.skip :], total

    def _read_ahead(self, name: str, columns_of: Callable[[], list[Ints]]) -> _Ahead:
        order, index, now = self._order, self._views[0].index, times.now()
        asked = [(s.kind.code, s.conditions, s.lenient) for s in self._sources]
        walk = repr((name, order.by, self._sign, asked, self._passing.SerializeToString()))
        revisions = [view.snapshot.head[:2] for view in self._views]
        wanted = order.skip + order.limit
        for other, ahead in index.ahead:
            is_current = other == walk and ahead.revisions == revisions and now < ahead.holds_until
            if not is_current or self._key(order.after) < self._key(ahead.after):
                continue
            if ahead.reaches_end or len(self._rest(ahead)) >= wanted:
                found: _Ahead = ahead
                return found
        columns = columns_of()
        total = len(columns[0])
        count = min(wanted + total // _PASSES, total + 1)
        items = _first(columns, count, self._sign, self._unpacked(order.after))
        sources = zip(self._views, self._sources, strict=True)
        until = min(filters.next_change(view, source, now) for view, source in sources)
        found = _Ahead(items, total, order.after, len(items) < count, revisions, until)
        index.ahead = [(walk, found), *index.ahead[: _MOST_WALKS - 1]]
        index.size_is_stale = True
        return found

    def _rest(self, ahead: _Ahead) -> Ints:
        items, sign = ahead.items, self._sign
        passed = bisect_right(
            range(len(items)),
            self._key(self._order.after),
            key=lambda at: [sign * number for number in items[at, :3].tolist()],
        )
        return items[passed:]

    def _key(self, place: bytes) -> list[int]:
        return [self._sign * number for number in self._unpacked(place)]

    def _unpacked(self, place: bytes) -> list[int]:
        """A bare position stands after all that tie with it."""
        tie = _PLACE.unpack(place)[2] if len(place) == _PLACE.size else self._sign * NEVER
        return [*keys.time_and_sequence(place[: keys.POSITION_BYTES]), tie]


def _packed(place: list[int]) -> bytes:
    return _PLACE.pack(place[0] + keys.TIME_BIAS, *place[1:])


def _first(columns: list[Ints], count: int, sign: int, after: list[int] | None = None) -> Ints:
    """So many items in the order of their places, rising or falling, beyond a place if given."""
    leading, sequences, ties = sign * columns[0], columns[1], columns[2]
    keep = np.ones(len(leading), bool)
    if after:
        time, sequence, tie = (sign * number for number in after)
        keep, level = leading > time, np.flatnonzero(leading == time)
        own = sign * sequences[level]
        keep[level] = (own > sequence) | ((own == sequence) & (sign * ties[level] > tie))
    if count < np.count_nonzero(keep):  # sort only what can be among them
        keep &= leading <= np.partition(leading[keep], count)[count]
    rows = np.flatnonzero(keep)
    rows = rows[np.lexsort((sign * ties[rows], sign * sequences[rows], leading[rows]))[:count]]
    return np.stack([column[rows] for column in columns], axis=1)


def grouped(view: View, allowed: Bools, facet: str, number: str) -> dict[Any, Group]:
    """With no facet, all the rows are one group, under ""."""
    rows, codes, starts = _by_value(view, allowed, facet)
    values, numbers = list(view.facet(facet).code_of) if facet else [""], view.numbers(number)
    return {
        values[code]: Group(len(own), view.position(own[0]), view.position(own[-1]), numbers[own])
        for code, own in zip(codes[starts], np.split(rows, starts)[1:], strict=True)
    }


def joined(first: dict[Any, Group], second: dict[Any, Group]) -> dict[Any, Group]:
    """The groups of two sources as one. A group's numbers are in order only within each source."""
    both = first | second
    for value in first.keys() & second.keys():
        one, other = first[value], second[value]
        ends = min(one.first, other.first), max(one.last, other.last)
        both[value] = Group(one.size + other.size, *ends, np.append(one.numbers, other.numbers))
    return both


def _by_value(view: View, allowed: Bools, facet: str) -> tuple[Any, Any, Ints]:
    """Rows by value and then by position, their values' codes, and where each value starts."""
    if facet:
        column = view.facet(facet)
        rows = column.rows()
        rows, codes = rows[allowed[rows]], column.codes.values[allowed[rows]]
    else:
        rows = np.flatnonzero(allowed)
        codes = np.zeros(len(rows), np.int32)
    order = np.lexsort((view.sequences[rows], view.times[rows], codes))
    return rows[order], codes[order], np.flatnonzero(np.diff(codes[order], prepend=-1))
