"""A ranking that the signals are at work on."""

from dataclasses import dataclass

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.plan import Plan
from memgrpc.search.selection import Selection
from memgrpc.text.analyzer import Analyzer

COMPARED = 10  # the best hits that a signal can count on, however few are asked for


@dataclass
class Draft:
    selection: Selection
    plan: Plan
    analyzer: Analyzer
    depth: int  # of each ranking that is fused
    speakers: list[dict[str, list[int]]]  # for each view, the voices that each term names
    cosines: Floats | None
    scores: Floats  # for each row; zero if it is no candidate
    is_dated: bool = False  # the query names a time
    sorted_rows: Ints | None = None  # while the scores stay as they are

    def best(self) -> Ints:
        if self.sorted_rows is None:
            count = max(self.plan.limit, COMPARED)
            self.sorted_rows = self.selection.best(self.scores, count, above=0)
        return self.sorted_rows
