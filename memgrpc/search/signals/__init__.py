"""What hybrid search heeds beyond its two rankers. docs/search.md describes each signal.

Signals adjust the fused scores. Each is scaled so that the best case keeps its score and the rest
lose some, which keeps records of different kinds comparable.
"""

from collections.abc import Callable

from memgrpc.search.signals import periods, recency, threads
from memgrpc.search.signals.draft import Draft

# Zero switches a signal off. bench/quality/tune.py chooses the weights.
WEIGHTS = {
    "margin": 0.6,
    "neighbours": 0.2,
    "conversation": 0.2,
    "bursts": 0.2,
    "length": 0.3,
    "speaker": 1.0,
    "time": 4.0,
    "mentioned_dates": 1.0,
    "recency": 1.0,
    "readability": 1.0,
}

# They run in this order, and each returns whether it changed the scores.
STEPS: list[Callable[[Draft], bool]] = [threads.rescore, periods.favour, recency.reorder]
