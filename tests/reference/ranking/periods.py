"""Finds the records from the time that a query asks about, and those that speak of that time."""

from functools import partial

import numpy as np

from memgrpc.search.signals.periods import MentionedDates


def closeness(selection, periods):
    """For each row: 1 within a period, and less with distance."""
    close = np.zeros(selection.size, np.float32)
    for start, end, half, _, _ in periods:
        distance = np.maximum(np.maximum(start - selection.times, selection.times + 1 - end), 0)
        near = np.where(distance, 0.7 * half / (half + distance), 1)
        np.maximum(close, near, out=close, casting="same_kind")
    return close


def mentioning(selection, periods, zone):
    """For each row: 1 if its text names days that all lie within a period, and less if some do."""
    close = np.zeros(selection.size, np.float32)
    for view, piece in selection.pieces():
        part = view.part(f"dates {zone}", partial(MentionedDates, view.kind, zone))
        rows, firsts, lasts = part.spans.values.T
        for period in periods:
            shared = np.minimum(lasts, period.end_day) - np.maximum(firsts, period.first_day)
            inside = np.sqrt(np.maximum(shared, 0) / (lasts - firsts), dtype=np.float32)
            np.maximum.at(close[piece], rows, inside)
    return close
