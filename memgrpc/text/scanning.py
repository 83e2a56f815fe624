"""Takes long text a piece at a time, where one call on all of it would hold up every thread."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

import regex

from memgrpc.pacing import checkpoint, give_way

PIECE = 4096  # characters: about a millisecond for the slowest pattern
_LONGEST_MATCH = 1000
# Unicode's stream-safe format allows 30 marks in a row. The two letters decompose to marks.
_MANY_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})")


def short_matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, for a pattern whose matches are neither empty nor longer than a few lines."""
    at = 0
    while len(text) - at > PIECE:
        checkpoint()
        stop = at + PIECE
        for found in pattern.finditer(text, at, stop + _LONGEST_MATCH):
            if found.start() >= stop:
                break
            at = found.end()
            yield found
        at = max(at, stop)
    yield from pattern.finditer(text, at)


def pieces(text: str) -> Iterator[str]:
    """Cuts before a space, where there is one."""
    at = 0
    while len(text) - at > PIECE:
        checkpoint()
        stop = text.rfind(" ", at + PIECE // 2, at + PIECE)
        stop = stop if stop > 0 else at + PIECE
        yield text[at:stop]
        at = stop
    yield text[at:]


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of marks in quadratic time, so a long run is sorted in parts."""
    if len(text) <= 30:
        return unicodedata.normalize(form, text)
    parts = []
    for part in _MANY_MARKS.splititer(text):
        give_way()
        parts.append(unicodedata.normalize(form, part))
    return "".join(parts)
