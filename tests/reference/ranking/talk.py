"""The threads of all the messages that one search covers, read by the selection's joint rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from memgrpc.search.arrays import Bools, Floats, Ints
from memgrpc.search.threads import AFTER, BEFORE, QUESTION, Threads, threads_of
from memgrpc.text.analyzer import Analyzer
from tests.reference.ranking.selection import Selection

Speakers = Mapping[str, list[int]]  # the terms of a query that name someone, with their voices


class Messages(NamedTuple):
    """One value for each row that was asked about."""

    conversations: Ints
    says: Ints
    length: Floats
    is_assistant: Bools
    is_named: Bools
    is_opening: Bools  # one of the first two in its conversation
    links: Ints  # lines of rows: two back, one back, itself, one on, two on, and its question


class Talk:
    def __init__(
        self, selection: Selection, analyzer: Analyzer, speakers: Sequence[Speakers]
    ) -> None:
        self._views = [
            (threads_of(view, analyzer), piece, named)
            for (view, piece), named in zip(selection.pieces(), speakers, strict=True)
            if view.kind.is_turn and view.index.live_count
        ]

    def __bool__(self) -> bool:
        return bool(self._views)

    def has_any(self, rows: Ints) -> bool:
        return any(self._stretches(rows))

    def near(self, rows: Ints) -> Ints:
        """Two turns back, and three on, since an answer may take a few. -1 stands for none."""
        found, rows = [rows], np.sort(rows)
        for threads, start, own, _ in self._stretches(rows):
            for direction, steps in ((BEFORE, 2), (AFTER, 3)):
                reached = rows[own] - start
                for _count in range(steps):
                    reached = _step(threads, reached, direction)
                    found.append(_joint(reached, start))
        return np.concatenate(found)

    def messages(self, rows: Ints) -> Messages:
        """The rows are in rising order."""
        types = (np.int64, np.int64, np.float32, bool, bool, bool)
        columns: list[Any] = [np.zeros(len(rows), own) for own in types]
        found, first = Messages._make([*columns, np.full((6, len(rows)), -1)]), 1
        for threads, start, own, named in self._stretches(rows):
            at = rows[own] - start
            found.conversations[own] = threads.conversations.values[at] + first
            first += threads.conversation_count
            found.says[own] = threads.says.values[at]
            found.length[own] = threads.lengths.values[at]
            found.is_assistant[own] = threads.is_assistant.values[at]
            for voice in {voice for voices in named.values() for voice in voices}:
                found.is_named[own] |= threads.voices.values[at] == voice
            before, after = _step(threads, at, BEFORE), _step(threads, at, AFTER)
            earlier, later = _step(threads, before, BEFORE), _step(threads, after, AFTER)
            found.is_opening[own] = earlier < 0
            linked = [earlier, before, at, after, later, _step(threads, at, QUESTION)]
            found.links[:, own] = _joint(np.array(linked), start)
        return found

    def _stretches(self, rows: Ints) -> Iterator[tuple[Threads, int, slice, Speakers]]:
        """For each view that has some of the rising rows: its first row, and their places."""
        for threads, piece, named in self._views:
            first, end = rows.searchsorted((piece.start, piece.stop)).tolist()
            if first < end:
                yield threads, piece.start, slice(first, end), named


def _step(threads: Threads, rows: Ints, direction: int) -> Ints:
    return np.where(rows < 0, -1, threads.links.values[rows, direction])


def _joint(rows: Ints, start: int) -> Ints:
    return np.where(rows < 0, -1, rows + start) if start else rows
