"""The slow twin of memgrpc/text/cues.py: every pattern is tried on every text."""

import re

from memgrpc.text import cues
from memgrpc.text.cues import Asks, Says


def asks(query: str) -> Asks:
    lowered = query[-600:].lower().replace("’", "'")
    found = Asks(sum(flag for flag, pattern in cues._ASKS.items() if pattern.search(lowered)))
    follows_on = cues._GOES_ON.match(lowered) or len(lowered.split()) < 4
    return found | Asks.FOLLOWS_ON if follows_on else found


def direction(query: str) -> int:
    present = cues._PRESENT.search(query)
    if cues._FORMER.search(query):
        return 0 if present else -1
    return 1 if present or not cues._PAST_TENSE.search(query) else 0


def tells_of_a_change(statement: str) -> bool:
    return bool(cues._CHANGE.search(statement.lower()))


def says(message: str) -> int:
    start = message[:600]
    words = set(re.findall("[a-z]+", start.lower()))
    found = sum(flag for flag, own in cues._SAYS.items() if own & words)
    found += Says.NUMBER * bool(re.search(r"\d", start) or cues._NUMBER.search(start))
    return found + Says.QUESTION * any(mark in message for mark in "?？؟")
