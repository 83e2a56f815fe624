"""The signals. Each is one feature of a record on the short list."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from memgrpc import times
from memgrpc.text.cues import Asks, Says
from tests.reference.ranking.shortlist import ShortList

Values: TypeAlias = Any  # an array with a value for each row, or None if it has nothing to say
_HALF_AS_FRESH = 30  # days
_SHORT, _LONG = 15, (200, 4000)  # bytes


class Signal(NamedTuple):
    feature: Callable[[ShortList], Values]
    ranker: Literal["keyword", "meaning", "both", ""] = ""  # whose weight in a query scales it
    family: str = ""  # a name that switches several signals off at once


def _neighbours_words(short: ShortList) -> Values:
    """How much of the query is in this message and all that it is linked to, taken together."""
    return short.words.take(short.links, axis=1).max(axis=1).sum(axis=0)


def _neighbours_meaning(short: ShortList) -> Values:
    """Of the two messages before it, and the one after."""
    return short.at(short.meaning, short.links[[0, 1, 3]]).sum(axis=0)


def _bursts(short: ShortList) -> Values:
    """How much better the question that it answers matches than it does itself."""
    match = short.keyword + short.meaning
    substance = np.minimum(short.messages.length / _SHORT, 1)  # "Well" answers nothing
    return substance * np.maximum(short.at(match, short.links[-1]) - match, 0)


def _crowding(short: ShortList) -> Values:
    """Evidence that takes several turns is mostly spread over several conversations."""
    return np.log1p(np.bincount(short.conversations, short.rrf))[short.conversations]


def _role(short: ShortList) -> Values:
    is_assistant = short.messages.is_assistant
    return is_assistant if Asks.OF_THE_ASSISTANT in short.plan.asks else ~is_assistant


def _long_reply(short: ShortList) -> Values:
    """An assistant's long reply has a little of everything."""
    messages = short.messages
    return messages.is_assistant * np.log(messages.length.clip(*_LONG) / _LONG[0])


def _freshness(short: ShortList) -> Values:
    if short.periods or Asks.OF_THE_PAST in short.plan.asks:
        return None
    age = np.maximum(short.plan.reference_time - short.selection.times[short.rows], 0)
    return _HALF_AS_FRESH / (_HALF_AS_FRESH + age // times.DAY)


def _says(flag: Says, if_asked: Asks | None = None) -> Signal:
    def feature(short: ShortList) -> Values:
        is_wanted = if_asked is None or if_asked in short.plan.asks
        return short.messages.says & flag.value > 0 if is_wanted else None

    return Signal(feature)


def _history(need: Callable[[ShortList], float]) -> Signal:
    """How well it matches the earlier turns, times one sign that the query leans on them."""
    return Signal(lambda s: None if s.history is None else s.history * need(s), family="history")


OF_ANY_RECORD = {
    "rrf": Signal(lambda s: s.rrf),
    "keyword": Signal(lambda s: s.keyword, "keyword"),
    "meaning": Signal(lambda s: s.meaning, "meaning"),
    "overlap": Signal(lambda s: s.keyword * s.meaning, "both"),
    "related_words": Signal(lambda s: s.words.sum(axis=0)[:-1], "keyword"),
    "time": Signal(lambda s: s.time),
    "mentioned_dates": Signal(lambda s: s.mentioned_dates),
}
OF_HISTORY = {
    "history_short": _history(lambda s: 1 / max(len(s.plan.terms), 1)),
    "history_pronoun": _history(lambda s: Asks.FOLLOWS_ON in s.plan.asks),
    "history_unanswered": _history(lambda s: s.doubt),
}
OF_MESSAGES = {
    "speaker": Signal(lambda s: s.messages.is_named),
    "role": Signal(_role),
    "neighbours_words": Signal(_neighbours_words, "keyword", "neighbours"),
    "neighbours_meaning": Signal(_neighbours_meaning, "meaning", "neighbours"),
    "bursts": Signal(_bursts),
    "conversation_keyword": Signal(lambda s: s.best_around(s.keyword), "keyword", "conversation"),
    "conversation_meaning": Signal(lambda s: s.best_around(s.meaning), "meaning", "conversation"),
    "conversation_crowding": Signal(_crowding, family="conversation"),
    "length": Signal(_long_reply),
    "opening": Signal(lambda s: s.messages.is_opening),
    "first_person": _says(Says.FIRST_PERSON),
    "when": _says(Says.TIME, Asks.WHEN),
    "amount": _says(Says.NUMBER, Asks.AMOUNT),
    "freshness": Signal(_freshness),
}
SIGNALS = OF_ANY_RECORD | OF_HISTORY | OF_MESSAGES
