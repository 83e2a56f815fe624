"""Splits a long text into passages that the model can read whole."""

import re
from collections.abc import Callable, Iterator

from memgrpc.pacing import checkpoint

# It begins with one set of characters, which `re` skips to fast. It holds the GIL as it looks.
SENTENCE_ENDS = re.compile(r"[.!?。！？\n](?:(?<=[.!?])\s+|(?<=[。！？])|(?<=\n)\s*)")
_LONGEST_TOKEN = 100  # characters; WordPiece gives up on a longer word


def split_passages(text: str, count: Callable[[str], int], limit: int) -> list[tuple[int, int]]:
    """Spans of at most limit tokens that cover the text, and end at sentence ends if they can."""
    if len(text) < limit // 4 or (len(text) < limit * _LONGEST_TOKEN and count(text) <= limit):
        return [(0, len(text))]
    ends = sorted({end.end() for end in SENTENCE_ENDS.finditer(text)} | {len(text)})
    pieces = [
        piece
        for start, end in zip([0, *ends], ends, strict=False)
        for piece in _fitting(text, start, end, count, limit)
    ]
    # Passages of even size, so that the last is not a scrap that lacks all context.
    total = sum(tokens for _, tokens in pieces)
    target = total / max(1, -(-total // limit))
    spans, start, at, used = [], 0, 0, 0
    for end, tokens in pieces:
        if used and tokens and (used + tokens > limit or used >= target):
            spans.append((start, at))
            start, used = at, 0
        at, used = end, used + tokens
    return [*spans, (start, len(text))]


def _fitting(
    text: str, start: int, end: int, count: Callable[[str], int], limit: int
) -> Iterator[tuple[int, int]]:
    """The end and token count of each piece of a sentence, halved until the pieces fit."""
    checkpoint()
    if end - start < limit * _LONGEST_TOKEN:
        tokens = count(text[start:end])
        if tokens <= limit or end - start < 2:
            yield end, tokens
            return
    middle = (start + end) // 2
    middle = text.rfind(" ", (start + middle) // 2, middle) + 1 or middle
    yield from _fitting(text, start, middle, count, limit)
    yield from _fitting(text, middle, end, count, limit)
