"""The records that a request is about: rows of one or more views, numbered as one list."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgrpc.api import Proto
from memgrpc.search.arrays import Bools, Floats, Ints
from memgrpc.search.view import View


class Selection:
    def __init__(
        self, views: Sequence[View], masks: Sequence[Bools], grouped: Sequence[bool]
    ) -> None:
        self.views, self.grouped = views, grouped
        self._starts = [0, *accumulate(view.size for view in views)]
        self.size = self._starts[-1]
        self.allowed: Bools = _joined(masks)
        self.times: Ints = _joined([view.times for view in views])
        self.sequences: Ints = _joined([view.sequences for view in views])

    def pieces(self) -> Iterator[tuple[View, slice]]:
        """Each view, with where its rows are in the joint numbering."""
        for at, view in enumerate(self.views):
            yield view, slice(self._starts[at], self._starts[at + 1])

    def locate(self, row: int) -> tuple[int, int]:
        """The number of the view that a row is in, and its row there."""
        at = bisect_right(self._starts, row) - 1
        return at, row - self._starts[at]

    def record(self, row: int) -> Proto:
        at, own_row = self.locate(row)
        return self.views[at].record(own_row)

    def best(self, scores: Floats, count: int, above: float = -np.inf) -> Ints:
        rows = np.lexsort((self.sequences, self.times, scores))[::-1]
        return rows[scores[rows] > above][:count]


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
