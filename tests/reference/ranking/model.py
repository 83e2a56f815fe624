"""The linear model: each signal's part in a score is its feature times its weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgrpc.search.plan import Plan
from memgrpc.search.signals.model import WEIGHTS
from memgrpc.settings import Settings
from tests.reference.ranking.features import OF_ANY_RECORD, OF_HISTORY, SIGNALS
from tests.reference.ranking.shortlist import ShortList

_WITHOUT_MESSAGES = OF_ANY_RECORD | OF_HISTORY
_ONLY_A_TIME = 5  # how much more the time counts in a query that has no other subject


def features(short: ShortList) -> dict[str, NDArray[Any]]:
    """Scaled as the query's own weights for the two rankers ask."""
    plan, found = short.plan, {}
    scales, off = _scales(plan), plan.disabled
    signals = SIGNALS if short.has_messages else _WITHOUT_MESSAGES
    for name, (feature, ranker, family) in signals.items():
        scale = scales.get(name) or scales[ranker]
        if scale and name not in off and family not in off:
            values = feature(short)
            if values is not None:
                found[name] = values if scale == 1 else values * scale
    return found


def parts(short: ShortList) -> tuple[list[str], NDArray[np.float64]]:
    """The names of the signals that count, and a line of parts for each."""
    found = features(short)
    names, values = list(found), np.array(list(found.values()), np.float64)
    values.shape = len(names), len(short.rows)

    def weighted(kind: str) -> NDArray[np.float64]:
        weights = np.array([WEIGHTS[kind].get(name, 0) for name in names], np.float64)
        return weights[:, None] * values

    if not short.has_messages:
        return names, weighted("other")
    is_message = short.conversations > 0
    if is_message.all():
        return names, weighted("message")
    # The two sets of weights have no common zero. So the best message is given the score that the
    # best of them would have as any other record, and the rest keep their distance from it.
    as_others, as_messages = weighted("other"), weighted("message")
    shift = as_others.sum(axis=0)[is_message].max() - as_messages.sum(axis=0)[is_message].max()
    own = np.where(is_message, as_messages, as_others)
    return [*names, "kind"], np.vstack([own, shift * is_message])


def _scales(plan: Plan) -> dict[str, float]:
    """The weights were fitted at the default balance of the rankers, whose sum is kept."""
    keyword, meaning = Settings.keyword_weight, Settings.semantic_weight
    whole = (keyword + meaning) / (plan.keyword_weight + plan.semantic_weight)
    scales = {
        "": 1,
        "keyword": whole * plan.keyword_weight / keyword,
        "meaning": whole * plan.semantic_weight / meaning,
    }
    has_both = plan.disabled.isdisjoint(("keyword", "meaning"))
    scales["both"] = has_both * min(scales["keyword"], scales["meaning"])
    if plan.is_only_a_time:
        scales["time"] = _ONLY_A_TIME
    return scales
