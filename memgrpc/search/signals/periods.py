"""Reads the periods that a query asks about, and the days that each record speaks of."""

from datetime import timedelta, tzinfo
from functools import partial
from typing import NamedTuple

import numpy as np

from memgrpc import times
from memgrpc.search._ranking import Search
from memgrpc.search.arrays import Growing, Ints
from memgrpc.search.index import Rows
from memgrpc.search.plan import Plan
from memgrpc.search.schema import Schema
from memgrpc.search.selection import Selection
from memgrpc.text import dates
from memgrpc.text.periods import Hours
from memgrpc.text.periods import Period as Days

_HALF_AFTER = 2 * times.DAY  # things are often told a little before or after they happen
_MOST_PERIODS = 8
_READ_CHARACTERS = 4000  # past this a text is a document, and its dates are not about its writer


class Period(NamedTuple):
    start: int
    end: int  # just after its last moment
    half: int  # at this distance from it, a record is half as close
    first_day: int = 0  # as ordinals, if it is one of whole days, as texts are read to the day
    end_day: int = 0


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


def ask(search: Search, selection: Selection, plan: Plan) -> bool:
    """Has the search look for the query's periods, if it names any."""
    latest, zone = selection.latest(1), plan.zone
    periods = asked_periods(plan.text, plan.reference_time, latest[0].time, zone) if latest else []
    search.with_periods(list(periods))
    if "mentioned_dates" not in plan.disabled and any(period.end_day for period in periods):
        for view, table in zip(selection.views, selection.tables, strict=True):
            part = view.part(f"dates {zone}", partial(MentionedDates, view.kind, zone))
            table.set_mentions(part.spans.values)
    return bool(periods)


def asked_periods(query: str, reference: int, latest: int, zone: tzinfo) -> list[Period]:
    """A date with no year is looked for around the latest record, as the present may have none."""
    today = times.local_date(reference, zone)
    asked = dates.asked_periods(query, today, min(today, times.local_date(latest, zone)))
    return [
        _of_hours(period, reference) if isinstance(period, Hours) else _of_days(period, zone)
        for period in list(dict.fromkeys(asked))[:_MOST_PERIODS]
    ]


def _of_hours(hours: Hours, reference: int) -> Period:
    start, last = (reference + offset // timedelta(microseconds=1) for offset in hours)
    return Period(start, last + 1, min(last + 1 - start, _HALF_AFTER))


def _of_days(days: Days, zone: tzinfo) -> Period:
    return Period(*days.micros(zone), _HALF_AFTER, days.start.toordinal(), days.end.toordinal())
