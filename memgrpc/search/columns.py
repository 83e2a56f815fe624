"""Index parts that hold one field of every record, for filters and counts."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from memgrpc.api import Proto
from memgrpc.search.arrays import Bools, Growing, Ints
from memgrpc.search.index import Part, Rows

_BYTES_PER_VALUE = 120  # for the object and its dictionary slot, beside its text


class ValueColumn(Part):
    """Pairs of a row and a value's code, in row order. A row may have any number of values."""

    def __init__(self, values_of: Callable[[Rows], Iterable[Iterable[Hashable]]]) -> None:
        self._values_of = values_of
        self._value_bytes = 0
        self.code_of: dict[Any, int] = {}  # in the order of the codes
        self.rows, self.codes = Growing(np.int32), Growing(np.int32)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.codes.nbytes + self._value_bytes

    def add(self, rows: Rows) -> None:
        owners, codes = [], []
        for row, values in zip(rows.numbers, self._values_of(rows), strict=True):
            for value in values:
                code = self.code_of.get(value)
                if code is None:
                    code = self.code_of[value] = len(self.code_of)
                    self._value_bytes += _BYTES_PER_VALUE + len(str(value))
                owners.append(row)
                codes.append(code)
        self.rows.extend(owners)
        self.codes.extend(codes)

    def having(self, values: Iterable[Hashable], size: int) -> Bools:
        """A mask of the rows that have any of the values."""
        chosen = np.zeros(len(self.code_of), bool)
        chosen[[self.code_of[value] for value in values if value in self.code_of]] = True
        mask = np.zeros(size, bool)
        mask[self.rows.values[chosen[self.codes.values]]] = True
        return mask

    def code_by_row(self, size: int) -> Ints:
        """For a field with one value a row: its code, or -1."""
        codes = np.full(size, -1, np.int64)
        codes[self.rows.values] = self.codes.values
        return codes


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
