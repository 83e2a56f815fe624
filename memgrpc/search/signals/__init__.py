"""What hybrid search heeds beyond its two rankers. docs/search.md describes each signal.

Signals adjust the fused scores. Each is scaled so that the best case keeps its score and the rest
lose some, which keeps records of different kinds comparable.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Weights:
    """One for each value of the Signal enum; zero switches it off. bench/tune.py chooses them."""

    margin: float = 0.6
    neighbours: float = 0.2
    conversation: float = 0.2
    bursts: float = 0.2
    length: float = 0.3
    speaker: float = 1.0
    time: float = 4.0
    mentioned_dates: float = 1.0
    recency: float = 1.0
    readability: float = 1.0

    def without(self, names: Iterable[str]) -> "Weights":
        names = set(names)
        return replace(self, **dict.fromkeys(NAMES if "all" in names else names, 0.0))


NAMES = [field.name for field in fields(Weights)]
