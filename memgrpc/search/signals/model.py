"""The weights of the linear model. csrc/search/signals.c has the features that they multiply."""

import json
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgrpc.search import _ranking
from memgrpc.settings import Settings


class Signal(NamedTuple):
    subject: str  # "any record", "history" or "messages"
    ranker: str  # whose weight in a query scales it: "keyword", "meaning", "both" or none
    family: str  # a name that switches several signals off at once


SIGNALS = {name: Signal(*rest) for name, *rest in _ranking.SIGNALS}
# For messages, and for all other records. A signal that has no weight yet counts for nothing.
WEIGHTS: dict[str, dict[str, float]] = json.loads(
    (files(__package__) / "weights.json").read_bytes()
)
_FAMILIES = {signal.family for signal in SIGNALS.values() if signal.family}
# The last three have no feature of their own, but change how the others are found or applied.
# The fused score cannot be switched off, since it orders the records when nothing else does.
NAMES = sorted({*SIGNALS, *_FAMILIES, "margin", "readability", "recency"} - {"rrf"})
_ONLY_A_TIME = 5  # how much more the time counts in a query that has no other subject


@lru_cache(256)
def weights(
    disabled: frozenset[str], keyword_weight: float, semantic_weight: float, is_only_a_time: bool
) -> NDArray[np.float64]:
    """A line for messages and one for other records, scaled as a query asks.

    They were fitted at the default balance of the rankers, whose sum is kept.
    """
    keyword, meaning = Settings.keyword_weight, Settings.semantic_weight
    whole = (keyword + meaning) / (keyword_weight + semantic_weight)
    by_ranker = {
        "": 1,
        "keyword": whole * keyword_weight / keyword,
        "meaning": whole * semantic_weight / meaning,
    }
    has_both = disabled.isdisjoint(("keyword", "meaning"))
    by_ranker["both"] = has_both * min(by_ranker["keyword"], by_ranker["meaning"])
    scales = {
        name: by_ranker[ranker] * disabled.isdisjoint((name, family))
        for name, (_, ranker, family) in SIGNALS.items()
    }
    if is_only_a_time:
        scales["time"] *= _ONLY_A_TIME
    lines = (WEIGHTS["message"], WEIGHTS["other"])
    return np.array([[own.get(name, 0) * scales[name] for name in SIGNALS] for own in lines], float)
