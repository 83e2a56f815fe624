"""Finds the records from the time that a query asks about, and those that speak of that time."""

from collections.abc import Sequence
from datetime import timedelta, tzinfo
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from memgrpc import times
from memgrpc.search.arrays import Floats, Growing, Ints
from memgrpc.search.index import Rows
from memgrpc.search.schema import Schema
from memgrpc.search.selection import Selection
from memgrpc.text import dates
from memgrpc.text.periods import Hours
from memgrpc.text.periods import Period as Days

_HALF_AFTER = 2 * times.DAY  # things are often told a little before or after they happen
_MOST_PERIODS = 8
_READ_CHARACTERS = 4000  # past this a text is a document, and its dates are not about its writer


class Moments(NamedTuple):
    start: int
    end: int  # just after its last


Period: TypeAlias = Days | Moments


class MentionedDates:
    """An index part: the days that each record's text names, counted from its own event time."""

    def __init__(self, kind: Schema, zone: tzinfo) -> None:
        self._kind, self._zone = kind, zone
        self.spans = Growing(np.int32, 3)  # row, first day and the day after the last, as ordinals

    @property
    def nbytes(self) -> int:
        return self.spans.nbytes

    def add(self, rows: Rows) -> None:
        spans = [
            (row, start.toordinal(), end.toordinal())
            for row, record in zip(rows.numbers, rows.records, strict=True)
            for today in [times.local_date(self._kind.said_at(record), self._zone)]
            for mention in dates.mentions(self._kind.text(record)[:_READ_CHARACTERS], today)
            for start, end in mention.readings[:1]
        ]
        self.spans.extend(np.reshape(spans, (-1, 3)))

    def remove(self, rows: Ints) -> None:
        pass


def asked_periods(selection: Selection, query: str, reference: int, zone: tzinfo) -> list[Period]:
    """A date with no year is looked for around the latest record, as the present may have none."""
    today = times.local_date(reference, zone)
    if not any(dates.mentions(query, today)) or not selection.allowed.any():
        return []
    latest = min(today, times.local_date(int(selection.times[selection.allowed].max()), zone))
    asked = list(dict.fromkeys(dates.asked_periods(query, today, latest)))[:_MOST_PERIODS]
    return [_from(reference, period) if isinstance(period, Hours) else period for period in asked]


def _from(reference: int, hours: Hours) -> Moments:
    start, end = (reference + offset // timedelta(microseconds=1) for offset in hours)
    return Moments(start, end + 1)


def closeness(selection: Selection, periods: Sequence[Period], zone: tzinfo) -> Floats:
    """For each row: 1 within a period, and less with distance."""
    close = np.zeros(selection.size, np.float32)
    for period in periods:
        start, end = period.micros(zone) if isinstance(period, Days) else period
        half = _HALF_AFTER if isinstance(period, Days) else min(end - start, _HALF_AFTER)
        distance = np.maximum(np.maximum(start - selection.times, selection.times + 1 - end), 0)
        # The step at the edge keeps "yesterday" apart from the first minutes of today.
        near = np.where(distance, 0.7 * half / (half + distance), 1)
        np.maximum(close, near, out=close, casting="same_kind")
    return close


def mentioning(selection: Selection, periods: Sequence[Period], zone: tzinfo) -> Floats:
    """For each row: 1 if its text names days that all lie within a period, and less if some do."""
    close = np.zeros(selection.size, np.float32)
    days = [period for period in periods if isinstance(period, Days)]  # texts are read to the day
    for view, piece in selection.pieces() if days else ():
        part = view.part(f"dates {zone}", partial(MentionedDates, view.kind, zone))
        rows, firsts, lasts = part.spans.values.T
        for period in days:
            shared = np.minimum(lasts, period.end.toordinal())
            shared -= np.maximum(firsts, period.start.toordinal())
            inside = np.sqrt(np.maximum(shared, 0) / (lasts - firsts), dtype=np.float32)
            np.maximum.at(close[piece], rows, inside)
    return close
