"""The signals. Each is one feature of a record on the short list, and has one weight.

To add one, write it here and run bench/quality/fit.py, which finds the weights.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgrpc import times
from memgrpc.search.shortlist import ShortList
from memgrpc.text.cues import Asks, Says


class Signal(NamedTuple):
    feature: Callable[[ShortList], NDArray[Any] | None]  # None where it has nothing to say
    ranker: Literal["keyword", "meaning", ""] = ""  # whose weight in a query scales it
    of_turns: bool = False  # only messages have it


def _says(flag: Says, if_asked: Asks = Asks(0)) -> Signal:
    return Signal(lambda s: s.says & flag.value > 0 if if_asked in s.plan.asks else None, "", True)


def _window(s, n):
    return np.maximum.reduce([s.words, *(s.at(d, s.words) for d in n)]).sum(axis=0)


def _role(s: ShortList):
    is_assistant = s.of_messages("is_assistant")
    return is_assistant if Asks.OF_THE_ASSISTANT in s.plan.asks else 1 - is_assistant


def _age(s):
    return np.maximum(s.plan.reference_time - s.selection.times[s.rows], 0) / times.DAY


def _fresh(days):
    return lambda s: (
        None if s.periods or Asks.OF_THE_PAST in s.plan.asks else days / (days + _age(s))
    )


def _hist(s):
    return bool(s.plan.history_terms or s.plan.history_vector)


def _fol(s):
    return _hist(s) and Asks.FOLLOWS_ON in s.plan.asks


def _alike(s):
    if not (s.plan.vector and s.plan.history_vector):
        return 0
    q, h = s.plan.vector[1], s.plan.history_vector
    return float(q.values.astype(np.float32) @ h.values.astype(np.float32)) * q.scale * h.scale


def _csum(s, v):
    t = np.log1p(np.bincount(s.conversations + 1, v))[s.conversations + 1]
    return t


def _cwords(s):
    best = np.zeros((len(s.rows) + 1, len(s.words)), np.float32)
    np.maximum.at(best, s.conversations, s.words.T)
    return best.sum(axis=1)[s.conversations]


def _m(s):
    return (s.keyword + s.meaning) / 2


def _short(s):
    return 1 / max(len(s.plan.terms), 1)


SIGNALS = {
    "rrf": Signal(lambda s: s.rrf),
    "keyword": Signal(lambda s: s.keyword, "keyword"),
    "meaning": Signal(lambda s: s.meaning, "meaning"),
    "related_words": Signal(lambda s: s.words.sum(axis=0), "keyword"),
    "agreement": Signal(lambda s: s.keyword * s.meaning),
    "time": Signal(lambda s: s.time if s.periods else None),
    "mentioned_dates": Signal(lambda s: s.mentioned_dates if s.periods else None),
    "history_keyword": Signal(lambda s: s.history_keyword if _hist(s) else None, "keyword"),
    "history_meaning": Signal(lambda s: s.history_meaning if _hist(s) else None, "meaning"),
    "history_keyword_f": Signal(lambda s: s.history_keyword if _fol(s) else None, "keyword"),
    "history_meaning_f": Signal(lambda s: s.history_meaning if _fol(s) else None, "meaning"),
    "history_keyword_a": Signal(
        lambda s: s.history_keyword * _alike(s) if _hist(s) else None, "keyword"
    ),
    "history_meaning_a": Signal(
        lambda s: s.history_meaning * _alike(s) if _hist(s) else None, "meaning"
    ),
    "history_short": Signal(
        lambda s: (s.history_meaning + s.history_keyword) * _short(s) if _hist(s) else None
    ),
    "history_both": Signal(
        lambda s: (s.history_meaning + s.history_keyword) * _m(s) if _hist(s) else None
    ),
    "history_weak": Signal(
        lambda s: (
            (s.history_meaning + s.history_keyword) * (0.7 - s.found.cosines[s.found.by_meaning[0]])
            if _hist(s) and len(s.found.by_meaning)
            else None
        )
    ),
    "speaker": Signal(lambda s: s.is_named, "", True),
    **{
        f"neighbours_k{d}": Signal(lambda s, d=d: s.at(d, s.keyword), "keyword", True)
        for d in (-1, -2, 1, 2)
    },
    **{
        f"neighbours_m{d}": Signal(lambda s, d=d: s.at(d, s.meaning), "meaning", True)
        for d in (-1, -2, 1, 2)
    },
    "neighbours_w1": Signal(lambda s: _window(s, (-1,)), "keyword", True),
    "neighbours_w2": Signal(lambda s: _window(s, (-1, 1)), "keyword", True),
    "neighbours_w4": Signal(lambda s: _window(s, (-1, 1, -2, 2)), "keyword", True),
    "bursts": Signal(lambda s: s.at(0, _m(s)), "", True),
    "bursts_gain": Signal(lambda s: np.maximum(s.at(0, _m(s)) - _m(s), 0), "", True),
    "conversation_k": Signal(lambda s: s.best_of_conversation(s.keyword), "keyword", True),
    "conversation_m": Signal(lambda s: s.best_of_conversation(s.meaning), "meaning", True),
    "conversation_sum": Signal(lambda s: _csum(s, s.rrf), "", True),
    "conversation_words": Signal(_cwords, "keyword", True),
    "conversation_top": Signal(
        lambda s: s.rrf >= np.maximum(s.best_of_conversation(s.rrf), 1e-9), "", True
    ),
    "length": Signal(lambda s: np.log(s.of_messages("lengths").clip(20, 200) / 20), "", True),
    "long": Signal(lambda s: np.log(s.of_messages("lengths").clip(200, 4000) / 200), "", True),
    "role": Signal(_role, "", True),
    "opening": Signal(lambda s: s.links[:, 0] < 0, "", True),
    "second": Signal(
        lambda s: (s.links[:, 0] >= 0) & (s._links_of(s.links[:, 0])[:, 0] < 0), "", True
    ),
    "closing": Signal(lambda s: s.links[:, 1] < 0, "", True),
    "answers": Signal(lambda s: s.links[:, 2] >= 0, "", True),
    **{f"says_{flag.name.lower()}": _says(flag) for flag in Says},
    "when": _says(Says.TIME, Asks.WHEN),
    "amount": _says(Says.NUMBER, Asks.AMOUNT),
    "freshness3": Signal(_fresh(3), "", True),
    "freshness30": Signal(_fresh(30), "", True),
}
