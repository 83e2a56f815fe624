"""Index parts that hold one field of every record, for filters and counts."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from memgrpc.api import Proto
from memgrpc.search.arrays import Growing, Ints
from memgrpc.search.index import Part, Rows

_BYTES_PER_VALUE = 120  # for the object and its dictionary slot, beside its text


class ValueColumn(Part):
    """The codes of each row's values, end to end. A row may have any number of values."""

    def __init__(self, values_of: Callable[[Rows], Iterable[Iterable[Hashable]]]) -> None:
        self._values_of = values_of
        self._value_bytes = 0
        self.code_of: dict[Any, int] = {}  # in the order of the codes
        self.codes, self.ends = Growing(np.int32), Growing(np.int32)  # where each row's end

    @property
    def nbytes(self) -> int:
        return self.ends.nbytes + self.codes.nbytes + self._value_bytes

    def add(self, rows: Rows) -> None:
        first = len(self.ends)
        counts = np.zeros(rows.numbers[-1] + 1 - first, np.int32)
        codes: list[int] = []
        for row, values in zip(rows.numbers, self._values_of(rows), strict=True):
            before = len(codes)
            for value in values:
                code = self.code_of.get(value)
                if code is None:
                    code = self.code_of[value] = len(self.code_of)
                    self._value_bytes += _BYTES_PER_VALUE + len(str(value))
                codes.append(code)
            counts[row - first] = len(codes) - before
        self.ends.extend(len(self.codes) + np.cumsum(counts))
        self.codes.extend(codes)

    def codes_of(self, values: Iterable[Any]) -> list[int]:
        """In rising order, for those of the values that any row has."""
        return sorted({self.code_of[value] for value in values if value in self.code_of})

    def codes_at(self, rows: Ints) -> Ints:
        """For a field with one value a row."""
        return self.codes.values[self.ends.values[rows] - 1].astype(np.int64)

    def rows(self) -> Ints:
        """The row of each of `codes`."""
        return np.repeat(np.arange(len(self.ends)), np.diff(self.ends.values, prepend=0))


class NumberColumn(Part):
    """One whole number for each row."""

    def __init__(self, number_of: Callable[[Proto], int]) -> None:
        self._number_of = number_of
        self.numbers = Growing(np.int64)

    @property
    def nbytes(self) -> int:
        return self.numbers.nbytes

    def add(self, rows: Rows) -> None:
        self.numbers.pad_to(rows.numbers[-1] + 1, 0)
        self.numbers.values[rows.numbers] = list(map(self._number_of, rows.records))
