"""Lists and counts the records of a selection, with no ranking."""

from typing import Any

import numpy as np

from memgrpc.search.arrays import Bools
from memgrpc.search.plan import Group, Listing, Order
from memgrpc.search.selection import Selection
from memgrpc.search.view import View


def listed(selection: Selection, order: Order) -> Listing:
    listing, after = Listing([], int(np.count_nonzero(selection.allowed))), order.after
    selection.sort_by(order.by)
    if 0 < order.last < listing.total:
        ending = selection.in_order(order.last + 1, not order.newest_first)
        after = after or selection.position(ending.item(-1))
    count, size = min(order.skip + order.limit, listing.total), 0
    for row in selection.in_order(count, order.newest_first, after)[order.skip :].tolist():
        record = selection.record(row)
        listing.items.append((selection.position(row), record))
        size += record.ByteSize()
        if size > order.max_bytes and len(listing.items) > 1:
            break
    return listing


def grouped(view: View, allowed: Bools, facet: str, number: str) -> dict[Any, Group]:
    """With no facet, all the rows are one group, under ""."""
    if facet:
        column = view.facet(facet)
        kept, values = allowed[column.rows.values], list(column.code_of)
        rows, codes = column.rows.values[kept], column.codes.values[kept]
    else:
        rows, values = np.flatnonzero(allowed).astype(np.int32), [""]
        codes = np.zeros_like(rows)
    order = np.lexsort((view.sequences[rows], view.times[rows], codes))
    starts, numbers = np.flatnonzero(np.diff(codes[order], prepend=-1)), view.numbers(number)
    return {
        values[code]: Group(len(own), view.position(own[0]), view.position(own[-1]), numbers[own])
        for code, own in zip(codes[order][starts], np.split(rows[order], starts)[1:], strict=True)
    }
