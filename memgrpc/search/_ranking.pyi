from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from memgrpc.search._table import Table
from memgrpc.search.arrays import Bools, Ints
from memgrpc.store.vectors import Quantised

_Rivals: TypeAlias = tuple[int, int, float, float]

SIGNALS: list[tuple[str, str, str, str]]

class Ranked:
    score: float
    signals: dict[str, float]
    stored: bytes | None
    source: int
    row: int
    nearest_part: int
    time: int
    sequence: int
    keyword_rank: int | None
    keyword_score: float | None
    semantic_rank: int | None
    similarity: float | None

class Search:
    def __init__(self, tables: list[Table], kernel: int = 0, is_helped: bool = False) -> None: ...
    def by_keyword(self, terms: dict[str, float], weight: float, k1: float, b: float) -> None: ...
    def by_meaning(self, vector: Quantised, weight: float, least_cosine: float | None) -> None: ...
    def fuse(self, k: float) -> None: ...
    def by_signals(
        self,
        weights: NDArray[np.float64],
        words: list[str],
        related: dict[str, bytes],
        asks: int,
        reference_time: int,
        uses_margins: bool,
        adds_neighbours: bool,
    ) -> None: ...
    def with_history(self, terms: dict[str, float], vector: Quantised | None) -> None: ...
    def with_periods(self, periods: list[tuple[int, int, int, int, int]]) -> None: ...
    def with_rivals(
        self, compared: int, direction: int, least_cosine: float, most_lean: float
    ) -> None: ...
    def run(self, limit: int, depth: int = 0) -> tuple[list[Ranked], list[_Rivals]]: ...

def passing(table: Table, rows: Ints | None = None) -> Bools: ...
