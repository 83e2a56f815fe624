"""Cuts a short extract around a query's matches."""

from bisect import bisect_left

from memgrpc.pacing import checkpoint
from memgrpc.text._reader import Marker, marked

WIDTH = 240  # characters
_LEAD = 40  # of them before the first match
_BLOCK = 4096
_BLOCKS_COMPARED = 4  # once there is a match, a long text is read no further than this

_Span = tuple[int, int, str]  # start, end and term


def snippet_parts(marker: Marker, text: str, fallback: int = 0) -> list[str]:
    """Alternately plain and matching text. With no match, the extract starts at fallback."""
    if len(text) <= WIDTH:
        return marker.parts(text)
    best: tuple[int, int, str, list[_Span], int] | None = None
    start, blocks_left = 0, _BLOCKS_COMPARED
    while marker.has_terms and start < len(text) and blocks_left:
        checkpoint()
        end = _word_end(text, start + _BLOCK)
        # Blocks overlap, so that a match on a border is seen whole and with its context.
        line, spans = marker.matches(text[start : _word_end(text, end + WIDTH)])
        if spans:
            variety, first = _richest_window(spans)
            if best is None or variety > best[0]:
                best = variety, first, line, spans, start
        blocks_left -= best is not None
        start = end
    if best is None:
        return _cut(" ".join(text[fallback : fallback + _BLOCK].split()), [], 0, fallback > 0)
    _, first, line, spans, start = best
    return _cut(line, spans, first, start > 0)


def _word_end(text: str, at: int) -> int:
    space = text.find(" ", at, at + WIDTH)
    return at if space < 0 else space


def _richest_window(spans: list[_Span]) -> tuple[int, int]:
    """The most distinct terms that fit one extract, and where the first of them starts."""
    best = (0, 0)
    for first, (start, _, _) in enumerate(spans[:200]):
        last = bisect_left(spans, (start + WIDTH - _LEAD,))
        variety = len({term for _, _, term in spans[first:last]})
        if variety > best[0]:
            best = variety, start
        if last == len(spans):
            break
    return best


def _cut(line: str, spans: list[_Span], first: int, continues: bool) -> list[str]:
    start = max(0, min(first - _LEAD, len(line) - WIDTH))
    if start:
        start = line.find(" ", start - 1, first) + 1 or start
    end = start + WIDTH
    if end < len(line):
        space = line.rfind(" ", end - _LEAD, end + 1)
        end = space if space > 0 else end
    parts = marked(line, spans, start, end)
    if end < len(line):
        parts[-1] += "…"
    if start or continues:
        parts[0] = "…" + parts[0]
    return parts
