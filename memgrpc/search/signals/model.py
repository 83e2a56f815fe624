"""The linear model: each signal's part in a score is its feature times its weight."""

import json
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from memgrpc.search.plan import Plan
from memgrpc.search.shortlist import ShortList
from memgrpc.search.signals.features import SIGNALS
from memgrpc.settings import Settings

# For messages, and for all other records. A signal that has no weight yet counts for nothing.
WEIGHTS: dict[str, dict[str, float]] = json.loads(
    (files(__package__) / "weights.json").read_bytes()
)
_ONLY_A_TIME = 10  # how much more the time counts in a query that has no other subject
_SWITCHES = {name: {name, name.partition("_")[0]} for name in SIGNALS}
# These have no feature of their own, but change how the others are found.
NAMES = sorted(
    {"margin", "readability", "recency"}.union(*_SWITCHES.values()) - {"related", "mentioned"}
)


def features(short: ShortList) -> dict[str, NDArray[np.float64]]:
    """Scaled as the query's own weights for the two rankers ask."""
    plan, found = short.plan, {}
    scales = _scales(plan)
    for name, (feature, ranker, of_turns) in SIGNALS.items():
        scale = scales.get(name) or scales[ranker]
        if (
            scale
            and (short.has_turns or not of_turns)
            and plan.disabled.isdisjoint(_SWITCHES[name])
        ):
            values = feature(short)
            if values is not None:
                found[name] = values if scale == 1 else values * scale
    return found


def parts(short: ShortList) -> tuple[list[str], NDArray[np.float64]]:
    """The names of the signals that count, and a line of parts for each."""
    found = features(short)
    names, values = (
        list(found),
        np.array(list(found.values()), np.float64).reshape(len(found), len(short.rows)),
    )

    def weighted(kind: str) -> NDArray[np.float64]:
        return values * np.array([WEIGHTS[kind].get(name, 0) for name in names])[:, None]

    if not short.has_turns or not short.is_turn.any():
        return names, weighted("other")
    if short.is_turn.all():
        return names, weighted("message")
    # The two sets of weights have no common zero. So the best message is given the score that the
    # best of them would have as any other record, and the rest keep their distance from it.
    as_others, as_messages, turns = weighted("other"), weighted("message"), short.is_turn
    shift = as_others.sum(axis=0)[turns].max() - as_messages.sum(axis=0)[turns].max()
    return [*names, "kind"], np.vstack([np.where(turns, as_messages, as_others), shift * turns])


def _scales(plan: Plan) -> dict[str, float]:
    """The weights were fitted at the default balance of the rankers, whose sum is kept."""
    keyword, meaning = Settings.keyword_weight, Settings.semantic_weight
    whole = (keyword + meaning) / (plan.keyword_weight + plan.semantic_weight)
    scales = {
        "": 1,
        "keyword": whole * plan.keyword_weight / keyword,
        "meaning": whole * plan.semantic_weight / meaning,
    }
    return scales | dict.fromkeys(
        ["time", "mentioned_dates"] if plan.is_only_a_time else [], _ONLY_A_TIME
    )
